from functools import cache
from itertools import combinations, product

import pytest
from pysat.formula import IDPool
from pysat.solvers import Glucose4

from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.generators import adder, domino
from qbf_gallery.generators.registry import generate
from tests.formulas.brute import truth
from tests.generators.solving import lines, solve


@cache
def mover_wins(strip):
    return any(not mover_wins(f"{strip[:i]}##{strip[i + 2 :]}") for i in range(len(strip)) if strip[i : i + 2] == "..")


def test_domino_answers_are_those_of_playing_the_game():
    for formula in generate("domino", range(2, 23), {}, 1, 0):
        assert (formula.answer == "sat") == mover_wins("." * formula.size)


@pytest.mark.parametrize("cells", range(2, 10))
def test_domino_circuit_is_true_when_the_first_player_wins(cells):
    assert truth(domino.encode(cells)) == mover_wins("." * cells)


def test_a_qcir_solver_agrees_on_longer_strips(real_tool, tmp_path):
    for formula in generate("domino", range(2, 16), {}, 1, 0):
        assert solve(real_tool("qfun"), formula.data, tmp_path / formula.name) == formula.answer


def dqbf_answer(data):
    """Expand every universal, with a copy of each existential for each value of what it reads."""
    _, prefix, clauses = lines(data)
    universals = [v for letter, block in prefix if letter == "a" for v in block]
    reads = {v: universals for letter, block in prefix if letter == "e" for v in block}
    reads |= {block[0]: block[1:] for letter, block in prefix if letter == "d"}
    copies = IDPool()
    with Glucose4() as solver:
        for values in product((False, True), repeat=len(universals)):
            value = dict(zip(universals, values, strict=True))
            copy = {v: copies.id((v, *map(value.get, read))) for v, read in reads.items()}
            for clause in clauses:
                if not any(value.get(abs(x)) == (x > 0) for x in clause):
                    solver.add_clause([copy[x] if x > 0 else -copy[-x] for x in clause if abs(x) in copy])
        return "sat" if solver.solve() else "unsat"


@pytest.mark.parametrize("boxes", [list(boxes) for n in (1, 2) for boxes in combinations(range(3), n)])
def test_boxes_complete_an_adder_but_repair_no_fault(boxes):
    assert dqbf_answer(to_bytes(adder.encode(3, boxes, {}))) == "sat"
    for cell, gate in product(set(range(3)) - set(boxes), range(5)):
        assert dqbf_answer(to_bytes(adder.encode(3, boxes, {cell: gate}))) == "unsat"


def test_a_box_that_saw_every_input_could_repair_a_wrong_carry(real_tool, tmp_path):
    _, prefix, clauses = lines(to_bytes(adder.encode(2, [1], {0: 2})))
    [universals] = (block for letter, block in prefix if letter == "a")
    existentials = sorted({abs(x) for clause in clauses for x in clause} - set(universals))
    rows = [["a", *universals], ["e", *existentials], *clauses]
    text = f"p cnf {existentials[-1]} {len(clauses)}\n" + "".join(f"{' '.join(map(str, row))} 0\n" for row in rows)
    assert solve(real_tool("depqbf"), text.encode(), tmp_path / "relaxed.qdimacs") == "sat"


@pytest.mark.parametrize(
    ("parameters", "answers"),
    [({}, ["unsat", "sat", "sat", "unsat"]), ({"faulty": "True"}, ["unsat"] * 4), ({"faulty": "no"}, ["sat"] * 4)],
)
def test_adder_answers(parameters, answers):
    formulas = list(generate("adder", [2, 3], parameters, 2, 7))
    assert [f.answer for f in formulas] == [dqbf_answer(f.data) for f in formulas] == answers
