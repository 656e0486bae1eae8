"""Asking a SAT solver about a formula without universals. Its model or proof is checked like any other."""

from qbf_gallery.certificates.bundles import Bundle, Rule, Step
from qbf_gallery.formulas.cnf import Cnf


def solve(cnf: Cnf) -> Bundle:
    """The formula must be cleansed. A DRAT proof is a QRAT proof, and a model is a set of constant functions."""
    from pysat.solvers import Cadical195

    with Cadical195(bootstrap_with=cnf.clauses(), with_proof=True) as solver:
        if not solver.solve():
            return Bundle("unsat", [Step(Rule.QRAT, "\n".join([*solver.get_proof(), "0\n"]).encode())])
        used = set(cnf.blocks[0].variables.tolist())
        names = [*(literal for literal in solver.get_model() if literal in used), "result"]
    lines = [f"aag 0 0 0 {len(names)} 0", *["1"] * len(names), *(f"o{at} {name}" for at, name in enumerate(names))]
    return Bundle("sat", [Step(Rule.FUNCTIONS, "\n".join([*lines, ""]).encode())])
