"""`qbf-gallery run [EDITION] [--track T] [--cores N] [-n] [-- SNAKEMAKE ARGS]`"""

import argparse

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)
    parser.add_argument("--track", action="append", default=[], metavar="T", help="only this track; may be repeated")
    parser.add_argument("-n", "--dry-run", action="store_true", help="print the runs left and their CPU hours")
    _edition.add_running(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.control.launch import launch

    return launch(args.edition, args.track, args.cores, args.dry_run, args.snakemake)
