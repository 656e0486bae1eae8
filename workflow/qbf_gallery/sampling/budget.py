"""Spending a limited CPU time on the entries that lack runs.

The runs come in one sequence, which does not depend on the budget: the budget only says where it ends. So a larger
budget repeats a smaller one's runs, and goes on. The sequence alternates between short runs on all open formulas, which
find most of what an entry solves for little, and full runs on a random sample, which tell about the rest.
"""

import numpy as np

from qbf_gallery.sampling.history import History
from qbf_gallery.sampling.known import Floats, Indices, Known, Mask, Wave
from qbf_gallery.sampling.prediction import expected_cost, predict

STEPS = (
    ("short", 1 / 1000),
    ("full", 0.002),
    ("short", 1 / 80),
    ("full", 0.015),
    ("full", 0.03),
    ("full", 0.06),
    ("full", 0.12),
    ("full", 0.25),
    ("full", 0.5),
    ("full", 1.0),
)
"""Short runs under that share of the limit, or full runs on that share of the open formulas."""
MOST_CUT_WAVES = 8
"""A wave is cut to what the budget can pay if every run times out, and what it saves pays for another, narrower one."""
LEAST_RATE = 0.2
"""Even a formula whose result seems certain is drawn at this rate. The most uncertain have about 0.8."""


class Budget:
    def __init__(
        self, known: Known, history: History, seconds: float, rng: np.random.Generator, most_cost: float
    ) -> None:
        self.known, self.history = known, history
        self._seconds, self._rng, self._most_cost = seconds, rng, most_cost
        self._cut_waves = 0

    def play(self) -> None:
        """Raises `RunsPending` at the first wave whose runs are not all there."""
        known = self.known
        self.history.note_moment()
        for kind, share in STEPS:
            if self._affordable(known.limit) >= known.open.sum():
                known.run(Wave.of(known.open, known.limit))
                self.history.note_moment()
                return
            finished = self._short_runs(share) if kind == "short" else self._full_runs(share)
            if known.waves > self.history.moments[-1].wave:
                self.history.note_moment()
            if not finished:
                return

    def _affordable(self, limit: float) -> int:
        return int((self._seconds - self.known.spent) / (limit * self._most_cost) + 1e-9)

    def _short_runs(self, share: float) -> bool:
        known = self.known
        limit = known.short_limit(share)
        if limit is None:
            return True
        shuffled = self._rng.permutation(len(known.open))
        places, entries = np.nonzero((known.open & known.takes_short_runs & (known.tried < limit))[shuffled])
        return self._spend(Wave(shuffled[places], entries, limit)) == len(entries)

    def _full_runs(self, share: float) -> bool:
        known = self.known
        predicted, was_open = predict(known), known.open.copy()
        rates = np.maximum(np.sqrt(predicted * (1 - predicted) / expected_cost(predicted)), LEAST_RATE)
        formulas, entries = self._draw(was_open, rates, share)
        made = self._spend(Wave(formulas, entries, known.limit))
        for entry in np.unique(entries[:made]).tolist():
            drawn = formulas[:made][entries[:made] == entry]
            self.history.note_draws(entry, was_open[:, entry], rates[:, entry], predicted[:, entry], drawn)
        return made == len(entries)

    def _draw(self, is_open: Mask, rates: Floats, share: float) -> tuple[Indices, Indices]:
        """Each run waits for a random time that is exponential at its rate, and the first to arrive are taken."""
        formulas, entries = np.nonzero(is_open)
        arrivals = self._rng.exponential(size=len(formulas)) / rates[formulas, entries]
        first = np.argsort(arrivals, kind="stable")[: int(np.ceil(share * len(formulas)))]
        return formulas[first], entries[first]

    def _spend(self, wave: Wave) -> int:
        """Make as many of the runs as the budget allows, from the first on, and return how many that was."""
        made = 0
        while made < len(wave.formulas) and self._cut_waves < MOST_CUT_WAVES:
            end = min(made + self._affordable(wave.limit), len(wave.formulas))
            if end <= made:
                break
            self.known.run(Wave(wave.formulas[made:end], wave.entries[made:end], wave.limit))
            made = end
            if made < len(wave.formulas):
                self._cut_waves += 1
        return made
