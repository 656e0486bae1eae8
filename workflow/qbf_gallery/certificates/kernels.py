"""Compiled loops that allocate nothing: Python owns the arrays, and grows them when a loop asks for room."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from qbf_gallery import jit

Array = NDArray[Any]
wide = cast(Callable[[Any], int], np.int64)

# Counting the references to a tuple of arrays would cost more than most of these functions do.
kernel = jit._numba().njit(cache=True, nogil=True, _nrt=False)


def with_room(array: Array, used: int, room: int) -> Array:
    """The array, or a longer copy of its first `used` rows, so that `room` rows are free."""
    if used + room <= len(array):
        return array
    longer = np.empty((2 * used + room, *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer
