"""How `fuzz` and `shrink` find the tool that they try."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from qbf_gallery.cli import _edition

if TYPE_CHECKING:
    from qbf_gallery.fuzzing.subject import Subject


def add_edition(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--edition",
        type=_edition.edition_file,
        help="with this edition's own tools (default: edition.yaml, if the working folder has one)",
    )


def subject(args: argparse.Namespace) -> "Subject":
    from qbf_gallery.edition.loading import load
    from qbf_gallery.fuzzing.subject import Subject
    from qbf_gallery.tools.model import catalogue

    path = args.edition or Path("edition.yaml")
    if not args.edition and not path.exists():
        return Subject.named(args.tool, catalogue(), Path.cwd())
    edition = load(path)
    return Subject.named(args.tool, edition.all_tools, path.absolute().parent, edition.sandbox)
