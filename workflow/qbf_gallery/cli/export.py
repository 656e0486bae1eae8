"""`qbf-gallery export [EDITION] --set S -o FILE`"""

import argparse
from pathlib import Path

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)
    parser.add_argument("--set", required=True, metavar="S")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".tar.gz or .tar.zst")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.edition.references import nearest
    from qbf_gallery.edition.resolved import edition_in, results_folder
    from qbf_gallery.errors import InputError
    from qbf_gallery.sets.exporting import export

    edition = edition_in(args.edition)
    if args.set not in edition.sets:
        raise InputError(f"{args.edition} has no set '{args.set}'{nearest(args.set, edition.sets)}")
    for name in (name for name in edition.ancestry([args.set]) if not edition.sets[name].redistributable):
        raise InputError(f"{args.edition} marks the set '{name}' as not redistributable")
    print(f"{args.output}: {export(results_folder(edition.name), args.set, args.output):,} formulas")
    return 0
