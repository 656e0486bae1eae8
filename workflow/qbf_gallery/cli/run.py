"""`qbf-gallery run [EDITION] [--track T] [--cores N] [-n] [--fail-on KINDS] [-- SNAKEMAKE ARGS]`"""

import argparse

from qbf_gallery.cli import _edition, _values
from qbf_gallery.control.gate import FAULTS, faults
from qbf_gallery.errors import GalleryError
from qbf_gallery.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)
    parser.add_argument("--track", action="append", default=[], metavar="T", help="only this track; may be repeated")
    parser.add_argument("-n", "--dry-run", action="store_true", help="print the runs left and their CPU hours")
    parser.add_argument(
        "--fail-on",
        type=_values.some_of(FAULTS),
        default=[],
        metavar="KINDS",
        help=f"exit with 1 if a track has any of these: {','.join(FAULTS)}",
    )
    _edition.add_running(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.control.launch import launch
    from qbf_gallery.edition.resolved import edition_in, results_folder

    status = launch(args.edition, args.track, args.cores, args.dry_run, args.snakemake)
    if status == 0 and args.fail_on and not args.dry_run:
        found = faults(results_folder(edition_in(args.edition).name), args.track, args.fail_on)
        if found:
            raise GalleryError(printable("; ".join(found)))
    return status
