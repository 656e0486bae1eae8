"""`qbf-gallery export [EDITION] --set S -o FILE`, or `--author NAME`"""

import argparse
from pathlib import Path

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--set", metavar="S", help="this set's formulas, with their table, READMEs and licences")
    what.add_argument("--author", metavar="NAME", help="this author's runs, logs and failing formulas")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".tar.gz or .tar.zst")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.edition.references import nearest
    from qbf_gallery.edition.resolved import edition_in, results_folder
    from qbf_gallery.errors import InputError
    from qbf_gallery.sets.exporting import export
    from qbf_gallery.terminal import printable

    edition = edition_in(args.edition)
    results = results_folder(edition.name)
    if args.author is not None:
        from qbf_gallery.verdicts.own_results import export_own

        print(printable(export_own(edition, results, args.author, args.output)))
        return 0
    if args.set not in edition.sets:
        raise InputError(f"{args.edition} has no set '{args.set}'{nearest(args.set, edition.sets)}")
    ancestry = edition.ancestry([args.set])
    for name in ancestry:
        if not edition.sets[name].redistributable:
            raise InputError(f"{args.edition} marks the set '{name}' as not redistributable")
    sources = [name for name in ancestry if not edition.sets[name].parents]
    print(f"{args.output}: {export(results, args.set, sources, args.output):,} formulas")
    return 0
