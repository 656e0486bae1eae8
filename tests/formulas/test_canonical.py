import random
from collections import defaultdict

import pytest

from qbf_gallery.formulas import rows
from qbf_gallery.formulas.canonical import clause_set_hash, content_hash, evident_answer
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.reading import parse
from qbf_gallery.formulas.writing import to_bytes


def hashed(text):
    return content_hash(parse(text.encode(), "f").formula)


@pytest.mark.usefixtures("both_engines")
def test_hashes_are_equal_exactly_if_the_normal_forms_are():
    draw = random.Random(1)
    hashes = defaultdict(set)
    for _ in range(3000):
        clauses = [draw.choices([-3, -2, -1, 1, 2, 3], k=draw.randint(0, 3)) for _ in range(draw.randint(0, 3))]
        normal = frozenset(frozenset(clause) for clause in clauses if not any(-x in clause for x in clause))
        hashes[normal].add(clause_set_hash(Cnf.build([(draw.choice("ae"), [1, 2, 3])], clauses)))
    assert {len(group) for group in hashes.values()} == {1}
    assert len(set().union(*hashes.values())) == len(hashes) > 300


def test_hashing_leaves_the_formula_as_it_is():
    cnf = Cnf.build([("e", [1, 2])], [[2, 1, 2], [1, -1]])
    content_hash(cnf)
    assert cnf.clauses() == [[2, 1, 2], [1, -1]]


def test_the_content_of_a_cnf_is_its_prefix_and_its_set_of_clauses():
    text = "p cnf 3 2\na 1 2 0\ne 3 0\n1 3 0\n-2 -3 0\n"
    assert hashed(text) == hashed("c x\np cnf 9 2\na 2 0\na 1 0\ne 3 0\n-3 -2 0\n3 1 0")
    changes = [("", ""), ("-2", "2"), ("a 1 2 0\ne 3", "e 3 0\na 1 2"), ("e 3", "d 3 1"), ("e 3", "d 3 2")]
    assert len({hashed(text.replace(*change)) for change in changes}) == len(changes)


@pytest.mark.usefixtures("both_engines")
def test_the_content_of_a_circuit_ignores_the_order_and_names_of_gates():
    text = "forall(x, y)\nexists(z)\noutput(g)\nh = and(x, -z)\ng = or(h, y)\n"
    assert hashed(text) == hashed("forall(y, x)\nexists(z)\noutput(7)\n7 = or(y, k)\nk = and(-z, x)\n")
    changes = [("", ""), ("-z", "z"), ("and", "or"), ("(h", "(-h"), ("(g)", "(-g)"), ("forall", "exists")]
    assert len({hashed(text.replace(*change)) for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("formula", "answer"),
    [
        (Cnf.build([], []), "sat"),
        (Cnf.build([("e", [1])], [[1], []]), "unsat"),
        (Cnf.build([("e", [1])], [[1]]), None),
        (Circuit.build([], 1, [(1, "and", [])]), "sat"),
        (Circuit.build([], -1, [(1, "and", [])]), "unsat"),
        (Circuit.build([], 1, [(1, "or", [])]), "unsat"),
        (Circuit.build([("e", [1])], 3, [(2, "or", []), (3, "or", [1, 2])]), None),
    ],
)
def test_evident_answers(formula, answer):
    assert evident_answer(formula) == answer


def test_working_on_a_few_rows_at_a_time_changes_no_byte_and_no_hash(monkeypatch):
    formula = parse(b"p cnf 3 7\na 1 0\ne 2 3 0\n1 2 0\n2 1 0\n3 0\n-2 3 0\n3 0\n3 0\n-1 -3 0", "f").formula
    whole = to_bytes(formula), clause_set_hash(formula)
    for count in (1, 2, 3):
        monkeypatch.setattr(rows, "ROWS_AT_ONCE", count)
        assert (to_bytes(formula), clause_set_hash(formula)) == whole
