"""Our own checker's jobs, done one at a time under the same limits as any run."""

import atexit
import functools
import math
import os
import pickle
import sys
from dataclasses import replace
from typing import NamedTuple

from qbf_gallery.certificates import jobs
from qbf_gallery.certificates.jobs import Finding, Job
from qbf_gallery.execute.supervision import Measurement, Supervisor
from qbf_gallery.locations import cache_folder

JOB, FINDING = "job", "finding"
COMPILED, INTERPRETED = "compiled", "interpreted"
NEEDS_COMPILED = 75
"""The exit status of a job that is too large for the interpreter, in a checker that has not loaded numba."""

OUT_OF_TIME = "out of time"
_REASONS = {"timeout": OUT_OF_TIME, "starved": OUT_OF_TIME, "memout": "out of memory", "quota": "out of disk space"}
_NO_LIMIT = 10**8


class Done(NamedTuple):
    finding: Finding
    measurement: Measurement


class Checker(Supervisor):
    """A job's files in `folder` stay until the next job."""

    def __init__(self, compiled: bool = False) -> None:
        """A job may be started twice, unless the checker is `compiled` from the start."""
        super().__init__()
        self._mode = COMPILED if compiled else INTERPRETED

    def command(self) -> list[str]:
        return [sys.executable, "-P", "-m", "qbf_gallery.execute.checker_process"]

    def variables(self) -> dict[str, str]:
        return {**os.environ, "QBF_GALLERY_CACHE": str(cache_folder())}

    def do(self, job: Job, seconds: float, memory_mib: float, disk_mib: float = math.inf) -> Done:
        """A limit may be infinite. Loading numba, and compiling, count towards none of them."""
        self.clear()
        (self.folder / JOB).write_bytes(pickle.dumps((job, os.getcwd())))
        seen = self.run([self._mode], {}, min(seconds, _NO_LIMIT), memory_mib, disk_mib)
        if seen.exit_code == NEEDS_COMPILED and self._mode == INTERPRETED:
            self._mode = COMPILED
            return self.do(job, seconds, memory_mib, disk_mib)
        written = self.folder / FINDING
        finding = pickle.loads(written.read_bytes()) if written.exists() else Finding(jobs.START)
        if seen.stopped or seen.exit_code:
            ended = f"the checker ended with status {seen.exit_code}, perhaps for want of memory"
            reason = _REASONS.get(seen.stopped, ended)
            finding = Finding(replace(finding.outcome, status="undecided", proves=None, refuted=False, reason=reason))
        return Done(finding, seen)


@functools.cache
def shared_checker() -> Checker:
    """The one checker of this process. A batch thus loads numba at most once."""
    checker = Checker()
    atexit.register(checker.__exit__)
    return checker
