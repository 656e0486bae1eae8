"""What a reader should know about how the runs were measured: those that are not final, and gaps in statistics."""

from collections import Counter
from typing import Any

from qbf_gallery.admission.manifests import read_manifest
from qbf_gallery.admission.trial import HARMLESS
from qbf_gallery.store.records import Record
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.tracks.statistics import Statistics
from qbf_gallery.verdicts.case import Case


def _calls(results: TrackResults) -> list[Record]:
    return [call.record for chain in results.chains for call in chain.result.progress.calls]


def _records(results: TrackResults) -> list[Record]:
    return [run.record for run in results.runs] + _calls(results)


def _reasons(records: list[Record]) -> Counter[str]:
    """How many of these runs are not final, for each reason."""
    return Counter({record.log: record.not_final for record in records if record.not_final}.values())


def is_final(case: Case) -> bool:
    return not case.replay.sets.not_final and not any(_reasons(_records(own)) for own in case.tracks.values())


def formulas_may_change(case: Case, track: str) -> bool:
    """Whether a run that is not final has decided which formulas a track's solvers get. Any place may then change."""
    results = case.tracks[track]
    if results.runs and _reasons(_calls(results)):
        return True
    return any(track in case.tracks_on(name) for name in case.replay.sets.not_final)


def measuring_doubts(case: Case) -> list[dict[str, Any]]:
    doubts = [_doubt(text, None, grave=False) for text in _trial_warnings(case)]
    for name, records in case.replay.sets.not_final.items():
        doubts.append(_doubt(_not_final_text(f"set {name}", _reasons(records)), case.tracks_on(name), grave=True))
    for name, results in case.tracks.items():
        if reasons := _reasons(_records(results)):
            doubts.append(_doubt(_not_final_text(f"track {name}", reasons), [name], grave=True))
        for (solver, column), count in sorted(Statistics(results.runs, case.replay.store).unknown.items()):
            text = (
                f"Track {name}: `{column}` is unknown for {_runs(count)} of {solver}, whose logs were cut before that "
                "pattern was given. `qbf-gallery rerun` measures them again."
            )
            doubts.append(_doubt(text, [name], grave=False))
    return doubts


def _trial_warnings(case: Case) -> list[str]:
    """A tool that gives up on a tiny formula is not worth a word, but one that fails or answers wrongly is."""
    warnings = []
    for program in case.replay.resolved.leaves(case.replay.resolved.programs).values():
        trial = read_manifest(case.replay.store, program).get("trial", {})
        faults = [fault for fault in trial.values() if fault not in HARMLESS]
        if faults:
            warnings.append(f"{program.name} had a fault in its trial on tiny formulas: {faults[0]}.")
    return warnings


def _not_final_text(where: str, reasons: Counter[str]) -> str:
    count = reasons.total()
    return (
        f"In {where}, {_runs(count)} {'is' if count == 1 else 'are'} not final: {'; '.join(sorted(reasons))}. The next "
        "`run` measures them again. Until then, places that they could change are provisional."
    )


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"


def _doubt(text: str, tracks: list[str] | None, grave: bool) -> dict[str, Any]:
    return {"text": text, "tracks": tracks, "grave": grave, "link": ""}
