import random

import pytest

from qbf_gallery.formulas.canonical import content_hash
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.formulas.statistics import statistics
from tests.formulas.brute import truth
from tests.formulas.texts import bent_circuit

CLEAN = "#QCIR-G14 5\nexists(1)\nforall(2)\noutput(5)\n3 = and(1, -2)\n4 = or(-1, 2)\n5 = or(3, 4)\n"

# Each is cleansed to CLEAN.
BENT = {
    "no #QCIR-G14 header on the first line": CLEAN.replace("G14 5", "14"),
    "name above the declared maximum": CLEAN.replace("G14 5", "G14 4"),
    "declared maximum far above the largest name": CLEAN.replace("G14 5", "G14 90000000"),
    "blank line": CLEAN + "\n",
    "irregular spacing": CLEAN.replace("and(", "and\t( "),
    "statement not on a line of its own": CLEAN.replace("1, -2", "1,\n-2"),
    "comment after a statement": CLEAN.replace("(5)", "(5)# the root"),
    "upper-case keyword": CLEAN.replace("and", "And"),
    "free variable": CLEAN.replace("exists", "free"),
    "undeclared variable": CLEAN.replace("exists(1)\n", ""),
    "gate used before its definition": CLEAN.replace("5 = or(3, 4)\n", "").replace("3 =", "5 = or(3, 4)\n3 ="),
    "prefix, output and gates out of order": CLEAN.replace("output(5)\n", "") + "output(5)\n",
    "repeated gate definition": CLEAN + "3 = and(-2, 1)\n",
    "duplicate literal": CLEAN.replace("3, 4", "3, 4, 3"),
}


def circuit(*lines):
    return parse("\n".join(["#QCIR-G14", *lines, ""]).encode(), "f")


@pytest.mark.usefixtures("both_engines")
@pytest.mark.parametrize("repair", BENT)
def test_each_repair_is_recorded(repair):
    reading = parse(BENT[repair].encode(), "f")
    assert (reading.format, reading.repairs, reading.for_solvers()) == ("qcir", (repair,), CLEAN.encode())


def test_a_gate_with_complementary_inputs_reaches_qute_as_it_is(solve):
    text = b"#QCIR-G14\n# conforming\nexists(7)\noutput(8)\n8 = and(-7, 7)\n"
    reading = parse(text, "f")
    assert (reading.repairs, reading.for_solvers(), truth(reading.formula)) == ((), text, False)
    assert b"8 = and(-7, 7)" in parse(text + b"\n", "f").for_solvers()
    assert (solve("qute", text, "qcir"), solve("qfun", text, "qcir")) == (True, False)


@pytest.mark.usefixtures("both_engines")
def test_reading_and_cleansing_keep_the_truth_value():
    for seed in range(600):
        text, value = bent_circuit(random.Random(seed))
        reading = parse(text, "f")
        again = parse(reading.for_solvers(), "f")
        assert (truth(reading.formula), truth(again.formula), again.repairs) == (value, value, ()), text


@pytest.mark.parametrize("solver", ["qute", "qfun"])
def test_real_solvers_are_right_on_what_they_are_given(solve, solver):
    cases = [(text.encode(), True) for text in BENT.values()]
    for text, value in cases + [bent_circuit(random.Random(seed)) for seed in range(100)]:
        assert solve(solver, parse(text, "f").for_solvers(), "qcir") == value, text


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        (["output(-q)", "g = xor(x, y)", "p = forall(y; g)", "q = exists(x; p)"], True),
        (["output(g)", "q = exists(x; x)", "g = xor(q, q)"], False),
        (["output(g)", "q = forall(x; x)", "g = ite(q, q, -q)"], True),
        (["forall(x)", "output(g)", "q = exists(x; -x)", "g = or(q, x)"], True),
        (["output(g)", "q = forall(x; x)", "g = and(-q, x)"], True),
        (["forall(a)", "output(g)", "h = or(a)", "g = xor(h, undeclared)"], False),
        (["output(g)", "unused = forall(x; undeclared)", "g = or(-x)"], True),
        (["forall(a)", "output(-a)"], False),
        (["exists(A)", "forall(a)", "output(g)", "g = or(A, a)"], True),
        (["exists(and, 0, 01)", "forall(1)", "output(or)", "or = and(and, -0, 01)"], True),
    ],
)
def test_scopes_and_names(lines, value):
    assert truth(circuit(*lines).formula) == value


@pytest.mark.usefixtures("both_engines")
def test_names_are_told_apart_however_long_and_many():
    names = [f"{'x' * length}{number}" for length in (1, 7, 8, 9, 30) for number in range(300)]
    formula = circuit(f"exists({','.join(names)})", "output(g)", f"g = or({','.join(reversed(names))})").formula
    assert formula.inputs.tolist() == [formula.names[name] for name in reversed(names)] == list(range(1500, 0, -1))


@pytest.mark.parametrize("quantified", [False, True])
def test_depth_is_not_limited_by_recursion(quantified):
    depth = 20_000
    gates = [f"g{level} = and(-g{level + 1}, x)" for level in range(depth)]
    last = f"g{depth} = forall(y; y)" if quantified else f"g{depth} = or()"
    assert statistics(circuit("exists(x)", "output(g0)", *gates, last).formula)["gates"] == depth + (not quantified)


def test_repeated_definitions_are_limited():
    with pytest.raises(FormulaError, match="500,001 gates are defined again"):
        circuit("output(1)", *["1=or()"] * 500_002)


