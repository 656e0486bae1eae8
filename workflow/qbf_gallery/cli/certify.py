"""`qbf-gallery certify FORMULA [--trace FILE] -o CERT`"""

import argparse
import functools
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from qbf_gallery.certificates.outcome import Outcome
from qbf_gallery.cli import _values, _verdicts

if TYPE_CHECKING:
    from qbf_gallery.certificates.jobs import Form

_QUIET_S = 2
_FORMS: dict[str, "Form"] = {".aag": "aag", ".zip": "zip"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", type=Path, metavar="FORMULA", help="QDIMACS, DQDIMACS or QCIR")
    parser.add_argument(
        "--trace",
        type=Path,
        metavar="FILE",
        help="text or binary QRP, Qute's trace, or QRAT (default: run several solvers for a proof)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="CERT",
        help="where a valid certificate goes: evidence of any kind if the name ends in .zip, functions in ASCII AIGER "
        "if it ends in .aag, and otherwise in binary AIGER",
    )
    parser.add_argument(
        "--disk", type=_values.mebibytes, metavar="SIZE", help="limit on the solvers' proofs in TMPDIR (default: 4G)"
    )
    _verdicts.add_options(parser)


def run(args: argparse.Namespace) -> int:
    form = _FORMS.get(args.output.suffix.lower(), "aig")
    route = ""
    with _verdicts.cleaning_up_on_signals():
        if fault := _output_fault(args.output, [args.formula, args.trace or args.formula]):
            outcome = Outcome("unreadable", reason=f"{args.output}: {fault}", stage="formula")
        elif args.trace:
            outcome = _from_trace(args, form)
        else:
            outcome, route = _from_solvers(args, form)
    status = _verdicts.announce(args, outcome)
    if outcome.status == "valid" and not args.json:
        print(f"{args.output}: {_description(outcome, route, args.output)}")
    return status


def _from_trace(args: argparse.Namespace, form: "Form") -> Outcome:
    from qbf_gallery.certificates import jobs

    inputs = [_verdicts.shared(args.formula), _verdicts.shared(args.trace)]
    job = functools.partial(jobs.certify, inputs[0], inputs[1], str(args.trace), form, args.output)
    return _verdicts.within_limits(args, job, inputs, args.disk)


def _from_solvers(args: argparse.Namespace, form: "Form") -> tuple[Outcome, str]:
    from qbf_gallery import files
    from qbf_gallery.errors import GalleryError, explained
    from qbf_gallery.execute.seeking import DISK_MIB, seek_evidence

    def tell(seconds: float, line: str) -> None:
        if seconds >= _QUIET_S:
            print(f"[{seconds:.0f} s] {line}", file=sys.stderr, flush=True)

    try:
        formula = args.formula.read_bytes() if _verdicts.is_pipe(args.formula) else _verdicts.shared(args.formula)
        sought = seek_evidence(formula, args.time or math.inf, args.memory, args.disk or DISK_MIB, form, tell)
        if sought.evidence is not None:
            files.write_bytes(args.output, sought.evidence)
    except (GalleryError, OSError) as error:  # Their usual exit status is 1, which here means invalid.
        return Outcome("undecided", reason=explained(error)[1], stage="solving"), ""
    return sought.outcome, sought.route


def _description(outcome: Outcome, route: str, output: Path) -> str:
    has_gates = outcome.certificate_gates is not None and output.suffix.lower() != ".zip"
    text = f"{outcome.certificate_gates:,} gates" if has_gates else f"{output.stat().st_size:,} bytes"
    if outcome.needed_steps is not None:
        text += f", from {outcome.needed_steps:,} of the trace's {outcome.proof_steps:,} steps"
    return f"{text}; found by {route}" if route else text


def _output_fault(output: Path, inputs: list[Path]) -> str:
    if output.exists() and not output.is_file():
        return "-o must name a regular file"
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        return "the certificate would overwrite an input"
    return ""
