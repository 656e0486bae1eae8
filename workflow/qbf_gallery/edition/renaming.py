"""Follow a rerun's track, set and solver through any renaming.

A rerun is asked for by name. With it we note what every track or set then consisted of, and the solver's identity.
"""

from typing import Any

from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.files import fingerprint

Rerun = dict[str, Any]
Description = dict[str, Any]
"""A track or set without any name: its `kind`, the identities of its `tools`, and a hash of the `rest`."""

_EARLIER_BUILD = "(an earlier build)"


def anchored(request: Rerun, resolved: Resolved) -> Rerun:
    """The request for a rerun, with all that is needed to recognise it under other names."""
    anchors: Rerun = {"then": _descriptions(resolved, _key(request))}
    if request.get("solver"):
        anchors["builds"] = sorted(_builds(resolved, request["solver"]))
    return request | anchors


def under_todays_names(reruns: list[Rerun], resolved: Resolved) -> list[Rerun]:
    """The reruns that bear on this edition, by name alone. Those of format 1 have only their names to go by."""
    found = []
    for rerun in reruns:
        key = _key(rerun)
        now = _descriptions(resolved, key)
        name = _successors(rerun["then"], now).get(rerun[key]) if "then" in rerun else rerun[key]
        if name not in now:
            continue
        plain = {field: value for field, value in rerun.items() if field not in ("then", "builds")} | {key: name}
        if "builds" in rerun:
            entrants = resolved.edition.tracks[name].entrants()
            solvers = [tool for tool in entrants if not _builds(resolved, tool).isdisjoint(rerun["builds"])]
            found += [plain | {"solver": solver} for solver in solvers or [_EARLIER_BUILD]]
        else:
            found.append(plain)
    return found


def _key(rerun: Rerun) -> str:
    return "track" if "track" in rerun else "set"


def _builds(resolved: Resolved, tool: str) -> set[str]:
    return {program.identity for (name, _), program in resolved.programs.items() if name == tool}


def _descriptions(resolved: Resolved, key: str) -> dict[str, Description]:
    edition = resolved.edition

    def described(kind: str, tools: list[str], *rest: object) -> Description:
        identities = sorted({identity for tool in tools for identity in _builds(resolved, tool)})
        return {"kind": kind, "tools": identities, "rest": fingerprint(*rest)}

    def of_set(name: str) -> Description:
        definition = edition.sets[name]
        keys = definition.model_dump(mode="json", exclude_defaults=True, exclude={"parents"})
        timed = [step for step in ("drop_trivial", "select", "preprocess") if step in keys]
        for step in timed:
            keys[step] = {field: value for field, value in keys[step].items() if field not in ("solvers", "tools")}
        return described(" ".join(timed), definition.tools(), keys, list(map(of_set, definition.parents)))

    if key == "set":
        return {name: of_set(name) for name in edition.sets}
    return {
        name: described(track.kind, track.entrants(), track.trials(edition.limits), of_set(track.set))
        for name, track in edition.tracks.items()
    }


def _successors(then: dict[str, Description], now: dict[str, Description]) -> dict[str, str]:
    """Today's name for each earlier one. The surest matches are made first, and no name is used twice."""

    def same_content(old: str, new: str) -> bool:
        return then[old] == now[new]

    def same_formulas(old: str, new: str) -> bool:
        return (then[old]["kind"], then[old]["rest"]) == (now[new]["kind"], now[new]["rest"])

    def shares_a_tool(old: str, new: str) -> bool:
        return then[old]["kind"] == now[new]["kind"] and not set(then[old]["tools"]).isdisjoint(now[new]["tools"])

    tests = [
        lambda old, new: old == new and same_content(old, new),
        same_content,
        lambda old, new: old == new,
        same_formulas,
        shares_a_tool,
    ]
    successors: dict[str, str] = {}
    for matches in tests:
        for old in then:
            for new in now:
                if old not in successors and new not in successors.values() and matches(old, new):
                    successors[old] = new
    return successors
