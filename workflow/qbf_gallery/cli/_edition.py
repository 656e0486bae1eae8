"""The arguments that several commands share."""

import argparse
from pathlib import Path

from qbf_gallery.locations import DEMO


def add_edition(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("edition", nargs="?", type=Path, default=DEMO, metavar="EDITION", help="default: the demo")


def add_running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cores", type=positive, metavar="N", help="how many runs at once (default: one per core)")
    parser.epilog = "Arguments after -- go to Snakemake, such as `-- --profile slurm`."


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)
