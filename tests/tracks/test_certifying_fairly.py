"""A certification track blames a solver only for what is its own fault, and its archive verifies."""

import gzip

import pytest

from qbf_gallery.certificates.bundles import Bundle, Rule, Step, pack
from qbf_gallery.certificates.evidence import check_evidence
from tests.certificates.support import COPYING, formula_of

SKOLEM_COPY = b"aag 1 1 0 1 0\n2\n2\ni0 1\no0 2\n"
SKOLEM_CONSTANT = b"aag 0 0 0 1 0\n1\no0 2\n"
NOTHING = b"aag 0 0 0 0 0\n"
FALSE_DQBF = b"p cnf 4 4\na 1 2 0\nd 3 1 0\nd 4 2 0\n2 -3 0\n-2 3 0\n1 4 0\n-1 4 0\n"


@pytest.mark.parametrize(
    ("formula", "certificate", "refuted_answers"),
    [(COPYING, SKOLEM_CONSTANT, ["sat"]), (COPYING, NOTHING, ["sat", "unsat"]), (FALSE_DQBF, NOTHING, ["sat"])],
)
def test_failed_functions_refute_only_the_answer_that_they_are_for(formula, certificate, refuted_answers):
    outcome = check_evidence(formula_of(formula), certificate, "certificate")
    assert [answer for answer in ("sat", "unsat") if outcome.refutes(answer)] == refuted_answers


def test_packed_certificates_verify_and_a_disturbed_checker_leaves_the_run_open(lab):
    lab.write("formulas/f", COPYING)
    files = {
        "packed": gzip.compress(SKOLEM_COPY),
        "forger": pack(Bundle("sat", [Step(Rule.FUNCTIONS, SKOLEM_CONSTANT)])),
    }
    tools = {}
    for name, data in files.items():
        escaped = "".join(f"\\{byte:03o}" for byte in data)
        tools[name] = lab.script(name, f"printf '{escaped}'; exit 10") | {"certificate": f"./{name} {{input}}"}
    tools["mover"] = lab.script("mover", "echo V 1 0; exit 10") | {"partial": "./mover {input}"}
    lab.write("formulas/g", "p cnf 3 3\ne 1 0\na 2 0\ne 3 0\n1 2 0\n-1 2 -3 0\n-1 -2 3 0\n")
    unloadable = 'grep -q "^a 2" "$1" || exit 10; echo "error while loading shared libraries" >&2; exit 1'
    track = {"kind": "certification", "set": "all", "solvers": list(tools), "checker": "checker"}
    lab.edition(tools=tools | {"checker": lab.script("checker", unloadable)}, tracks={"main": track}).run(report=True)

    runs = {(row["formula"], row["solver"]): row for row in lab.table()}
    assert (runs["f", "packed"]["certified"], runs["f", "forger"]["refuted"]) == ("True", "True")
    assert "while its answer was being certified" in runs["g", "mover"]["not_final"]
    assert lab.summary()["final"] is False
    lab.command("archive", "edition.yaml", "-o", "a.tar.zst")
    lab.command("verify", "a.tar.zst")
