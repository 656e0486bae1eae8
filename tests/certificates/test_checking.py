import re
from random import Random

import numpy as np
import pytest

from qbf_gallery.certificates import core, hints, search
from qbf_gallery.certificates.checking import check
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.cnf import Cnf
from tests.certificates.support import COPYING, certified, crafted, formula_of, wins
from tests.formulas import brute

AND = b"p cnf 7 3\na 4 2 0\ne 7 0\n-7 4 0\n-7 2 0\n7 -4 -2 0\n"
FALSE = b"p cnf 2 2\ne 1 0\na 2 0\n1 -2 0\n-1 2 0\n"
NAMED = b"#QCIR-G14\nforall(x)\nexists(y)\noutput(g)\ng = xor(x, y)\n"
DQBF = b"p cnf 4 4\na 1 2 0\nd 3 1 0\nd 4 2 0\n1 -3 0\n-1 3 0\n2 -4 0\n-2 4 0\n"
CADET = b"aag 3 2 0 2 1\n2\n4\n6\n1\n6 4 2\ni0 4\ni1 2\no0 7\no1 result\n"
BOTH_COPY = b"aag 2 2 0 2 0\n2\n4\n2\n4\ni0 1\ni1 2\no0 3\no1 4\n"


def checked(formula, certificate, **options):
    return check(formula_of(formula), certificate, "certificate", **options)


@pytest.mark.parametrize(
    ("formula", "certificate", "proves"),
    [
        pytest.param(AND, b"aag 9 2 0 1 2\n8\n4\n14\n14 18 1\n18 8 4\n", "sat", id="QBFcert, ASCII"),
        pytest.param(AND, b"aig 3 2 0 1 1\n6\n\x02\x02i0 4\ni1 2\no0 7\n", "sat", id="QBFcert or Pedant, binary"),
        pytest.param(AND, CADET, "sat", id="CADET"),
        pytest.param(DQBF, BOTH_COPY, "sat", id="Pedant"),
        pytest.param(FALSE, b"aag 1 1 0 2 0\n2\n3\n0\ni0 1\no0 2\no1 result\nc\nUNSAT\n", "unsat", id="CAQE"),
        pytest.param(NAMED, b"aag 1 1 0 2 0\n2\n3\n1\ni0 x\no0 y\no1 result\nc\nSAT\nr SAT\n", "sat", id="QuAbS"),
        pytest.param(b"p cnf 1 1\n-1 0\n", b"aag 0 0 0 0 0\n", "sat", id="no output means false"),
        pytest.param(b"p cnf 1 2\n-1 0\n1 0\n", b"aag 0 0 0 0 0\n", "unsat", id="no universal"),
        pytest.param(AND, b"\xef\xbb\xbf" + CADET.replace(b"\n", b"\r\n"), "sat", id="BOM and CRLF"),
        pytest.param(AND, b"c banner\nSAT\n" + CADET.replace(b"\n", b" \n\n").strip(), "sat", id="other output"),
        pytest.param(AND, CADET + b"c\nqbf-gallery hints 2 3\nAAAA\n", "sat", id="hints of another format"),
    ],
)
def test_every_convention(formula, certificate, proves):
    outcome = checked(formula, certificate)
    assert (outcome.status, outcome.proves) == ("valid", proves), outcome.reason


@pytest.mark.parametrize(
    ("formula", "certificate", "reason"),
    [
        (FALSE, b"aag 1 1 0 1 0\n2\n2\ni0 2\no0 1\n", "variable 1 reads variable 2"),
        (DQBF.replace(b"d 3 1", b"d 3 2"), BOTH_COPY, "variable 3 reads variable 1"),
        (DQBF, b"aag 1 0 0 1 0\n0\no0 1\n", "only Skolem functions"),
        (AND, CADET.replace(b"6 4 2", b"6 4 4"), "counterexample: -4 2$"),
        (AND, CADET.replace(b"6\n1\n", b"6\n0\n"), "`result` is 0"),
        (AND, CADET.replace(b"6\n1\n", b"6\n2\n"), "not a constant"),
        (AND, CADET.replace(b"i1 2", b"i1 4"), "variable 4 is an input twice"),
        (AND, CADET.replace(b"i1 2", b"i1 7"), "existential variable 7 is an input"),
        (AND, CADET.replace(b"i1 2", b"i1 3"), "'3', which is no variable"),
        (NAMED, b"aag 1 1 0 1 0\n2\n2\ni0 x\no0 y\n", "counterexample: -?x"),
        (b"exists(1)\noutput(2)\n2 = and(1, -1)\n", b"aag 0 0 0 1 0\n1\no0 2\n", "no variable"),
    ],
)
def test_what_is_invalid_is_explained(formula, certificate, reason):
    outcome = checked(formula, certificate)
    assert (outcome.status, outcome.proves) == ("invalid", None)
    assert re.search(reason, outcome.reason), outcome.reason


