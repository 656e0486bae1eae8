"""What the benchmarks of whole commands share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

GALLERY = str(Path(sys.executable).with_name("qbf-gallery"))


class Cost(NamedTuple):
    wall: float
    cpu: float
    """Of all its processes."""
    megabytes: float
    """Of its largest process."""

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.megabytes:.0f} MB"


def cost(*command: object, cwd: Path) -> Cost:
    """A small process starts it, since a child inherits its parent's peak memory."""
    code = (
        "import os, sys; _, status, used = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0);"
        "print(status, used.ru_utime + used.ru_stime, used.ru_maxrss, file=open(sys.argv[1], 'w'))"
    )
    with tempfile.NamedTemporaryFile("r") as figures:
        began = time.monotonic()
        words = [sys.executable, "-IS", "-c", code, figures.name, *map(str, command)]
        done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, check=True)
        wall = time.monotonic() - began
        status, cpu, kibibytes = map(float, figures.read().split())
    if status:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return Cost(wall, cpu, kibibytes * 1024 / 1e6)


def write_edition(folder: Path, formulas: int, solvers: int, **more: object) -> None:
    """Tiny distinct formulas in families of 100, and solvers that exit at once."""
    for number in range(formulas):
        path = folder / "formulas" / f"family{number // 100}" / f"{number}.qdimacs"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"c {number}\np cnf 2 2\na 1 0\ne 2 0\n1 -2 0\n-1 2 0\n")
    tools = {f"s{n}": {"command": f"/bin/true {n} {{input}}", "exit_codes": {"sat": 0}} for n in range(solvers)}
    edition = {"name": "bench", "limits": {"time": 900, "memory": "2G"}, "tools": tools}
    edition |= {"sets": {"all": {"path": "formulas"}}, "tracks": {"main": {"set": "all", "solvers": list(tools)}}}
    (folder / "edition.yaml").write_text(yaml.safe_dump(edition | more))


def files_in(folder: Path) -> int:
    return sum(len(names) for _, _, names in os.walk(folder))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
