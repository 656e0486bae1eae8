import random

import pytest

from qbf_gallery.formulas.reading import FormulaError, parse
from tests.formulas.brute import truth
from tests.formulas.texts import bent_cnf

SOLVERS = ("depqbf", "caqe", "rareqs", "qute", "qfun", "nenofex")
CLEAN = "p cnf 3 2\na 1 0\ne 2 3 0\n2 -1 0\n-3 1 -2 0\n"

# Each is cleansed to CLEAN.
BENT = {
    "byte-order mark": "\ufeff" + CLEAN,
    "carriage returns": CLEAN.replace("\n", "\r\n"),
    "no final newline": CLEAN.rstrip(),
    "text above the header": "My formula\n" + CLEAN,
    "irregular comment or blank line": "c by Zoë\n" + CLEAN,
    "option in a comment": "c --no-ve\n" + CLEAN,
    "irregular header": CLEAN.replace("p cnf", "P  CNF"),
    "blank line": CLEAN + "\n",
    "irregular spacing": CLEAN.replace("2 -1", "2\t-1"),
    "comment after the header": CLEAN.replace("2 -1", "c 5 0\n2 -1"),
    "clause or block not on a line of its own": CLEAN.replace("-1 0\n-3 ", "-1 0 -3\n"),
    "plus sign or leading zero": CLEAN.replace("2 -1", "+2 -01"),
    "upper-case keyword": CLEAN.replace("a 1", "A 1"),
    "'%' after the last clause": CLEAN + "%\n0\n",
    "more clauses than declared": CLEAN.replace("3 2\n", "3 1\n"),
    "variable above the declared maximum": CLEAN.replace("cnf 3", "cnf 2"),
    "declared maximum far above the largest variable": CLEAN.replace("cnf 3", "cnf 90000000"),
    "adjacent like blocks": CLEAN.replace("e 2 3", "e 2 0\ne 3"),
    "empty quantifier block": CLEAN.replace("a 1", "e 0\na 1"),
    "variable repeated in its block": CLEAN.replace("e 2 3", "e 2 3 2"),
    "unused quantified variable": CLEAN.replace("cnf 3", "cnf 4").replace("a 1", "a 4 1"),
    "tautological clause": CLEAN.replace("3 2\n", "3 3\n") + "1 2 -1 0\n",
    "duplicate literal": CLEAN.replace("2 -1", "2 -1 2"),
    "innermost block universal": "p cnf 4 2\na 1 0\ne 2 3 0\na 4 0\n2 -1 4 0\n-3 1 -2 0\n",
}

TRAPS = {
    "tautology": ("p cnf 3 2\ne 1 0\na 2 3 0\n-2 3 2 0\n-1 0\n", True),
    "only tautologies": ("p cnf 1 1\na 1 0\n1 -1 0\n", True),
    "only universals": ("p cnf 2 1\na 1 2 0\n1 2 0\n", False),
    "free variable": ("p cnf 3 3\na 2 0\ne 3 0\n1 2 0\n-1 -2 0\n3 0\n", False),
    "no prefix": ("p cnf 2 2\n1 2 0\n-1 0\n", True),
    "no clauses": ("p cnf 2 0\na 1 0\ne 2 0\n", True),
    "empty clause": ("p cnf 1 2\ne 1 0\n1 0\n0\n", False),
    "low header": ("p cnf 1 1\ne 1 2 0\n1 2 0\n-1 0\n-2 0\n", False),
    "old Mac": (CLEAN.replace("\n", "\r"), True),
    **{repair: (text, True) for repair, text in BENT.items()},
}


@pytest.mark.parametrize("text", [CLEAN, "c about\nc\n" + CLEAN, CLEAN.replace("cnf 3", "cnf 9")])
def test_a_conforming_file_is_passed_byte_for_byte(text):
    reading = parse(text.encode(), "f")
    assert (reading.format, reading.repairs, reading.for_solvers()) == ("qdimacs", (), text.encode())
    assert reading.formula.clauses() == [[2, -1], [-3, 1, -2]]


@pytest.mark.usefixtures("both_engines")
@pytest.mark.parametrize("repair", BENT)
def test_each_repair_is_recorded_and_keeps_the_order(repair):
    reading = parse(BENT[repair].encode(), "f")
    assert reading.repairs == (repair,)
    assert reading.for_solvers() == CLEAN.encode()


@pytest.mark.parametrize("solver", SOLVERS)
def test_real_solvers_are_right_on_what_they_are_given(solve, solver):
    cases = {name: (text.encode(), value) for name, (text, value) in TRAPS.items()}
    cases |= {seed: bent_cnf(random.Random(seed)) for seed in range(40)}
    for name, (text, value) in cases.items():
        assert solve(solver, parse(text, "f").for_solvers(), "qdimacs") == value, name


