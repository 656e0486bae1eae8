"""Loading all compiled loops ahead of time, so that no limit pays for that."""

import tempfile

from qbf_gallery.certificates import qrat
from qbf_gallery.certificates.certifying import certify
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import parse
from qbf_gallery.jit import Kernel


def warm_up() -> None:
    """Compile all that `certify` and `check` use, from the reading of a formula on, or load it from the cache."""
    largest, Kernel.largest_interpreted = Kernel.largest_interpreted, -1
    try:
        for text in b"p cnf 2 1\ne 1 2 0\n1 1 2 0\n", b"exists(x, 1)\noutput(g)\ng = and(h, 1)\nh = or(x, 1, 1)\n":
            convert(parse(text, "formula").formula, "qdimacs")
        for result, clauses in ("SAT", [[1]]), ("UNSAT", [[1], [-1]]):
            steps = "1 1 0 0\n2 0 1 0" if result == "SAT" else "1 1 0 0\n2 -1 0 0\n3 0 1 2 0"
            with tempfile.TemporaryFile() as trace:
                trace.write(f"p qrp 1 1\n{steps}\nr {result}\n".encode())
                certify(Cnf.build([("e", [1])], clauses), trace, "trace", binary=result == "SAT")
        qrat.replay(Cnf.build([("e", [1])], [[1]]), b"d 1 0\n", "proof", "sat")
    finally:
        Kernel.largest_interpreted = largest
