"""What `certify` and `check` share: their limits, their output and their exit status."""

import argparse
import dataclasses
import json

from qbf_gallery.certificates.limits import Work, within
from qbf_gallery.cli import _values
from qbf_gallery.errors import InputError

_EXIT_STATUS = {"valid": 0, "invalid": 1, "unreadable": 2, "undecided": 3}
_LONGEST_JSON_REASON = 500


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--time", type=_values.seconds, metavar="S", help="wall-clock limit, such as 15min")
    parser.add_argument("--memory", type=_values.mebibytes, metavar="SIZE", help="memory limit, such as 8G")
    parser.add_argument("--json", action="store_true", help="print the outcome as one line of JSON")


def decide(args: argparse.Namespace, work: Work) -> int:
    """Do the work within the limits, and print its outcome."""
    outcome = within(args.time, args.memory, work)
    if args.json:
        fields = {"proves": outcome.proves or "", "reason": outcome.reason[:_LONGEST_JSON_REASON]}
        print(json.dumps(dataclasses.asdict(outcome) | fields))
    if outcome.status == "unreadable":
        raise InputError(outcome.reason)
    if not args.json:
        where = f" (stage: {outcome.stage})" if outcome.status == "undecided" else ""
        print(f"{outcome.status}: {outcome.reason}{where}")
        if outcome.status == "valid" and outcome.proof_steps is not None:
            steps = f"{outcome.needed_steps:,} of the trace's {outcome.proof_steps:,} steps"
            print(f"{args.output}: {outcome.certificate_gates:,} gates, from {steps}")
    return _EXIT_STATUS[outcome.status]
