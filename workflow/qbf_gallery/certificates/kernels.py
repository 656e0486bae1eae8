"""Compiled loops allocate nothing: Python owns the arrays, and grows them when a loop asks for room."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.native import Native

Array = NDArray[Any]
kernel = Native
wide = cast(Callable[[Any], int], np.int64)


@kernel
def mix(value: int) -> int:
    """A hash of 62 bits. It is worked out unsigned, as a signed product that overflows is undefined."""
    mixed = np.uint64(value) * np.uint64(0x2545F4914F6CDD1D)
    return wide((mixed ^ mixed >> np.uint64(29)) * np.uint64(0x369DEA0F31A53F85) >> np.uint64(2))


def with_room(array: Array, used: int, room: int) -> Array:
    """The array, or a longer copy of its first `used` rows, so that `room` rows are free."""
    if used + room <= len(array):
        return array
    longer = np.empty((2 * used + room, *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer
