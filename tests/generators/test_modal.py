import re
from collections import Counter
from random import Random

import pytest

from qbf_gallery.errors import InputError
from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.generators.modal.drawing import draw
from qbf_gallery.generators.modal.formula import Literal, to_intohylo, to_lwb
from qbf_gallery.generators.modal.parameters import ModalParameters
from qbf_gallery.generators.modal.translation import to_qbf
from qbf_gallery.generators.modal.triviality import classify
from qbf_gallery.generators.registry import generate, validate
from tests.generators.solving import solve
from tests.generators.tableau import satisfiable

LISTS = "C=[[1,8,1]] p=[[[1,0],[0,3,0],[0,3,3,0]]]"


def words(text):
    return dict(word.split("=") for word in text.split())


def formulas(text, size, count):
    parameters, rng = ModalParameters.parse(words(text)), Random(1)
    return [draw(parameters, size, rng) for _ in range(count)]


def var(number):
    return Literal(0, abs(number), number > 0)


def percent(flags):
    return 100 * sum(flags) / len(flags)


@pytest.mark.parametrize(
    ("scalars", "lists"),
    [
        ("C=3 p=0", "C=[[0,0,1]] p=[[[],[],[1,0,0,0]]]"),
        ("C=3 p=0.5", "C=[[0,0,1]] p=[[[],[],[0,1,1,0]]]"),
        ("C=3 p=0.6", "C=[[0,0,1]] p=[[[],[],[0,1,4,0]]]"),
        ("C=2.5 p=1/2", "C=[[0,1,1]] p=[[[],[0,1,0],[0,1,1,0]]]"),
        ("C=2.2 p=0.5", "C=[[0,4,1]] p=[[[],[0,1,0],[0,1,1,0]]]"),
    ],
)
def test_numbers_give_the_same_formula_as_their_lists(scalars, lists):
    assert list(generate("modal", [9], words(scalars), 1, 1)) == list(generate("modal", [9], words(lists), 1, 1))


def test_lists_count_levels_from_the_top():
    [formula] = formulas("C=[[0,0,1],[0,1],[1]] p=[[[],[],[0,0,1,0]],[[],[0,1,0]]] N=9", 20, 1)
    for expected in ((3, 2), (2, 1), (1, 1)):
        assert {(len(clause), sum(not x.box for x in clause)) for clause in formula} == {expected}
        formula = [x.operand for clause in formula for x in clause if x.box]


def test_repeats_do_not_skew_the_lengths():
    lengths = Counter(len(clause) for [clause] in formulas("d=1 N=2 C=[[1,0,1],[1]] p=0", 1, 2000))
    assert lengths[3] == pytest.approx(1000, abs=70)


@pytest.mark.parametrize("method", ["new", "old"])
def test_no_clause_repeats_an_atom_and_no_formula_a_clause(method):
    [clauses] = formulas(f"d=2 N=3 m=2 method={method}", 300, 1)
    assert len(set(clauses)) == 300
    while clauses:
        assert {len({x.atom for x in clause}) for clause in clauses} == {3}
        clauses = [x.operand for clause in clauses for x in clause if x.box]


def test_every_possible_clause_can_be_had_and_no_more():
    assert len(set(formulas("d=1 N=3", 864, 1)[0])) == 864
    with pytest.raises(InputError, match="only 864 different"):
        validate("modal", [865], words("d=1 N=3"), 1)


def test_a_possible_but_hopeless_request_is_refused():
    with pytest.raises(InputError, match="nearly every draw repeats"):
        list(generate("modal", [33], words("d=0 N=5 C=[[0,0,1/999999999999,0,1]]"), 1, 1))


@pytest.mark.parametrize(
    ("setting", "reference"),
    [
        ("method=old", {10: (77, 0, 0), 20: (37, 0, 0), 40: (4, 0, 0), 160: (0, 3, 3), 320: (0, 46, 47)}),
        ("", {10: (91, 0, 0), 20: (54, 0, 0), 40: (6, 0, 0), 160: (0, 0, 0), 320: (0, 0, 0)}),
        ("C=2.5", {10: (54, 0, 0), 20: (15, 0, 0), 40: (0, 0, 0), 160: (0, 0, 0), 320: (0, 0, 0)}),
        (f"d=3 {LISTS}", {10: (22, 0, 0), 20: (2, 0, 0), 40: (0, 0, 0), 160: (0, 0, 0), 320: (0, 0, 4)}),
    ],
)
def test_reference_shares_of_trivial_formulas(setting, reference):
    for size, shares in reference.items():
        tests = map(classify, formulas(setting, size, 200 if max(shares) > 5 else 30))
        assert [percent(flags) for flags in zip(*tests, strict=True)] == pytest.approx(shares, abs=10), size


