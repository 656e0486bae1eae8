"""Turn the store into the tables under results/<name>/."""

import functools
import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.demand.requests import Run
from qbf_gallery.sets.members import table_bytes
from qbf_gallery.statuses import Reliance, Verdict
from qbf_gallery.store.formulas import Formula
from qbf_gallery.tracks.judged import JudgedTrack, Table
from qbf_gallery.tracks.statistics import Statistics
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.discrepancies import Discrepancies
from qbf_gallery.verdicts.measuring import formulas_may_change
from qbf_gallery.verdicts.sampled import estimate_tables, ranking_without_estimates
from qbf_gallery.verdicts.summary import summary, tools

_MEASURES = ("wall_s", "cpu_s", "memory_mib", "exit_code", "conversion_s")


def published_files(case: Case, discrepancies: Discrepancies) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. The workflow's rules write the same files one by one."""
    for name in case.sets:
        yield f"sets/{name}/formulas.csv", set_file(case, discrepancies, name)
    for name in case.tracks:
        for file, data in track_files(case, name).items():
            yield f"tracks/{name}/{file}", data
    yield "summary.json", summary_file(case, discrepancies)


def set_file(case: Case, discrepancies: Discrepancies, name: str) -> bytes:
    """The set's table, with the answer that the evidence gives for each formula."""
    truths, labels = case.judgement.truths, case.evidence.labels
    contested = {formula for formula, entry in discrepancies.entries.items() if not entry["truth"]}

    def truth(formula: str) -> str:
        if formula in truths:
            return truths[formula].answer
        return "" if formula in contested else labels.get(formula, "")

    def published(formula: Formula) -> Formula:
        if formula.included and (reason := case.replay.void.get(formula.sha256)):
            formula = formula.dropped(f"void: {reason}")
        return formula.updated({"truth": truth(formula.input)})

    return table_bytes(list(map(published, case.sets[name])))


def track_files(case: Case, name: str) -> dict[str, bytes]:
    """runs.csv, ranking.csv, and the further tables of the track's kind."""
    frames = track_tables(case, name)
    frames["ranking"] = ranked(frames["runs"], name, case, tools(case))
    if estimated := estimate_tables(case, name):
        rank = functools.partial(ranked, name=name, case=case, tools=tools(case))
        is_race = bool(getattr(case.replay.edition.tracks[name], "race", None))
        frames["ranking"] = ranking_without_estimates(frames["runs"], estimated["estimates"], rank, is_race)
        frames |= estimated
    return {f"{table}.csv": tables.csv_bytes(frame) for table, frame in frames.items()}


def summary_file(case: Case, discrepancies: Discrepancies) -> bytes:
    return json.dumps(summary(case, discrepancies), indent=1).encode() + b"\n"


def track_tables(case: Case, name: str) -> dict[str, pd.DataFrame]:
    """By file name, without the ranking."""
    track, results = case.replay.edition.tracks[name], case.tracks[name]
    judged = JudgedTrack(name, results, case.judgement)
    runs = track.runs(judged)
    columns = track.tables(judged, runs)
    if results.runs:
        columns["runs"] |= _parameter_columns(case, runs) | _statistics_columns(case, runs)
    if results.presolved or any("preprocessed" in run.formula.columns for run in runs):
        columns["preprocessed"] = judged.presolved_table()
    # Columns without cells would otherwise count as numbers.
    frames = {key: pd.DataFrame(own, dtype=None if any(own.values()) else object) for key, own in columns.items()}
    frames["runs"] = frames["runs"].astype(dict.fromkeys(_MEASURES, float))
    return frames


def _parameter_columns(case: Case, runs: list[Run]) -> Table:
    """A column for each parameter of the grids that the track's entries come from."""
    entries = case.replay.edition.grid_entries
    if not entries:
        return {}
    of_entry: dict[str, dict[str, str]] = {}
    for track in case.replay.edition.tracks.values():
        for entry in track.entries():
            own = [entries[tool].parameters for tool in (entry.preprocessor, entry.solver) if tool in entries]
            of_entry[entry.name] = {key: value for parameters in own for key, value in parameters.items()}
    settings = [of_entry.get(run.solver, {}) for run in runs]
    names = dict.fromkeys(name for setting in settings for name in setting)
    return {name: [setting.get(name) for setting in settings] for name in names}


def _statistics_columns(case: Case, runs: list[Run]) -> Table:
    """A column that only the catalogue asks for is left out if no run has a value."""
    asked = {column for tool in case.replay.edition.tools.values() for column in tool.statistics}
    columns = Statistics(runs, case.replay.store).columns
    return {name: cells for name, cells in columns.items() if name in asked or set(cells) != {None}}


def ranked(runs: pd.DataFrame, name: str, case: Case, tools: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    return ranking(runs, entries(case, name, tools), case.replay.edition.tracks[name].rank_by)


def entries(case: Case, name: str, tools: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The `tools` of a track's ranking. A solver's or preprocessor's wrong answer disqualifies each of its entries."""
    judgement = case.judgement
    # A formula that the set's preprocessing has solved is missing from the track, so every place rests on that answer.
    unchecked = any(
        judgement.rests_on(claim) or judgement.of(claim)[0] in (Verdict.WRONG, Verdict.DISPUTED)
        for claim in case.presolved_claims(name)
    )
    provisional = formulas_may_change(case, name)
    found = {}
    for entry in case.replay.edition.tracks[name].entries():
        tool = tools[entry.solver]
        found[entry.name] = tool | {
            "base": tool["base"] or entry.solver,
            "disqualified": not judgement.disqualified.isdisjoint([(name, entry.solver), (name, entry.preprocessor)]),
            "rests_on": Reliance.PREPROCESSING if unchecked else "",
            "provisional": provisional,
        }
    return found
