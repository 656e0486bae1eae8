"""`qbf-gallery replay LOG [--keep DIR] [-- PREFIX...]`"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="a cell of the `log` column of a table under results/")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the formula and a run.sh in this folder")
    parser.epilog = "Arguments after -- go before the command, such as `-- gdb --args`."


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.control.replaying import replay

    replay(args.log, args.keep, args.snakemake)
    return 0
