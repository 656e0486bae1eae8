"""The bets by which a race shows that an entry is behind a rival. docs/races.md has the proof.

A wave runs a random sample of the open formulas, with chances that are fixed beforehand. We bet on that sample that
the rival's total is above the entry's. If it is not, the bet is at best fair, whatever the results and the predictions
are, and by Ville's inequality the chance that its capital ever grows by a factor of 1/a is at most a.
"""

from typing import NamedTuple

import numpy as np

from qbf_gallery.sampling.known import Floats, Indices, Mask
from qbf_gallery.sampling.prediction import expected_cost

MOST_LOSS = 0.85
"""The share of a bet's capital that one surprising result may cost."""
MOST_STAKE = 5.0


class Contest(NamedTuple):
    """What is expected of a rival's lead over an entry. The arrays cover the formulas that are open for either."""

    formulas: Indices
    lead: float
    """On all formulas."""
    expected: Floats
    downside: Floats
    """How far the lead on a formula can be below the expected one."""
    variance: Floats
    cost: Floats

    @classmethod
    def of(cls, theirs: Floats, theirs_open: Mask, own: Floats, own_open: Mask) -> "Contest":
        """From the rival's and the entry's predicted scores on all formulas."""
        formulas, lead = np.flatnonzero(theirs_open | own_open), float(theirs.sum() - own.sum())
        theirs, theirs_open, own, own_open = theirs[formulas], theirs_open[formulas], own[formulas], own_open[formulas]
        return cls(
            formulas=formulas,
            lead=lead,
            expected=theirs - own,
            downside=theirs_open * theirs + own_open * (1 - own),
            variance=theirs_open * theirs * (1 - theirs) + own_open * own * (1 - own) + 1e-4,
            cost=theirs_open * expected_cost(theirs) + own_open * expected_cost(own),
        )


class Bet(NamedTuple):
    contest: Contest
    rates: Floats
    """For each formula of the contest. At a rate of r, the chance that its lead is seen is 1 - exp(-r)."""
    stake: float

    @classmethod
    def on(cls, contest: Contest, rates: Floats, hoped_lead: float) -> "Bet":
        """With the stake that is best if the lead is as hoped, short of one at which all could be lost."""
        if hoped_lead <= 0 or not len(rates) or rates.min() <= 0:
            return cls(contest, rates, 0.0)
        noise = (contest.variance * np.exp(-rates) / -np.expm1(-rates)).sum()
        safe = (MOST_LOSS * rates / np.maximum(contest.downside, 1e-9)).min()
        return cls(contest, rates, float(min(hoped_lead / max(noise, 1e-9), safe, MOST_STAKE)))

    def winnings(self, seen: Mask, leads: Floats) -> float:
        """The logarithm of the factor by which the capital grows. `leads` are the real ones on the `seen` formulas.

        Seen or not, a formula contributes a factor with the mean exp(stake * error), where the error is its real lead
        less the expected one. So the whole has the mean exp(stake * real lead), which is at most 1 if there is no lead.
        """
        errors, chances = leads - self.contest.expected[seen], -np.expm1(-self.rates[seen])
        return float(self.stake * self.contest.lead + np.log1p(np.expm1(self.stake * errors) / chances).sum())


class Capital:
    """What has been won against each entry, as logarithms. It starts at 1 for each, and is kept in two halves.

    One half is divided among the rivals, and bets on the lead formula by formula. It is quick where two entries are
    alike, or where neither is run to the end. The other half bets on the entry's own total alone. It is quick where a
    rival is run to the end, since the rival's total can be put in afterwards.
    """

    def __init__(self, entries: int) -> None:
        self.paired = np.full((entries, entries), -np.inf)
        """By rival and entry. An entry's column is filled before the first such bet against it."""
        self.alone = np.full(entries, np.log(0.5))
        """As it would be against a rival with a total of 0."""
        self.staked_alone = np.zeros(entries)
        """What each point of the rival's total adds to that."""

    def divide(self, entry: int, rivals: Indices, weights: Floats) -> None:
        if np.isneginf(self.paired[:, entry]).all():
            self.paired[rivals, entry] = np.log(0.5 * weights / weights.sum())

    def against(self, entry: int, rivals: Indices, totals: Floats) -> float:
        """What shows the entry to be behind at least one of the rivals, if they have at least these totals."""
        alone = self.alone[entry] + self.staked_alone[entry] * totals[rivals].max()
        return float(np.logaddexp.reduce(self.paired[rivals, entry], initial=alone))
