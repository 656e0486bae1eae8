"""`qbf-gallery archive [EDITION] -o FILE`"""

import argparse
from pathlib import Path

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".tar.gz or .tar.zst")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.archive.packing import pack
    from qbf_gallery.control.finished import finished_case
    from qbf_gallery.control.lock import lock_edition
    from qbf_gallery.edition.resolved import resolve, results_folder

    resolved = resolve(args.edition)
    with lock_edition(results_folder(resolved.edition.name)):
        pack(finished_case(resolved, with_report=True), args.output)
    print(f"{args.output}: {args.output.stat().st_size / 2**20:,.1f} MiB")
    return 0
