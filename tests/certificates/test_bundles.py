import io
import json
import zipfile
from random import Random

import pytest

from qbf_gallery.certificates import bundles, moves, qrat, qrat_text
from qbf_gallery.certificates.bundles import Bundle, Rule, Step
from qbf_gallery.certificates.checking import check
from qbf_gallery.certificates.evidence import check_evidence, clauses_of
from qbf_gallery.certificates.expansion import Expansion
from qbf_gallery.certificates.joining import join
from qbf_gallery.certificates.outcome import InvalidError
from qbf_gallery.errors import InputError, UndecidedError
from qbf_gallery.formulas.cnf import Cnf
from tests.certificates.fuzz_bundles import bloqqer_proof, completed
from tests.certificates.support import COPYING, alternating, answer, certified, crafted, formula_of, wins
from tests.formulas import brute

PEEKING = b"p cnf 2 2\ne 2 0\na 1 0\ne 3 0\n1 -2 0\n-1 2 0\n"
COPYING_PROOF = b"d -2 1 0 blocked clause\nd 2 -1 0\n"


def outcome_of(formula, proves, *steps):
    return check_evidence(formula, bundles.pack(Bundle(proves, list(steps))), "bundle")


@pytest.mark.parametrize(
    ("text", "proof", "proves", "line"),
    [
        (PEEKING, COPYING_PROOF, "sat", 1),  # The universal is inner to the pivot, so it blocks nothing.
        (COPYING, b"d 1 -2 0\n", "sat", 1),  # A universal is no pivot.
        (COPYING, b"u 1 -2 0\n", "unsat", 1),  # The existential is inner, and leads to the negated universal.
        (COPYING, b"c a comment\n\n2 0\n", "unsat", 3),
        (COPYING, b"0\n", "unsat", 1),
        (COPYING, b"2 0\nd 2 0\n", "sat", 2),  # A deleted unit does not imply itself.
    ],
)
def test_a_step_is_checked_in_the_direction_of_the_answer(text, proof, proves, line):
    cnf = formula_of(text)
    with pytest.raises(InvalidError, match=f"proof, line {line}: "):
        qrat.replay(cnf, proof, "proof", proves)
    qrat.replay(cnf, proof, "proof", None)


@pytest.mark.parametrize("proof", [b"u 1 -2 0\nu -1 2 0\nd 2 0\n", b"u 1 -2 0\n-1 0\nd -1 0\nd -1 2 0\n"])
def test_a_refutation_ends_where_the_formula_is_evidently_false(proof):
    assert outcome_of(formula_of(PEEKING), "unsat", Step(Rule.QRAT, proof)).proves == "unsat"


def test_a_tautology_is_not_reduced():
    cnf = formula_of(COPYING)
    assert qrat.replay(cnf, b"1 -1 0\nu 1 -1 0\n", "proof", "unsat").remains.clauses() == cnf.clauses()


def test_a_reduction_is_not_taken_from_memory_once_a_new_clause_opens_a_path():
    cnf = Cnf.build([("a", [1]), ("e", [2, 3, 4])], [[1, 2, 4], [1, 2], [-1, -3]])
    assert qrat.replay(cnf, b"u 1 2 4 0\nu 1 2 0\n", "proof", "unsat").remains.clauses() == [[-1, -3], [2, 4], [2]]
    with pytest.raises(InvalidError, match="line 3"):
        qrat.replay(cnf, b"u 1 2 4 0\n5 -2 -1 0\nu 1 2 0\n", "proof", "unsat")


@pytest.mark.parametrize(
    "proof",
    [
        COPYING_PROOF.replace(b"\n", b"\r\n"),
        COPYING_PROOF.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + COPYING_PROOF.strip(),
        b"c x\n d\t-2  1 1 0\n\nd 2 -1 0 \n",
    ],
)
def test_proofs_as_they_are_saved(proof):
    assert qrat_text.looks_like_qrat(proof)
    assert outcome_of(formula_of(COPYING), "sat", Step(Rule.QRAT, proof)).proves == "sat"


@pytest.mark.parametrize(
    ("proof", "cause"),
    [(b"d -2 1 0\nd 2 -1", "line 2: this is not a clause"), (b"u 0\n", "line 1"), (b"4294967298 0\n", "up to 65,")],
)
def test_unreadable_proofs(proof, cause):
    with pytest.raises(InputError, match=cause):
        outcome_of(formula_of(COPYING), "sat", Step(Rule.QRAT, proof))


def test_other_traces_are_not_taken_for_qrat(tracer):
    for tool in "depqbf", "qute":
        assert not qrat_text.looks_like_qrat(tracer(tool)(crafted("KBKF", 3)))


