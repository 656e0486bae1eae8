"""The solver table and the podiums."""

from typing import Any

import numpy as np
import pandas as pd

from qbf_gallery.analysis import reliance
from qbf_gallery.analysis.order import Order
from qbf_gallery.analysis.scores import Scores, Tools, column
from qbf_gallery.statuses import RankBy

ANSWER_COLUMNS = ["sat", "unsat", "unique_sat", "unique_unsat", "lone", "rests_on"]
LIMIT_COLUMNS = ["par2", "par10", "total_s"]
COLUMNS = [
    *("solver", "solved", "sat", "unsat", "unique", "par2", "par10", "rank", "disqualified", "competing"),
    *("provisional", "unique_rank", "unique_sat", "unique_unsat", "mean_solved_s", "total_s", "disputed", "formulas"),
    *("base", "lone", "rests_on", "rank_by", "certified", "refuted", "solved_cpu_s"),
]


def ranking(runs: pd.DataFrame, tools: Tools | None = None, rank_by: str | None = None) -> pd.DataFrame:
    """One row per solver, best first and the unranked after them, and a last row for the VBS.

    Places go by solved count and then by PAR-2, unless `rank_by` or the `standing` in `tools` says otherwise. Trials
    combine by means, and a missing run is not a timeout. In `tools`, `competing: False` or `disqualified: True` keeps
    a solver out of the places and the VBS, and `base` groups variants. Columns that the runs cannot support (no
    answers, no time limit) are left out.
    """
    tools = tools or {}
    order = Order.of(runs, tools, rank_by)
    scores = order.scores if order.rank_by in (RankBy.SOLVED, RankBy.PAR2) else Scores.of(runs, tools)
    ranked = scores.ranked
    table = _totals(scores)
    rivals = (scores.solved & ranked).sum(axis=2, keepdims=True) - (scores.solved & ranked)
    for name, values in (("unique", scores.solved), ("unique_sat", scores.sat), ("unique_unsat", scores.unsat)):
        table[name] = scores.mean(values & (rivals == 0)).sum(axis=0).round(8)

    rests_on = reliance.reliances(runs, scores, tools)
    table["rank"] = pd.Series(order.places(), index=table.index[ranked], dtype="Int64")
    table["provisional"] = reliance.provisional(order, runs, tools)
    table["lone"] = pd.array(reliance.lone_counts(runs, rests_on, scores.solvers), dtype="Int64")
    table["rests_on"] = reliance.places_resting(order, runs, rests_on, tools)
    further = _further_scores(runs, tools, order)
    table = table.assign(**_further_columns(further))
    if "refuted" in runs:
        refuted = runs[column(runs, "refuted", False).astype(bool)].groupby("solver")["formula"].nunique()
        table["refuted"] = pd.array(refuted.reindex(scores.solvers, fill_value=0).tolist(), dtype="Int64")
    table["gain"], table["cost"] = order.totals()
    table = table.sort_values(["disqualified", "rank", "gain", "cost"], ascending=[True, True, False, True])

    table["base"] = [tools.get(name, {}).get("base") or name for name in table["solver"]]
    best = table[table["rank"].notna()].drop_duplicates("base")
    table["unique_rank"] = best["rank"].rank(method="min").astype("Int64")

    virtual_best = _totals(scores.virtual_best()).assign(provisional=False, base="", rests_on="")
    virtual_best = virtual_best.assign(**_further_columns({key: own.virtual_best() for key, own in further.items()}))
    table = pd.concat([table, virtual_best], ignore_index=True).assign(rank_by=str(order.rank_by))
    lacking = [] if "answer" in runs or runs.empty else list(ANSWER_COLUMNS)
    if np.isnan(scores.limit[scores.ran & ~scores.solved]).any():
        lacking += LIMIT_COLUMNS
    return table[[name for name in COLUMNS if name in table and name not in lacking]]


def standing(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """From a ranking, the `tools` that give it again, or treat a part of its runs alike."""
    keys = ("base", "disqualified", "competing", "provisional", "rests_on", "rank_by")
    return {row["solver"]: {key: row[key] for key in keys if key in row} for row in table.iloc[:-1].to_dict("records")}


def _further_scores(runs: pd.DataFrame, tools: Tools, order: Order) -> dict[RankBy, Scores]:
    """The runs as other orders see them, for the columns that only some tracks have."""
    further = {RankBy.CERTIFIED: Order.of(runs, tools, RankBy.CERTIFIED).scores} if "certified" in runs else {}
    if order.rank_by == RankBy.CPU:
        further[RankBy.CPU] = order.scores
    return further


def _further_columns(further: dict[RankBy, Scores]) -> dict[str, np.ndarray]:
    columns = {}
    if scores := further.get(RankBy.CERTIFIED):
        columns["certified"] = scores.mean(scores.solved).sum(axis=0).round(8)
    if scores := further.get(RankBy.CPU):
        columns["solved_cpu_s"] = scores.mean(scores.penalised(0)).sum(axis=0)
    return columns


def _totals(scores: Scores) -> pd.DataFrame:
    def total(values: np.ndarray) -> np.ndarray:
        return scores.mean(values).sum(axis=0)

    def ratio(amount: np.ndarray, count: np.ndarray) -> np.ndarray:
        return amount / np.where(count > 0, count, np.nan)

    given, solved = scores.given.sum(axis=0), total(scores.solved).round(8)
    return pd.DataFrame(
        {
            "solver": scores.solvers.astype(str),
            "solved": solved,
            "sat": total(scores.sat).round(8),
            "unsat": total(scores.unsat).round(8),
            "par2": ratio(total(scores.penalised(2)), given),
            "par10": ratio(total(scores.penalised(10)), given),
            "disqualified": scores.disqualified,
            "competing": scores.competing,
            "mean_solved_s": ratio(total(scores.penalised(0)), solved),
            "total_s": total(scores.penalised(1)),
            "disputed": scores.disputed.any(axis=0).sum(axis=0),
            "formulas": given,
        }
    )
