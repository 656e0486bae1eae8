"""`fuzz` and `shrink` beside QBFuzz and qbfdd. All times are CPU seconds of a whole command, its start included.

python bench/fuzzing.py rate faults mutants shrinking --peers CADET/debug [--work DIR] [--seconds 10]
python bench/fuzzing.py catalogue --seconds 600 [--tools NAME...]

The peers are in the folder `debug` of https://github.com/MarkusRabe/cadet. `shrinking` takes the formulas that QBFuzz
found in `mutants`, so give both, or the same --work twice.
"""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import mutants
import psutil
import yaml
from timing import GALLERY, print_table

from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.tools.provision import provide

CATALOGUE = ["depqbf", "caqe", "rareqs", "qute", "qfun", "nenofex", "bloqqer", "z3", "cvc5"]
HANG_S = 1
# $1 is Python, $2 QBFuzz, $3 the solver, and $4 a sound solver whose answer counts, if there is one.
LOOP = f"""
trap 'exit 0' INT  # QBFuzz catches it, so that the shell would go on.
seed=0
while :; do
    seed=$((seed + 1))
    "$1" "$2" --seed=$seed >f.qdimacs 2>/dev/null || continue
    (ulimit -t {HANG_S}; exec "$3" f.qdimacs) >/dev/null 2>&1; given=$?
    echo tried
    [ -n "$4" ] || continue
    (ulimit -t {HANG_S}; exec "$4" f.qdimacs) >/dev/null 2>&1; right=$?
    case $right in 10|20) [ $given = $right ] || {{ echo "found $given $right"; exit 1; }};; esac
done
"""


class Spent(NamedTuple):
    cpu: float
    output: str
    ended: bool
    """Whether it ended by itself."""
    noticed: float
    """The CPU time by which `fuzz` had last said that it starts to shrink."""


def tree_cpu(root: psutil.Process) -> float:
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def spend(command: list[object], cwd: Path, seconds: float) -> Spent:
    """Run a command until it ends or has used this much CPU time, and then press Ctrl-C."""
    cwd.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        words = list(map(str, command))
        process = subprocess.Popen(words, cwd=cwd, stdout=output, stderr=output, process_group=0)
        root, before = psutil.Process(process.pid), sum(os.times()[2:4])
        cpu, ended, noticed, notices = 0.0, False, 0.0, 0
        while not ended and (cpu := max(cpu, tree_cpu(root))) < seconds:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.05 if cpu < 10 else 1)
                ended = True
            if (count := os.pread(output.fileno(), 1 << 16, 0).count(b"shrinking:")) > notices:
                noticed, notices = sum(os.times()[2:4]) - before if ended else tree_cpu(root), count
        if not ended:
            os.killpg(process.pid, signal.SIGINT)
            process.wait()
        output.seek(0)
        return Spent(max(cpu, sum(os.times()[2:4]) - before), output.read(), ended, noticed)


def fuzz(tool: str, folder: Path, seconds: float, *more: object) -> Spent:
    return spend([GALLERY, "fuzz", tool, "--seed", 1, "--time", "100h", *more], folder, seconds)


def qbfuzz(args: argparse.Namespace, folder: Path, *solvers: object) -> Spent:
    (script,) = args.peers.glob("qbfuzz*/qbfuzz.py")
    return spend(["bash", "-c", LOOP, "loop", sys.executable, script, *solvers], folder, args.seconds)


def formulas_of(spent: Spent) -> int:
    return int(re.findall(r"([\d,]+) formulas in", spent.output)[0].replace(",", ""))


def rate(args: argparse.Namespace) -> None:
    ours = fuzz("depqbf", args.work / "rate", args.seconds)
    theirs = qbfuzz(args, args.work / "rate", provide("depqbf").argv[0])
    rates = formulas_of(ours) / ours.cpu, theirs.output.count("tried") / theirs.cpu
    row = ["Formulas in a second", *(f"{rate:.0f}" for rate in rates), f"{rates[0] / rates[1]:.1f}"]
    print_table(["On DepQBF", "`fuzz`", "QBFuzz in a shell loop", "Ratio"], [row])


def faults(args: argparse.Namespace) -> None:
    """Each solver has other faults too, so campaigns stop at one fault more until the known one is among them."""

    def first(tool: str, oddity: str) -> str:
        for count in range(1, 10):
            spent = fuzz(tool, args.work / "faults", 60, "--faults", count)
            if re.search(rf"Faults:.*wrong answer on \w+ \[{oddity}\]", spent.output, re.DOTALL):
                return f"{spent.cpu:.1f} s"
            if not spent.ended:
                break
        return "not in 60 s"

    known = {"caqe": "tautological clause", "rareqs": "tautological clause", "qute": "complementary inputs"}
    print_table(["Solver", "Wrong on", "Found and shrunk in"], ([*pair, first(*pair)] for pair in known.items()))


