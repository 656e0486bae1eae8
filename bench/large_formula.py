"""An edition with one large formula: once as it should be written, and once without its final line feed.

python bench/large_formula.py [MEGABYTES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import GALLERY, cost, print_table

from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.writing import in_pieces

VARIABLES = 900_000
EDITION = """\
limits: {time: 60, memory: 1G}
tools: {quick: {command: "true {input}"}}
sets: {large: {path: formula.qdimacs}}
tracks: {main: {set: large, solvers: [quick]}}
"""


def write_formula(path: Path, megabytes: int) -> None:
    """Clauses of three different variables, which take about 24 bytes each."""
    chance, clauses = np.random.default_rng(1), megabytes * 10**6 // 24
    literals = chance.integers(1, VARIABLES // 3 + 1, (clauses, 3), np.int32)
    literals += np.arange(3, dtype=np.int32) * (VARIABLES // 3)
    literals *= 2 * chance.integers(0, 2, literals.shape, np.int8) - 1
    blocks = (
        Block("a", np.arange(1, 1000, dtype=np.int32)),
        Block("e", np.arange(1000, VARIABLES + 1, dtype=np.int32)),
    )
    with path.open("wb") as file:
        file.writelines(in_pieces(Cnf(VARIABLES, blocks, literals.ravel(), np.arange(0, 3 * clauses + 1, 3))))


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        formula = folder / "formula.qdimacs"
        write_formula(formula, int(sys.argv[1]) if sys.argv[1:] else 1000)
        for what in ("clean", "repaired"):
            (folder / f"{what}.yaml").write_text(EDITION)
            rows.append(
                [f"{formula.stat().st_size / 10**6:,.0f} MB, {what}", cost(GALLERY, "run", f"{what}.yaml", cwd=folder)]
            )
            with formula.open("r+b") as file:
                file.truncate(formula.stat().st_size - 1)
    print_table(["Formula", "`run`"], rows)
