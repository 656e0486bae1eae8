"""Giving values to some variables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from qbf_gallery.formulas import rows
from qbf_gallery.formulas.cleansing import with_variables
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.refusal import FormulaError


def assign(cnf: Cnf, literals: Sequence[int]) -> Cnf:
    """The formula that is left when the literals are true. Literals of variables that it lacks change nothing."""
    chosen = np.array([literal for literal in literals if 0 < abs(literal) <= cnf.variables], np.int32)
    values = np.zeros(cnf.variables + 1, np.int8)
    values[np.abs(chosen)] = np.sign(chosen)
    for literal in chosen[values[np.abs(chosen)] != np.sign(chosen)][:1]:
        raise FormulaError(f"variable {abs(literal)} is given both values")
    satisfied = rows.sums(values[np.abs(cnf.literals)] == np.sign(cnf.literals), cnf.starts) > 0
    left, starts = rows.select(cnf.literals, cnf.starts, ~satisfied)
    unassigned = values == 0
    left, starts = rows.thin(left, starts, unassigned[np.abs(left)])
    return with_variables(replace(cnf, literals=left, starts=starts), unassigned)
