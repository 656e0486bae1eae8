"""Telling the free variables of a QCIR file from gates whose definitions were cut off.

QCIR does not count its gates. Where each gate follows its inputs, a cut removes the output's definition first, and is
caught by that. In any other order a lost gate looks just like a free variable, so such a file must declare its own.
"""

import re

import numpy as np

from qbf_gallery.formulas.qcir_syntax import Statements
from qbf_gallery.formulas.rows import Mask, Numbers


def check_not_cut(file: Statements, undefined: Numbers, gates: Numbers, variables: Numbers, bottom_up: bool) -> None:
    """Refuse undefined names that may be gates.

    `gates` are those that the output reaches. A file is `bottom_up` if each of its gates follows its inputs, and the
    output gate is not the first.
    """
    suspects = undefined[_continue_the_gates(file, undefined, gates, variables)] if bottom_up else undefined
    if len(suspects):
        number = int(suspects[0])
        raise file.error(
            np.searchsorted(file.starts, np.argmax(np.abs(file.items) == number), "right") - 1,
            f"{file.name(number)} is never defined (undefined names: {len(undefined):,}) and may be a gate, "
            "so the file may be truncated; if it is a free variable, declare it with free(...)",
        )


def _continue_the_gates(file: Statements, undefined: Numbers, gates: Numbers, variables: Numbers) -> Mask:
    """For each undefined name, whether it is numbered or named as the next gates would be."""
    is_number = undefined <= file.numeric
    suspect = np.zeros(len(undefined), np.bool_)
    numbered_gates = gates[gates <= file.numeric]
    if len(numbered_gates):
        last_variable = variables[variables <= file.numeric].max(initial=0)
        gap = undefined - numbered_gates.max()
        suspect |= is_number & (undefined > last_variable) & (gap > 0) & (gap <= len(undefined))
    names = undefined[~is_number]
    suspect[~is_number] |= _named_like(file, names, gates) & ~_named_like(file, names, variables)
    return suspect


def _named_like(file: Statements, names: Numbers, others: Numbers) -> Mask:
    """For each name, whether one of the others differs from it only in its digits."""

    def stems(numbers: Numbers) -> list[str]:
        return [re.sub(r"\d+", "", file.name(number)) for number in numbers.tolist()]

    known = set(stems(others[others > file.numeric])) if len(names) else set()
    return np.array([stem in known for stem in stems(names)], np.bool_)