def test_a_partial_proof_alone_proves_nothing():
    outcome = outcome_of(formula_of(COPYING), "sat", Step(Rule.QRAT, b"d -2 1 0\n"))
    assert (outcome.status, outcome.refuted) == ("invalid", False)
    assert "not evidently true" in outcome.reason


def test_bloqqers_proofs_join_a_solvers_functions(real_tool, tracer, tmp_path):
    real_tool("bloqqer")
    random, trace, seen = Random(3), tracer("depqbf-ldq"), set()
    for number in range(60):
        formula = alternating(random, 10) if number % 3 else brute.random_circuit(random)
        lines = bloqqer_proof(formula, tmp_path, ["--no-ve"]).splitlines(keepends=True)
        prefix = b"".join(lines[: random.randint(0, len(lines))])
        left = clauses_of(qrat.replay(clauses_of(formula), prefix, "proof", None).remains)
        found, functions = certified(left, trace(left), tmp_path, binary=True)
        bundle = Bundle(found.proves, [Step(Rule.QRAT, prefix), Step(Rule.FUNCTIONS, functions)])
        assert check_evidence(formula, bundles.pack(bundle), "bundle").proves == answer(formula)
        if found.proves == "sat":
            assert wins(formula, join(formula, bundle, binary=False), "sat")
            assert check(formula, join(formula, bundle, binary=True), "joined").proves == "sat"
        seen.add((found.proves, bool(number % 3)))
    assert len(seen) == 4


def test_an_expansion_has_the_value_of_the_formula():
    random, seen = Random(5), set()
    for number in range(150):
        formula = brute.random_dqbf(random, clauses=8) if number % 2 else alternating(random, 7)
        bundle = completed(formula, [], "sat")
        assert check_evidence(formula, bundles.pack(bundle), "bundle").proves == answer(formula)
        seen.add((bundle.proves, number % 2))
    assert len(seen) == 4


def test_an_expansion_follows_the_dependency_sets_and_has_a_limit():
    universals = list(range(1, 201))
    clauses = [[sign * u, -sign * (200 + u)] for u in universals for sign in (1, -1)]
    prefix = [("a", universals), ("e", [200 + u for u in universals])]
    assert Expansion(Cnf.build(prefix, clauses, {200 + u: [u] for u in universals})).literals == 400
    with pytest.raises(UndecidedError, match="more than 50,000,000"):
        Expansion(Cnf.build(prefix, clauses))


@pytest.mark.parametrize(("move", "cause"), [([2], "variable 2, which is no"), ([1, -1], "variable 1 both values")])
def test_only_the_winner_moves(move, cause):
    assert cause in outcome_of(formula_of(COPYING), "unsat", Step(Rule.MOVE, moves.to_text(move))).reason


@pytest.mark.parametrize(
    "output",
    [b"s cnf 1 4 4\nV 1 0\nV -4 0\n", b"c 7\r\nv 1 0\r\nv -4 0\r\n", b"V 1 -4 0\nr SAT\n", b"SAT\n1 -4 0\n"],
)
def test_moves_as_solvers_print_them(output):
    assert moves.in_output(output) == [-4, 1]


def test_only_a_counterexample_or_an_illegal_dependency_refutes():
    def refuted(text, certificate):
        outcome = check_evidence(formula_of(text), certificate, "certificate")
        assert outcome.status == "invalid"
        return outcome.refuted

    assert refuted(COPYING, b"aag 1 1 0 1 0\n2\n3\ni0 1\no0 2\n")
    assert refuted(PEEKING, b"aag 1 1 0 1 0\n2\n2\ni0 1\no0 2\n")
    assert not refuted(COPYING, b"aag 1 1 0 1 0\n2\n2\ni0 x_1\no0 x_2\n")


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        (None, "no file 'evidence.json'"),
        ({"format": 2}, "needs a newer qbf-gallery"),
        ({"format": 1, "proves": "true"}, "must be sat or unsat"),
        ({"format": 1, "proves": "sat", "steps": [{"rule": "trust"}]}, "`rule` of step 1 must be one of qrat"),
        ({"format": 1, "proves": "sat", "steps": [{"rule": "qrat", "file": "../x"}]}, "no file '../x'"),
        ({"format": 1, "proves": "sat", "steps": [{"rule": "expansion"}] * 101}, "at most 100"),
        ({"format": 1, "proves": "sat", "steps": [{"rule": "qrat", "file": "bomb"}]}, "decompression bomb"),
    ],
)
def test_unreadable_bundles(index, cause):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("evidence.json" if index else "other", json.dumps(index))
        archive.writestr("bomb", bytes(70 << 20 if "bomb" in cause else 0))
    with pytest.raises(InputError, match=f"^bundle: .*{cause}"):
        check_evidence(formula_of(COPYING), file.getvalue(), "bundle")
