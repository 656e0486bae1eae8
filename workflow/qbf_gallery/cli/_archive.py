"""What the commands that read an archive share."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from qbf_gallery.cli import _edition, _values
from qbf_gallery.errors import GalleryError
from qbf_gallery.terminal import printable


def add_archive(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, metavar="FILE")
    parser.add_argument(
        "--supply", type=Path, action="append", default=[], metavar="DIR", help="where withheld formulas and tools are"
    )


def add_running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--track", action="append", default=[], metavar="T", help="only this track; may be repeated")
    parser.add_argument(
        "--name", type=_values.explained(_name), help="the new edition's name, and so its folder under results/"
    )
    _edition.add_running(parser)


def _name(text: str) -> str:
    from qbf_gallery.values import checked_name

    return checked_name(text)


def launcher(args: argparse.Namespace) -> Callable[[Path], None]:
    """Snakemake starts only once in a process, and one command may need several editions."""

    def launch(path: Path) -> None:
        import subprocess

        command = [
            sys.executable,
            "-P",
            "-m",
            "qbf_gallery",
            "run",
            str(path),
            *["--cores", str(args.cores)] * bool(args.cores),
        ]
        if subprocess.run([*command, "--", *args.snakemake], stdout=subprocess.DEVNULL, check=False).returncode:
            raise GalleryError("the runs could not be finished; the same command carries on")

    return launch


def show(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), flush=True)
