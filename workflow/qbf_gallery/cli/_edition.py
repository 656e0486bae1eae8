"""The arguments that several commands share."""

import argparse
from pathlib import Path

from qbf_gallery.locations import DEMO


def add_edition(parser: argparse.ArgumentParser) -> None:
    own = Path("edition.yaml")
    parser.add_argument(
        "edition",
        nargs="?",
        type=edition_file,
        default=own if own.is_file() else DEMO,
        metavar="EDITION",
        help="default: edition.yaml if the working folder has one, or else the demo",
    )


def add_running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cores", type=positive, metavar="N", help="how many runs at once (default: one per core)")
    parser.epilog = "Arguments after -- go to Snakemake, such as `-- --profile slurm`."


def edition_file(text: str) -> Path:
    """A folder stands for the edition that `init` wrote there."""
    return Path(text, "edition.yaml") if Path(text).is_dir() else Path(text)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)
