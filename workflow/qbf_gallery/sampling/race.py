"""A race: deciding the first places with as few runs as a stated confidence allows.

The order is settled when each entry is shown to be behind one that stands just ahead of it, or lower. For an entry
that is not on the podium, the last place on it counts as just ahead. bets.py says what it takes to show that. This
module chooses the runs, which decides what a race costs, and has no part in its confidence.
"""

from typing import NamedTuple

import numpy as np

from qbf_gallery.sampling.bets import MOST_LOSS, Bet, Capital, Contest
from qbf_gallery.sampling.goals import RaceGoal
from qbf_gallery.sampling.history import History
from qbf_gallery.sampling.known import Floats, Indices, Known, Mask, Wave
from qbf_gallery.sampling.prediction import predict

MOST_WAVES = 30
LAST_WAVES = 8
"""With so few waves left, no entry waits any more, and the samples grow until they take everything."""
SHORT_SHARE = 1 / 60
"""The limit of the first wave, which runs everything, as a share of the full limit."""
FIRST_SHARE, GROWTH = 0.02, 0.6
"""A contest's first sample is this share of its open runs. A later one is at most this share of all before it."""
CLEAR_LEAD = 0.75
"""In standard errors."""
LEAST_RUNS = 48
"""A wave is widened to about this many runs."""
NEAR_RIVALS = 4
"""Paired bets are made for the entries on the podium, and for this many behind it."""


class Doubt(NamedTuple):
    """An entry that may still belong higher than it stands."""

    rival: int
    entry: int
    lacking: float
    """The logarithm of the factor by which the capital against it has yet to grow."""
    only_rival_lacks: bool
    """Whether the capital is enough if the rival's open runs go as expected."""


