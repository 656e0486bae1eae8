"""The harness's CPU for each further run beside BenchExec's, and how true its measurements are.

python bench/harness.py [--benchexec PATH]
"""

import argparse
import csv
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import GALLERY, cost, print_table, write_edition

SOLVERS = 10
KNOWN = """\
import os, sys, time
seconds, mebibytes, processes = float(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
if b"known cost" in open(sys.argv[4], "rb").read():
    for _ in range(processes - 1):
        if not os.fork():
            break
    held = bytearray(b"x") * (mebibytes << 20)
    while time.process_time() < seconds:
        pass
    time.sleep(0 if seconds else 3)
os._exit(10)
"""


def ours(formulas: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        write_edition(Path(name), formulas, SOLVERS)
        return cost(GALLERY, "run", "edition.yaml", "--cores", 1, cwd=Path(name)).cpu


def benchexec(path: str, formulas: int) -> float:
    """Without limits, which need cgroups. It mostly waits, so it makes 16 runs at once."""
    with tempfile.TemporaryDirectory() as name:
        write_edition(Path(name), formulas, 0)
        runs = "".join(f'<rundefinition name="s{n}"></rundefinition>' for n in range(SOLVERS))
        tasks = "<tasks><include>formulas/*/*</include></tasks>"
        Path(name, "b.xml").write_text(f'<benchmark tool="true.tool">{runs}{tasks}</benchmark>')
        Path(name, "true").mkdir()
        Path(name, "true", "tool.py").write_text(
            "import benchexec.tools.template as t\n"
            "class Tool(t.BaseTool2):\n"
            "    def executable(self, locator): return '/bin/true'\n"
            "    def name(self): return 'true'\n"
        )
        return cost("env", "PYTHONPATH=.", path, "--no-container", "-N", 16, "b.xml", cwd=Path(name)).cpu


def accuracy() -> Iterator[list[str]]:
    times, trees = [0.1, 1, 5], [(1, 0), (1, 100), (4, 100), (2, 1000)]
    cases = {f"{s} s": (s, 0, 1) for s in times} | {f"{n} x {m}": (0, m, n) for n, m in trees}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "known.py").write_text(KNOWN)
        tools = {
            key: {"command": f"{sys.executable} -IS known.py {s} {m} {n} {{input}}"} for key, (s, m, n) in cases.items()
        }
        write_edition(
            folder, 1, 0, tools=tools, tracks={"main": {"set": "all", "solvers": list(tools), "memory": "4G"}}
        )
        (folder / "formulas/family0/0.qdimacs").write_text("c known cost\np cnf 1 1\ne 1 0\n1 0\n")
        cost(GALLERY, "run", "edition.yaml", "--cores", 1, cwd=folder)
        with (folder / "results/bench/tracks/main/runs.csv").open() as file:
            runs = {row["solver"]: row for row in csv.DictReader(file)}
    for seconds in times:
        run = runs[f"{seconds} s"]
        yield [f"{seconds} s of CPU", f"{float(run['wall_s']):.3f} s wall, {float(run['cpu_s']):.3f} s CPU"]
    for processes, mebibytes in trees:
        measured = float(runs[f"{processes} x {mebibytes}"]["memory_mib"])
        yield [f"{processes} × {mebibytes} MiB, and the interpreter", f"{measured:.0f} MiB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchexec", help="the path of its executable")
    args = parser.parse_args()
    harnesses = {"qbf-gallery run": ours}
    if args.benchexec:
        harnesses["benchexec --no-container"] = lambda formulas: benchexec(args.benchexec, formulas)
    rows = []
    for name, measure in harnesses.items():
        small, large = measure(100), measure(1000)
        rows.append([name, f"{small:.1f} s", f"{large:.1f} s", f"{(large - small) / 9:.2f} ms"])
    print_table(["CPU", "1,000 runs", "10,000 runs", "Each further run"], rows)
    print_table(["A process of known cost", "Measured"], accuracy())


if __name__ == "__main__":
    main()
