"""Rows of different lengths in two flat arrays: row `i` is `items[starts[i]:starts[i + 1]]`."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Numbers = NDArray[np.int32]
Starts = NDArray[np.int64]
Mask = NDArray[np.bool_]
Rows = tuple[Numbers, Starts]

ROWS_AT_ONCE = 2**20
"""Work that would need a second copy of a large formula is done on so many rows at a time."""


def starts_of(lengths: ArrayLike) -> Starts:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def from_lists(rows: Sequence[Sequence[int]]) -> Rows:
    starts = starts_of([len(row) for row in rows])
    return np.fromiter(chain.from_iterable(rows), np.int32, starts[-1]), starts


def joined(arrays: Sequence[Numbers]) -> Numbers:
    return np.concatenate([np.empty(0, np.int32), *arrays], dtype=np.int32)


def from_arrays(rows: Sequence[Numbers]) -> Rows:
    return joined(rows), starts_of([len(row) for row in rows])


def stacked(*parts: Rows) -> Rows:
    return joined([items for items, _ in parts]), starts_of(np.concatenate([np.diff(starts) for _, starts in parts]))


def select(items: Numbers, starts: Starts, wanted: Mask) -> Rows:
    """The rows that `wanted` marks."""
    lengths = np.diff(starts)
    return items[np.repeat(wanted, lengths)], starts_of(lengths[wanted])


def reorder(items: Numbers, starts: Starts, order: NDArray[Any]) -> Rows:
    """The rows `order[0]`, `order[1]` and so on."""
    lengths = np.diff(starts)[order]
    new_starts = starts_of(lengths)
    places = np.repeat(starts[order] - new_starts[:-1], lengths)
    places += np.arange(len(places))
    return items[places], new_starts


def thin(items: Numbers, starts: Starts, wanted: Mask) -> Rows:
    """Every row, with only the items that `wanted` marks."""
    return items[wanted], starts_of(wanted)[starts]


def sums(values: NDArray[Any], starts: Starts) -> NDArray[np.int64]:
    """The sum of each row, given a value for each item."""
    return np.diff(starts_of(values)[starts])


def mask_of(literals: ArrayLike, largest: int) -> Mask:
    """For each number up to `largest`, whether it is the variable of one of the literals."""
    mask = np.zeros(largest + 1, np.bool_)
    mask[np.abs(np.asarray(literals, np.int32))] = True
    return mask


def renamed(literals: Numbers, numbers: Numbers) -> Numbers:
    """The literals with `numbers[v]` in place of each variable `v`."""
    return numbers[np.abs(literals)] * np.sign(literals)


def count_of(byte: bytes, text: NDArray[np.uint8]) -> int:
    """As `bytes.count`, but several times as fast for a frequent byte."""
    step = 2**18
    return sum(int(np.count_nonzero(text[start : start + step] == ord(byte))) for start in range(0, len(text), step))
