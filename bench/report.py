"""The whole report on 114,000 runs beside BenchExec's table-generator, and its pages in Chromium.

Both programs read the same BenchExec result files.

    python bench/report.py [--table-generator PATH]
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
RUN = (
    '<run name="{0.formula}" files="[{0.formula}]"><column title="status" value="{1}"/>'
    '<column title="cputime" value="{0.cpu_s:.4f}s"/><column title="walltime" value="{0.wall_s}s"/>'
    '<column title="memory" value="{2:.0f}B"/><column title="category" value="{3}" hidden="true"/></run>\n'
)
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
FILTER = f"""async ([name, value]) => {{
    const control = document.querySelector(`#filters [name=${{name}}]`), start = performance.now();
    control.value = value;
    control.dispatchEvent(new Event("input", {{bubbles: true}}));
    return await {PAINTED} - start;
}}"""


def write_results(folder: Path, solvers: int, formulas: int) -> None:
    sys.path.insert(0, str(CHECKOUT))
    from tests.analysis.synthetic import random_runs

    folder.mkdir()
    for solver, runs in random_runs(solvers, formulas).groupby("solver"):
        rows = (
            RUN.format(run, run.answer or "TIMEOUT", run.memory_mib * 2**20, "missing" if run.answer else "error")
            for run in runs.itertuples()
        )
        (folder / f"{solver}.results.xml").write_text(
            f'<result benchmarkname="bench" tool="{solver}" toolmodule="benchexec.tools.dummy" version="1" '
            f'date="2026-01-01 00:00:00" timelimit="900s" memlimit="8000000000B">\n{"".join(rows)}</result>\n'
        )


def measure(*command: str | Path) -> tuple[float, float, float]:
    """Wall and CPU seconds, and the peak memory of the largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def browse(report: Path, chromium: str) -> dict[str, list[float]]:
    from playwright.sync_api import sync_playwright

    times: dict[str, list[float]] = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for what, name in [("First screen", "index"), ("Opening the explorer", "runs-all")] * 3:
            page.goto((report / f"{name}.html").as_uri())
            times.setdefault(what, []).append(page.evaluate(PAINTED))
        changes = [("formula", "1"), ("status", "solved"), ("solver", "solver-1"), ("formula", ""), ("solver", "")]
        times["Filtering the explorer"] = [page.evaluate(FILTER, change) for change in changes]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--table-generator", default=shutil.which("table-generator"))
    parser.add_argument("--chromium", default=shutil.which("chromium"))
    parser.add_argument("--solvers", type=int, default=30)
    parser.add_argument("--formulas", type=int, default=3800)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results, report = Path(scratch, "results"), Path(scratch, "report")
        write_results(results, args.solvers, args.formulas)
        ours = measure(Path(sys.executable).with_name("qbf-gallery"), "report", results, "--out", report)
        print(f"| {args.solvers * args.formulas:,} runs | Wall (s) | CPU (s) | Peak memory (MB) |\n|---|--:|--:|--:|")
        print("| `qbf-gallery report` | {:.1f} | {:.1f} | {:.0f} |".format(*ours))
        if args.table_generator:
            theirs = measure(args.table_generator, "-q", "-o", Path(scratch, "table"), *sorted(results.iterdir()))
            print("| `table-generator` | {:.1f} | {:.1f} | {:.0f} |".format(*theirs))
            print("| Ratio | {:.2f} | {:.2f} | {:.2f} |".format(*(a / b for a, b in zip(ours, theirs, strict=True))))
        if args.chromium:
            print("\n| In Chromium | Median (ms) | Slowest (ms) |\n|---|--:|--:|")
            for what, times in browse(report, args.chromium).items():
                print(f"| {what} | {statistics.median(times):.0f} | {max(times):.0f} |")


if __name__ == "__main__":
    main()
