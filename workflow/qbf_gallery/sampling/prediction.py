"""Predicting the scores of open runs.

Predictions steer which runs are made, and give the point estimates. No confidence rests on them: where they are bad,
a race takes longer and an interval is wider.

There are two steps. One logistic regression, for all entries together, learns how an entry's result on a formula
follows from the other entries' results on it and from its own short runs. Then each entry's own full runs correct it.
"""

import numpy as np
from scipy.special import expit

from qbf_gallery.sampling import features
from qbf_gallery.sampling.features import Field
from qbf_gallery.sampling.known import Floats, Known, Mask

MOST_EXAMPLES = 20_000
# The variances, in log odds, that the correction expects: of an entry as a whole, of its leaning towards other
# entries, of its strength in one family, and of its strength on formulas with neighbouring names.
ENTRY_VARIANCE, LEANING_VARIANCE, FAMILY_VARIANCE, NEARBY_VARIANCE = 0.3, 4.0, 0.5, 1.0


def predict(known: Known, by_time: bool | None = None) -> Floats:
    """Each run's score: the real one where it is known, and else the expected one."""
    scores = known.scores(by_time)
    field = Field.of(known, scores)
    predicted = scores.copy()
    # An entry is compared with the others under the longest short limit that it has had on all of its open formulas.
    reached = np.where(known.open, known.tried, np.inf).min(axis=0, initial=np.inf)
    for short_limit in np.unique(reached[np.isfinite(reached)]):
        described = features.describe(known, field, short_limit)
        waiting = known.open & (reached == short_limit)
        for tried in np.unique(known.tried[waiting]):
            wanted = waiting & (known.tried == tried)
            # The examples are runs that would have been open, too, after a short run of that length.
            examples = ~known.open & ~known.ended_early & (known.seconds > tried)
            odds = _common_odds(described, scores, examples, field.complete)
            variance = _entry_variance(odds, scores, examples & field.complete)
            for entry in np.flatnonzero(wanted.any(axis=0)):
                own = odds[:, entry], scores[:, entry], examples[:, entry]
                corrected = _corrected(known, np.delete(field.scores, entry, axis=1), *own, variance)
                # Rounding keeps the last digits, in which machines may differ, out of the decisions.
                predicted[wanted[:, entry], entry] = corrected[wanted[:, entry]].round(6)
    return predicted


def expected_cost(predicted: Floats) -> Floats:
    """The share of the limit that a run is expected to take. Solved runs are mostly far below it."""
    return 1 - 0.85 * predicted


def _common_odds(described: Floats, scores: Floats, examples: Mask, complete: Mask) -> Floats:
    """The log odds of every run, by the model that all entries share."""

    def fitted(odds: Floats, among: Mask, variance: float) -> Floats:
        places = np.flatnonzero(among)
        cells = np.unravel_index(places[:: len(places) // MOST_EXAMPLES + 1], among.shape)
        variances = np.full(described.shape[-1], variance)
        return odds + described @ _logistic(described[cells], scores[cells], odds[cells], variances)

    odds = fitted(features.untrained_odds(described), examples, 4.0)
    if complete.any() and (~complete).sum() > 1:
        # A few complete entries, such as the leaders of a race, would otherwise outvote the samples of all others.
        odds = np.where(complete, odds, fitted(odds, examples & ~complete, 1.0))
    return odds


def _entry_variance(odds: Floats, scores: Floats, examples: Mask) -> float:
    """How far the common model is off for the entries that it has learnt from. For another it is further off."""
    expected = expit(odds)
    surprise = ((scores - expected) * examples).sum(axis=0)
    weight = (expected * (1 - expected) * examples).sum(axis=0)
    offsets = (surprise / (weight + 1))[examples.any(axis=0)]
    return float((1.5 * (offsets**2).sum() + ENTRY_VARIANCE) / (len(offsets) + 1))


def _corrected(known: Known, others: Floats, odds: Floats, scores: Floats, examples: Mask, variance: float) -> Floats:
    """One entry's expected scores, given its own examples."""
    if not examples.any():
        return expit(odds)
    count = others.shape[1]
    rows = np.column_stack([np.ones(len(odds)), others - others.sum(axis=1, keepdims=True) / max(count, 1)])
    variances = np.array([variance] + [LEANING_VARIANCE / (count + 1)] * count)
    odds = odds + rows @ _logistic(rows[examples], scores[examples], odds[examples], variances)

    def surprise_and_weight() -> tuple[Floats, Floats]:
        expected = expit(odds)
        return (scores - expected) * examples, expected * (1 - expected) * examples

    if known.families.any():
        surprises, weights = (np.bincount(known.families, values) for values in surprise_and_weight())
        odds = odds + (surprises / (weights + 1 / FAMILY_VARIANCE))[known.families]
    surprise, weight = (features.nearby(values) * features.NEIGHBOURHOOD for values in surprise_and_weight())
    return expit(odds + surprise / (weight + 1 / NEARBY_VARIANCE))


def _logistic(rows: Floats, scores: Floats, offset: Floats, variances: Floats) -> Floats:
    """Logistic regression with a normal prior around 0, by Newton's method. Long steps are cut, lest they overshoot."""
    weights = np.zeros(len(variances))
    for _ in range(12):
        expected = expit(offset + rows @ weights)
        slope = rows.T @ (scores - expected) - weights / variances
        curvature = (rows.T * (expected * (1 - expected))) @ rows + np.diag(1 / variances)
        step = np.linalg.solve(curvature, slope)
        change = np.abs(rows @ step).max(initial=0)
        weights += step * min(1, 3 / max(change, 1e-9))
        if change < 0.3:
            break
    return weights
