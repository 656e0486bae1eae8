import random
from dataclasses import replace

import pytest

from qbf_gallery.formulas import oddities
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.formulas.oddities import written
from qbf_gallery.formulas.reading import parse
from qbf_gallery.formulas.shrinking import shrink, shrink_text
from tests.formulas.brute import random_circuit, random_cnf, random_dqbf, truth


def formula_of(draft):
    return parse(written(draft), f"f.{draft.format}").formula


def test_a_real_wrong_answer_shrinks_to_its_cause(solve):
    gates = [(7, "or", [1, -2, 3]), (8, "or", [4, 5]), (9, "or", [7, 8]), (10, "and", [6, -6, 9])]
    circuit = Draft.of(Circuit.build([("e", range(1, 7))], 10, gates))

    def qute_is_wrong(draft):
        return solve("qute", written(draft), "qcir") == (not truth(formula_of(draft)))

    assert qute_is_wrong(circuit)
    assert written(shrink(circuit, qute_is_wrong, 600)) == b"#QCIR-G14 2\nexists(1)\noutput(2)\n2 = and(1, -1)\n"


def test_one_clause_is_found_among_thousands_in_few_trials():
    cnf = random_cnf(random.Random(1), 200, 3000)
    cnf = Cnf.build([*cnf.blocks, ("e", [201])], [*cnf.clauses()[:1234], [201, 1, 2, 3, 4], *cnf.clauses()[1234:]])
    trials = []

    def has_a_long_clause(draft):
        trials.append(written(draft))
        return max(map(len, draft.rows)) >= 5

    small = shrink(Draft.of(cnf), has_a_long_clause, 600)
    assert (len(small.names()), len(small.rows)) == (5, 1)
    assert len(set(trials)) == len(trials) < 100


def test_a_dqbf_shrinks_while_its_dependency_sets_matter():
    def sets_matter(draft):
        dqbf = formula_of(draft)
        return not truth(dqbf) and truth(Cnf.build(dqbf.blocks, dqbf.clauses()))

    dqbf = next(filter(sets_matter, (Draft.of(random_dqbf(random.Random(seed), clauses=10)) for seed in range(200))))
    small = shrink(dqbf, sets_matter, 600)
    assert sets_matter(small)
    assert len(small.rows) <= 3


@pytest.mark.parametrize("make", [random_cnf, random_dqbf, random_circuit])
def test_every_candidate_is_a_conforming_file(make):
    def unchanged(draft):
        reading = parse(written(draft), "f")
        assert reading.repairs == ()
        assert not oddities.present(draft)
        return truth(reading.formula) == value and choices.random() < 0.5

    for seed in range(25):
        choices = random.Random(seed)
        draft = oddities.tidied(Draft.of(make(choices)))
        value = truth(formula_of(draft))
        assert truth(formula_of(shrink(draft, unchanged, 600))) == value


def test_only_the_oddity_that_matters_is_kept():
    text = b"c p cnf 1 1\np cnf 9 4\na 1 2 0\na 3 0\ne 4 9 0\nc 5 0\n1 -1 4 0 2 2\n4 0\n3 -4 7 0\n-3 4 0\n"
    draft = replace(Draft.of_dimacs(text, "qdimacs"), layout=frozenset(["carriage returns"]))
    assert draft.rows == [[1, -1, 4], [2, 2, 4], [3, -4, 7], [-3, 4]]
    assert len(oddities.present(draft)) == 6
    small = shrink(draft, lambda candidate: any(map(oddities.is_tautology, candidate.rows)), 600)
    assert written(small) == b"p cnf 1 1\ne 1 0\n1 -1 0\n"


def test_a_text_shrinks_with_its_header_in_step():
    def fails(text):
        return b"+7" in text and b"p cnf 9 %d\n" % text.count(b" 0\n") in text

    assert shrink_text(b"c one\np cnf 9 3\n1 2 0\n3 +7 4 0\n5 6 0\n", fails, 600) == b"p cnf 9 1\n+7 0\n"


def test_no_trial_starts_after_the_budget():
    draft = Draft.of(random_cnf(random.Random(1)))
    assert shrink(draft, pytest.fail, 0) is draft
