"""Intervals for an entry's total that hold for any results, any predictions and any time of stopping.

An entry's open formulas are drawn one after another, each with a chance that is fixed before its result is known. Each
draw gives an unbiased estimate of the total. To test a supposed total, we bet on each draw that its estimate falls on
one side of it. If the supposed total is the real one, the bets are fair, and by Ville's inequality the chance that our
capital ever grows by a factor of 1/a is at most a. The interval is the totals against which it has not.
"""

from typing import NamedTuple

import numpy as np

from qbf_gallery.sampling.known import Floats, Indices

STAKES = np.array([0.95, 0.8, 0.55, 0.3, 0.12])
"""The capital is divided among gamblers, who each risk one of these shares of theirs on every draw."""


class Draws(NamedTuple):
    """The formulas that one entry ran on at full length, from among those that were open at one time."""

    open: Indices
    rates: Floats
    """For each open formula. The chance to be drawn next is proportional to it."""
    predicted: Floats
    """For each open formula."""
    drawn: Indices
    """Places in `open`, in the order of drawing."""
    known_before: Indices
    """The formulas that were not open."""


def estimates_of(draws: Draws, scores: Floats) -> Floats:
    """A row for each draw: its estimate of the total, and the least and the most that this estimate could have been."""
    drawn, predicted, rates = draws.drawn, draws.predicted, draws.rates
    errors = scores[draws.open[drawn]] - predicted[drawn]
    expected = scores[draws.known_before].sum() + predicted.sum() + np.cumsum(errors) - errors
    left = np.ones(len(rates), bool)
    left[drawn] = False
    rates_left = rates[left].sum() + np.cumsum(rates[drawn][::-1])[::-1]

    def largest_left(values: Floats) -> Floats:
        return np.maximum(np.maximum.accumulate(values[drawn][::-1])[::-1], values[left].max(initial=0))

    return np.column_stack(
        [
            expected + rates_left * errors / rates[drawn],
            expected - rates_left * largest_left(predicted / rates),
            expected + rates_left * largest_left((1 - predicted) / rates),
        ]
    )


def interval(estimates: Floats, least: float, most: float, risk: float) -> tuple[float, float]:
    """The total is certainly from `least` to `most`. It is outside the result with a chance of at most `risk`."""
    if least == most or not len(estimates):
        return least, most
    value, floor, ceiling = estimates.T
    low = _lower_bound(value, floor, least, most, risk / 2)
    high = -_lower_bound(-value, -ceiling, -most, -least, risk / 2)
    return min(low, high), max(low, high)


def _lower_bound(value: Floats, floor: Floats, least: float, most: float, risk: float) -> float:
    def refuted(total: float) -> bool:
        """The capital falls as the supposed total rises, so the refuted totals are all below the others."""
        payoff = np.maximum(value - floor, 0) / np.maximum(total - floor, 1e-9)
        capitals = np.log1p(STAKES[:, None] * (payoff - 1)).sum(axis=1)
        return np.logaddexp.reduce(capitals) >= np.log(len(STAKES) / risk)

    for _ in range(18):
        middle = (least + most) / 2
        if refuted(middle):
            least = middle
        else:
            most = middle
    return least
