"""Calling a scheduler that may be busy, silent, or at a limit."""

import re
import subprocess
from collections.abc import Mapping, Sequence

_ANSWER_S = 60
LONGEST_REFUSAL_S = 6 * 3600
"""After refusing all jobs for so long, a scheduler is given up on."""

# These are the words in which Slurm, PBS, SGE and LSF refuse a job that they will never take.
_FOR_GOOD = re.compile(
    r"invalid(?! (authentication )?credential)|unrecognized option|illegal|unknown (queue|resource|option)"
    r"|no such queue|no partition specified|command not found|: not found|permission denied|(not|than) permitted"
    r"|configuration is not available|can ?not be satisfied|(qos|assoc)max\w*per(job|node)",
    re.IGNORECASE,
)


class Refused(Exception):
    """The scheduler's command failed, or gave no answer. The message is one line."""

    @property
    def for_good(self) -> bool:
        return bool(_FOR_GOOD.search(str(self)))


def ask(command: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
    """The output of one of the scheduler's commands."""
    try:
        done = subprocess.run(
            command, input="", capture_output=True, text=True, errors="replace", timeout=_ANSWER_S, env=variables
        )
    except subprocess.TimeoutExpired:
        raise Refused(f"{command[0]} gave no answer within {_ANSWER_S} s") from None
    except FileNotFoundError:
        raise Refused(f"{command[0]}: command not found") from None
    except OSError as error:  # A busy login node may have no process to spare.
        raise Refused(f"{command[0]}: {error.strerror}") from None
    if done.returncode:
        lines = dict.fromkeys((done.stderr or done.stdout).strip().splitlines())
        raise Refused("; ".join(lines)[:400] or f"{command[0]} ended with exit code {done.returncode}")
    return done.stdout


def job_id(answer: str) -> str:
    """The id in a scheduler's answer to a submission. Sites add lines of their own, which may hold other numbers."""
    patterns = (
        r"^(\d+)(;\S+)?$",  # `sbatch --parsable` prints "12", or "12;cluster".
        r"^(\d+\.[\w.-]+)$",  # PBS prints "12.server".
        r"^(?:Your job|Job|Submitted batch job) <?(\d+)",  # SGE, LSF, and plain `sbatch`.
        r"(\d+)\D*\Z",  # For any other scheduler, it is the last number.
    )
    for pattern in patterns:
        if found := re.search(pattern, answer, re.MULTILINE):
            return found[1]
    raise Refused(f"there is no job id in its answer: {' '.join(answer.split())[:200]}")


def pause_after(refusals: int) -> float:
    """The seconds to wait after so many refusals in a row."""
    return min(2.0 ** min(refusals, 10), 60)
