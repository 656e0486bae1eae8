"""From trace to validated certificate, beside QBFcert and CaDiCaL, on the same traces and within the same limits.

python bench/certificates.py QBFCERT [--corpus FOLDER] [--full]

QBFCERT is a build of QBFcert 1.0, with qrpcheck/qrpcheck, qrpcert/qrpcert and certcheck/certcheck. `cadical` is in that
folder or on PATH. Times are CPU seconds, ours without Python's start-up, as in an edition.
A side that fails is charged the time that it used.
"""

import argparse
import functools
import itertools
import random
import shutil
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.certificates import jobs
from qbf_gallery.certificates.tracing import depqbf_trace_options
from qbf_gallery.errors import InputError
from qbf_gallery.execute.checker import Checker
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import read
from qbf_gallery.generators.registry import generate
from qbf_gallery.locations import cache_folder
from qbf_gallery.tools.provision import provide

CRAFTED = {"EQ": [12, 18], "TRUEPARITY": [12], "KBKF": [12], "TRUEKBKF": [10]}
MORE_CRAFTED = {
    "BEQ": [17],
    "TRUEPARITY": [20],
    "PARITY": [14, 20],
    "KBKF": [18],
    "TRAPDOOR": [8],
    "CR": [20],
    "TRUEKBKF": [14],
}
MEMORY_MIB, LARGE_BYTES = 8192, 100e6
OURS = [sys.executable, "-m", "qbf_gallery"]
PRLIMIT = shutil.which("prlimit") or sys.exit("there is no prlimit, which comes with util-linux")


class Cost(NamedTuple):
    certified: bool
    seconds: float
    mebibytes: float


class Row(NamedTuple):
    name: str
    trace_bytes: int
    ours: Cost
    theirs: Cost


class Bench:
    def __init__(self, supervisor, peer, limit, checker=None):
        self.supervisor, self.peer, self.limit, self.checker = supervisor, peer, limit, checker
        self.cadical = shutil.which("cadical", path=peer) or shutil.which("cadical") or sys.exit("there is no cadical")
        depqbf = Path(provide("depqbf").argv[0])
        self.depqbf = [depqbf, *depqbf_trace_options(depqbf)]

    def run(self, *argv, stdout="", limit=None):
        variables = {"QBF_GALLERY_CACHE": str(cache_folder())}
        limit = limit or self.limit
        command = [PRLIMIT, f"--cpu={limit}", *map(str, argv)]  # so that the machine's load changes nothing
        return self.supervisor.run(command, variables, 30 * limit, MEMORY_MIB, 16384, stdout=stdout)

    def tool(self, name, *argv, stdout):
        return self.run(self.peer / name / name, *argv, stdout=stdout)

    def solve(self, text, limit):
        self.supervisor.clear()
        (self.supervisor.folder / "formula").write_bytes(text)
        return self.run(*self.depqbf, "formula", stdout="trace", limit=limit)

    def ours(self, certificate="ours.aig"):
        folder, form = self.supervisor.folder, certificate.rpartition(".")[2]
        job = functools.partial(jobs.certify, folder / "formula", folder / "trace", "trace", form, folder / certificate)
        finding, run = self.checker.do(job, self.limit, MEMORY_MIB)
        return Cost(finding.outcome.status == "valid", run.cpu_s, run.memory_mib)

    def our_command(self):
        run = self.run(*OURS, "certify", "formula", "--trace", "trace", "-o", "ours.aig")
        return Cost(run.exit_code == 0, run.cpu_s, run.memory_mib)

    def theirs(self, answer, *options):
        cubes = ["-f", "formula"] if answer == 10 else []
        runs = [self.tool("qrpcheck", "-p", "bqrp", *cubes, "trace", stdout="proof")]
        if runs[-1].exit_code == 0:
            runs.append(self.tool("qrpcert", *options, "proof", stdout="theirs"))
        if runs[-1].exit_code == 0:
            runs += self.validate("theirs")
        certified = len(runs) == 4 and runs[-1].exit_code == 20
        return Cost(certified, sum(run.cpu_s for run in runs), max(run.memory_mib for run in runs))

    def validate(self, certificate):
        merged = self.tool("certcheck", "formula", certificate, stdout="merged")
        return [merged, self.run(self.cadical, "-q", "-n", "merged")] if merged.exit_code == 0 else [merged]

    def exchange(self, answer):
        """For ASCII and binary AIGER, whether they accept ours and whether we accept theirs."""
        for name, options in ("ours.aag", ["--aiger-ascii"]), ("ours.aig", []):
            if self.ours(name).certified and self.theirs(answer, *options).certified:
                yield (
                    self.validate(name)[-1].exit_code == 20,
                    self.run(*OURS, "check", "formula", "theirs").exit_code == 0,
                )


