"""What each solver adds to the virtual best solver."""

import numpy as np
import pandas as pd

from qbf_gallery.analysis.scores import Scores, Tools


def tasks(scores: Scores) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One row per formula and trial: the ranked solvers' times (infinite if unsolved), its weight and its limit."""
    best = scores.virtual_best()
    ran = best.ran[..., 0]
    weights = (ran / np.maximum(ran.sum(axis=0), 1))[ran]
    return scores.times[ran][:, scores.ranked], weights, best.limit[..., 0][ran]


def contributions(runs: pd.DataFrame, tools: Tools | None = None) -> pd.DataFrame:
    """Per ranked solver, its marginal contribution and Shapley value, in formulas solved and in PAR-2 seconds saved.

    A group of solvers is worth what its VBS solves, or the PAR-2 that its VBS saves against solving nothing.
    """
    scores = Scores.of(runs, tools)
    times, weights, limits = tasks(scores)
    solved = np.isfinite(times)
    saved = np.where(solved, 2 * limits[:, None] - times, 0) / max(weights.sum(), 1)
    table = pd.DataFrame({"solver": scores.solvers[scores.ranked]})
    for name, gains in (("solved", solved.astype(float)), ("par2", saved)):
        order = np.argsort(gains, axis=1, kind="stable")
        steps = np.diff(np.take_along_axis(gains, order, axis=1), axis=1, prepend=0) * weights[:, None]
        # Each step of gain is shared equally by the solvers that reach it; the last step is one solver's alone.
        reaching = np.arange(gains.shape[1], 0, -1)
        for kind, shares in (("marginal", steps * (reaching == 1)), ("shapley", (steps / reaching).cumsum(axis=1))):
            table[f"{kind}_{name}"] = np.bincount(order.ravel(), shares.ravel(), len(table)).round(8)
    table = table.sort_values(["shapley_solved", "shapley_par2"], ascending=False, ignore_index=True)
    return table[["solver", "marginal_solved", "shapley_solved", "marginal_par2", "shapley_par2"]]
