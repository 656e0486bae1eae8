"""Telling the free variables of a QCIR file from gates whose definitions were cut off.

QCIR does not count its gates. Where each gate follows its inputs, a cut removes the output's definition first, and is
caught by that. Where gates may be used before their definition, the names and numbers are all there is to go by.
"""

import re

import numpy as np

from qbf_gallery.formulas.qcir_syntax import Statements
from qbf_gallery.formulas.rows import Mask, Numbers

_FEW = 3


def check_not_cut(
    file: Statements, undefined: Numbers, gates: Numbers, variables: Numbers, used: Mask, in_order: bool
) -> None:
    """Refuse undefined names that may be gates. `gates` and `used` are what the output reaches, inputs first."""
    if not len(undefined):
        return
    unused = np.count_nonzero(~used[variables])
    numbered_gates, numbered_variables = gates[gates <= file.numeric], variables[variables <= file.numeric]
    last_variable = numbered_variables.max(initial=0)
    is_number = undefined <= file.numeric
    suspect = np.zeros(len(undefined), np.bool_)
    if not in_order or (len(gates) == 1 and unused):
        suspect |= len(undefined) > _FEW or 2 * unused > len(variables)
        if len(numbered_gates):  # the output, which is last, is often numbered apart from the others
            suspect |= is_number & (undefined > gates[:-1].min(initial=last_variable))
        suspect[~is_number] |= _named_like(file, undefined[~is_number], gates)
    elif len(gates) > 1:
        if len(numbered_gates):
            gap = undefined - numbered_gates.max()
            suspect |= is_number & (undefined > last_variable) & (gap > 0) & (gap <= len(undefined))
        names = undefined[~is_number]
        suspect[~is_number] |= _named_like(file, names, gates) & ~_named_like(file, names, variables)
    for number in undefined[suspect][:1].tolist():
        raise file.error(
            np.searchsorted(file.starts, np.argmax(np.abs(file.items) == number), "right") - 1,
            f"{file.name(number)} is never defined (undefined names: {len(undefined):,}) and may be a gate, "
            "so the file may be truncated; if it is a free variable, declare it with free(...)",
        )


def _named_like(file: Statements, names: Numbers, others: Numbers) -> Mask:
    """For each name, whether one of the others differs from it only in its digits."""

    def stems(numbers: Numbers) -> list[str]:
        return [re.sub(r"\d+", "", file.name(number)) for number in numbers.tolist()]

    known = set(stems(others[others > file.numeric])) if len(names) else set()
    return np.array([stem in known for stem in stems(names)], np.bool_)
