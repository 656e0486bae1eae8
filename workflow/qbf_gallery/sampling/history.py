"""The random draws of a race or a budget, wave by wave, from which its intervals follow."""

from typing import NamedTuple

import numpy as np

from qbf_gallery.sampling import intervals
from qbf_gallery.sampling.intervals import Draws
from qbf_gallery.sampling.known import Floats, Indices, Known, Mask


class Moment(NamedTuple):
    """The state after a wave."""

    wave: int
    spent: float
    open: Mask
    draws: list[int]
    """For each entry, how many of its `Draws` had been made."""


class History:
    def __init__(self, known: Known) -> None:
        self._known = known
        self.moments: list[Moment] = []
        self._draws: list[list[Draws]] = [[] for _ in range(known.open.shape[1])]

    def continued(self, known: Known) -> "History":
        """A copy that goes on with another `Known`."""
        other = History(known)
        other.moments, other._draws = list(self.moments), [list(own) for own in self._draws]
        return other

    def note_draws(self, entry: int, was_open: Mask, rates: Floats, predicted: Floats, drawn: Indices) -> None:
        """`drawn` are formulas, in the order of drawing. The other arrays have a value for every formula."""
        formulas = np.flatnonzero(was_open)
        if len(drawn):
            places = np.searchsorted(formulas, drawn)
            draws = Draws(formulas, rates[formulas], predicted[formulas], places, np.flatnonzero(~was_open))
            self._draws[entry].append(draws)

    def note_moment(self) -> None:
        known = self._known
        self.moments.append(Moment(known.waves, known.spent, known.open.copy(), list(map(len, self._draws))))

    def bounds(self, scores: Floats, risk: float, moment: Moment) -> Floats:
        """The low and the high end of each entry's total, as two rows. Each entry's interval fails with `risk`."""
        least = np.where(moment.open, 0, scores).sum(axis=0)
        most = least + moment.open.sum(axis=0)
        found = []
        for entry, count in enumerate(moment.draws):
            rows = [intervals.estimates_of(draws, scores[:, entry]) for draws in self._draws[entry][:count]]
            found.append(intervals.interval(np.vstack([np.empty((0, 3)), *rows]), least[entry], most[entry], risk))
        return np.array(found).T