def formulas(corpus, sample, full):
    for family, sizes in itertools.chain(CRAFTED.items(), MORE_CRAFTED.items() if full else []):
        yield from ((made.name, made.data, 10) for made in generate(family, sizes, {}, 1, 1))
    files = sorted(path for path in corpus.glob("q*/*/*")) if corpus else []
    for path in random.Random(1).sample(files, min(sample, len(files))):
        try:
            yield path.name, convert(read(path).formula, "qdimacs"), 10 if full else 1
        except InputError:
            continue


def compare(what, rows, target=""):
    ours, theirs = sum(row.ours.seconds for row in rows), sum(row.theirs.seconds for row in rows)
    if rows:
        print(f"| {what} ({len(rows)}) | {ours:.1f} s | {theirs:.1f} s | {ours / theirs:.2f} | {target} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("qbfcert", type=Path, metavar="QBFCERT")
    parser.add_argument("--corpus", type=Path, metavar="FOLDER", help="has qdimacs/FAMILY/FILE and qcir/FAMILY/FILE")
    parser.add_argument("--sample", type=int, default=30, help="how many of the corpus's formulas (default: 30)")
    parser.add_argument("--limit", type=int, default=10, help="CPU seconds for each process (default: 10)")
    parser.add_argument("--full", action="store_true", help="more crafted formulas; solve the corpus for 10 s, not 1 s")
    args = parser.parse_args()
    rows, exchanged = [], []
    with Supervisor() as supervisor, Checker(compiled=True) as checker:
        bench = Bench(supervisor, args.qbfcert.resolve(), args.limit, checker)
        for name, text, limit in formulas(args.corpus, args.sample, args.full):
            if (answer := bench.solve(text, limit).exit_code) in (10, 20):
                row = Row(name, (supervisor.folder / "trace").stat().st_size, bench.ours(), bench.theirs(answer))
                print(f"{name}: {row.ours.seconds:.2f} s, beside {row.theirs.seconds:.2f} s", file=sys.stderr)
                rows.append(row)
                if row.theirs.certified and row.theirs.seconds < 0.2 and len(exchanged) < args.sample // 2:
                    exchanged += bench.exchange(answer)
        bench.solve(b"p cnf 2 2\na 1 0\ne 2 0\n1 -2 0\n-1 2 0\n", 1)
        small = [
            statistics.median(side().seconds for _ in range(3))
            for side in (bench.our_command, lambda: bench.theirs(10))
        ]
    print("| What | qbf-gallery | QBFcert and CaDiCaL | Ratio | Target |\n|---|---|---|---|---|")
    ours, theirs = sum(row.ours.certified for row in rows), sum(row.theirs.certified for row in rows)
    print(f"| Certified, of {len(rows)} solved | {ours} | {theirs} | | 98% or more |")
    compare("CPU time, all", rows)
    compare("CPU time, traces of 10 MB or more", [row for row in rows if row.trace_bytes >= 10e6], "at most 0.2")
    compare("CPU time, certified by both", [row for row in rows if row.ours.certified and row.theirs.certified])
    for name, size, ours, theirs in (row for row in rows if row.trace_bytes > LARGE_BYTES):
        peaks = f"{ours.mebibytes:.0f} MiB | {'' if theirs.certified else '≥ '}{theirs.mebibytes:.0f} MiB"
        ratio = ours.mebibytes / theirs.mebibytes
        print(f"| Peak memory, {name}, {size / 1e6:.0f} MB | {peaks} | {ratio:.2f} | at most 0.5 |")
    print(f"| One small call, with start-up | {small[0]:.2f} s | {small[1]:.2f} s | | |")
    by_them, by_us = sum(pair[0] for pair in exchanged), sum(pair[1] for pair in exchanged)
    print(f"| Accepted, of {len(exchanged)} certificates of the other side | {by_us} | {by_them} | | all |")


if __name__ == "__main__":
    main()
