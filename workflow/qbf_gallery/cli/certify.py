"""`qbf-gallery certify FORMULA --trace FILE -o CERT`"""

import argparse
import tempfile
from pathlib import Path

from qbf_gallery.certificates.outcome import Outcome, Progress
from qbf_gallery.cli import _verdicts
from qbf_gallery.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", type=Path, metavar="FORMULA", help="QDIMACS or QCIR")
    parser.add_argument(
        "--trace", type=Path, metavar="FILE", help="text or binary QRP, or Qute's trace (default: run DepQBF for one)"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="CERT",
        help="where a valid certificate goes: ASCII AIGER if the name ends in .aag, and otherwise binary",
    )
    _verdicts.add_options(parser)


def run(args: argparse.Namespace) -> int:
    def work(progress: Progress) -> Outcome:
        from qbf_gallery.certificates import certifying
        from qbf_gallery.files import write_bytes
        from qbf_gallery.formulas.reading import read

        _check_output(args.output, [args.formula, args.trace or args.formula])
        formula = read(args.formula).formula
        if args.trace:
            progress(Outcome("undecided", stage="proof"))
            trace, name = certifying.seekable(args.trace, Path(scratch)), str(args.trace)
        else:
            from qbf_gallery.tools.provision import find_depqbf

            progress(Outcome("undecided", stage="solving"))
            trace, name = certifying.solve(formula, find_depqbf, Path(scratch)), "DepQBF's trace"
        binary = args.output.suffix.lower() != ".aag"
        outcome, certificate = certifying.certify(formula, trace, name=name, binary=binary, progress=progress)
        if certificate is not None:
            write_bytes(args.output, certificate)
        return outcome

    with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as scratch:
        return _verdicts.decide(args, work)


def _check_output(output: Path, inputs: list[Path]) -> None:
    if output.exists() and not output.is_file():
        raise InputError(f"{output}: -o must name a regular file")
    if output.exists() and any(map(output.samefile, inputs)):
        raise InputError(f"{output}: the certificate would overwrite an input")
