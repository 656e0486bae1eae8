"""Lay out a run's files in the scratch folder, and start it."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qbf_gallery.execute.outcomes import Interrupted, Outcome, Starter
from qbf_gallery.execute.sandbox.sandboxes import MeasureAgain
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.statuses import Status
from qbf_gallery.store.objects import Objects
from qbf_gallery.tools.programs import Program

_NAMES = {"trace": "trace.qrp", "certificate": "certificate.aig"}


class Result(NamedTuple):
    """What came of a call, which may have started several programs."""

    status: Status
    answer: str = ""
    cause: str = ""
    wall_s: float = 0.0
    cpu_s: float = 0.0
    memory_mib: float = 0.0
    exit_code: int | None = None
    waited_s: float = 0.0
    log: bytes = b""
    made: dict[str, Any] | None = None
    grace_s: float = 0.0
    statistics: dict[str, str] | None = None
    """As in a `Record`."""
    not_final: str = ""
    """Why this is no fair measurement, if it is none."""
    scratch_mib: int = 0
    """The scratch space that the run used up, if it did."""

    @classmethod
    def of(cls, outcome: Outcome) -> "Result":
        seen = outcome.measurement
        return cls(
            status=outcome.status,
            answer=outcome.answer,
            cause=outcome.cause,
            wall_s=seen.wall_s,
            cpu_s=seen.cpu_s,
            memory_mib=seen.memory_mib,
            exit_code=seen.exit_code,
            waited_s=seen.waited_s,
            log=outcome.log,
            grace_s=seen.grace_s,
            statistics=outcome.statistics,
            not_final=outcome.not_final,
            scratch_mib=outcome.scratch_mib,
        )

    def after(self, earlier: "Result") -> "Result":
        """The time that the earlier program took to end after its limit counts against the entry."""
        return self._replace(
            wall_s=earlier.wall_s + earlier.grace_s + self.wall_s,
            cpu_s=earlier.cpu_s + self.cpu_s,
            memory_mib=max(earlier.memory_mib, self.memory_mib),
            waited_s=earlier.waited_s + self.waited_s,
            log=earlier.log + self.log,
            statistics=_latest(earlier.statistics or {}, self.statistics or {}) or None,
            not_final=earlier.not_final or self.not_final,
            scratch_mib=earlier.scratch_mib or self.scratch_mib,
        )


def _latest(earlier: dict[str, str], later: dict[str, str]) -> dict[str, str]:
    return {key: later.get(key) or earlier.get(key, "") for key in earlier | later}


class RunExecutor:
    def __init__(self, supervisor: Supervisor, objects: Objects, quota_mib: int) -> None:
        self.objects = objects
        self.starter = Starter(supervisor, quota_mib, objects.folder.parent)
        self._supervisor = supervisor
        self._names: dict[str, str] = {}

    def start(
        self,
        program: Program,
        formula: str | bytes,
        format: str,
        seconds: float,
        memory_mib: int,
        makes: str = "",
        given: Mapping[str, Path] | None = None,
        quota_mib: int = 0,
    ) -> Outcome:
        """`formula` is an object's hash, or the text. Every formula gets the same name, which gives nothing away."""
        self._names = {"input": f"formula.{format}", "output": f"output.{format}", **_NAMES}
        interrupted = False
        while True:
            self._supervisor.clear()
            if isinstance(formula, str):
                self.objects.copy(formula, f"{self._supervisor.folder}/{self._names['input']}")
            else:
                self.file("input").write_bytes(formula)
            for name, path in (given or {}).items():
                os.link(path, self.file(name))
            try:
                return self.starter.start(program, self._names, seconds, memory_mib, makes, quota_mib)
            except MeasureAgain:
                continue
            except Interrupted as interruption:
                if interrupted:  # Twice is the tool's own doing.
                    return interruption.outcome
                interrupted = True

    def file(self, placeholder: str) -> Path:
        return self._supervisor.folder / self._names[placeholder]

    def made(self, placeholder: str) -> Path | None:
        """A file of the last run, moved to where it survives the next."""
        path = self.file(placeholder)
        if path.is_symlink() or not path.is_file() or not path.stat().st_size:
            return None
        return Path(shutil.move(path, self._supervisor.folder.parent / placeholder))
