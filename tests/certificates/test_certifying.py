import gzip
from random import Random

import pytest

from qbf_gallery.certificates import derivation, traces
from qbf_gallery.certificates.checking import check
from qbf_gallery.certificates.tracing import depqbf_trace_options
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.tools.model import catalogue
from tests.certificates.support import COPYING, alternating, answer, certified, crafted, formula_of, wins
from tests.formulas import brute

TRACING = sorted(name for name, tool in catalogue().items() if tool.trace and tool.role == "solver")
FALSE = b"p cnf 2 2\ne 1 0\na 2 0\n1 2 0\n-1 -2 0\n"
PROOF = b"p qrp 2 2\na 1 0\ne 2 0\n1 1 2 0 0\n2 -1 -2 0 0\n3 1 0 1 0\n4 -1 0 2 0\n5 0 3 4 0\nr SAT\n"


@pytest.mark.parametrize(("tool", "text"), [("depqbf", True), *((tool, False) for tool in TRACING)])
def test_random_formulas_get_winning_strategies(tool, text, tracer, tmp_path, hints_only):
    trace, random, answers = tracer(tool, text), Random(tool), set()
    for index in range(60):
        formula = brute.random_circuit(random) if index % 4 == 0 else alternating(random, random.randint(6, 12))
        outcome, certificate = certified(formula, trace(formula), tmp_path)
        assert (outcome.status, outcome.proves) == ("valid", answer(formula)), outcome.reason
        assert wins(formula, certificate, outcome.proves)
        answers.add(outcome.proves)
    assert answers == {"sat", "unsat"}


@pytest.mark.parametrize("tool", TRACING)
@pytest.mark.parametrize("family", ["KBKF", "LDKBKF", "QUKBKF", "EQ", "CR", "PARITY", "TRUEKBKF", "TRUEPARITY"])
def test_crafted_formulas(tool, family, tracer, tmp_path, hints_only):
    formula = crafted(family, 6)
    outcome, certificate = certified(formula, tracer(tool)(formula), tmp_path, binary=True)
    assert outcome.proves == ("sat" if family.startswith("TRUE") else "unsat"), outcome.reason
    assert certificate.startswith(b"aig ")
    assert check(formula, certificate, "certificate").proves == outcome.proves


@pytest.mark.parametrize("tool", ["depqbf-ldq", "qute"])
def test_long_distance_proofs_give_small_certificates(tool, tracer, tmp_path, hints_only):
    """Without merged literals, a proof of this formula has 2^40 steps."""
    formula = crafted("KBKF", 40)
    outcome, _ = certified(formula, tracer(tool)(formula), tmp_path)
    assert outcome.proves == "unsat"
    assert outcome.certificate_gates < 100_000


def test_a_certificate_is_valid_without_its_hints(tracer, tmp_path):
    formula = crafted("KBKF", 5)
    _, certificate = certified(formula, tracer("depqbf-ldq")(formula), tmp_path, binary=True)
    assert check(formula, certificate[: certificate.index(b"c\nUNSAT")], "certificate").proves == "unsat"


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("family", ["EQ", "TRUEPARITY"])
def test_the_size_of_the_chunks_changes_nothing(family, text, tracer, tmp_path, monkeypatch, hints_only):
    formula = crafted(family, 11)
    trace = tracer(text=text)(formula)
    outcome, _ = certified(formula, trace, tmp_path)
    monkeypatch.setattr(traces, "_CHUNK", 101)
    monkeypatch.setattr(derivation, "_BLOCK_WORDS", 50)
    again, _ = certified(formula, trace, tmp_path)
    assert outcome.status == "valid"
    assert again == outcome


@pytest.mark.parametrize(
    ("text", "proves"),
    [
        (b"p cnf 0 0\n", "sat"),
        (b"p cnf 2 0\na 1 0\ne 2 0\n", "sat"),
        (b"p cnf 1 2\ne 1 0\n1 0\n0\n", "unsat"),
        (b"p cnf 2 2\na 1 0\ne 2 0\n1 -1 0\n2 -2 1 0\n", "sat"),
        (b"p cnf 2 3\na 1 0\ne 2 0\n1 -1 0\n2 2 1 0\n-2 -1 -1 0\n", "sat"),
        (b"p cnf 2 2\na 1 0\n1 -2 0\n-1 2 0\n", "unsat"),
        (b"p cnf 3 2\na 1 0\ne 2 0\ne 3 0\n1 -2 0\n-1 3 0\n", "sat"),
        (b"p cnf 2 1\na 1 2 0\n1 -2 0\n", "unsat"),
        (b"p cnf 9 2\ne 5 0\na 7 0\ne 9 0\n5 7 0\n-7 0\n", "unsat"),
        (b"p cnf 2 1\ne 1 0\na 2 0\n1 -2 0\n", "sat"),
        (b"p cnf 70000 2\na 70000 0\ne 300 0\n70000 -300 0\n-70000 300 0\n", "sat"),
    ],
)
def test_odd_formulas_as_they_are_and_cleansed(text, proves, tracer, tmp_path):
    formula = formula_of(text)
    for trace in tracer()(text), tracer(text=True)(text), tracer()(formula), tracer("qute")(formula):
        outcome, _ = certified(formula, trace, tmp_path)
        assert outcome.proves == proves, (trace, outcome.reason)


