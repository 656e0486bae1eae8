import random

import pytest

from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.conversion import convert, to_cnf
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.formulas.substitution import assign
from tests.formulas.brute import dependency_sets, random_circuit, random_cnf, random_dqbf, truth
from tests.formulas.texts import bent_circuit, bent_cnf


@pytest.mark.parametrize("make", [bent_cnf, bent_circuit])
@pytest.mark.parametrize("target", ["qdimacs", "dqdimacs", "qcir"])
def test_every_conversion_keeps_the_truth_value_and_needs_no_repair(make, target):
    for seed in range(150):
        text, value = make(random.Random(seed))
        result = parse(convert(parse(text, "f").formula, target), f"f.{target}")
        assert (result.format, result.repairs, truth(result.formula)) == (target, (), value), text


def test_tseitin_keeps_the_truth_value_and_the_numbers():
    for seed in range(200):
        circuit = random_circuit(random.Random(seed))
        cnf = to_cnf(circuit)
        assert truth(cnf) == truth(circuit)
        assert dependency_sets(cnf)[0] == [v for q, variables in circuit.blocks if q == "a" for v in variables]


@pytest.mark.parametrize("target", ["qdimacs", "qcir"])
def test_a_dqbf_becomes_a_qbf_whenever_its_dependency_sets_nest(target):
    refusals = []
    for seed in range(200):
        dqbf = random_dqbf(random.Random(seed))
        try:
            assert truth(parse(convert(dqbf, target), "f").formula) == truth(dqbf)
        except FormulaError as error:
            refusals.append(error.reason)
            sets = [set(reads) for reads in dependency_sets(dqbf)[1].values()]
            assert any(one - other and other - one for one in sets for other in sets)
    assert 0 < len(refusals) < 150
    assert all(reason.startswith("not a QBF") for reason in refusals)


@pytest.mark.parametrize("solver", ["z3", "cvc5"])
def test_real_smt_solvers_agree_with_brute_force(solve, solver):
    formulas = [random_dqbf(random.Random(seed), clauses=8) for seed in range(24)]
    assert {truth(formula) for formula in formulas} == {False, True}
    formulas += [make(random.Random(seed)) for make in (random_cnf, random_circuit) for seed in range(6)]
    formulas += [Cnf.build([], []), Cnf.build([], [[]]), Cnf.build([("a", [1])], [[1]], {})]
    crossed = [[1, 3], [-1, -3], [2, 4], [-2, -4]]  # true if the dependency sets are ignored
    formulas.append(Cnf.build([("a", [1, 2]), ("e", [3, 4])], crossed, {3: [2], 4: [1]}))
    for formula in formulas:
        text = convert(formula, "smt2")
        assert solve(solver, text, "smt2") == truth(formula), text


def test_a_quadratic_smt_encoding_is_refused():
    cnf = Cnf.build([("a", range(1, 20_001)), ("e", range(20_001, 40_001))], [range(1, 40_001)])
    with pytest.raises(FormulaError, match="400,000,000 arguments"):
        convert(cnf, "smt2")


def test_assigning_the_outermost_variable_splits_the_formula():
    for seed in range(200):
        cnf = random_cnf(random.Random(seed))
        quantifier, (variable, *_) = cnf.blocks[0]
        halves = [truth(assign(cnf, [literal, 99])) for literal in (variable, -variable)]
        assert (all if quantifier == "a" else any)(halves) == truth(cnf)


def test_a_variable_cannot_be_given_both_values():
    with pytest.raises(FormulaError, match="variable 1 is given both values"):
        assign(Cnf.build([("e", [1])], [[1]]), [1, -1])
