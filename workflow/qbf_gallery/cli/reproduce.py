"""`qbf-gallery reproduce FILE [--track T] [--sample N]`"""

import argparse

from qbf_gallery.cli import _archive, _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _archive.add_archive(parser)
    parser.add_argument("--sample", type=_edition.positive, metavar="N", help="only N formulas of each track")
    parser.add_argument("--seed", type=int, default=1, help="for the sample (default: 1)")
    _archive.add_running(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.archive.opening import opened
    from qbf_gallery.archive.reproducing import reproduce

    with opened(args.archive, args.supply) as archive:
        _archive.show([f"This runs the executables in {args.archive}. `verify` runs none."])
        name = args.name or f"{archive.resolved.edition.name[:85]}-reproduced"
        _archive.show(reproduce(archive, name, args.track, args.sample, args.seed, _archive.launcher(args)))
    return 0
