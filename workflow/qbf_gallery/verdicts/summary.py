"""summary.json: what the report says about an edition beside its tables."""

import re
import shlex
from collections import Counter
from typing import Any

from qbf_gallery.admission.manifests import read_manifest
from qbf_gallery.execute.privacy import short_word
from qbf_gallery.statuses import Status
from qbf_gallery.tools.programs import Program
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.decisions import decision_doubts, decisions
from qbf_gallery.verdicts.discrepancies import Discrepancies
from qbf_gallery.verdicts.doubts import doubts
from qbf_gallery.verdicts.measuring import is_final, measuring_doubts
from qbf_gallery.verdicts.sandboxing import sandbox_doubts

_ROSTER = {"role", "base", "author", "technique", "reference", "submitted", "competing", "version"}


def summary(case: Case, discrepancies: Discrepancies) -> dict[str, Any]:
    replay = case.replay
    edition = replay.edition
    records = [run.record for results in case.tracks.values() for run in results.runs]
    records += [link.record for r in case.tracks.values() for chain in r.chains for link in chain.result.progress.calls]
    return {
        "name": edition.name,
        "report": edition.report.model_dump(),
        "seed": edition.seed,
        "version": replay.resolved.version,
        "parent": replay.resolved.parent,
        "hardware": sorted({record.cpu_model for record in records} - {""}),
        "tools": tools(case),
        "sets": {name: _set(case, name) for name in edition.sets},
        "tracks": {name: _track(case, name, case.tracks.get(name, TrackResults())) for name in edition.tracks},
        "final": is_final(case),
        "unfinished": [name for name in edition.tracks if name not in case.tracks],
        "discrepancies": sorted(discrepancies.entries.values(), key=lambda entry: (entry["formula"], entry["folder"])),
        "rulings": case.rulings,
        "decisions": [decision._asdict() for decision in decisions(case)],
        "doubts": [
            *(doubt._asdict() for doubt in (*doubts(case), *decision_doubts(case))),
            *measuring_doubts(case),
            *sandbox_doubts(case),
        ],
        "broken_calls": discrepancies.broken_calls(),
    }


def tools(case: Case) -> dict[str, dict[str, Any]]:
    replay = case.replay
    found: dict[str, dict[str, Any]] = {}
    for (name, _), program in replay.resolved.programs.items():
        manifests = [read_manifest(replay.store, leaf) for leaf in program.leaves()]
        described = replay.edition.all_tools[name].model_dump(include=_ROSTER)
        described["author"] = replay.edition.all_tools[name].author_line()
        described |= {"identity": program.identity, "command": _command(program)}
        described["packages"] = sorted({package for manifest in manifests for package in manifest.get("packages", ())})
        if entry := replay.edition.grid_entries.get(name):
            described |= {"grid": entry.grid, "parameters": entry.parameters}
        found.setdefault(name, described)
    return found


def _command(program: Program) -> str:
    lines = (shlex.join(map(short_word, leaf.argv)) for leaf in program.leaves())
    return ", then ".join(re.sub(r"'(\{\w+\})'", r"\1", line) for line in lines)


def _set(case: Case, name: str) -> dict[str, Any]:
    definition = case.replay.edition.sets[name]
    written = definition.without_places().model_dump(by_alias=True, exclude_defaults=True)
    if len(sizes := definition.sizes or []) > 2 and sizes == list(range(sizes[0], sizes[-1] + 1)):
        written["sizes"] = f"{sizes[0]}..{sizes[-1]}"
    frozen = name in case.replay.sets.frozen
    return {
        "definition": written,
        "parents": definition.parents,
        "frozen": frozen,
        "probes": definition.probes(),
        "tracks": case.tracks_on(name),
    }


def _track(case: Case, name: str, results: TrackResults) -> dict[str, Any]:
    edition = case.replay.edition
    track = edition.tracks[name]
    source = edition.sets[track.set]
    cores = {"cores": track.cores} if track.cores > 1 else {}
    preprocessed = source.preprocess and track.solves_its_set
    return {
        "kind": track.kind,
        "set": track.set,
        "solvers": [],
        "limits": [{"time": time, "memory_mib": memory, **cores} for time, memory in track.settings(edition.limits)],
        "repetitions": 1,
        "converted": sorted({run.solver for run in results.runs if run.conversion_s is not None}),
        "reruns": [
            {"solver": r.get("solver", ""), "formula": r.get("formula", ""), "date": r["date"]}
            for r in case.replay.applied_reruns.get(name, ())
        ],
        "errors": dict(
            sorted(Counter(run.solver for run in results.runs if run.record.status == Status.ERROR).items())
        ),
        "intro": track.intro,
        "withdrawn": [
            {"tool": tool, "author": edition.all_tools[tool].author_line(), "reason": reason}
            for tool, reason in track.withdrawn.items()
        ],
        "presolved": len(results.presolved),
        "pseudonyms": False,
        "letters": {},
        "original_set": (" + ".join(source.parents) or track.set) if preprocessed else "",
        **track.described(),
        **_sampled(case, name, results),
    }


def _sampled(case: Case, name: str, results: TrackResults) -> dict[str, Any]:
    if not results.sampled:
        return {}
    from qbf_gallery.verdicts.sampled import described  # It loads pandas, which other editions can do without here.

    return described(case, name)
