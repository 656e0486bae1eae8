"""The harness's CPU for each further run beside BenchExec's, and how true its measurements are.

python bench/harness.py [--benchexec PATH] [--formulas SMALL LARGE] [--only runs|large|accuracy]
"""

import argparse
import csv
import functools
import os
import sys
import tempfile
import time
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


def ours(formulas: int, sandbox: bool) -> float:
    with tempfile.TemporaryDirectory() as name:
        write_edition(Path(name), formulas, SOLVERS, sandbox=sandbox)
        return cost(GALLERY, "run", "edition.yaml", "--cores", 1, cwd=Path(name)).cpu


def benchexec(formulas: int, path: str, options: list[str]) -> float:
    """Without limits, which need cgroups. Its container hides /tmp."""
    # It mostly waits, so it makes 16 runs at once. With containers, that has been seen to hang.
    at_once = 16 if "--no-container" in options else 1
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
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
        return cost("env", "PYTHONPATH=.", path, *options, "-N", at_once, "b.xml", cwd=Path(name)).cpu


def further_runs(benchexec_path: str | None, few: int, many: int) -> Iterator[list[str]]:
    harnesses = {
        "qbf-gallery run": functools.partial(ours, sandbox=True),
        "qbf-gallery run, `sandbox: false`": functools.partial(ours, sandbox=False),
    }
    for options in (["--read-only-dir", "/", "--hidden-dir", "/home"], ["--no-container"]) if benchexec_path else ():
        harnesses[f"benchexec {' '.join(options)}"] = functools.partial(benchexec, path=benchexec_path, options=options)
    for name, measure in harnesses.items():
        small, large = measure(few), measure(many)
        each = (large - small) / ((many - few) * SOLVERS)
        yield [name, f"{small:.1f} s", f"{large:.1f} s", f"{each * 1000:.2f} ms"]


def large_tool() -> Iterator[list[str]]:
    """A tool of 1 GB in 20,000 files, all of which belong to it, and a hundred of which each run reads."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(20_000):
            path = folder / "large" / str(number // 100) / str(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(50_000))
        (folder / "large/run.sh").write_text('cat "$(dirname "$0")"/7/* > /dev/null; exit 10\n')
        time.sleep(2)  # The hash of a file that has only just been written is not remembered.
        edition = {
            "tools": {"large": {"command": "sh large/run.sh {input}", "files": "large"}},
            "tracks": {"main": {"set": "all", "solvers": ["large"]}},
        }
        write_edition(folder, 10, 0, **edition)

        def start(title: str) -> list[str]:
            return [title, f"{cost(GALLERY, 'run', 'edition.yaml', '--cores', 1, cwd=folder).cpu:.1f} s"]

        yield start("the first start, with 10 runs")
        yield start("a start with nothing to do")
        write_edition(folder, 110, 0, **edition)
        yield start("a start with 100 more runs")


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
    parser.add_argument("--formulas", type=int, nargs=2, default=[100, 1000], help="for the two editions")
    parser.add_argument("--only", choices=["runs", "large", "accuracy"])
    args = parser.parse_args()
    if args.only in (None, "runs"):
        counts = [f"{formulas * SOLVERS:,} runs" for formulas in args.formulas]
        print_table(["CPU", *counts, "Each further run"], further_runs(args.benchexec, *args.formulas))
    if args.only in (None, "large"):
        print_table(["A tool of 1 GB in 20,000 files", "CPU"], large_tool())
    if args.only in (None, "accuracy"):
        print_table(["A process of known cost", "Measured"], accuracy())


if __name__ == "__main__":
    main()
