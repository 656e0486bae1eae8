"""`qbf-gallery log LOG`"""

import argparse
import glob
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="a cell of the `log` column of a table under results/")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.errors import InputError
    from qbf_gallery.store.store import Store
    from qbf_gallery.terminal import printable

    journal = glob.escape(args.log.partition(":")[0])
    for path in Path("results").glob(f"*/store/runs/{journal}.log"):
        print(printable(Store(path.parents[1]).log(args.log)), end="")
        return 0
    raise InputError(f"no edition under results/ has the log '{args.log}'; take one from the `log` column of runs.csv")
