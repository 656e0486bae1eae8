"""Checking Bloqqer's largest complete proofs, beside qrat-trim.

python bench/qrat.py QRAT_TRIM CORPUS

CORPUS has qdimacs/FAMILY/FILE. Times are CPU seconds. Ours is all of `certify --trace PROOF -o CERT.zip` without
Python's start-up, and then all of `check` on that file. qrat-trim gets each proof rewritten into its own dialect.
"""

import argparse
import functools
import re
import tempfile
from pathlib import Path

from timing import print_table

from qbf_gallery.certificates import jobs
from qbf_gallery.errors import InputError
from qbf_gallery.execute.checker import Checker
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import read
from qbf_gallery.tools.provision import provide

MEMORY_MIB = DISK_MIB = 8192


def largest_proofs(supervisor, corpus, seconds, count, folder):
    """Each is a size, a name, Bloqqer's exit code, and the files of the formula and the proof."""
    bloqqer, found = provide("bloqqer").argv[0], []
    for number, path in enumerate(sorted(corpus.glob("qdimacs/*/*"))):
        formula, proof = folder / f"{number}.qdimacs", folder / f"{number}.qrat"
        try:
            formula.write_bytes(convert(read(path).formula, "qdimacs"))
        except InputError:
            continue
        supervisor.clear()
        run = supervisor.run([bloqqer, "-n", f"--qrat={proof}", str(formula)], {}, seconds, MEMORY_MIB, DISK_MIB)
        found.append(
            (proof.stat().st_size if run.exit_code in (10, 20) else -1, path.name, run.exit_code, formula, proof)
        )
        found.sort(reverse=True)
        while len(found) > count:
            found.pop()[-1].unlink()
    return [entry for entry in found if entry[0] >= 0]


def for_qrat_trim(proof, true):
    """It reads no text after the 0, and with -S it takes a reduction only as an addition and a deletion."""
    proof = re.sub(rb"(?m)(?<![\d-])0 .*$", b"0", proof)
    return re.sub(rb"(?m)^u (-?\d+) (.*)$", rb"\2\nd \1 \2", proof) if true else proof


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("qrat_trim", type=Path, metavar="QRAT_TRIM")
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--solving", type=float, default=2, help="Bloqqer's seconds for a formula (default: 2)")
    parser.add_argument("--limit", type=float, default=20, help="seconds for each check (default: 20)")
    args = parser.parse_args()
    rows, totals = [], [0.0, 0.0, 0.0]
    with tempfile.TemporaryDirectory() as scratch, Supervisor() as supervisor, Checker(compiled=True) as checker:
        folder = Path(scratch)
        for size, name, code, formula, proof in largest_proofs(supervisor, args.corpus, args.solving, 10, folder):
            bundle, theirs = folder / "evidence.zip", folder / "theirs.qrat"
            bundle.unlink(missing_ok=True)
            made = checker.do(
                functools.partial(jobs.certify, formula, proof, name, "zip", bundle), args.limit, MEMORY_MIB
            )
            checked = checker.do(functools.partial(jobs.check, formula, bundle, name), args.limit, MEMORY_MIB)
            theirs.write_bytes(for_qrat_trim(proof.read_bytes(), code == 10))
            argv = [str(args.qrat_trim.resolve()), str(formula), str(theirs), *(["-S"] if code == 10 else [])]
            peer = supervisor.run(argv, {}, args.limit, MEMORY_MIB, DISK_MIB, watch=[b"s VERIFIED"])
            seconds = [made.measurement.cpu_s, checked.measurement.cpu_s, peer.cpu_s]
            totals = [total + own for total, own in zip(totals, seconds, strict=True)]
            said = [checked.finding.outcome.status, "verified" if peer.lines else peer.stopped or "not verified"]
            rows.append([name[:40], f"{size / 1e6:.0f} MB", *(f"{own:.2f} s" for own in seconds), ", ".join(said)])
    rows.append(["All", "", *(f"{total:.1f} s" for total in totals), ""])
    rows.append(["Ratio (target: at most 0.5)", "", *(f"{total / totals[2]:.2f}" for total in totals[:2]), "", ""])
    print_table(["Formula", "Proof", "certify", "check", "qrat-trim", "Outcomes"], rows)


if __name__ == "__main__":
    main()
