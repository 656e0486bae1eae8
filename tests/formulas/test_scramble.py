import random

import pytest

from qbf_gallery.formulas.cleansing import cleansed
from qbf_gallery.formulas.reading import parse
from qbf_gallery.formulas.scramble import renaming, scramble
from qbf_gallery.formulas.statistics import statistics
from qbf_gallery.formulas.writing import to_bytes
from tests.formulas.brute import random_circuit, random_cnf, random_dqbf, truth

KINDS = [random_cnf, random_dqbf, random_circuit]


@pytest.mark.parametrize("make", KINDS)
def test_scrambling_keeps_the_truth_value_and_the_statistics(make):
    for seed in range(200):
        formula = make(random.Random(seed))
        assert truth(parse(to_bytes(scramble(formula, seed)), "f").formula) == truth(formula)
        clean = cleansed(formula)
        reading = parse(to_bytes(scramble(clean, seed)), "f")
        assert (reading.repairs, statistics(reading.formula)) == ((), statistics(clean))


@pytest.mark.parametrize("make", KINDS)
def test_the_seed_alone_decides(make):
    formula = make(random.Random(5))
    texts = [to_bytes(formula), *(to_bytes(scramble(formula, seed)) for seed in (1, 2, -1, 1))]
    assert texts[1] == texts[4]
    assert len(set(texts)) == 4
    assert to_bytes(formula) == texts[0]


def test_variables_clauses_and_literals_all_move():
    cnf = random_cnf(random.Random(1), 40, 100)
    numbers = renaming(cnf, 7)
    assert all(sorted(numbers[variables]) == sorted(variables) for _, variables in cnf.blocks)
    renamed = [[numbers[x] if x > 0 else -numbers[-x] for x in clause] for clause in cnf.clauses()]
    result = scramble(cnf, 7).clauses()
    assert renamed != cnf.clauses()
    assert sorted(map(sorted, result)) == sorted(map(sorted, renamed))
    assert list(map(sorted, result)) != list(map(sorted, renamed))
    assert sorted(result) != sorted(renamed)
