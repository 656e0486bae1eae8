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
    from qbf_gallery.edition.resolved import resolver_for
    from qbf_gallery.errors import InputError
    from qbf_gallery.fuzzing.subject import Subject
    from qbf_gallery.tools.model import catalogue
    from qbf_gallery.tools.resolving import Resolver

    path = args.edition or Path("edition.yaml")
    if not args.edition and not path.exists():
        return Subject.named(args.tool, Resolver(catalogue(), Path.cwd()))
    edition = load(path)
    if args.tool in edition.all_tools and (entries := edition.entries_of(args.tool)) != [args.tool]:
        raise InputError(f"{args.tool} is a grid; name one of its entries, such as '{entries[0]}'")
    return Subject.named(args.tool, resolver_for(edition, path.absolute().parent, [path], with_store=False))
