"""The crafted track's formulas, beside QBFFam. Times are CPU seconds, with start-up and with writing the files.

python bench/generators.py [QBFFAM]

QBFFAM is a checkout of marseidl/qbffam. Without it, only this project is measured.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from qbf_gallery.generators.registry import GENERATORS, generate

TRACK = "CR EQ KBKF LDKBKF LDPARITY PARITY TRAPDOOR MIRRORCR TWINCR TWINEQ QRETRUEKBKF REVTWINMODEQ TRUEKBKF TRUEPARITY"
COMMAND = [sys.executable, "-m", "qbf_gallery", "generate"]
# QBFFam prints one formula per start. This runs it for many in one interpreter, which spares it the starts.
IN_ONE_PROCESS = """
import contextlib, sys
program, folder, names = sys.argv[1:]
code = compile(open(program).read(), program, "exec")
for name in names.split(","):
    for size in range(5, 76):
        sys.argv = [program, name, str(size)]
        with open(f"{folder}/{name}-{size}", "w") as file, contextlib.redirect_stdout(file):
            with contextlib.suppress(SystemExit):
                exec(code, {"__name__": "__main__"})
"""


def cpu(*commands):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        with tempfile.TemporaryFile() as output:
            subprocess.run(command, stdout=output, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ours(names):
    with tempfile.TemporaryDirectory() as folder:
        return cpu([*COMMAND, ",".join(names), "5..75", "--out", folder])


def peer_name(name):
    return GENERATORS[name].alias or name


def content(text):
    """The header, blocks and clauses in order, apart from the order within each and the splitting of blocks."""
    rows = [line.split() for line in text.splitlines() if line.strip() and not line.startswith(b"c")]
    prefix = groupby((row for row in rows[1:] if row[0].isalpha()), key=lambda row: row[0])
    blocks = [(letter, sorted(v for row in group for v in row[1:-1])) for letter, group in prefix]
    return rows[0], blocks, [sorted(row) for row in rows if not row[0].isalpha()]


def row(what, mine, theirs, target=""):
    print(f"| {what} | {mine:.2f} s ({theirs / mine:.1f}×) | {theirs:.2f} s | {target} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qbffam", nargs="?", type=Path)
    checkout = parser.parse_args().qbffam

    cpu([*COMMAND, "TRAPDOOR", "75"])  # compiles the writer, once per installation
    print("| What | Measured | Peer | Target |\n|---|---|---|---|")
    print(f"| The crafted track's 994 formulas | {ours(TRACK.split()):.2f} s | | |", flush=True)
    if checkout is None:
        return
    peer = [sys.executable, str(checkout / "qbffam.py")]
    for name in (g.name for g in GENERATORS.values() if g.answer and not g.reconstructed):
        for formula in generate(name, [2, 3, 12], {}, 1, 1):
            theirs = subprocess.check_output([*peer, peer_name(name), str(formula.size)])
            assert content(formula.data) == content(theirs), f"{formula.name} differs from QBFFam's"

    both = [name for name in TRACK.split() if not GENERATORS[name].reconstructed]
    mine = ours(both)
    starts = [[*peer, peer_name(name), str(size)] for name in both for size in range(5, 76)]
    row(f"The {len(starts)} that QBFFam has", mine, cpu(*starts), "2×")
    with tempfile.TemporaryDirectory() as folder:
        theirs = cpu([sys.executable, "-c", IN_ONE_PROCESS, peer[1], folder, ",".join(map(peer_name, both))])
    row("The same, with QBFFam in one process", mine, theirs, "2×")
    for name, size in (("KBKF", "10"), ("TRAPDOOR", "150")):
        row(f"One formula: {name} {size}", cpu([*COMMAND, name, size]), cpu([*peer, peer_name(name), size]))


if __name__ == "__main__":
    main()
