"""An order of formulas in which those that the probes treat alike are neighbours."""

import numpy as np
from numpy.typing import NDArray


def in_order_of_likeness(points: NDArray[np.float64], finest: float) -> NDArray[np.intp]:
    """Split the rows along the direction in which they differ most, and each part again, down to `finest` rows.

    Equal rows keep their order.
    """
    order, parts = [], [np.arange(len(points))]
    while parts:
        rows = parts.pop()
        positions = _positions(points[rows])
        rows, low = rows[np.argsort(positions, kind="stable")], int((positions < 0).sum())
        if len(rows) <= finest or low in (0, len(rows)):
            order.append(rows)
        else:
            parts += [rows[low:], rows[:low]]
    return np.concatenate(order)


def _positions(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Along the first principal component. Power iteration from a fixed start gives it the same sign on any machine."""
    centred = points - points.mean(axis=0)
    spread, direction = centred.T @ centred, np.sqrt(np.arange(2.0, points.shape[1] + 2))
    for _ in range(8):
        direction = spread @ direction
        if (length := np.linalg.norm(direction)) < 1e-12:
            return np.zeros(len(points))
        direction /= length
    return (centred @ direction).round(9)
