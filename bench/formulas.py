"""Reading, cleansing and converting formulas, beside python-sat. Times are CPU seconds of a fresh process.

python bench/formulas.py [--megabytes 200] [--gates 4000000]
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.writing import to_bytes

COMMAND = [sys.executable, "-m", "qbf_gallery"]
# Each prints the CPU time of the reading alone. python-sat has no reader for a prefix, so it gets the bare matrix.
READ = """
import sys, time, pathlib
from qbf_gallery.formulas.reading import read
read(pathlib.Path(sys.argv[2]))
start = time.process_time()
read(pathlib.Path(sys.argv[1]))
print(time.process_time() - start)
"""
READ_WITH_PYSAT = """
import sys, time
from pysat.formula import CNF
start = time.process_time()
CNF(from_file=sys.argv[1])
print(time.process_time() - start)
"""
READ_OFTEN = """
import sys, time, pathlib
from qbf_gallery.formulas.canonical import clause_set_hash
from qbf_gallery.formulas.reading import read
for _ in range(2):
    start = time.process_time()
    for _ in range(2000):
        clause_set_hash(read(pathlib.Path(sys.argv[1])).formula)
print((time.process_time() - start) / 2000)
"""


def signed(random, variables):
    return (variables * random.choice([-1, 1], len(variables))).astype(np.int32)


def prefix(variables):
    parts = np.array_split(np.arange(1, variables + 1, dtype=np.int32), 3)
    return tuple(Block(quantifier, part) for quantifier, part in zip("eae", parts, strict=True))


def random_cnf(clauses):
    """Clauses of two to six literals over variables drawn at random, which is the worst case for the caches."""
    random = np.random.default_rng(1)
    variables = max(clauses // 8, 30)
    lengths = random.integers(2, 7, clauses)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    steps = np.cumsum(random.integers(1, variables // 6, starts[-1]))
    return Cnf(variables, prefix(variables), signed(random, steps % variables + 1), starts)


def random_circuit(gates):
    """Each gate reads the one before it and one or two earlier names."""
    random = np.random.default_rng(1)
    variables = gates // 100 + 30
    numbers = np.arange(variables + 1, variables + gates + 1, dtype=np.int32)
    lengths = random.integers(2, 4, gates)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    inputs = random.integers(1, np.repeat(numbers, lengths) - 1)
    inputs[starts[:-1]] = numbers - 1
    output = variables + gates
    return Circuit(
        output, prefix(variables), output, numbers, random.random(gates) < 0.5, signed(random, inputs), starts
    )


def write_inputs(folder, megabytes, gates):
    text = to_bytes(random_cnf(int(megabytes * 1e6 / 31)))
    (folder / "large.qdimacs").write_bytes(text)
    header, *_, matrix = text.split(b"\n", 4)
    (folder / "large.cnf").write_bytes(header + b"\n" + matrix)
    (folder / "medium.qdimacs").write_bytes(to_bytes(random_cnf(100_000)))
    (folder / "small.qdimacs").write_bytes(to_bytes(random_cnf(500)))
    for name, count in (("large", gates), ("medium", 100_000), ("small", 500)):
        text = to_bytes(random_circuit(count))
        (folder / f"{name}.qcir").write_bytes(text)
        named = text.split(b"\n", 1)[1].translate(bytes.maketrans(b"13579", b"pqrst"))
        (folder / f"{name}-named.qcir").write_bytes(b"#QCIR-G14\n" + named)


def measure(*command, **environment):
    """The CPU seconds, peak megabytes and output of a command."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=os.environ | environment
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {command}\n{output.decode()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output


def reported(script, *files):
    return float(measure(sys.executable, "-c", script, *files)[2])


def report(gates):
    def megabytes(name):
        return Path(name).stat().st_size / 1e6

    def row(what, measured, target=""):
        print(f"| {what} | {measured} | {target} |", flush=True)

    def command(what, *words, target=""):
        seconds, peak, _ = measure(*COMMAND, *words)
        row(what, f"{seconds:.2f} s, {peak:.0f} MB", target)

    for name in ("medium.qdimacs", "medium-named.qcir"):  # fills the cache of compiled code
        measure(*COMMAND, "convert", name, "out.qdimacs")
    print("| What | Measured | Target |\n|---|---|---|")
    size = megabytes("large.qdimacs")
    ours = size / reported(READ, "large.qdimacs", "medium.qdimacs")
    row(f"Reading and checking {size:.0f} MB of QDIMACS", f"{ours:.0f} MB/s", "150 MB/s")
    theirs = megabytes("large.cnf") / reported(READ_WITH_PYSAT, "large.cnf")
    row("python-sat reading its matrix", f"{theirs:.1f} MB/s; ours is {ours / theirs:.1f}× as fast", "3×")
    command("`stats` on that file, with start-up", "stats", "large.qdimacs")
    command("`convert` of that file to QDIMACS", "convert", "large.qdimacs", "out.qdimacs")
    for name, kind in (("large.qcir", "numbered"), ("large-named.qcir", "named")):
        speed = megabytes(name) / reported(READ, name, "medium-named.qcir")
        row(f"Reading {megabytes(name):.0f} MB of QCIR with {gates:,} {kind} gates", f"{speed:.0f} MB/s", "60 MB/s")
        command("`stats` on that file, with start-up", "stats", name, target="with cleansing: 15 s, 1,500 MB")
        command("`convert` of that file to QCIR", "convert", name, "out.qcir", target="with `stats`: 15 s, 1,500 MB")
    command("`convert` of that file to QDIMACS", "convert", "large-named.qcir", "out.qdimacs")
    for name in ("small.qdimacs", "small.qcir"):
        seconds, _, _ = measure(*COMMAND, "stats", name, NUMBA_CACHE_DIR="empty-cache")
        row(f"`stats` on `{name}` ({megabytes(name) * 1000:.0f} kB), nothing compiled", f"{seconds:.2f} s", "1 s")
    seconds = reported(READ_OFTEN, "small.qdimacs")
    row("Reading `small.qdimacs` and hashing its clause set, once of many times", f"{seconds * 1000:.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--gates", type=int, default=4_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # In a process of its own, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_inputs, Path(folder), args.megabytes, args.gates).result()
        report(args.gates)


if __name__ == "__main__":
    main()