@pytest.mark.parametrize(
    ("formula", "steps", "reason"),
    [
        (COPYING, "1 2 0 0\n2 -2 0 0\n3 0 1 2 0\nr UNSAT", "step 1 is a leaf, but no clause"),
        (COPYING, "1 1 -2 0 0\n2 -1 2 0 0\n3 0 1 2 0\nr UNSAT", "step 3 merges variable 1, which is outer"),
        (COPYING, "1 1 -2 0 0\n2 -2 0 1 0\n3 0 2 0\nr UNSAT", "step 2 is not what its antecedents give"),
        (COPYING, "1 1 -2 0 0\n3 0 1 2 0\nr UNSAT", "step 3 uses step 2, which is not in the trace"),
        (COPYING, "1 1 -2 0 0\n2 0 1 2 0\nr UNSAT", "step 2 uses step 2, which does not come before"),
        (COPYING, "1 1 -2 0 0\n2 0 1 1 0\nr UNSAT", "no pivot"),
        (COPYING, "1 1 -2 0 0\nr UNSAT", "derives no empty clause"),
        (COPYING, "1 7 0 0\n2 0 1 0\nr UNSAT", "variable 7, which is not in the formula"),
        (FALSE, "1 1 0 0\n2 0 1 0\nr SAT", "its cube does not satisfy the matrix"),
        (FALSE, "1 1 -1 0 0\n2 0 1 0\nr SAT", "both literals of variable 1"),
        (b"p cnf 2 2\n1 2 0\n-1 -2 0\n", "1 1 2 0 0\n2 -1 -2 0 0\n3 0 1 2 0\nr UNSAT", "more than the pivot"),
    ],
)
def test_a_wrong_step_is_named(formula, steps, reason, tmp_path):
    outcome, certificate = certified(formula_of(formula), f"p qrp 2 2\n{steps}\n".encode(), tmp_path)
    assert (outcome.status, outcome.proves, outcome.stage, certificate) == ("invalid", None, "proof", None)
    assert reason in outcome.reason


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        (b"", "this is no trace"),
        (b"SAT\n", "this is no trace"),
        (COPYING, "line 5|line 4"),
        (PROOF[:-6], "the trace is cut"),
        (PROOF.replace(b"3 1 0 1 0", b"3 1 0 x 0"), "line 6: this step is not"),
        (PROOF.replace(b"3 1 0 1 0", b"4 1 0 1 0"), "line 6: the id 4 is not smaller"),
        (b"a 1 0\ne 2 3.e 0\n1 0 -3.e 0 0\n2 0 0 1 0\n", "give Qute the formula as QDIMACS"),
    ],
)
def test_an_unreadable_trace_is_refused(trace, message, tmp_path):
    with pytest.raises(InputError, match=message):
        certified(formula_of(COPYING), trace, tmp_path)


@pytest.mark.parametrize(
    "trace",
    [
        b"\xef\xbb\xbf" + PROOF,
        PROOF.replace(b"\n", b"\r\n"),
        PROOF.replace(b"\n", b" \n\n").replace(b" ", b"\t"),
        PROOF.upper(),
        b"c a solver's banner\n" + PROOF + b"c statistics\n",
        PROOF.strip(),
        gzip.compress(PROOF),
    ],
)
def test_traces_as_they_are_saved(trace, tmp_path):
    outcome, _ = certified(formula_of(COPYING), trace, tmp_path)
    assert (outcome.proves, outcome.proof_steps, outcome.needed_steps) == ("sat", 5, 5)


def test_a_leaf_cube_may_lack_its_inner_existentials(tmp_path, hints_only):
    outcome, _ = certified(formula_of(COPYING), b"p qrp 2 2\n1 1 0 0\n2 -1 0 0\n3 0 1 2 0\nr SAT\n", tmp_path)
    assert outcome.proves == "sat"


def test_the_catalogue_traces_with_the_options_of_its_version(real_tool):
    assert depqbf_trace_options(real_tool("depqbf")) == catalogue()["depqbf"].trace[1:-1]


def test_depqbf_5_gets_only_the_options_that_it_knows(tmp_path):
    program = tmp_path / "depqbf"
    program.write_text("#!/bin/sh\necho DepQBF 5.01; echo ' --no-qbce-dynamic  disable dynamic QBCE'\n")
    program.chmod(0o755)
    assert depqbf_trace_options(program)[-2:] == ["--traditional-qcdcl", "--no-qbce-dynamic"]
    program.write_text("#!/bin/sh\necho DepQBF 4.0\n")
    with pytest.raises(GalleryError, match="DepQBF 5 or newer"):
        depqbf_trace_options(program)
