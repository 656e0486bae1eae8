"""`qbf-gallery check FORMULA CERT`"""

import argparse
from pathlib import Path

from qbf_gallery.certificates.outcome import Outcome, Progress
from qbf_gallery.cli import _verdicts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", type=Path, metavar="FORMULA", help="QDIMACS, DQDIMACS or QCIR")
    parser.add_argument("certificate", type=Path, metavar="CERT", help="Skolem or Herbrand functions in AIGER")
    _verdicts.add_options(parser)


def run(args: argparse.Namespace) -> int:
    def work(progress: Progress) -> Outcome:
        from qbf_gallery.certificates.checking import check
        from qbf_gallery.formulas.compression import decompressed
        from qbf_gallery.formulas.reading import read
        from qbf_gallery.formulas.refusal import naming

        formula = read(args.formula).formula
        progress(Outcome("undecided", stage="validation"))
        with naming(str(args.certificate)):
            data = decompressed(args.certificate.read_bytes())
        return check(formula, data, str(args.certificate))

    return _verdicts.decide(args, work)