@pytest.mark.parametrize(
    ("certificate", "message"),
    [
        (b"", "no AIGER file"),
        (b"aag 1 0 1 0 0\n2 3\n", "latches"),
        (b"aag 2 0 0 1 2\n2\n2 4 1\n4 2 1\n", "on a cycle"),
        (b"aag 2 1 0 1 1\n2\n2\n2 1 1\n", "defined twice"),
        (b"aag 3 1 0 1 1\n2\n4\n4 6 1\n", "neither an input nor a gate"),
        (b"aag 3 1 0 1 1\n2\n4\n4 9 1\n", "line 4: 9 is no literal"),
        (b"aag 3 1 0 1 1\n2\n4\n4 2\n", "line 4: each of the 1 gates"),
        (b"aag 99999999 0 0 0 99999999\n", "too short"),
        (b"aig 999999999 999999999 0 0 0\n", "beyond the limits"),
        (b"aig 3 2 0 1 1\n6\n\x02", "the file is cut"),
        (b"aig 3 2 0 1 1\n6\n\x00\x00i0 4\n", "not an earlier node"),
        (CADET[: CADET.index(b"o0")], "none for o0"),
    ],
)
def test_what_is_unreadable_is_explained(certificate, message):
    with pytest.raises(InputError, match=f"^certificate: .*{message}"):
        checked(AND, certificate)


def random_functions(random, formula, loser):
    variables = [(quantifier, v) for quantifier, names in formula.blocks for v in names.tolist()]
    inputs, outputs = ([v for q, v in variables if (q == loser) == wanted] for wanted in (True, False))
    nodes = len(inputs) + 1
    gates = [f"{2 * n} {random.randrange(2 * n)} {random.randrange(2 * n)}" for n in range(nodes, nodes + 2)]
    lines = [f"aag {nodes + 1} {len(inputs)} 0 {len(outputs)} 2", *range(2, 2 * nodes, 2)]
    lines += [random.randrange(random.choice((2, 2 * nodes + 4))) for _ in outputs] + random.sample(gates, 2)
    lines += [f"{kind}{at} {v}" for kind, names in (("i", inputs), ("o", outputs)) for at, v in enumerate(names)]
    return "".join(f"{line}\n" for line in lines).encode()


@pytest.mark.parametrize("make", [brute.random_cnf, brute.random_circuit, brute.random_dqbf])
def test_random_functions_are_judged_as_by_brute_force(make):
    random, valid = Random(1), 0
    for _ in range(400):
        formula = make(random)
        proves = "sat" if make is brute.random_dqbf else random.choice(("sat", "unsat"))
        certificate = random_functions(random, formula, "a" if proves == "sat" else "e")
        outcome = check(formula, certificate, "certificate")
        if "may not depend" not in outcome.reason:  # which is judged by structure, and so more strictly
            assert (outcome.proves == proves) == wins(formula, certificate, proves)
        valid += outcome.status == "valid"
    assert 10 < valid < 390


@pytest.mark.parametrize("read", [1, 63, 64, 130])
def test_dependency_sets_among_many_universals(read):
    symbols = "".join(f"i{at} {at + 1}\n" for at in range(130))
    certificate = f"aig 130 130 0 1 0\n{2 * read}\n{symbols}o0 131\n".encode()
    for allowed, status in ([read], "valid"), ([v for v in range(1, 131) if v != read], "invalid"):
        formula = Cnf.build([("a", range(1, 131)), ("e", [131])], [[read, -131], [-read, 131]], {131: allowed})
        assert check(formula, certificate, "certificate").status == status


def test_out_of_time_or_memory_is_undecided(tracer, tmp_path, monkeypatch):
    formula = crafted("EQ", 4)
    _, certificate = certified(formula, tracer()(formula), tmp_path)
    outcome = check(formula, certificate, "certificate", seconds=0)
    assert (outcome.status, outcome.proves, outcome.reason) == ("undecided", None, "out of time")
    monkeypatch.setattr(search, "winning_play", lambda *_: bytearray(1 << 60))
    outcome = checked(AND, CADET)
    assert (outcome.status, outcome.proves, outcome.reason) == ("undecided", None, "out of memory")


def with_hints(certificate, nodes, words):
    return certificate + b"c\n" + hints.heading(np.zeros(nodes, np.int32)) + hints.pack(np.array(words, np.uint32))


@pytest.mark.parametrize("cubes", [0, 62, 63, 64, 127])
def test_a_cube_in_the_hints_must_satisfy_the_matrix(cubes):
    """The output is false, which is right only if the input is. The last cube claims the rest."""
    sound = [16 * 2 + core.CUBE, 2, 4, 16 + core.KEEP] * cubes
    certificate = with_hints(b"aag 1 1 0 1 0\n2\n0\ni0 1\no0 2\n", 3, [*sound, 16 + core.CUBE, 4])
    assert checked(COPYING, certificate).status == "invalid"


def test_hints_cannot_fill_the_memory(monkeypatch):
    sizes, with_room = [], core.with_room
    monkeypatch.setattr(core, "with_room", lambda *args: sizes.append(len(args[0])) or with_room(*args))
    formula = Cnf.build([("e", range(1, 1001))], [list(range(1, 1001))])
    certificate = with_hints(b"aag 0 0 0 1 0\n0\no0 result\n", 1001, [core.CLAUSE] + [core.KEEP] * 1_000_000)
    assert check(formula, certificate, "certificate").status == "invalid"
    assert 1_000_000 < max(sizes) < 100_000_000
