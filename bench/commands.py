"""The demo, and each small command on a usual input and on one of ten times the size.

python bench/commands.py
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import GALLERY, cost, print_table


def small_commands(folder: Path) -> Iterator[list[object]]:
    lines = {
        "generate": "generate CR {n} --out {n}",
        "stats": "stats {n}/CR/CR-{n:03}.qdimacs",
        "convert": "convert {n}/CR/CR-{n:03}.qdimacs {n}.qcir",
        "certify": "certify {m}/TRUEPARITY/TRUEPARITY-{m:03}.qdimacs -o {m}.aig",
        "check": "check {m}/TRUEPARITY/TRUEPARITY-{m:03}.qdimacs {m}.aig",
    }
    sizes = [{"n": 70, "m": 9}, {"n": 221, "m": 13}]  # CR grows with the square, and this proof doubles with each step
    for size in sizes:
        cost(GALLERY, "generate", "TRUEPARITY", size["m"], "--out", size["m"], cwd=folder)
    for name, line in lines.items():
        yield [f"`{name}`", *(cost(GALLERY, *line.format(**size).split(), cwd=folder) for size in sizes)]
    for line in ("--help", "init mine", "tools", "tools check depqbf"):
        yield [f"`{line}`", cost(GALLERY, *line.split(), cwd=folder), ""]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(["", "Usual", "Ten times the size"], small_commands(Path(name)))
        rows = ([what, cost(GALLERY, "run", "--cores", 2, cwd=Path(name))] for what in ("after set-up", "again"))
        print_table(["The demo", ""], rows)
