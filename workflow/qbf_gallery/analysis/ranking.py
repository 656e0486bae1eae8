"""The solver table and the podiums."""

from typing import Any

import numpy as np
import pandas as pd

from qbf_gallery.analysis.scores import Scores, Tools, places

ANSWER_COLUMNS = ["sat", "unsat", "unique_sat", "unique_unsat"]
LIMIT_COLUMNS = ["par2", "par10", "total_s"]
COLUMNS = [
    *("solver", "solved", "sat", "unsat", "unique", "par2", "par10", "rank", "disqualified", "competing"),
    *("provisional", "unique_rank", "unique_sat", "unique_unsat", "mean_solved_s", "total_s", "disputed", "formulas"),
    "base",
]


def ranking(runs: pd.DataFrame, tools: Tools | None = None) -> pd.DataFrame:
    """One row per solver, best first and the unranked after them, and a last row for the VBS.

    Places go by solved count, then by PAR-2. Trials combine by means, and a missing run is not a timeout. In `tools`,
    `competing: False` or `disqualified: True` keeps a solver out of the places and the VBS, and `base` groups variants
    for `unique_rank`. Columns that the runs cannot support (no answers, no time limit) are left out.
    """
    scores = Scores.of(runs, tools)
    ranked = scores.ranked
    table = _totals(scores)
    rivals = (scores.solved & ranked).sum(axis=2, keepdims=True) - (scores.solved & ranked)
    for name, values in (("unique", scores.solved), ("unique_sat", scores.sat), ("unique_unsat", scores.unsat)):
        table[name] = scores.mean(values & (rivals == 0)).sum(axis=0).round(8)

    solved, cost = table["solved"].to_numpy(), table["par2"].to_numpy()
    table["rank"] = pd.Series(places(solved[ranked], cost[ranked]), index=table.index[ranked], dtype="Int64")
    table["provisional"] = _provisional(scores, solved, cost)
    table = table.sort_values(["disqualified", "rank", "solved", "par2"], ascending=[True, True, False, True])

    table["base"] = [(tools or {}).get(name, {}).get("base") or name for name in table["solver"]]
    best = table[table["rank"].notna()].drop_duplicates("base")
    table["unique_rank"] = best["rank"].rank(method="min").astype("Int64")

    table = pd.concat([table, _totals(scores.virtual_best()).assign(provisional=False, base="")], ignore_index=True)
    lacking = [] if "answer" in runs or runs.empty else list(ANSWER_COLUMNS)
    if np.isnan(scores.limit[scores.ran & ~scores.solved]).any():
        lacking += LIMIT_COLUMNS
    return table[[name for name in COLUMNS if name not in lacking]]


def standing(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """From a ranking, the `tools` that give it again, or treat a part of its runs alike."""
    return {
        row["solver"]: {key: row[key] for key in ("base", "disqualified", "competing") if key in row}
        for row in table.iloc[:-1].to_dict("records")
    }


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


def _provisional(scores: Scores, solved: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Whose place an open dispute could change.

    A party to a dispute may be disqualified, which lifts everyone behind it, or be right and pass others. So a place is
    safe only if it stays ahead of, or level with, every party's best case.
    """
    won = scores.solved | scores.disputed
    best_solved = scores.mean(won).sum(axis=0).round(8)
    best_cost = scores.mean(np.where(won, scores.wall, scores.penalised(2))).sum(axis=0) / scores.given.sum(axis=0)
    parties = scores.disputed.any(axis=(0, 1)) & scores.ranked
    rival_solved, rival_cost = best_solved[parties, None], best_cost[parties, None].round(8)
    passed = (rival_solved > solved) | ((rival_solved == solved) & (rival_cost < cost.round(8)))
    return scores.ranked & (parties | passed.any(axis=0))
