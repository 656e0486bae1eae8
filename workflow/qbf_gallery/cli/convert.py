"""`qbf-gallery convert IN OUT`"""

import argparse
import sys
from pathlib import Path

from qbf_gallery.errors import InputError

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="IN", help="QDIMACS, DQDIMACS or QCIR; plain, gz, bz2, xz or zst")
    parser.add_argument(
        "target",
        type=Path,
        metavar="OUT",
        help="ends in .qdimacs, .dqdimacs, .qcir or .smt2, which .gz, .bz2, .xz or .zst may follow",
    )


def run(args: argparse.Namespace) -> int:
    from xopen import xopen

    from qbf_gallery.files import replacing
    from qbf_gallery.formulas.conversion import TARGETS, convert
    from qbf_gallery.formulas.reading import read
    from qbf_gallery.formulas.refusal import naming

    name = Path(args.target.name.lower())
    compression = name.suffix[1:] if name.suffix in _COMPRESSIONS else None
    target = Path(name.stem if compression else name).suffix[1:]
    if target not in TARGETS:
        raise InputError(f"{args.target}: the name must end in one of .{', .'.join(TARGETS)}")
    reading = read(args.source)
    formula, repairs = reading.formula, reading.repairs
    del reading  # and with it the text
    with naming(str(args.source)):
        data = convert(formula, target)
    with replacing(args.target) as partial, xopen(partial, "wb", threads=0, format=compression) as file:
        file.write(data)
    if repairs:
        print(f"{args.source}: repaired: {'; '.join(repairs)}", file=sys.stderr)
    return 0
