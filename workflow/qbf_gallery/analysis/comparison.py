"""Two solvers, or two builds of one, formula by formula."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from qbf_gallery.analysis.confidence import LEVEL
from qbf_gallery.analysis.scores import Scores
from qbf_gallery.errors import InputError

SHORTEST_S = 0.01  # shorter times say more about starting a process than about solving
NOISE_RATIO = 1.1
NOISE_S = 0.05
CHANGES = ("lost", "slower", "same", "unsolved", "faster", "gained")


def cells(runs: pd.DataFrame) -> tuple[pd.Index, pd.Index, np.ndarray, np.ndarray]:
    """Formulas, solvers, and for each pair the mean time (unsolved at the limit, NaN if not run) and share solved."""
    scores = Scores.of(runs)
    return scores.formulas, scores.solvers, scores.capped_times(), scores.mean(scores.solved)


def changes(runs: pd.DataFrame, old: str, new: str) -> pd.DataFrame:
    """Per formula that both ran on, worst for `new` first: `old_s`, `new_s`, their `ratio`, and the `change`.

    Unsolved runs count at the limit. `change` is one of `CHANGES`.
    """
    formulas, solvers, seconds, solved = cells(_pair(runs, old, new))
    pair = solvers.get_indexer(pd.Index([old, new]))
    before, after = seconds[:, pair].T
    was, now = solved[:, pair].T
    ratio = np.maximum(after, SHORTEST_S) / np.maximum(before, SHORTEST_S)
    kinds = {
        "lost": now < was,
        "gained": now > was,
        "unsolved": now == 0,
        "slower": (ratio > NOISE_RATIO) & (after - before > NOISE_S),
        "faster": (ratio < 1 / NOISE_RATIO) & (before - after > NOISE_S),
    }
    change = np.select(list(kinds.values()), list(kinds), "same")
    table = pd.DataFrame({"formula": formulas, "old_s": before, "new_s": after, "ratio": ratio, "change": change})
    return (
        table.iloc[np.lexsort((-ratio, pd.Index(CHANGES).get_indexer(pd.Index(change))))]
        .dropna()
        .reset_index(drop=True)
    )


def paired_tests(runs: pd.DataFrame) -> pd.DataFrame:
    """For every ordered pair (`old`, `new`), over the `formulas` that both ran on: is the difference real?

    `gained` and `lost` count formulas that `new` solves more or less often, and `p_value` is their exact sign test.
    `par2_change` (new minus old) and `time_ratio` (new over old; geometric mean on the `both` formulas that both always
    solve) come with 95% t-intervals in `*_low` and `*_high`.
    """
    scores = Scores.of(runs)
    solved, par2, given = scores.mean(scores.solved), scores.mean(scores.penalised(2)), scores.given
    logs = np.log(np.maximum(par2, SHORTEST_S))
    parts = []
    for old, name in enumerate(scores.solvers):
        shared = given & given[:, [old]]
        both = (solved == 1) & (solved[:, [old]] == 1)
        gained = (shared & (solved > solved[:, [old]])).sum(axis=0)
        lost = (shared & (solved < solved[:, [old]])).sum(axis=0)
        part = {"old": name, "new": scores.solvers, "formulas": shared.sum(axis=0), "gained": gained, "lost": lost}
        part["p_value"] = np.minimum(1, 2 * special.bdtr(np.minimum(gained, lost), gained + lost, 0.5))
        part |= zip(("par2_change", "par2_low", "par2_high"), _interval(par2 - par2[:, [old]], shared), strict=True)
        ratios = np.exp(_interval(logs - logs[:, [old]], both))
        part |= {"both": both.sum(axis=0), **dict(zip(("time_ratio", "ratio_low", "ratio_high"), ratios, strict=True))}
        parts.append(pd.DataFrame(part).drop(index=old))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["old", "new"])


def paired_test(runs: pd.DataFrame, old: str, new: str) -> dict[Any, Any]:
    """The row of `paired_tests` for one pair."""
    tests = paired_tests(_pair(runs, old, new))
    return tests[tests["old"] == old].iloc[0].to_dict()


def _pair(runs: pd.DataFrame, old: str, new: str) -> pd.DataFrame:
    own = runs[runs["solver"].isin([old, new])]
    if own["solver"].nunique() != 2:
        raise InputError(f"{old!r} and {new!r} are not two of the solvers {', '.join(sorted(set(runs['solver'])))}")
    return own


def _interval(differences: np.ndarray, used: np.ndarray) -> np.ndarray:
    """The mean of each column's used cells, and the ends of its t-interval."""
    count = used.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = differences.sum(axis=0, where=used) / count
        variance = np.square(differences - mean).sum(axis=0, where=used) / (count - 1)
        margin = special.stdtrit(count - 1, (1 + LEVEL) / 2) * np.sqrt(variance / count)
    return np.array([mean, mean - margin, mean + margin])
