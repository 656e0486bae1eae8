"""Compare two measurements of the same runs, and carry times over from one machine to another."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.scores import VBS, Tools
from qbf_gallery.statuses import Status, Verdict

_RUN = ["formula", "solver", "repetition", "time_limit", "memory_limit_mib"]
SHORTEST_S = 0.05
"""Shorter runs mostly measure the start of a process."""


def paired(old: pd.DataFrame, new: pd.DataFrame, on: list[str] = _RUN) -> pd.DataFrame:
    """The runs of both, with the suffixes `_old` and `_new`, and `ratio` where both are solved."""
    pairs = old.merge(new, on=on, suffixes=("_old", "_new"))
    solved = (pairs["status_old"] == Status.SOLVED) & (pairs["status_new"] == Status.SOLVED) & (pairs["wall_s_old"] > 0)
    return pairs.assign(ratio=(pairs["wall_s_new"] / pairs["wall_s_old"]).where(solved))


def differing_answers(pairs: pd.DataFrame) -> pd.DataFrame:
    answered = pairs["answer_old"].isin(["sat", "unsat"]) & pairs["answer_new"].isin(["sat", "unsat"])
    return pairs[answered & (pairs["answer_old"] != pairs["answer_new"])]


class Ratio(NamedTuple):
    """A geometric mean of new time over old, with its 95% interval."""

    mean: float
    low: float
    high: float
    runs: int


def speed_ratio(pairs: pd.DataFrame) -> Ratio:
    """From the runs that are long enough, if there are three. With fewer than two runs the interval is NaN."""
    ratios = pairs["ratio"].dropna()
    long = ratios[pairs["wall_s_old"] >= SHORTEST_S]
    logs = np.log((long if len(long) >= 3 else ratios).to_numpy(float))
    middle = logs.mean() if len(logs) else np.nan
    half = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs) if len(logs) > 1 else np.nan
    return Ratio(math.exp(middle), math.exp(middle - half), math.exp(middle + half), len(logs))


def compared(old: pd.DataFrame, new: pd.DataFrame, tools: Tools) -> pd.DataFrame:
    """Per solver, on the formulas of both: `solved` and `rank`, each `_old` and `_new`, and the time `ratio`."""
    old = old[old["formula"].isin(new["formula"])]
    new = new[new["formula"].isin(old["formula"])]
    sides = [ranking(runs, tools)[["solver", "solved", "rank"]] for runs in (old, new)]
    table = (
        sides[0]
        .merge(sides[1], on="solver", suffixes=("_old", "_new"))
        .query("solver != @VBS", local_dict={"VBS": VBS})
    )
    pairs = paired(old, new)
    return table.assign(ratio=[speed_ratio(pairs[pairs["solver"] == solver]).mean for solver in table["solver"]])


def estimated_place(
    field: pd.DataFrame, newcomer: pd.DataFrame, ratio: float, tools: Tools
) -> tuple[int | None, float]:
    """The place and solved count of a solver whose runs took `ratio` times as long as on the field's machine.

    Its `time_limit` is that of the field. A disqualified solver has no place.
    """
    wall = newcomer["wall_s"] / ratio
    late = (
        (newcomer["status"] == Status.SOLVED) & (wall > newcomer["time_limit"]) & (newcomer["verdict"] != Verdict.WRONG)
    )
    scaled = newcomer.assign(wall_s=wall, status=newcomer["status"].mask(late, Status.TIMEOUT))
    name = newcomer["solver"].iloc[0]
    row = ranking(pd.concat([field, scaled], ignore_index=True), {**tools, name: {}}).set_index("solver").loc[name]
    return None if pd.isna(row["rank"]) else int(row["rank"]), float(row["solved"])
