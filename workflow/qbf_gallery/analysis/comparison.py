"""Two solvers, or two builds of one, formula by formula."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from qbf_gallery.analysis.confidence import LEVEL
from qbf_gallery.analysis.scores import SETTINGS, Scores, arranged, mean_of_trials
from qbf_gallery.errors import InputError

SHORTEST_S = 0.01  # shorter times say more about starting a process than about solving
NOISE_RATIO = 1.1
NOISE_S = 0.05
CHANGES = ("lost", "slower", "same", "unsolved", "faster", "gained")
WALL = "wall_s"
TIMES = (WALL, "cpu_s")
_NOT_MEASURED = (*SETTINGS, "repetition", "exit_code", "size", "seed")


def measures(runs: pd.DataFrame) -> list[str]:
    """The columns by which solvers can be compared, wall-clock time first."""
    numeric = runs.select_dtypes("number").drop(columns=[WALL, *_NOT_MEASURED], errors="ignore")
    return [WALL, *(str(name) for name, values in numeric.items() if values.notna().any() and not (values < 0).any())]


@dataclass(frozen=True)
class Measure:
    """One numeric column of the runs, as arrays of shape (formulas, solvers)."""

    by: str
    scores: Scores
    values: np.ndarray  # means over the trials, and NaN where there is none; an unsolved run's time is its limit
    par2: np.ndarray  # in this measure if it is a time, and otherwise in wall-clock time
    floor: float  # in a ratio, smaller values are raised to this

    @classmethod
    def of(cls, runs: pd.DataFrame, by: str = WALL) -> Measure:
        scores = Scores.of(runs)
        par2 = scores.mean(scores.penalised(2))
        if by == WALL:
            return cls(by, scores, scores.capped_times(), par2, SHORTEST_S)
        if by not in measures(runs):
            raise InputError(f"cannot compare by {by!r}; choose from {', '.join(measures(runs))}")
        measured = arranged(runs, by)
        if by in TIMES:
            capped, par2 = (scores.mean(np.where(scores.solved, measured, k * scores.limit)) for k in (1, 2))
            return cls(by, scores, np.where(scores.given, capped, np.nan), par2, SHORTEST_S)
        known = ~np.isnan(measured)
        means = np.where(known.any(axis=0), mean_of_trials(measured, known), np.nan)
        return cls(by, scores, means, par2, float(means.min(where=means > 0, initial=1)))

    @property
    def is_time(self) -> bool:
        return self.by in TIMES

    @property
    def solved(self) -> np.ndarray:
        """The share of the trials that were solved."""
        return self.scores.mean(self.scores.solved).round(8)

    @property
    def largest(self) -> float:
        """Where an axis ends: at the largest value, and for times not before the limit."""
        limit = np.fmax.reduce(self.scores.limit, axis=None, initial=0) if self.is_time else 0
        return float(np.fmax.reduce(self.values, axis=None, initial=max(limit, self.floor)))

    @property
    def noise(self) -> float:
        """A difference up to this is no change, whatever the ratio."""
        return NOISE_S if self.is_time else 0

    @property
    def changes(self) -> tuple[str, ...]:
        """The words for a change, worst first."""
        return CHANGES if self.is_time else ("lost", "higher", "same", "unsolved", "lower", "gained")


def changes(runs: pd.DataFrame, old: str, new: str, by: str = WALL) -> pd.DataFrame:
    """Per formula that both ran on, worst for `new` first: `old_s`, `new_s`, their `ratio`, and the `change`.

    Unsolved runs count at the limit. `change` is one of `CHANGES`. If `by` is not a time, the values are `old_value`
    and `new_value`, and `higher` and `lower` stand for `slower` and `faster`.
    """
    measure = Measure.of(_pair(runs, old, new), by)
    pair = measure.scores.solvers.get_indexer(pd.Index([old, new]))
    before, after = measure.values[:, pair].T
    was, now = measure.solved[:, pair].T
    ratio = np.maximum(after, measure.floor) / np.maximum(before, measure.floor)
    lost, worse, same, unsolved, better, gained = measure.changes
    kinds = {
        lost: now < was,
        gained: now > was,
        unsolved: now == 0,
        worse: (ratio > NOISE_RATIO) & (after - before > measure.noise),
        better: (ratio < 1 / NOISE_RATIO) & (before - after > measure.noise),
    }
    change = np.select(list(kinds.values()), list(kinds), same)
    unit = "s" if measure.is_time else "value"
    table = pd.DataFrame(
        {
            "formula": measure.scores.formulas,
            f"old_{unit}": before,
            f"new_{unit}": after,
            "ratio": ratio,
            "change": change,
        }
    )
    worst_first = np.lexsort((-ratio, pd.Index(measure.changes).get_indexer(pd.Index(change))))
    both_ran = measure.scores.given[:, pair[0]] & measure.scores.given[:, pair[1]]
    return table.iloc[worst_first[both_ran[worst_first]]].reset_index(drop=True)


def paired_tests(runs: pd.DataFrame, by: str = WALL) -> pd.DataFrame:
    """For every ordered pair (`old`, `new`), over the `formulas` that both ran on: is the difference real?

    `gained` and `lost` count formulas that `new` solves more or less often, and `p_value` is their exact sign test.
    `par2_change` (new minus old) and `time_ratio` (new over old in `by`; geometric mean on the `both` formulas that
    both always solve) come with 95% t-intervals in `*_low` and `*_high`. These take formulas to be independent.

    `gain_family_*`, `par2_family_*` and `ratio_family_*` are the intervals that allow for the likeness of formulas in
    one family. They rest on `families` families, or on `both_families` for the ratio. The gain is per formula.
    """
    return tests_of(Measure.of(runs, by))


def tests_of(measure: Measure) -> pd.DataFrame:
    """`paired_tests`, for a measure that is at hand."""
    scores, solved, par2 = measure.scores, measure.solved, measure.par2
    logs = np.log(np.maximum(measure.values, measure.floor))
    always = (solved == 1) & ~np.isnan(logs)
    family = pd.factorize(scores.families)[0]
    parts = []
    for old, name in enumerate(scores.solvers):
        shared = scores.given & scores.given[:, [old]]
        both = always & always[:, [old]]
        gains = np.where(shared, np.sign(solved - solved[:, [old]]), 0)
        gained, lost = (gains > 0).sum(axis=0), (gains < 0).sum(axis=0)
        part = {"old": name, "new": scores.solvers, "formulas": shared.sum(axis=0), "gained": gained, "lost": lost}
        part["p_value"] = np.minimum(1, 2 * special.bdtr(np.minimum(gained, lost), gained + lost, 0.5))
        costs, ratios = par2 - par2[:, [old]], logs - logs[:, [old]]
        scored = shared & ~np.isnan(costs)
        part["par2_change"], part["par2_low"], part["par2_high"] = _interval(costs, scored)
        part["both"] = both.sum(axis=0)
        part["time_ratio"], part["ratio_low"], part["ratio_high"] = np.exp(_interval(ratios, both))
        part["families"], (part["gain_family_low"], part["gain_family_high"]) = _family_interval(gains, shared, family)
        part["par2_family_low"], part["par2_family_high"] = _family_interval(costs, scored, family)[1]
        part["both_families"], ends = _family_interval(ratios, both, family)
        part["ratio_family_low"], part["ratio_family_high"] = np.exp(ends)
        parts.append(pd.DataFrame(part).drop(index=old))
    if not parts:
        return pd.DataFrame(columns=["old", "new"])
    return pd.concat(parts, ignore_index=True).assign(by=measure.by)


def paired_test(runs: pd.DataFrame, old: str, new: str, by: str = WALL) -> dict[Any, Any]:
    """The row of `paired_tests` for one pair."""
    tests = paired_tests(_pair(runs, old, new), by)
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


def _family_interval(differences: np.ndarray, used: np.ndarray, family: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, how many families it uses, and the ends of a t-interval around the mean of its used cells.

    The variance is the jackknife's: it comes from how far the mean moves when one family is left out. So a difference
    that one family makes is uncertain, however large that family is.
    """
    in_order = np.argsort(family, kind="stable")
    starts = np.flatnonzero(np.diff(family[in_order], prepend=-1))
    sums = np.add.reduceat(np.where(used, differences, 0)[in_order], starts, axis=0)
    sizes = np.add.reduceat(used[in_order].astype(int), starts, axis=0)
    count = (sizes > 0).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums.sum(axis=0) / sizes.sum(axis=0)
        without = (sums.sum(axis=0) - sums) / (sizes.sum(axis=0) - sizes)
        variance = np.square(without - mean).sum(axis=0, where=sizes > 0) * (count - 1) / count
        margin = special.stdtrit(count - 1, (1 + LEVEL) / 2) * np.sqrt(variance)
    return count, np.array([mean - margin, mean + margin])
