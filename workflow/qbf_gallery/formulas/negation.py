"""The negation of a QBF: a formula in the same format that is true exactly if the given one is false."""

from dataclasses import replace

import numpy as np

from qbf_gallery.formulas import prefix, rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cleansing import cleansed
from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.refusal import MAX_VARIABLE, FormulaError


def can_negate(formula: Cnf | Circuit) -> bool:
    """Whether `negation` takes the formula. It takes no DQBF, whose negation is not a DQBF of a similar size."""
    if isinstance(formula, Circuit):
        return formula.variables < MAX_VARIABLE
    return formula.dependencies is None and formula.variables + len(formula.starts) - 1 <= MAX_VARIABLE


def negation(formula: Cnf | Circuit) -> Cnf | Circuit:
    """The formula with the opposite truth value, cleansed. Variables keep their numbers and change their quantifier."""
    if not can_negate(formula):
        raise FormulaError(f"only a QBF can be negated, and its negation may have {MAX_VARIABLE:,} variables at most")
    if isinstance(formula, Circuit):
        return cleansed(replace(formula, blocks=_opposite(formula.blocks), output=-formula.output))
    return cleansed(_negated_cnf(formula))


def _opposite(blocks: prefix.Prefix) -> prefix.Prefix:
    return tuple(Block("e" if quantifier == "a" else "a", variables) for quantifier, variables in blocks)


def _negated_cnf(cnf: Cnf) -> Cnf:
    """Say that some clause is false.

    Each clause gets a new innermost existential, its selector, which forces all the clause's literals to be false.
    One long clause asks for a selector that is true.
    """
    clauses = len(cnf.starts) - 1
    selectors = np.arange(cnf.variables + 1, cnf.variables + clauses + 1, dtype=np.int32)
    pairs = np.stack([-np.repeat(selectors, np.diff(cnf.starts)), -cnf.literals], axis=1).ravel()
    literals, starts = rows.stacked((pairs, np.arange(0, len(pairs) + 1, 2)), rows.from_arrays([selectors]))
    blocks = prefix.merged([*_opposite(cnf.blocks), Block("e", selectors)])
    return Cnf(cnf.variables + clauses, blocks, literals, starts)
