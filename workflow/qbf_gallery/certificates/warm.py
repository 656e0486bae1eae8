"""Compiling ahead of time, so that no limit pays for it."""

import tempfile
from pathlib import Path

from qbf_gallery.certificates.certifying import certify
from qbf_gallery.formulas.cnf import Cnf


def warm_up() -> None:
    """Compile every kernel of `certify` and `check`, or load it from the cache."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace")
        for result, clauses in ("SAT", [[1]]), ("UNSAT", [[1], [-1]]):
            steps = "1 1 0 0\n2 0 1 0" if result == "SAT" else "1 1 0 0\n2 -1 0 0\n3 0 1 2 0"
            trace.write_text(f"p qrp 1 1\n{steps}\nr {result}\n")
            certify(Cnf.build([("e", [1])], clauses), trace, binary=result == "SAT")
