"""The demo, and each small command on a usual input and on one of ten times the size.

python bench/commands.py
"""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import GALLERY, cost, print_table, write_edition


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


def edition_commands(formulas: int) -> dict[str, object]:
    """The commands that work on a finished edition of five solvers, which exit at once."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_edition(folder, formulas, 5, disputes={"formulas": 0})
        cost(GALLERY, "run", cwd=folder)
        with (folder / "results/bench/tracks/main/runs.csv").open() as file:
            log = next(csv.DictReader(file))["log"]
        lines = {
            "replay": f"replay {log}",
            "rehearse --race 1": "rehearse results/bench/tracks/main --race 1",
            "tools check --all": "tools check --all",
            "rerun --solver": "rerun --track main --solver s0",
            "archive": "archive -o a.tar.zst",
            "reproduce": "reproduce a.tar.zst",
            "extend": "extend a.tar.zst --solver new --command '/bin/true new {input}'",
        }
        # These solvers call every formula true, so they fail their check. Only the time matters here.
        return {
            what: cost("sh", "-c", f"{GALLERY} {line}{' || true' if 'check' in what else ''}", cwd=folder)
            for what, line in lines.items()
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(["", "Usual", "Ten times the size"], small_commands(Path(name)))
        usual, large = edition_commands(40), edition_commands(400)
        print_table(["", "200 runs", "2,000 runs"], ([f"`{what}`", usual[what], large[what]] for what in usual))
        rows = ([what, cost(GALLERY, "run", "--cores", 2, cwd=Path(name))] for what in ("after set-up", "again"))
        print_table(["The demo", ""], rows)
