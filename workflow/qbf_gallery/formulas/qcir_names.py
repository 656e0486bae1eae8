"""Numbering the QCIR names that are not numbers."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.formulas.rows import Numbers
from qbf_gallery.jit import Kernel, helper, low_product

Positions = NDArray[np.int64]

_NAME_BYTES = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"
# For each byte, a digit from 1 to 63 if a name may hold it, and otherwise 0.
_DIGITS = np.array([_NAME_BYTES.find(byte) + 1 for byte in range(256)], np.uint8)
_SHORT = 10
"""A name up to this long is its own key, in base 64. A longer one has a hash from `_LONG` upwards."""
_LONG = 64**_SHORT
_AHEAD = 128


def numbered(text: NDArray[np.uint8], positions: Positions, expected: int) -> tuple[Numbers, Positions]:
    """For the name at each position, its number from 0 in order of appearance; and where each first appears.

    No name may end the text. `expected` is a guess at how many differ.
    """
    factor = int.from_bytes(os.urandom(7)) | 1  # so that no file can be made of colliding names
    keys, firsts = np.empty_like(positions), np.empty_like(positions)
    numbers = np.empty(len(positions), np.int32)
    _make_keys(positions, text, _DIGITS, factor, keys)
    bits, count = (2 * min(expected, len(positions))).bit_length(), -1
    while count < 0:
        table = np.full(2 << bits, 0, np.int64)  # a page of np.zeros would fault twice: when read, and when written
        count = _look_up(keys, positions, text, _DIGITS, factor, table, bits, numbers, firsts)
        bits += 2
    return numbers, firsts[:count].copy()


@helper
def _mixed(number: int, factor: int) -> int:
    number = low_product(number, factor) & (_LONG - 1)
    return number ^ (number >> 29)


@Kernel
def _make_keys(positions: Any, text: Any, digits: Any, factor: int, keys: Any) -> None:
    for index in range(len(positions)):
        place, key = positions[index], 0
        while digits[text[place]]:
            if place - positions[index] < _SHORT:
                key = key * 64 + digits[text[place]]
            else:
                key = _LONG + _mixed(_mixed(key, factor) + digits[text[place]], factor)
            place += 1
        keys[index] = key


@helper
def _slot(key: int, factor: int, bits: int) -> int:
    return 2 * (_mixed(_mixed(key, factor), factor) >> (6 * _SHORT - bits))


@helper
def _same(text: Any, digits: Any, one: int, other: int) -> bool:
    while digits[text[one]] and text[one] == text[other]:
        one += 1
        other += 1
    return digits[text[one]] == digits[text[other]]


@Kernel
def _look_up(
    keys: Any, positions: Any, text: Any, digits: Any, factor: int, table: Any, bits: int, numbers: Any, firsts: Any
) -> int:
    """The count of names, or -1 if the table fills up. It has open addressing, and a key and a number in each slot."""
    count = 0
    for index in range(len(keys)):
        if index % _AHEAD == 0:  # touch the next slots in a loop without branches, which waits for all of them at once
            for later in range(index, min(index + _AHEAD, len(keys))):
                numbers[later] = table[_slot(keys[later], factor, bits) + 1]
        key = keys[index]
        slot = _slot(key, factor, bits)
        while table[slot] and not (
            table[slot] == key and (key < _LONG or _same(text, digits, positions[index], firsts[table[slot + 1]]))
        ):
            slot = (slot + 2) & (len(table) - 1)
        if not table[slot]:
            if 3 * (count + 1) > len(table):
                return -1
            table[slot], table[slot + 1], firsts[count] = key, count, positions[index]
            count += 1
        numbers[index] = table[slot + 1]
    return count
