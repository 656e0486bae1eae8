"""What `certify` and `check` share: their limits, their output and their exit status."""

import argparse
import contextlib
import dataclasses
import json
import math
import os
import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from qbf_gallery.certificates.outcome import Outcome
from qbf_gallery.cli import _values
from qbf_gallery.errors import InputError

if TYPE_CHECKING:
    from qbf_gallery.certificates.jobs import Job

_EXIT_STATUS = {"valid": 0, "invalid": 1, "unreadable": 2, "undecided": 3}
_LONGEST_JSON_REASON = 500


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--time", type=_values.seconds, metavar="S", help="wall-clock limit, such as 15min")
    parser.add_argument("--memory", type=_values.mebibytes, metavar="SIZE", help="memory limit, such as 8G")
    parser.add_argument("--json", action="store_true", help="print the outcome as one line of JSON")


def shared(path: Path) -> Path:
    """A name under which the checker's process can open the file, even if it is one of our descriptors."""
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", str(path).replace("/dev/stdin", "/dev/fd/0"))
    return Path(f"/proc/{os.getpid()}/fd/{found[1]}") if found else path


def is_pipe(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def within_limits(args: argparse.Namespace, job: "Job", inputs: list[Path], disk_mib: int | None = None) -> Outcome:
    from qbf_gallery.certificates import jobs

    if args.time is None and args.memory is None and disk_mib is None:
        return jobs.attempt(job).outcome
    from qbf_gallery.execute.checker import Checker

    # A pipe can be read only once, so its job must not be started twice.
    with Checker(compiled=any(map(is_pipe, inputs))) as checker:
        finding, seen = checker.do(job, args.time or math.inf, args.memory or math.inf, disk_mib or math.inf)
    sys.stderr.write(seen.stderr.decode(errors="replace"))
    return finding.outcome


@contextlib.contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """Turn the signals that end a command into an exception, so that its temporary files are deleted."""
    numbers = signal.SIGTERM, signal.SIGHUP
    usual = [signal.signal(number, lambda number, _frame: sys.exit(128 + number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, usual, strict=True):
            signal.signal(number, handler)


def announce(args: argparse.Namespace, outcome: Outcome) -> int:
    """Print the outcome, and return the exit status."""
    if args.json:
        fields = dataclasses.asdict(outcome)
        del fields["refuted_for"]  # It matters only where a solver has given an answer.
        fields |= {"proves": outcome.proves or "", "reason": outcome.reason[:_LONGEST_JSON_REASON]}
        print(json.dumps(fields))
    if outcome.status == "unreadable":
        raise InputError(outcome.reason)
    if not args.json:
        where = f" (stage: {outcome.stage})" if outcome.status == "undecided" else ""
        print(f"{outcome.status}: {outcome.reason}{where}")
    return _EXIT_STATUS[outcome.status]
