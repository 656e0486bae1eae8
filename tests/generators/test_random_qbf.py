from collections import Counter

import pytest
from scipy.stats import chisquare

from qbf_gallery.generators.registry import generate
from tests.generators.solving import lines, solve


@pytest.mark.parametrize(
    ("name", "variables", "literals", "letters"),
    [("random-2qbf", [5, 8], [2, 3], "ae"), ("random", [4, 6, 5], [1, 2, 5], "eae"), ("random", [9], [3], "e")],
)
def test_each_clause_draws_uniformly_from_each_block(name, variables, literals, letters):
    [formula] = generate(name, [2000], {"variables": variables, "literals": literals}, 1, 1)
    _, prefix, clauses = lines(formula.data)
    assert [(letter, len(block)) for letter, block in prefix] == list(zip(letters, variables, strict=True))
    assert {len(clause) for clause in clauses} == {sum(literals)}
    occurrences = Counter(x for clause in clauses for x in clause)
    for (_, block), taken in zip(prefix, literals, strict=True):
        assert {len(set(map(abs, clause)).intersection(block)) for clause in clauses} == {taken}
        assert chisquare([occurrences[sign * v] for v in block for sign in (1, -1)]).pvalue > 0.001
    assert formula.columns == {"ratio": 2000 / sum(len(block) for letter, block in prefix if letter == "e")}


def test_the_prefix_holds_only_variables_that_occur():
    [formula] = generate("random", [1], {}, 1, 1)
    _, prefix, [clause] = lines(formula.data)
    assert [v for _, block in prefix for v in block] == list(map(abs, clause))


def test_more_clauses_turn_true_formulas_into_false_ones(real_tool, tmp_path):
    formulas = generate("random-2qbf", [10, 300], {"variables": "12"}, 5, 1)
    assert [solve(real_tool("depqbf"), f.data, tmp_path / f.name) for f in formulas] == ["sat"] * 5 + ["unsat"] * 5