def test_reference_shares_at_depth_one(real_tool, tmp_path):
    reference = {15: (100, 58, 0), 30: (100, 10, 0), 45: (70, 2, 30), 60: (20, 0, 80), 75: (2, 0, 98), 90: (0, 0, 100)}
    for size, shares in reference.items():
        sample = list(generate("modal", [size], words("d=1 N=3"), 200, 1))
        true = [(f.answer or solve(real_tool("depqbf"), f.data, tmp_path / "f")) == "sat" for f in sample]
        trivial = ([f.columns[column] for f in sample] for column in ("trivially_sat", "propositionally_unsat"))
        assert list(map(percent, (true, *trivial))) == pytest.approx(shares, abs=10), size
        assert {f.columns["ratio"] for f in sample} == {size / 3}


@pytest.mark.parametrize(("ratio", "share"), [(19, 44), (21, 50)])
def test_hustadt_and_schmidts_share_of_trivially_unsatisfiable_formulas(ratio, share):
    sample = formulas("method=earliest N=5", 5 * ratio, 600)
    assert percent([classify(formula).trivially_unsat for formula in sample]) == pytest.approx(share, abs=10)


def test_translation_and_triviality_agree_with_a_tableau(real_tool, tmp_path):
    rng, seen = Random(2), Counter()
    for _ in range(1200):
        setting = rng.choice(["C=2 p=0.5", "C=1.5 p=0.3", "C=1.8 p=0", "C=2 method=old", "C=2 method=earliest"])
        setting += f" d={rng.randint(1, 3)} m={rng.randint(1, 2)} N={rng.randint(2, 3)}"
        formula = draw(ModalParameters.parse(words(setting)), rng.randint(1, 12), rng)
        expected, trivial = satisfiable(formula), classify(formula)
        assert solve(real_tool("depqbf"), to_bytes(to_qbf(formula)), tmp_path / "f") == ("sat" if expected else "unsat")
        assert trivial.trivially_sat <= expected
        assert trivial.trivially_unsat <= trivial.propositionally_unsat <= (not expected)
        seen[expected, any(trivial)] += 1
    assert len(seen) == 4
    assert min(seen.values()) >= 20


def test_two_diamonds_and_a_box_as_qbf():
    formula = ((Literal(1, (var(-1),), False),), (Literal(1, (var(-2),), False),), (Literal(1, (var(-1),), True),))
    assert to_bytes(to_qbf(formula)).decode().split(" 0\n") == [
        *("p cnf 8 9\ne 1 2 3 4", "a 5", "e 6 7 8", "1", "-1 2", "-1 3", "-1 4"),
        *("5 -2 6", "5 -2 7", "-5 -3 8", "-5 -3 7", "-7 -4 -6", ""),
    ]


def test_modal_syntaxes():
    formula = ((var(1), Literal(1, (var(-2), var(3)), False)), (var(-1), Literal(1, (var(2),), True)))
    assert to_intohylo(formula) == "begin\n(p1 | ~[r1](~p2 | p3)) & (~p1 | [r1](p2))\nend\n"
    lwb = "1: ~((p1 v (~(box((~p2) v p3)))) & ((~p1) v (box(p2))))"
    assert to_lwb(formula).splitlines()[1:] == ["begin", lwb, "end"]
    assert "1: ~(((p1 v p2) v p3))" in to_lwb(((var(1), var(2), var(3)),))


def test_every_format_holds_the_same_formula():
    [qbf], [hylo], [lwb] = (generate("modal", [15], {}, 1, 3, format) for format in ("qdimacs", "intohylo", "lwb"))
    assert qbf.columns == hylo.columns == lwb.columns
    assert re.findall(rb"~?p\d", hylo.data) == re.findall(rb"~?p\d", lwb.data)
    with pytest.raises(InputError, match="one box"):
        list(generate("modal", [15], {"m": "2"}, 1, 3, "lwb"))
