"""Compiled loops allocate nothing: Python owns the arrays, and grows them when a loop asks for room."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.jit import helper, low_product

Array = NDArray[Any]


@helper
def mix(value: int) -> int:
    """A hash of 62 bits, of which the high ones are best."""
    mixed = low_product(value, 0x2545F4914F6CDD1D)
    return low_product(mixed ^ mixed >> 29, 0x369DEA0F31A53F85)


def with_room(array: Array, used: int, room: int) -> Array:
    """The array, or a longer copy of its first `used` rows, so that `room` rows are free."""
    if used + room <= len(array):
        return array
    longer = np.empty((2 * used + room, *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer
