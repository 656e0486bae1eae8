"""`qbf-gallery check FORMULA CERT`"""

import argparse
import functools
from pathlib import Path

from qbf_gallery.cli import _verdicts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", type=Path, metavar="FORMULA", help="QDIMACS, DQDIMACS or QCIR")
    parser.add_argument(
        "certificate",
        type=Path,
        metavar="CERT",
        help="Skolem or Herbrand functions in AIGER, or a zip file of evidence",
    )
    _verdicts.add_options(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.certificates import jobs

    inputs = [_verdicts.shared(args.formula), _verdicts.shared(args.certificate)]
    job = functools.partial(jobs.check, inputs[0], inputs[1], str(args.certificate))
    with _verdicts.cleaning_up_on_signals():
        return _verdicts.announce(args, _verdicts.within_limits(args, job, inputs))
