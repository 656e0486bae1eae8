"""Check that what an edition names exists, and fits where it is used."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping

from qbf_gallery.edition.model import Edition, Ruling
from qbf_gallery.edition.sets import SetDefinition
from qbf_gallery.errors import InputError
from qbf_gallery.generators import registry
from qbf_gallery.statuses import Stage
from qbf_gallery.tools import grids
from qbf_gallery.tools.model import Tool, catalogue
from qbf_gallery.tracks.track import Track
from qbf_gallery.values import Mistake, Place, check_letters

# Each track is a rule too, and so cannot have one of these names.
RULES = (
    *("all", "read_set", "try_tool", *Stage, "plan_runs", "run_batch", "await_batches", "finish_waves"),
    *("judge", "rank_track", "list_formulas", "collect_tables", "write_report", "archive"),
)


def nearest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    names = {name.lower(): name for name in known}
    for match in difflib.get_close_matches(word.lower(), names, 1, cutoff=0.72):
        return f"; did you mean '{names[match]}'?"
    return f"; choose from {', '.join(names.values())}" if 0 < len(names) <= 25 else ""


def check_tools(edition: Edition) -> None:
    known = {**catalogue(), **edition.tools}
    for name, tool in edition.tools.items():
        _exist(("tools", name, "from"), [tool.parent] if tool.parent else [], known, "tool")
        _exist(("tools", name, "stages"), [stage.tool for stage in tool.stages], known, "tool")
    _acyclic("tools", {n: [t.parent] if t.parent and t.parent != n else [] for n, t in edition.tools.items()})
    for name in edition.tools:
        _check_tool(("tools", name), edition.all_tools[name], edition.all_tools)
    statistics = {column for tool in edition.all_tools.values() for column in tool.statistics}
    for entry in edition.grid_entries.values():
        for parameter in entry.parameters:
            if parameter in statistics:
                raise Mistake(
                    ("tools", entry.grid, "grid"), f"'{parameter}' is both a parameter and a tool's statistic"
                )


def check(edition: Edition) -> None:
    """Check the sets, tracks and rulings, once the tools are known to be sound."""
    for name, definition in edition.sets.items():
        _exist(("sets", name, "from"), definition.parents, edition.sets, "set")
        _check_set(("sets", name), definition, edition)
    _acyclic("sets", {name: definition.parents for name, definition in edition.sets.items()})
    for name, track in edition.tracks.items():
        if name in RULES:
            raise Mistake(("tracks", name), f"'{name}' is a stage of the workflow; give the track another name")
        _check_track(("tracks", name), track, edition)
    for index, ruling in enumerate(edition.rulings):
        _exist(("rulings", index, "set"), [ruling.set] if ruling.set else [], edition.sets, "set")
        if ruling.disqualify:
            _check_disqualification(("rulings", index), ruling, edition)


def _check_disqualification(place: Place, ruling: Ruling, edition: Edition) -> None:
    _exist((*place, "track"), [ruling.track] if ruling.track else [], edition.tracks, "track")
    tracks = [track for name, track in edition.tracks.items() if ruling.track in (None, name)]
    entered = [name for track in tracks for entry in track.entries() for name in entry if name]
    entered += [name for track in tracks for name in track.withdrawn]
    _exist((*place, "solver"), [ruling.solver], dict.fromkeys(entered), "ranked entry")


def _exist(place: Place, names: list[str], known: Mapping[str, object], what: str) -> None:
    for name, count in Counter(names).items():
        if name not in known:
            raise Mistake(place, f"there is no {what} '{name}'{nearest(name, known)}")
        if count > 1 and place[-1] not in ("stages", "tools"):
            raise Mistake(place, f"'{name}' is listed twice")


def _acyclic(section: str, parents: Mapping[str, list[str]]) -> None:
    def visit(path: list[str]) -> None:
        for parent in parents.get(path[-1], ()):
            if parent in path or len(path) > 50:
                raise Mistake((section, path[0], "from"), f"it comes from itself: {' <- '.join([*path, parent])}")
            visit([*path, parent])

    for name in parents:
        visit([name])


def _roles(place: Place, names: Iterable[str], role: str, edition: Edition) -> None:
    _exist(place, list(names), edition.all_tools, "tool")
    for name in names:
        if entries := grids.entries_of(name, edition.all_tools[name]):
            raise Mistake(
                place, f"'{name}' has a grid, and one of its entries is needed here, such as '{entries[0].name}'"
            )
        if (actual := edition.all_tools[name].role) != role:
            raise Mistake(place, f"'{name}' has the role {actual}, and a {role} is needed here")


def _check_tool(place: Place, tool: Tool, tools: Mapping[str, Tool]) -> None:
    if place[-1] == "VBS" or not str(place[-1]).strip():
        raise Mistake(place, "a tool needs a name, and VBS stands for the virtual best solver")
    if tool.withdrawn and not tool.command and not tool.stages:  # An archive keeps only its line of the roster.
        return
    if bool(tool.command) == bool(tool.stages):
        hint = nearest(str(place[-1]), catalogue()) if not tool.command else ""
        raise Mistake(place, f"give either `command` or `stages`, or amend a tool of the catalogue{hint}")
    if tool.build and not tool.archive:
        raise Mistake((*place, "build"), "`build` needs an `archive` to build")
    if tool.archive and tool.stages:
        raise Mistake((*place, "archive"), "give the archive to a tool with a `command`, and name that in `stages`")
    if fault := tool.placeholder_fault():
        raise Mistake((*place, "command"), fault)
    if tool.accepts and tool.role != "solver":
        raise Mistake((*place, "accepts"), "only a solver can be limited to a fragment")
    if any(tools[stage.tool].grid for stage in tool.stages):
        raise Mistake((*place, "stages"), "a stage cannot have a grid; give it a variant with fixed arguments")
    if tool.exit_codes.sat == tool.exit_codes.unsat:
        raise Mistake((*place, "exit_codes"), "sat and unsat have the same code")
    allowed = {"preprocessor": {"output"}, "certifier": {"trace", "certificate"}}.get(tool.role, set())
    for word in {"output", "trace", "certificate"} - allowed:
        if any(f"{{{word}}}" in part for part in (*tool.command, *tool.args)):
            raise Mistake((*place, "command"), f"{{{word}}} has no meaning for the role {tool.role}")
    if tool.stages:
        parts = [tools[stage.tool] for stage in tool.stages]
        if tool.role != "solver" or parts[-1].role != "solver" or any(p.stages or p.role == "certifier" for p in parts):
            raise Mistake((*place, "stages"), "stages are plain preprocessors and solvers, and the last is a solver")
        shares = [stage.share for stage in tool.stages if stage.share]
        if sum(shares) > (1 + 1e-9 if len(shares) == len(parts) else 1 - 1e-9):
            raise Mistake((*place, "stages"), "the shares add up to more than there is")


def _check_set(place: Place, definition: SetDefinition, edition: Edition) -> None:
    for family in definition.generate:
        try:
            registry.validate(family, definition.sizes or [], definition.parameters, definition.count)
        except InputError as error:
            raise Mistake((*place, "generate"), str(error)) from None
    _roles((*place, "select" if definition.select else "drop_trivial"), definition.probes(), "solver", edition)
    if step := definition.preprocess:
        _roles((*place, "preprocess", "tools"), list(step.tools.values()), "preprocessor", edition)
        check_letters((*place, "preprocess", "order"), [step.order], step.tools)


def _check_track(place: Place, track: Track, edition: Edition) -> None:
    _exist((*place, "set"), [track.set], edition.sets, "set")
    for key, names, role in track.tool_lists():
        _roles((*place, key), names, role, edition)
    _exist((*place, "withdrawn"), list(track.withdrawn), edition.all_tools, "tool")
    track.check(place, edition.all_tools)
