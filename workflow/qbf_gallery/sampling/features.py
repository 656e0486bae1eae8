"""What can be said of an entry on a formula without its full run. These are the inputs of the prediction."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from qbf_gallery.sampling.known import Floats, Known, Mask

FIRST_GUESS = 0.15
"""The score that stands in for another entry's open run."""
NEARLY_COMPLETE = 0.1
"""The share of open runs up to which an entry's full runs help to predict the others."""
NEIGHBOURHOOD = 10
"""About so many formulas with neighbouring names are taken to be of one kind."""


class Field(NamedTuple):
    """The results from which one entry's are predicted.

    Entries are sampled on the same formulas. A model that leant on the others' sampled runs would learn on formulas
    where it has them, and fail on the open ones. So it sees only the short runs of an entry that is far from complete.
    """

    complete: Mask
    scores: Floats
    speeds: Floats

    @classmethod
    def of(cls, known: Known, scores: Floats) -> "Field":
        complete = known.open.mean(axis=0) <= NEARLY_COMPLETE
        hidden = known.open | ~(known.ended_early | complete)
        speeds = _speed(known.seconds, known.limit) + 0.2 * known.solved
        return cls(complete, np.where(hidden, FIRST_GUESS, scores), np.where(hidden, FIRST_GUESS / 3, speeds))


def describe(known: Known, field: Field, short_limit: float) -> Floats:
    """An array of formulas, entries and features. Of an entry's own runs, only those within `short_limit` count."""
    quick = (known.seconds <= short_limit).astype(float)
    nearly_too_slow = quick - (known.seconds <= short_limit / 3)
    quickness = _speed(known.seconds, short_limit) + 0.5 * quick if short_limit else quick

    teachers = field.complete if field.complete.sum() > 1 else np.ones(len(field.complete), bool)
    everyone, alike, most_alike = _likeness(quickness, teachers)
    lead = quick - quick @ alike
    usual, usual_among_alike = field.scores @ everyone, field.scores @ alike

    speeds = field.speeds * teachers
    inverse = np.linalg.inv(speeds.T @ speeds + 0.002 * len(speeds) * np.eye(len(teachers)))

    def mixture(own: Floats) -> Floats:
        """For each entry, the weights with which the others' speeds add up to its column of `own`, by least squares."""
        weights = inverse @ (speeds.T @ own)
        return weights - inverse * (np.diag(weights) / np.diag(inverse))  # This leaves the entry's own speeds out.

    by_quickness = mixture(quickness)
    columns = [
        # How the others did on the formula. `untrained_odds` relies on the first three.
        np.ones_like(usual),
        np.sqrt(usual),
        usual_among_alike,
        usual,
        usual == 0,
        field.scores @ most_alike,
        speeds @ everyone,
        speeds @ alike,
        speeds @ most_alike,
        quick @ alike,
        # Whether it is like the formulas that the entry has solved in its short runs.
        speeds @ mixture(quick),
        3 * speeds @ mixture(nearly_too_slow),
        speeds @ by_quickness,
        field.scores @ by_quickness,
        # How the entry did in its short runs, in the family, on neighbouring formulas and on all.
        _in_family(quick, known),
        3 * _in_family(lead, known),
        nearby(quick),
        3 * nearby(lead),
        nearby(usual_among_alike),
        3 * np.broadcast_to(lead.mean(axis=0), usual.shape),
    ]
    return np.stack(columns, axis=-1)


def untrained_odds(described: Floats) -> Floats:
    """Without examples: an entry seldom solves what no other does, and mostly what those like it do."""
    return described[..., :3] @ np.array([-3.0, 2.0, 2.0])


def nearby(values: Floats) -> Floats:
    """Means over the formulas with neighbouring names."""
    return gaussian_filter1d(values, NEIGHBOURHOOD / 2.5, axis=0)


def _speed(seconds: Floats, limit: float) -> Floats:
    """On a logarithmic scale: 0 at the limit, and 1 at a thousandth of it."""
    return -np.log10(np.clip(seconds / limit, 1e-3, 1)) / 3


def _likeness(quickness: Floats, teachers: Mask) -> list[Floats]:
    """Three ways to average the teachers for each entry: evenly, and ever more in favour of those most like it."""
    others = teachers[:, None] & ~np.eye(len(teachers), dtype=bool)
    products = quickness.T @ quickness
    distance = np.diag(products)[:, None] + np.diag(products) - 2 * products + 1
    weights = [others * distance**-power for power in (0.0, 2.0, 6.0)]
    return [own / np.maximum(own.sum(axis=0), 1e-300) for own in weights]


def _in_family(values: Floats, known: Known) -> Floats:
    """Means over each formula's family, shrunk towards 0 in a small one."""
    sums = np.stack([np.bincount(known.families, column) for column in values.T], axis=1)
    return (sums / (np.bincount(known.families)[:, None] + 3))[known.families]
