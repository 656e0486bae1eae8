import random

import pytest

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.reading import parse
from qbf_gallery.formulas.shrinking import shrink
from qbf_gallery.formulas.writing import to_bytes
from tests.formulas.brute import random_circuit, random_cnf, random_dqbf, truth


def test_a_real_wrong_answer_shrinks_to_its_cause(solve):
    gates = [(7, "or", [1, -2, 3]), (8, "or", [4, 5]), (9, "or", [7, 8]), (10, "and", [6, -6, 9])]
    circuit = Circuit.build([("e", range(1, 7))], 10, gates)

    def qute_is_wrong(formula):
        return solve("qute", to_bytes(formula), "qcir") == (not truth(formula))

    assert qute_is_wrong(circuit)
    small = shrink(circuit, qute_is_wrong, 600)
    assert to_bytes(small) == b"#QCIR-G14 2\nexists(1)\noutput(2)\n2 = and(1, -1)\n"


def test_one_clause_is_found_among_thousands_in_few_trials():
    cnf = random_cnf(random.Random(1), 200, 3000)
    cnf = Cnf.build([*cnf.blocks, ("e", [201])], [*cnf.clauses()[:1234], [201, 1, 2, 3, 4], *cnf.clauses()[1234:]])
    trials = []

    def has_a_long_clause(formula):
        trials.append(to_bytes(formula))
        return max(map(len, formula.clauses())) >= 5

    small = shrink(cnf, has_a_long_clause, 600)
    assert (small.variables, len(small.clauses())) == (5, 1)
    assert len(set(trials)) == len(trials) < 100


def test_a_dqbf_shrinks_while_its_dependency_sets_matter():
    def sets_matter(dqbf):
        return not truth(dqbf) and truth(Cnf.build(dqbf.blocks, dqbf.clauses()))

    dqbf = next(filter(sets_matter, (random_dqbf(random.Random(seed), clauses=10) for seed in range(200))))
    small = shrink(dqbf, sets_matter, 600)
    assert sets_matter(small)
    assert len(small.clauses()) <= 3


@pytest.mark.parametrize("make", [random_cnf, random_dqbf, random_circuit])
def test_every_candidate_is_a_conforming_file(make):
    def unchanged(formula):
        reading = parse(to_bytes(formula), "f")
        assert reading.repairs == ()
        return truth(reading.formula) == value and choices.random() < 0.5

    for seed in range(25):
        choices = random.Random(seed)
        formula = make(choices)
        value = truth(formula)
        assert truth(shrink(formula, unchanged, 600)) == value


def test_no_trial_starts_after_the_budget():
    cnf = random_cnf(random.Random(1))
    assert shrink(cnf, pytest.fail, 0) is cnf
