import itertools

import numpy as np
import pytest

from qbf_gallery.sampling import intervals
from qbf_gallery.sampling.bets import Bet, Contest


@pytest.mark.parametrize("seed", range(20))
def test_a_bet_is_exactly_fair_over_all_samples_whatever_was_predicted(seed):
    rng = np.random.default_rng(seed)
    real = rng.integers(0, 2, (2, 6)).astype(float) if seed % 2 else rng.random((2, 6))
    is_open = rng.random((2, 6)) < 0.7
    predicted = np.where(is_open, rng.random((2, 6)) ** 4, real)
    contest = Contest.of(predicted[0], is_open[0], predicted[1], is_open[1])
    rates = rng.exponential(0.5, len(contest.formulas))
    bet = Bet.on(contest, rates, hoped_lead=100)
    leads, chances = (real[0] - real[1])[contest.formulas], 1 - np.exp(-rates)

    mean = 0
    for seen in map(np.array, itertools.product([False, True], repeat=len(rates))):
        mean += np.where(seen, chances, 1 - chances).prod() * np.exp(bet.winnings(seen, leads[seen]))
    assert bet.stake > 0
    assert mean == pytest.approx(np.exp(bet.stake * (real[0] - real[1]).sum()))


def test_nothing_is_staked_while_a_formula_cannot_be_drawn():
    contest = Contest.of(np.ones(2), np.zeros(2, bool), np.full(2, 0.1), np.ones(2, bool))
    assert Bet.on(contest, np.array([1.0, 0.0]), hoped_lead=1).stake == 0


@pytest.mark.parametrize("seed", range(5))
def test_each_draw_is_unbiased_and_within_its_stated_range(seed):
    rng = np.random.default_rng(seed)
    scores, rates, predicted = rng.random(7), rng.random(5) + 0.1, rng.random(5)
    rest = [0, 1, 3, 4]
    found = [intervals.Draws(np.arange(2, 7), rates, predicted, np.array([2, second]), np.arange(2)) for second in rest]
    value, floor, ceiling = np.array([intervals.estimates_of(draws, scores)[1] for draws in found]).T
    assert np.average(value, weights=rates[rest]) == pytest.approx(scores.sum())
    assert np.ptp(floor) < 1e-9 and np.ptp(ceiling) < 1e-9
    assert (floor <= value).all() and (value <= ceiling).all()


def test_intervals_fail_no_more_often_than_their_risk_under_wrong_predictions():
    rng = np.random.default_rng(1)
    scores, predicted = (np.arange(200) < 60).astype(float), np.linspace(0.01, 0.9, 200)
    rates, widths, failures = predicted + 0.3, [], 0
    for _ in range(150):
        drawn = np.argsort(rng.exponential(size=200) / rates)[:60]
        rows = intervals.estimates_of(intervals.Draws(np.arange(200), rates, predicted, drawn, np.arange(0)), scores)
        low, high = intervals.interval(rows, scores[drawn].sum(), scores[drawn].sum() + 140, risk=0.3)
        failures += not low <= 60 <= high
        widths.append(high - low)
    assert failures <= 0.3 * 150
    assert np.mean(widths) < 90
