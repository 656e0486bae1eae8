"""The three tests that decide a modal formula by one propositional SAT call."""

from typing import NamedTuple

from pysat.formula import IDPool
from pysat.solvers import Glucose4

from qbf_gallery.generators.modal.formula import Clause, Formula, Literal

CONFLICTS = 100_000
"""A formula whose test takes more is not trivial."""


class Triviality(NamedTuple):
    trivially_sat: bool
    """It holds in a world without successors."""
    trivially_unsat: bool
    """Its clauses without a box contradict each other."""
    propositionally_unsat: bool
    """It is unsatisfiable with each modal atom read as a variable."""


def classify(formula: Formula) -> Triviality:
    clauses = [clause for clause in map(_simplified, formula) if clause is not None]
    if _satisfiable([tuple(x for x in c if not x.box) for c in clauses if not any(x.box and x.positive for x in c)]):
        return Triviality(True, False, False)
    if _satisfiable([c for c in clauses if not any(x.box for x in c)]) is False:
        return Triviality(False, True, True)
    return Triviality(False, False, _satisfiable(clauses) is False)


def _simplified(clause: Clause) -> Clause | None:
    """Merge repeated literals, and evaluate tautologies and boxes around them. None stands for true."""
    literals: set[Literal] = set()
    for literal in clause:
        if literal.box:
            inner = _simplified(literal.operand)
            if inner is None and literal.positive:
                return None
            if inner is None:
                continue
            literal = Literal(literal.box, inner, literal.positive)
        if literal.negated() in literals:
            return None
        literals.add(literal)
    return tuple(sorted(literals))


def _satisfiable(clauses: list[Clause]) -> bool | None:
    numbers = IDPool()
    with Glucose4() as solver:
        for clause in clauses:
            solver.add_clause([numbers.id(x.atom) * (1 if x.positive else -1) for x in clause])
        solver.conf_budget(CONFLICTS)
        return solver.solve_limited()
