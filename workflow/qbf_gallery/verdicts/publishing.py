"""Turn the store into the tables under results/<name>/."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.sets.members import table_bytes
from qbf_gallery.tracks.results import Column
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.discrepancies import Discrepancies
from qbf_gallery.verdicts.rows import TrackTables
from qbf_gallery.verdicts.summary import summary


def published_files(case: Case, discrepancies: Discrepancies) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. The summary comes last."""
    truths, labels = case.judgement.truths, case.evidence.labels
    contested = {formula for formula, entry in discrepancies.entries.items() if not entry["truth"]}
    for name, table in case.sets.items():
        known = [
            truths[formula].answer if formula in truths else "" if formula in contested else labels.get(formula, "")
            for formula in (member.get("input", "") for member in table)
        ]
        yield f"sets/{name}/formulas.csv", table_bytes([m | {"truth": t} for m, t in zip(table, known, strict=True)])
    described = summary(case, discrepancies)
    for name, results in case.tracks.items():
        track = case.replay.edition.tracks[name]
        frames = TrackTables(name, track, results, case.judgement).all()
        frames["ranking"] = ranked(frames["runs"], name, case, described["tools"])
        for table_name, frame in frames.items():
            yield f"tracks/{name}/{table_name}.csv", tables.csv_bytes(frame)
    yield "summary.json", json.dumps(described, indent=1).encode() + b"\n"


def ranked(runs: pd.DataFrame, name: str, case: Case, tools: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    """A solver's or preprocessor's wrong answer disqualifies every entry that it is part of."""
    track, out = case.replay.edition.tracks[name], case.judgement.disqualified
    entries = {
        Column(solver, preprocessor).name: tools[solver]
        | {
            "base": tools[solver]["base"] or solver,
            "disqualified": (name, solver) in out or (name, preprocessor) in out,
        }
        for solver in track.solvers
        for preprocessor in ("", *track.preprocessors)
    }
    return ranking(runs, entries)
