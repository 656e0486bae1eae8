"""`qbf-gallery shrink FOLDER`"""

import argparse
from pathlib import Path

from qbf_gallery.cli import _values


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="one of results/<name>/discrepancies")
    parser.add_argument("--solvers", nargs=2, metavar="S", help="default: the suspect and one that contradicts it")
    parser.add_argument("--time", type=_values.seconds, default=60, metavar="S", help="the budget (default: 60)")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.verdicts.shrinking import shrink_discrepancy

    print(shrink_discrepancy(args.folder, args.solvers, args.time))
    return 0
