"""Run one command of a tool on a file as it is, and say what went wrong."""

import contextlib
import re
import tempfile
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.execute import machine
from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.outcomes import STANDARD_ERROR
from qbf_gallery.execute.single import SingleRuns
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.execute.transforming import Transformer
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.statuses import Status
from qbf_gallery.store.objects import Objects
from qbf_gallery.tools.programs import Program

_QUOTA_MIB = 10240
_TELLING_LINE = re.compile(r"^SUMMARY: .*|^.*(?:[Aa]ssert|panicked at|runtime error:).*", re.MULTILINE)
_BROKE_DOWN = re.compile(r"ended by signal|exit code 1[3-5]\d|Sanitizer|[Aa]ssert|panicked at|^Traceback", re.MULTILINE)
# A line number of the tool's source tells faults apart. All other numbers differ from formula to formula.
_NUMBERS = re.compile(r"(\.(?:[ch]|cc|hh|[ch]pp|rs|py|java|go|ml|hs):\d+)|0x[0-9a-f]+|-?\d+(?:[ ,]+-?\d+)*")
_LONGEST_DETAIL = 200


class Kind(StrEnum):
    WRONG = "wrong answer"
    CHANGED = "changed value"
    CRASH = "crash"
    ERROR = "error"
    """The tool ended in good order, but refused the formula or wrote something unusable."""
    HANG = "hang"
    MEMORY = "out of memory"
    PROOF = "invalid proof"


class Symptom(NamedTuple):
    """Runs with equal symptoms are taken to show the same fault."""

    kind: Kind
    detail: str = ""


class Observation(NamedTuple):
    symptom: Symptom | None
    result: Result
    data: bytes
    output: bytes = b""
    """What a preprocessor wrote."""


Valuer = Callable[[Draft], str]
"""Gives a formula's value, or nothing."""


@contextlib.contextmanager
def run_executor() -> Iterator[RunExecutor]:
    with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as folder, Supervisor() as supervisor:
        yield RunExecutor(supervisor, Objects(Path(folder, "objects")), _QUOTA_MIB)


class Command:
    """A tool's `command`, or one of those that write proofs."""

    def __init__(self, executor: RunExecutor, program: Program, key: str, valuer: Valuer, memory_mib: int = 0) -> None:
        self.program, self.key, self.valuer = program, key, valuer
        self._executor = executor
        self._memory_mib = min(memory_mib or machine.memory_mib(), machine.memory_mib())
        self._transformer = Transformer(executor)
        self._single_runs = SingleRuns(executor)

    def observe(self, data: bytes, format: str, seconds: float, value: Callable[[], str]) -> Observation:
        """`value` gives the formula's value, and is called only if the run has something to compare it with."""
        output, left = b"", None
        if format not in self.program.formats or self.program.kind not in ("solver", "preprocessor"):
            result = self._single_runs.run(self.program, data, format, seconds, self._memory_mib)
        elif self.program.kind == "solver":
            result = Result.of(self._executor.start(self.program, data, format, seconds, self._memory_mib))
        else:
            result, output = self._transformer.start(self.program, data, format, seconds, self._memory_mib)
            result, left = self._transformer.judge(result, output, format)
        # From now on, a wrapper that cannot start a program has a fault on that formula, and is not just badly set up.
        self._executor.starter.known_to_start.update(leaf.identity for leaf in self.program.leaves())
        symptom = _failure(result)
        if result.answer and value() not in ("", result.answer):
            symptom = Symptom(Kind.WRONG, f"says {result.answer}")
        elif left and (before := value()) and self.valuer(Draft.of(left.formula)) not in ("", before):
            symptom = Symptom(Kind.CHANGED, f"its output is no longer {before}")
        for attempt in (result.made or {}).get("attempts", ()):
            symptom = symptom or _bad_proof(attempt["failure"], attempt.get("reason", ""))
            if certificate := attempt.get("certificate"):
                self._executor.objects.path(certificate).unlink(missing_ok=True)
        return Observation(symptom, result, data, output)


def _failure(result: Result) -> Symptom | None:
    if result.status == Status.ERROR:
        log = result.log.decode(errors="replace")
        said = log.rpartition(STANDARD_ERROR.decode())[2] if STANDARD_ERROR in result.log else ""
        telling = _TELLING_LINE.findall(said) or [line for line in said.rstrip().split("\n")[:-1] if line.strip()][-1:]
        kind = Kind.CRASH if _BROKE_DOWN.search(f"{result.cause}\n{said}") else Kind.ERROR
        cause = _general(result.cause) if result.cause.startswith("its output") else result.cause
        return Symptom(kind, ": ".join([cause, *map(_general, telling[-1:])]))
    if result.not_final:
        return None
    return {Status.TIMEOUT: Symptom(Kind.HANG), Status.MEMOUT: Symptom(Kind.MEMORY)}.get(result.status)


def _bad_proof(failure: str, reason: str) -> Symptom | None:
    if failure.startswith(("invalid", "unreadable", "it proves the opposite")):
        return Symptom(Kind.PROOF, _general(reason or failure))
    return None


def _general(text: str) -> str:
    return _NUMBERS.sub(lambda match: match[1] or "N", text.strip())[:_LONGEST_DETAIL]