class Race:
    def __init__(self, known: Known, history: History, ranked: Mask, goal: RaceGoal, rng: np.random.Generator) -> None:
        """Only the `ranked` entries can take a place."""
        self.known, self.history = known, history
        self.places = min(goal.places, int(ranked.sum()))
        self._ranked, self._rng = ranked, rng
        # Each of the entries that truly belong on the podium may be placed too low with an equal share of the risk.
        self._enough = np.log(max(self.places, 1) / (1 - goal.confidence))
        self._capital = Capital(len(ranked))
        self._errors = np.zeros((len(ranked), len(ranked), 2))
        """By rival and entry: the squared errors of the predicted leads, as they were and as they were expected."""
        self._predicted = np.zeros(known.open.shape)

    def play(self) -> list[int]:
        """The podium. Raises `RunsPending` at the first wave whose runs are not all there."""
        known = self.known
        self._update()
        if self._doubts():
            if limit := known.short_limit(SHORT_SHARE):
                known.run(Wave.of(known.open & known.takes_short_runs & (known.tried < limit), limit))
                self._update()
            self._sample(self._widened(np.full(known.open.shape, FIRST_SHARE)), paired=False)
        for waves_left in range(MOST_WAVES - 2, 0, -1):
            doubts = self._doubts()
            if not doubts:
                break
            if waves_left == 1:
                self._sample(np.where(known.open & self._ranked, np.inf, 0))
            else:
                self._sample(self._rates(doubts if waves_left <= LAST_WAVES else self._urgent(doubts), waves_left))
        return self._order()[: self.places].tolist()

    def _update(self) -> None:
        self.history.note_moment()
        self._predicted = predict(self.known)

    def _order(self) -> Indices:
        order = self.known.order(self._predicted.sum(axis=0))
        return order[self._ranked[order]]

    def _just_ahead(self, place: int) -> int:
        """Places count from 0 here."""
        return min(place, self.places) - 1

    def _doubts(self) -> list[Doubt]:
        order, expected = self._order(), self._predicted.sum(axis=0)
        least, open_runs = self.known.scores().sum(axis=0), self.known.open.sum(axis=0)
        doubts = []
        for place, entry in enumerate(order[1:], 1):
            # To be behind any one of these rivals is enough to lose the place in question.
            rivals = order[self._just_ahead(place) :]
            rival, rivals = rivals[0], rivals[rivals != entry]
            both_exact = open_runs[rival] == 0 and open_runs[entry] == 0
            if both_exact or least[rival] > least[entry] + open_runs[entry] + 1e-9:
                continue
            lacking = self._enough - self._capital.against(entry, rivals, least)
            if lacking > 0:
                hoped = self._capital.against(entry, rivals, expected)
                doubts.append(Doubt(int(rival), int(entry), min(lacking, self._enough + 1), hoped >= self._enough))
        return doubts

    def _contest(self, rival: int, entry: int) -> Contest:
        predicted, is_open = self._predicted, self.known.open
        contest = Contest.of(predicted[:, rival], is_open[:, rival], predicted[:, entry], is_open[:, entry])
        # Two builds of one solver err together, so their lead varies less than their predictions say.
        seen, expected = self._errors[rival, entry] + self._errors[entry, rival]
        return contest._replace(variance=contest.variance * (seen + 2) / (expected + 2))

    def _sampled_share(self, *entries: int) -> float:
        """Of the runs that the short ones left open, the share that is known, for the entry that has the least."""
        slow, still_open = (mask[:, entries].sum(axis=0) for mask in (~self.known.ended_early, self.known.open))
        return float(1 - (still_open / np.maximum(slow, 1)).max())

    def _standard_error(self, contest: Contest, *entries: int) -> float:
        return float(np.sqrt(contest.variance.sum() / max(self._sampled_share(*entries), FIRST_SHARE)))

    def _urgent(self, doubts: list[Doubt]) -> list[Doubt]:
        """Close contests go first. Their runs are needed anyway, and then the others are settled with far fewer."""
        close = []
        for doubt in doubts:
            contest = self._contest(doubt.rival, doubt.entry)
            is_clear = contest.lead >= CLEAR_LEAD * self._standard_error(contest, doubt.rival, doubt.entry)
            if not is_clear and not doubt.only_rival_lacks:
                close.append(doubt)
        return close or [doubt for doubt in doubts if not doubt.only_rival_lacks] or doubts

    def _rates(self, doubts: list[Doubt], waves_left: int) -> Floats:
        """How eagerly each run is drawn. At a rate of r, its chance is 1 - exp(-r)."""
        rates = np.zeros(self.known.open.shape)
        haste = np.inf if waves_left <= 3 else 2.0 ** max(0, (LAST_WAVES - waves_left) / 2)
        for rival, entry, lacking, _ in doubts:
            contest = self._contest(rival, entry)
            lead = max(contest.lead, np.sqrt(contest.variance.sum()), 1e-3)
            # Uncertain and cheap formulas come first, but a surprise must be able to show on any formula.
            telling = np.sqrt(contest.variance / contest.cost) * np.sqrt(contest.variance * contest.cost).sum() / lead
            shape = np.maximum(telling, np.maximum(contest.downside, 0.1) / MOST_LOSS)
            sampled = self._sampled_share(rival, entry)
            share = max(FIRST_SHARE, GROWTH * sampled / max(1 - sampled, 1e-9))
            scale = haste * min((lacking + 0.3) / lead, share / np.average(shape, weights=contest.cost))
            for runner in (rival, entry):
                rates[contest.formulas, runner] = np.maximum(rates[contest.formulas, runner], scale * shape)
        return self._widened(rates)

    def _widened(self, rates: Floats) -> Floats:
        drawable = rates[self.known.open & (rates > 0)]
        if len(drawable) <= 1.5 * LEAST_RUNS:
            return np.where(rates > 0, np.inf, 0)
        return rates * max(1, LEAST_RUNS / -np.expm1(-drawable).sum())

    def _sample(self, rates: Floats, paired: bool = True) -> None:
        """Place the bets, draw and run one wave, and settle them."""
        known, was_open = self.known, self.known.open.copy()
        rates = np.where(was_open, rates, np.inf)
        bets_alone = self._bets_alone(rates)
        paired_bets = self._paired_bets(rates) if paired else {}

        # One number for each formula serves all entries, so that they meet on the same formulas.
        waits = self._rng.exponential(size=len(rates))
        drawn = was_open & (waits[:, None] < rates)
        known.run(Wave.of(drawn, known.limit))

        scores = known.scores()
        for entry, bet in bets_alone.items():
            seen = waits[bet.contest.formulas] < bet.rates
            self._capital.alone[entry] += bet.winnings(seen, -scores[bet.contest.formulas[seen], entry])
            self._capital.staked_alone[entry] += bet.stake
        for (rival, entry), bet in paired_bets.items():
            seen = waits[bet.contest.formulas] < bet.rates
            formulas = bet.contest.formulas[seen]
            leads = scores[formulas, rival] - scores[formulas, entry]
            self._capital.paired[rival, entry] += bet.winnings(seen, leads)
            variances = (was_open * self._predicted * (1 - self._predicted))[formulas][:, [rival, entry]]
            self._errors[rival, entry] += ((leads - bet.contest.expected[seen]) ** 2).sum(), variances.sum()
        for entry in np.flatnonzero(drawn.any(axis=0)).tolist():
            own, formulas = rates[:, entry], np.flatnonzero(drawn[:, entry])
            if np.isfinite(own[was_open[:, entry]]).all():
                in_turn = formulas[np.argsort(waits[formulas] / own[formulas], kind="stable")]
                self.history.note_draws(entry, was_open[:, entry], own, self._predicted[:, entry], in_turn)
        if drawn.any():
            self._update()

    def _bets_alone(self, rates: Floats) -> dict[int, Bet]:
        order, totals, nothing = self._order(), self._predicted.sum(axis=0), np.zeros(len(rates))
        bets = {}
        for place, entry in enumerate(order[1:], 1):
            contest = Contest.of(nothing, nothing > 0, self._predicted[:, entry], self.known.open[:, entry])
            lead = totals[order[self._just_ahead(place)]] - totals[entry]
            hoped = max(lead, self._standard_error(contest, entry))
            bets[entry] = Bet.on(contest, rates[contest.formulas, entry], hoped)
        return bets

    def _paired_bets(self, rates: Floats) -> dict[tuple[int, int], Bet]:
        order = self._order()
        bets = {}
        for place, entry in enumerate(order[1:], 1):
            distances = np.abs(np.arange(len(order)) - self._just_ahead(place))
            for rival in order[self._just_ahead(place) : self.places + NEAR_RIVALS]:
                both = np.minimum(rates[:, rival], rates[:, entry])
                if rival != entry and both.min() > 0:
                    # Most of the capital goes to the rivals that are likely to count.
                    self._capital.divide(entry, np.delete(order, place), np.delete(1 / (1 + distances) ** 2, place))
                    contest = self._contest(rival, entry)
                    bets[rival, entry] = Bet.on(contest, both[contest.formulas], contest.lead)
        return bets
