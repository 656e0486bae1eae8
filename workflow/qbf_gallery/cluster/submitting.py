"""Calling a scheduler that may be busy, silent, or at a limit."""

import re
import subprocess
from collections.abc import Sequence

_ANSWER_S = 60
LONGEST_REFUSAL_S = 6 * 3600
"""After refusing all jobs for so long, a scheduler is given up on."""

# These are the words in which Slurm, PBS, SGE and LSF refuse a job that they will never take.
_FOR_GOOD = re.compile(
    r"invalid|unrecognized option|illegal|unknown (queue|resource|option)|no such queue|command not found|: not found"
    r"|configuration is not available|can ?not be satisfied|permission denied|not permitted",
    re.IGNORECASE,
)


class Refused(Exception):
    """The scheduler's command failed, or gave no answer. The message is one line."""

    @property
    def for_good(self) -> bool:
        return bool(_FOR_GOOD.search(str(self)))


def ask(command: Sequence[str]) -> str:
    """The output of one of the scheduler's commands."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_ANSWER_S)
    except subprocess.TimeoutExpired:
        raise Refused(f"{command[0]} gave no answer within {_ANSWER_S} s") from None
    except FileNotFoundError:
        raise Refused(f"{command[0]}: command not found") from None
    if done.returncode:
        lines = dict.fromkeys((done.stderr or done.stdout).strip().splitlines())
        raise Refused("; ".join(lines)[:400] or f"{command[0]} ended with exit code {done.returncode}")
    return done.stdout


def pause_after(refusals: int) -> float:
    """The seconds to wait after so many refusals in a row."""
    return min(2.0 ** min(refusals, 10), 60)
