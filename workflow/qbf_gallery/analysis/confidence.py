"""How sure a ranking is: a bootstrap over formulas or over whole families."""

from typing import Literal

import numpy as np
import pandas as pd

from qbf_gallery.analysis.order import Order
from qbf_gallery.analysis.scores import Tools, places

RESAMPLES = 2000
LEVEL = 0.95
# Winning on all of five draws still happens by chance once in 16 times, however sure their resamples look.
FEWEST_UNITS = 6
_BATCH = 100


def bootstrap(
    runs: pd.DataFrame,
    tools: Tools | None = None,
    over: Literal["formula", "family"] = "formula",
    seed: int = 1,
    resamples: int = RESAMPLES,
) -> pd.DataFrame:
    """Per ranked solver, best first: `rank`, its 95% interval (`rank_low`, `rank_high`), `win_chance` and `level_with`.

    `level_with` lists the solvers that it cannot be told apart from: neither is ahead in 97.5% of the resamples.
    """
    ordering = Order.of(runs, tools)
    scores = ordering.scores
    names = scores.solvers[scores.ranked]
    if names.empty:
        return pd.DataFrame(columns=["solver", "rank", "rank_low", "rank_high", "win_chance", "level_with"])
    cells = np.stack([*ordering.cells(), scores.given], axis=1)
    units = pd.DataFrame(cells[..., scores.ranked].reshape(len(cells), -1))
    values = units.groupby(scores.families if over == "family" else scores.formulas).sum().to_numpy()

    def rank(totals: np.ndarray) -> np.ndarray:
        gain, cost, given = np.split(totals, 3, axis=-1)
        return places(gain, cost / np.where(given > 0, given, 1))

    # Whole numbers add up exactly in any order, so every machine's matrix product gives the same places.
    whole = np.rint(values * 720_720)
    random = np.random.RandomState(seed % 2**32)  # the one generator whose stream numpy never changes
    batches = []
    for start in range(0, resamples, _BATCH):
        draws = random.randint(len(whole), size=(min(_BATCH, resamples - start), len(whole)))
        batches.append(rank(np.array([np.bincount(draw, minlength=len(whole)) for draw in draws], float) @ whole))
    ranks = np.concatenate(batches)

    tail = (1 - LEVEL) / 2
    ahead = np.array([(ranks[:, [place]] < ranks).mean(axis=0) for place in range(len(names))])
    apart = (np.maximum(ahead, ahead.T) >= 1 - tail) & (len(whole) >= FEWEST_UNITS)
    first, actual = ranks == 1, rank(values.sum(axis=0))
    order = np.argsort(actual, kind="stable")
    table = pd.DataFrame(
        {
            "solver": names,
            "rank": actual,
            "rank_low": np.minimum(actual, np.quantile(ranks, tail, axis=0, method="lower")),
            "rank_high": np.maximum(actual, np.quantile(ranks, 1 - tail, axis=0, method="higher")),
            "win_chance": (first / first.sum(axis=1, keepdims=True)).mean(axis=0),
            "level_with": [[names[j] for j in order if j != i and not apart[i, j]] for i in range(len(names))],
        }
    )
    return table.iloc[order].reset_index(drop=True)
