"""`qbf-gallery stats FILE...`"""

import argparse
import functools
import sys
from pathlib import Path

from qbf_gallery.cli import reporting_errors

COLUMNS = (
    *("file", "format", "variables", "clauses", "gates", "blocks", "universals", "existentials", "repairs"),
    *("alternations", "prefix", "literals"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="QDIMACS, DQDIMACS or QCIR; plain, gz, bz2, xz or zst")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.formulas.reading import read
    from qbf_gallery.tables import rows_bytes

    def print_row(file: str) -> int:
        reading = read(Path(file))
        row = reading.statistics() | {"file": file, "format": reading.format}
        row["repairs"] = "; ".join(reading.repairs)
        sys.stdout.buffer.write(rows_bytes([[row[column] for column in COLUMNS]]))
        return 0

    sys.stdout.buffer.write(rows_bytes([COLUMNS]))
    # A file that is refused does not keep the others from being read.
    return max(reporting_errors(functools.partial(print_row, file)) for file in args.files)
