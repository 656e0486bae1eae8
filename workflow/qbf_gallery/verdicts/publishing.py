"""Turn the store into the tables under results/<name>/."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.sets.members import table_bytes
from qbf_gallery.tracks.judged import JudgedTrack
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.discrepancies import Discrepancies
from qbf_gallery.verdicts.summary import summary

_MEASURES = ("wall_s", "cpu_s", "memory_mib", "exit_code", "conversion_s")


def published_files(case: Case, discrepancies: Discrepancies) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. The summary comes last."""
    truths, labels = case.judgement.truths, case.evidence.labels
    contested = {formula for formula, entry in discrepancies.entries.items() if not entry["truth"]}
    for name, table in case.sets.items():
        known = [
            truths[formula].answer if formula in truths else "" if formula in contested else labels.get(formula, "")
            for formula in (member.input for member in table)
        ]
        yield (
            f"sets/{name}/formulas.csv",
            table_bytes([formula.updated({"truth": truth}) for formula, truth in zip(table, known, strict=True)]),
        )
    described = summary(case, discrepancies)
    for name in case.tracks:
        frames = track_tables(case, name)
        frames["ranking"] = ranked(frames["runs"], name, case, described["tools"])
        for table_name, frame in frames.items():
            yield f"tracks/{name}/{table_name}.csv", tables.csv_bytes(frame)
    yield "summary.json", json.dumps(described, indent=1).encode() + b"\n"


def track_tables(case: Case, name: str) -> dict[str, pd.DataFrame]:
    """By file name, without the ranking."""
    track, results = case.replay.edition.tracks[name], case.tracks[name]
    judged = JudgedTrack(name, results, case.judgement)
    runs = track.runs(judged)
    columns = track.tables(judged, runs)
    if results.presolved or any("preprocessed" in run.formula.columns for run in runs):
        columns["preprocessed"] = judged.presolved_table()
    # Columns without cells would otherwise count as numbers.
    frames = {key: pd.DataFrame(own, dtype=None if any(own.values()) else object) for key, own in columns.items()}
    frames["runs"] = frames["runs"].astype(dict.fromkeys(_MEASURES, float))
    return frames


def ranked(runs: pd.DataFrame, name: str, case: Case, tools: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    """A solver's or preprocessor's wrong answer disqualifies every entry that it is part of."""
    track, out = case.replay.edition.tracks[name], case.judgement.disqualified
    entries = {}
    for entry in track.entries():
        tool = tools[entry.solver]
        disqualified = (name, entry.solver) in out or (name, entry.preprocessor) in out
        entries[entry.name] = tool | {"base": tool["base"] or entry.solver, "disqualified": disqualified}
    return ranking(runs, entries)