@pytest.mark.parametrize("dependencies", [False, True])
def test_reading_and_cleansing_keep_the_truth_value(dependencies):
    for seed in range(300):
        text, value = bent_cnf(random.Random(seed), dependencies)
        reading = parse(text, "f")
        again = parse(reading.for_solvers(), "f")
        assert (truth(reading.formula), truth(again.formula), again.repairs) == (value, value, ()), text


@pytest.mark.usefixtures("both_engines")
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("p cnf 2 3\n1 0\n2 0\n", "only 2 of the 3 declared clauses"),
        ("p cnf 2 1\n1 0\n2", "line 3: the last line is not closed"),
        ("p cnf 2 1\n1 -", "line 2: '-' is not a literal"),
        ("p cnf 2 1\n1 2.5 0\n", "line 2: '2.5' is not a literal"),
        ("p cnf 2 1\n1,2,0\n", "line 2: '1,2,0' is not a literal"),
        ("p cnf 2 1\n1 -0\n", "line 2: '-0' is not a literal"),
        ("p cnf 2 1\n1 0\n\0\0\0", "line 3: .* is not a literal"),
        ("p cnf 2 1\n4294967297 0\n", "line 2: '4294967297' is past the limit"),
        ("p cnf 2 1\n18446744073709551617 0\n", "line 2: .* is past the limit"),
        ("p cnf 5000000000 1\n1 0\n", "line 1: the header declares 5,000,000,000 variables"),
        ("p cnf 1 9000000000000\n1 0\n", "only 1 of the 9,000,000,000,000"),
        ("p cnf 2\n1 0\n", "line 1: the header is not"),
        ("c\ne 1 0\n1 0\n", "line 2: a clause or block with no 'p cnf' header"),
        ("p cnf 1 1\n1 0\np cnf 1 1\n1 0\n", "line 3: a second header"),
        ("p cnf 2 1\ne 1 0\na 2 1 0\n1 0\n", "variable 1 is quantified twice, in blocks 1 and 2"),
        ("p cnf 2 2\n1 0\na 2 0\n2 0\n", "line 3: a quantifier block follows a clause"),
        ("p cnf 2 1\ne 1\na 2 0\n1 0\n", "line 3: a quantifier block begins before"),
        ("p cnf 2 1\ne 1\n-2 0\n", "line 3: '-2' is negative"),
        ("p cnf 2 1\n1 2 0\n0\n", "clause 2 is a lone 0"),
        ("p cnf 2 1\na 1 0\nd 0\n1 0\n", "a d line names no variable"),
        ("p cnf 2 1\na 1 0\nd 2 1 0\nd 2 0\n2 0\n", "variable 2 is quantified twice"),
        ("p cnf 2 1\ne 1 0\nd 2 1 0\n2 0\n", "depends on 1, which is not universal"),
    ],
)
def test_refusals_name_the_place_and_the_cause(text, reason):
    with pytest.raises(FormulaError, match=f"^odd.txt: .*{reason}"):
        parse(text.encode(), "odd.txt")


def test_a_file_cut_at_any_byte_is_refused():
    text = b"c x\np cnf 20 3\na 10 0\ne 20 0\n10 -20 0\n20 0\n-10 20 0"
    for end in range(len(text)):
        with pytest.raises(FormulaError):
            parse(text[:end], "f")


def test_d_lines_are_not_e_lines():
    text = "p cnf 4 4\na 1 2 0\nd 3 {} 0\nd 4 {} 0\n3 1 0\n-3 -1 0\n4 2 0\n-4 -2 0\n"
    readings = [parse(text.format(*reads).encode(), "f.qdimacs") for reads in ((1, 2), (2, 1))]
    assert [(r.format, r.repairs, truth(r.formula)) for r in readings] == [
        ("dqdimacs", (), True),
        ("dqdimacs", (), False),
    ]


def test_an_e_line_reads_only_the_universals_above_it():
    text = "p cnf 4 3\na 1 0\ne 3 0\na 2 0\nd 4 0\n3 {0} 0\n-3 -{0} 0\n4 1 2 0\n"
    assert [truth(parse(text.format(universal).encode(), "f").formula) for universal in (1, 2)] == [True, False]


def test_dependency_lines_are_cleansed():
    reading = parse(b"p cnf 2 1\nd 2 1 1 0\na 1 0\n1 2 0\n", "f")
    assert reading.repairs == ("d line above its universals", "duplicate dependency")
    assert reading.for_solvers() == b"p cnf 2 1\na 1 0\nd 2 1 0\n1 2 0\n"


def test_only_the_name_tells_dqdimacs_without_d_lines():
    assert parse(CLEAN.encode(), "f.DQDIMACS.gz").format == "dqdimacs"
