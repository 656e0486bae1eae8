"""What every importer returns, and the rules that hold whatever the source: one time limit, families, no doubles."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery.analysis.scores import trial_columns, trials
from qbf_gallery.errors import InputError
from qbf_gallery.statuses import Status, Verdict

COLUMNS = ["formula", "family", "solver", "repetition", "status", "answer", "verdict", "wall_s", "time_limit"]
COLUMNS += ["cpu_s", "memory_mib", "memory_limit_mib", "exit_code", "cause", "cpu_model"]


@dataclass
class Imported:
    name: str
    runs: pd.DataFrame
    notes: list[str] = field(default_factory=list)  # what a reader of the report should know about the import
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)  # as `ranking` takes them, and `version`


def complete(imported: Imported, path: Path, time_limit: float | None) -> Imported:
    """Bring an importer's runs under one time limit, unless they sweep several, and into the documented columns.

    Importers leave `status` empty where the data only says that there was no answer.
    """
    runs, notes = imported.runs, imported.notes
    if runs.empty:
        raise InputError(f"{path}: holds no runs")
    twice = runs[runs.duplicated(["formula", "solver", *trial_columns(runs)])]
    if len(twice):
        run = twice.iloc[0]
        raise InputError(f"{path}: {run['solver']} has two runs on {run['formula']} as repetition {run['repetition']}")
    swept = "time_limit" in trial_columns(runs) and (runs["time_limit"] > 0).all() and runs["time_limit"].nunique() > 1
    if swept and time_limit is None:
        _apply_limit(runs, runs["time_limit"], notes)
    else:
        if swept:  # under one limit, the settings are repetitions
            runs["repetition"] = trials(runs) + 1
        _apply_limit(runs, pd.Series(_choose_limit(runs, path, time_limit, notes), runs.index, float), notes)
    if "family" not in runs:
        folders = runs["formula"].map({name: name.rpartition("/")[0] for name in runs["formula"].unique()})
        if folders.nunique() > 1:
            runs["family"] = folders
            notes.append("The data names no families, so each formula's folder is taken as its family.")
    if "exit_code" in runs:
        runs["exit_code"] = runs["exit_code"].round().astype("Int64")
    said = [name for name in COLUMNS if name in runs and (runs[name].notna() & runs[name].ne("")).any()]
    return Imported(imported.name, runs[[name for name in COLUMNS if name in (*said, "wall_s")]], notes, imported.tools)


def _choose_limit(runs: pd.DataFrame, path: Path, asked: float | None, notes: list[str]) -> float:
    if asked is not None and not 0 < asked < math.inf:
        raise InputError(f"the time limit must be a positive number of seconds, not {asked:g}")
    stated = runs["time_limit"].dropna() if "time_limit" in runs else pd.Series(dtype=float)
    timeouts = runs.loc[runs["status"] == Status.TIMEOUT, "wall_s"].dropna()
    if len(stated) == len(runs):
        lowest = float(stated.min())
        if not 0 < lowest < math.inf:
            raise InputError(f"{path}: the time limit must be a positive number of seconds, not {lowest:g}")
        if asked is not None and asked > lowest:
            raise InputError(
                f"{path}: runs were stopped after {lowest:g} s, so a limit of {asked:g} s cannot be applied"
            )
        if asked is None and stated.max() > lowest:
            notes.append(f"The runs had limits from {lowest:g} s to {stated.max():g} s; the lowest holds for all.")
        return asked or lowest
    if asked is not None:
        if timeouts.min() < 0.98 * asked:
            raise InputError(
                f"{path}: a run timed out after {timeouts.min():g} s, so a limit of {asked:g} s cannot be applied"
            )
        return asked
    # A solver is stopped a little after its limit, and people choose round limits.
    first, last = timeouts.min(), timeouts.max()
    slowest = runs.loc[runs["status"] == Status.SOLVED, "wall_s"].max()
    for limit in (float(f"{first:.1g}"), float(f"{first:.2g}"), round(first, 0)):
        exact = first == last and first % 1 == 0
        fits = limit == first if exact else 0.995 * limit <= first <= 1.02 * limit and last <= 1.1 * limit + 2
        if fits and limit > 0 and not slowest > first:
            notes.append(f"The data states no time limit; {limit:g} s is inferred from its timeouts.")
            return limit
    raise InputError(f"{path}: does not say which time limit the runs had; give it with --time-limit SECONDS")


def _apply_limit(runs: pd.DataFrame, limit: pd.Series, notes: list[str]) -> None:
    unanswered = runs["status"] == ""
    runs.loc[unanswered, "status"] = Status.UNKNOWN
    runs.loc[unanswered & (runs["wall_s"] >= limit), "status"] = Status.TIMEOUT
    over = runs["wall_s"] > limit
    late = over & (runs["status"] == Status.SOLVED)
    if late.any():
        notes.append(f"Answers that took longer than the time limit count as timeouts: {late.sum():,} of them.")
    # Any run is stopped a moment after its own limit; only a lower limit changes why it ended.
    own_limit = runs["time_limit"] if "time_limit" in runs else runs["wall_s"] / 1.1
    cut = late | (over & (own_limit > limit) & (runs["status"] != Status.SKIPPED))
    runs.loc[cut, "status"] = Status.TIMEOUT
    runs.loc[cut, "wall_s"] = limit[cut]
    runs.loc[cut, runs.columns.intersection(["cpu_s", "memory_mib", "exit_code"])] = math.nan
    if "verdict" in runs:
        cut &= runs["verdict"] != Verdict.WRONG  # a wrong answer stands under any limit
    runs.loc[cut, runs.columns.intersection(["answer", "verdict"])] = ""
    runs["time_limit"] = limit