def test_prenexing_that_would_explode_is_refused(monkeypatch):
    monkeypatch.setattr("qbf_gallery.formulas.prenexing.SPARE_STEPS", 100_000)
    lines = ["output(g40)", f"g0 = or({','.join(f'x{level}' for level in range(40))})"]
    for n in range(40):
        lines += [f"a{n} = forall(x{n}; g{n})", f"e{n} = exists(x{n}; g{n})", f"g{n + 1} = and(a{n}, e{n})"]
    with pytest.raises(FormulaError, match="limit for prenexing"):
        circuit(*lines)


@pytest.mark.usefixtures("both_engines")
@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["exists(x)", "output(g)", "g = or(x, h)", "h = and(g)"], "line [45]: gate [gh] is on a cycle"),
        (["output(g)", "g = or(g)"], "line 3: gate g is on a cycle"),
        (["exists(x)", "output(g)", "g = or(x)", "g = or(-x)"], "line 5: gate g is defined differently on line 4"),
        (["exists(x)", "forall(x)", "output(x)"], "variable x is quantified twice"),
        (["free(x)", "forall(x)", "output(x)"], "variable x is quantified twice"),
        (["exists(g)", "output(g)", "g = or()"], "line 4: g is both a gate and a variable"),
        (["exists(x)", "g = or(x)"], "no output statement"),
        (["exists(x)", "output(x)", "output(-x)"], "line 4: a second output"),
        (["exists(x)", "output(g)"], "the output g is never defined"),
        (["exists(x)", "output(g)", "g = xor(x, x, x)"], "line 4: xor takes 2 literals, not 3"),
        (["exists(x)", "output(g)", "g = nand(x)"], "line 4: expected and, or.* at 'nand"),
        (["exists(-x)", "output(x)"], "line 2: a quantified name is negated"),
        (["exists(x)", "output(g)", "g = or(x,"], "line 4: the last statement is not closed"),
        (["exists(x)", "output(g)", "g = or(x; x)"], "line 4: expected"),
        (["output(g)", "g = exists(x; x, x)"], "line 3: expected"),
        (["foral(x)", "output(g)", "g = or(x)"], "line 2: expected a gate, a quantifier block or the output"),
        (["forall x", "output(g)", "g = or(x)"], "line 2: expected '='"),
        ([], "no prefix, output or gate"),
    ],
)
def test_refusals_name_the_place_and_the_cause(lines, reason):
    with pytest.raises(FormulaError, match=reason):
        circuit(*lines)


@pytest.mark.parametrize("name", ["{}", "gate{}"])
@pytest.mark.parametrize("order", ["inputs first", "output first", "output in the middle"])
def test_a_circuit_cut_at_any_byte_is_refused(name, order):
    inputs = {number: f"{number - 10}, -{name.format(number - 1)}" for number in range(12, 16)} | {11: "1"}
    inputs[16] = ", ".join(name.format(number) for number in (15, 17, 18))
    inputs |= {17: "1, 2", 18: "-3, 4"}
    numbers = {
        "inputs first": [11, 12, 13, 14, 15, 17, 18, 16],
        "output first": [16, 18, 17, 15, 14, 13, 12, 11],
        "output in the middle": range(11, 19),
    }[order]
    lines = ["#QCIR-G14", "forall(1, 2)", "exists(3, 4, 5)", f"output({name.format(16)})"]
    text = "\n".join(lines + [f"{name.format(number)} = and({inputs[number]})" for number in numbers]).encode()
    assert statistics(parse(text, "f").formula)["gates"] == 8
    for end in range(len(text)):
        with pytest.raises(FormulaError):
            parse(text[:end], "f")


@pytest.mark.parametrize(
    "gates",
    [
        ["output(9)", "8 = and(2, 3, 4)", "9 = or(1, 8, 5, 6)"],
        ["output(g2)", "g1 = and(x2, x3, x4)", "g2 = or(1, g1, x5, x6)"],
    ],
)
def test_undeclared_variables_of_a_whole_circuit_are_outermost_existentials(gates):
    figures = statistics(circuit("forall(1)", *gates).formula)
    assert (figures["prefix"], figures["existentials"]) == ("ea", 5)


def test_no_cut_passes_where_the_output_comes_first_and_names_go_by_creation():
    for seed in range(100):
        chance = random.Random(seed)
        variables, gates = [1], {}
        for name in range(2, 14):
            if name < 13 and chance.random() < 0.4:
                variables.append(name)
            else:
                gates[name] = {*chance.sample(range(1, name), min(2, name - 1)), max(gates, default=1)}
        lines = [f"exists({', '.join(map(str, variables))})", "output(13)"]
        lines += [f"{name} = or({', '.join(map(str, gates[name]))})" for name in reversed(gates)]
        assert "undeclared variable" not in circuit(*lines).repairs
        for end in range(2, len(lines)):
            with pytest.raises(FormulaError, match="may be truncated"):
                circuit(*lines[:end])


def test_a_circuit_in_any_order_may_declare_its_free_variables():
    lines = ["forall(1)", "output(9)", "9 = or(1, 2)"]
    with pytest.raises(FormulaError, match=r"line 4: 2 is never defined.*declare it with free"):
        circuit(*lines)
    assert statistics(circuit("free(2)", *lines).formula)["prefix"] == "ea"


def test_a_title_above_the_header_is_passed_over():
    reading = parse(b"My circuit\n" + CLEAN.encode(), "f")
    assert "text above the header" in reading.repairs
    assert content_hash(reading.formula) == content_hash(parse(CLEAN.encode(), "f").formula)
