"""`qbf-gallery log LOG`"""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="a cell of the `log` column of a table under results/")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.store.finding import store_of
    from qbf_gallery.terminal import printable

    print(printable(store_of(args.log).log(args.log)), end="")
    return 0