def folder_of(args: argparse.Namespace, mutant: mutants.Mutant) -> Path:
    """It has an edition in which the mutant is the tool `mine`."""
    folder = args.work / "campaigns" / mutant.executable.name
    folder.mkdir(parents=True, exist_ok=True)
    edition = {"name": "bench", "limits": {"time": 10, "memory": "2G"}}
    edition |= {"tools": {"mine": {"command": [str(mutant.executable), "{input}"]}}}
    edition |= {
        "sets": {"all": {"generate": "EQ", "sizes": 2}},
        "tracks": {"main": {"set": "all", "solvers": ["mine"]}},
    }
    (folder / "edition.yaml").write_text(yaml.safe_dump(edition))
    return folder


def find_mutants(args: argparse.Namespace) -> None:
    """QBFuzz does not shrink, so our time ends where shrinking starts. It counts only if the fault is then proved."""
    original, all_mutants = mutants.build(args.work, args.mutants, seed=1)

    def rows() -> Iterator[list[object]]:
        found, seconds = [0, 0], [0.0, 0.0]
        for mutant in all_mutants:
            folder = folder_of(args, mutant)
            ours = fuzz("mine", folder, args.seconds, "--faults", 1, "--hang", HANG_S)
            theirs = qbfuzz(args, folder, mutant.executable, original)
            (folder / "qbfuzz.txt").write_text(theirs.output)
            times = [
                ours.noticed if "Faults:" in ours.output else None,
                theirs.cpu if "found" in theirs.output else None,
            ]
            for side, time in enumerate(times):
                found[side] += time is not None
                seconds[side] += (time or args.seconds) if any(times) else 0
            yield [mutant.change.replace("|", "\\|"), *(f"{time:.1f} s" if time else "-" for time in times)]
        yield ["Found", *found]
        yield [f"Time on those that either found, with {args.seconds:g} s for a miss", *(f"{s:.1f} s" for s in seconds)]

    print_table(["Line of qdpll.c", "`fuzz`", "QBFuzz"], rows())


def literals(path: Path) -> int:
    return Draft.of_dimacs(path.read_bytes(), "qdimacs").literal_count()


def shrinking(args: argparse.Namespace) -> None:
    """qbfdd gets the mutant itself for a crash, and for a wrong answer a script that asks the sound solver too."""
    original, all_mutants = mutants.build(args.work, args.mutants, seed=1)
    (script,) = args.peers.glob("qbfdd*/qbfdd.py")

    def rows() -> Iterator[list[object]]:
        totals = [0.0, 0.0]
        for mutant in all_mutants:
            folder = folder_of(args, mutant)
            found = re.search(r"found (\d+) (\d+)", (folder / "qbfuzz.txt").read_text())
            if not found or int(found[1]) == 128 + signal.SIGKILL:  # Each trial of a hang would last to its limit.
                continue
            test = folder / "fails.sh"
            wrong = (
                f'"{mutant.executable}" "$1"; [ $? = {found[1]} ] || exit 0\n"{original}" "$1"; [ $? != {found[2]} ]'
            )
            test.write_text(f"#!/bin/sh\nulimit -t {HANG_S}\nexec >/dev/null 2>&1\n{wrong}\n")
            test.chmod(0o755)
            command = [sys.executable, script, "-S", "-O", "trial.qdimacs", "-o", "theirs.qdimacs", "f.qdimacs"]
            theirs = spend([*command, mutant.executable if int(found[1]) > 128 else test], folder, 6 * args.seconds)
            command = [GALLERY, "shrink", "f.qdimacs", "--tool", "mine", "-o", "ours.qdimacs", "--time", "1h"]
            ours = spend(command, folder, 6 * args.seconds)
            row: list[object] = [mutant.executable.name, literals(folder / "f.qdimacs")]
            for side, (spent, name) in enumerate([(ours, "ours.qdimacs"), (theirs, "theirs.qdimacs")]):
                totals[side] += spent.cpu
                size = literals(folder / name) if (folder / name).exists() else "no result"
                row.append(f"{size} in {spent.cpu:.1f} s{'' if spent.ended else ', stopped'}")
            yield row
        yield ["All", "", *(f"{total:.1f} s" for total in totals)]

    print_table(["Mutant", "Literals", "`shrink`", "qbfdd"], rows())


def catalogue(args: argparse.Namespace) -> None:
    for tool in args.tools:
        spent = fuzz(tool, args.work / "catalogue", args.seconds, "--faults", 100)
        print(f"## {tool}, {spent.cpu:.0f} s\n\n{spent.output}", flush=True)


PARTS = {"rate": rate, "faults": faults, "mutants": find_mutants, "shrinking": shrinking, "catalogue": catalogue}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--peers", type=lambda text: Path(text).resolve(), help="the folder with QBFuzz and qbfdd")
    parser.add_argument("--work", type=Path, help="keeps the mutants and the faults (default: a temporary folder)")
    parser.add_argument("--seconds", type=float, default=10, help="the CPU time of each campaign")
    parser.add_argument("--mutants", type=int, default=20)
    parser.add_argument("--tools", nargs="+", default=CATALOGUE)
    args = parser.parse_args()
    if not args.peers and {"rate", "mutants", "shrinking"}.intersection(args.parts):
        parser.error("give --peers")
    with tempfile.TemporaryDirectory() as temporary:
        args.work = (args.work or Path(temporary)).resolve()
        for part in args.parts:
            PARTS[part](args)
