"""`qbf-gallery fuzz TOOL`"""

import argparse
import math
import random
from pathlib import Path

from qbf_gallery.cli import _edition, _subject, _values


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tool", metavar="TOOL", help="a solver or preprocessor of the edition or the catalogue")
    add("--time", type=_values.seconds, default=60, metavar="S", help="start no formula after this (default: 60)")
    add("--seed", type=int, metavar="N", help="gives the same formulas again (default: a new one)")
    add("--out", type=Path, metavar="DIR", help="where each fault gets a folder (default: faults/TOOL)")
    add("--hang", type=_values.seconds, default=3, metavar="S", help="a tiny formula's time limit (default: 3)")
    add("--faults", type=_edition.positive, default=10, metavar="N", help="stop at this many faults (default: 10)")
    add("--formulas", type=_edition.positive, default=math.inf, metavar="N", help="stop after this many formulas")
    _subject.add_edition(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.fuzzing.campaign import Settings
    from qbf_gallery.fuzzing.reporting import fuzz
    from qbf_gallery.terminal import printable

    seed = random.randrange(10**6) if args.seed is None else args.seed
    settings = Settings(seed, args.time, args.hang, args.faults, args.formulas)
    out = args.out or Path("faults", args.tool)
    found = fuzz(_subject.subject(args), settings, out, lambda text: print(printable(text), flush=True))
    return 1 if found else 0
