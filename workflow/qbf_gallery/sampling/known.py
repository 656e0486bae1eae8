"""What a race or a budget knows: the runs that were there at its start, and those that it has asked for since."""

import copy
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

SHORTEST_LIMIT = 0.1
"""Seconds. A shorter run would measure little but the start of a process."""


class Wave(NamedTuple):
    """Runs that can be made at the same time, under one time limit."""

    formulas: Indices
    entries: Indices
    limit: float

    @classmethod
    def of(cls, runs: Mask, limit: float) -> "Wave":
        formulas, entries = np.nonzero(runs)
        return cls(formulas, entries, limit)


class Outcomes(NamedTuple):
    """What came of each run of a wave."""

    solved: Mask
    timed_out: Mask
    seconds: Floats
    """The time by which a solved run is ranked."""
    cost: Floats
    """The CPU time that the run took."""


Ask = Callable[[Wave], Outcomes | None]
"""Gives a wave's outcomes, or nothing while some of its runs are still to be made."""


class RunsPending(Exception):
    """The next decision needs runs that have been asked for, and are not there yet."""


def natural_order(families: Sequence[str], names: Sequence[str]) -> tuple[list[int], Indices]:
    """The order of the formulas as rows of `Known`, with like ones side by side, and each row's family as a number."""

    def key(place: int) -> tuple[str, str, str]:
        return families[place], re.sub(r"\d+", lambda digits: digits[0].zfill(12), names[place]), names[place]

    order = sorted(range(len(names)), key=key)
    numbers = {family: number for number, family in enumerate(sorted(set(families)))}
    return order, np.array([numbers[families[place]] for place in order], dtype=np.intp)


class Known:
    """The arrays have a row for each formula (in each repetition), and a column for each entry.

    Nothing gets in but through `take` and `run`. So each decision is a function of the runs that were asked for, and
    playing a track again repeats it, whatever else the store has gained.
    """

    def __init__(self, families: Indices, entries: int, limit: float, ask: Ask, by_time: bool = False) -> None:
        """With `by_time`, entries are ranked by PAR-2, and otherwise by their solved counts first."""
        shape = (len(families), entries)
        self.families, self.limit, self.by_time, self.ask = families, limit, by_time, ask
        self.open = np.ones(shape, bool)
        """Whether the result under the full limit is still unknown."""
        self.solved = np.zeros(shape, bool)
        self.seconds = np.full(shape, np.inf)
        self.tried = np.zeros(shape)
        """The longest short limit under which a run has timed out."""
        self.ended_early = np.zeros(shape, bool)
        """Whether the result is from a short run. Such results are no fair sample of the open ones."""
        self.takes_short_runs = np.ones(entries, bool)
        """False for a solver that is told its limit, since it may do something else under a shorter one."""
        self.struck = np.zeros(shape, bool)
        """The answers that count for nothing, being disputed or wrong."""
        self.cost = np.zeros(shape)
        """The CPU time of the last run."""
        self.slowest = 2.0
        """The most that a run adds to PAR-2, in limits. CPU time on several cores can exceed a timeout's penalty."""
        self.spent = 0.0
        self.waves = 0

    def start_with(self, given: Mask, most_cost: float = 1) -> None:
        """Skipped formulas, and the results of earlier short runs, are no fair sample of an entry's open runs."""
        self.take(given)
        self.ended_early = given & ~self.exact() & (self.cost <= self.tried.max(axis=0, initial=0) * most_cost)

    def take(self, given: Mask) -> None:
        """Learn the results that cost nothing, because they are there already."""
        self._learn(Wave.of(given, self.limit))

    def run(self, wave: Wave) -> None:
        if len(wave.formulas):
            self.spent += float(self._learn(wave).cost.sum())
            self.waves += 1

    def _learn(self, wave: Wave) -> Outcomes:
        outcomes = self.ask(wave)
        if outcomes is None:
            raise RunsPending
        cells = wave.formulas, wave.entries
        self.solved[cells] = outcomes.solved & ~self.struck[cells]
        self.seconds[cells] = np.where(self.solved[cells], outcomes.seconds, np.inf)
        self.cost[cells] = outcomes.cost
        if wave.limit < self.limit:
            self.open[cells] = outcomes.timed_out
            self.ended_early[cells] = ~outcomes.timed_out
            self.tried[cells] = wave.limit
        else:
            self.open[cells] = False
        return outcomes

    def without(self, struck: Mask, ask: Ask) -> "Known":
        """A copy in which these answers do not count, whether they are known already or come later."""
        other = copy.copy(self)
        other.open, other.tried, other.ended_early = self.open.copy(), self.tried.copy(), self.ended_early.copy()
        other.ask, other.struck, other.solved = ask, struck, self.solved & ~struck
        other.seconds, other.cost = np.where(struck, np.inf, self.seconds), self.cost.copy()
        return other

    def exact(self) -> Mask:
        """For each entry, whether all its results are known."""
        return self.open.sum(axis=0) == 0

    def short_limit(self, share: float) -> float | None:
        """That share of the limit, unless so short a run would be pointless."""
        seconds = round(self.limit * share, 2)
        return seconds if seconds >= SHORTEST_LIMIT else None

    def penalised(self) -> Floats:
        """The times of PAR-2, with the open runs as unsolved."""
        return np.where(self.solved, self.seconds, 2 * self.limit)

    def scores(self, by_time: bool | None = None) -> Floats:
        """What each result adds to its entry's total, from 0 to 1. An open run has 0. The higher total is better."""
        if self.by_time if by_time is None else by_time:
            return np.clip(1 - self.penalised() / (self.slowest * self.limit), 0, 1) * ~self.open
        return self.solved.astype(float)

    def order(self, totals: Floats) -> Indices:
        """The entries, best first. Equal totals are told apart as in a ranking, as far as the runs are known."""
        other = self.solved.sum(axis=0) if self.by_time else -self.penalised().sum(axis=0) / self.limit
        return np.lexsort((-other.round(9), -totals.round(9)))
