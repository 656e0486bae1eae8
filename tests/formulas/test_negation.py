import random

import pytest

from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.negation import can_negate, negation
from qbf_gallery.formulas.reading import FormulaError, format_of, parse
from qbf_gallery.formulas.writing import to_bytes
from tests.formulas.brute import random_circuit, random_cnf, random_dqbf, truth
from tests.formulas.texts import bent_circuit, bent_cnf


@pytest.mark.parametrize("bent", [bent_cnf, bent_circuit])
def test_the_negation_has_the_opposite_value_and_needs_no_repair(bent):
    values = set()
    for seed in range(300):
        text, value = bent(random.Random(seed))
        formula = parse(text, "f").formula
        before = to_bytes(formula)
        negated = parse(to_bytes(negation(formula)), "f")
        assert (truth(negated.formula), negated.repairs, negated.format) == (not value, (), format_of(formula)), text
        assert to_bytes(formula) == before
        values.add(value)
    assert values == {True, False}


@pytest.mark.parametrize(("clauses", "value"), [([], True), ([[]], False), ([[1, -1]], True), ([[2], []], False)])
def test_empty_matrices_and_clauses(clauses, value):
    assert truth(negation(Cnf.build([("a", [1]), ("e", [2])], clauses))) == (not value)


@pytest.mark.parametrize(("solver", "make"), [("depqbf", random_cnf), ("qfun", random_circuit)])
def test_real_solvers_give_the_opposite_answer(solve, solver, make):
    for seed in range(30):
        formula = make(random.Random(seed))
        assert solve(solver, to_bytes(negation(formula)), format_of(formula)) == (not truth(formula))


def test_a_dqbf_is_refused():
    formula = random_dqbf(random.Random(1))
    assert not can_negate(formula)
    with pytest.raises(FormulaError, match="only a QBF can be negated"):
        negation(formula)
