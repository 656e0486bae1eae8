"""Compiling ahead of time, so that no limit pays for it."""

import tempfile
from pathlib import Path

from qbf_gallery.certificates.certifying import certify
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import parse
from qbf_gallery.jit import Kernel


def warm_up() -> None:
    """Fill the cache with all that `certify` and `check` compile, from the reading of a large formula on."""
    load_kernels()
    largest, Kernel.largest_interpreted = Kernel.largest_interpreted, -1
    try:
        for text in b"p cnf 2 1\ne 1 2 0\n1 1 2 0\n", b"exists(x, 1)\noutput(g)\ng = and(h, 1)\nh = or(x, 1, 1)\n":
            convert(parse(text, "formula").formula, "qdimacs")
    finally:
        Kernel.largest_interpreted = largest


def load_kernels() -> None:
    """Compile the kernels of this package, or load them from the cache."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace")
        for result, clauses in ("SAT", [[1]]), ("UNSAT", [[1], [-1]]):
            steps = "1 1 0 0\n2 0 1 0" if result == "SAT" else "1 1 0 0\n2 -1 0 0\n3 0 1 2 0"
            trace.write_text(f"p qrp 1 1\n{steps}\nr {result}\n")
            certify(Cnf.build([("e", [1])], clauses), trace, binary=result == "SAT")
