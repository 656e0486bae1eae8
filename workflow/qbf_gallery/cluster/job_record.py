"""A job's own record of whether it has started, is alive, or has ended. It needs no word from the scheduler.

On the node, this module runs the job: `python -m qbf_gallery.cluster.job_record RECORD SCRIPT`.
"""

import contextlib
import itertools
import os
import shlex
import signal
import subprocess
import sys
from enum import Enum, auto
from pathlib import Path

import psutil

from qbf_gallery import leases
from qbf_gallery.files import write_bytes


class JobState(Enum):
    NOT_STARTED = auto()
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    DIED = auto()
    """It has started, and has fallen silent without an exit code, as when its node fails."""


class JobRecord:
    def __init__(self, path: Path) -> None:
        """`path` is the script that is submitted. The record's files differ from it in their extensions."""
        self.path = path
        self._started, self._exit_code = path.with_suffix(".started"), path.with_suffix(".exit")

    @classmethod
    def create(cls, script: Path) -> "JobRecord":
        """Wrap one of Snakemake's job scripts.

        An earlier copy of the job may still be queued, as when the scheduler took it without saying so. All copies
        share one record until one of them starts, and only that one does the work.
        """
        for attempt in itertools.count(1):
            record = cls(script.with_name(f"{script.stem.replace('.', '-')}-{attempt}.sh"))
            if not record._started.exists():
                break
        command = [sys.executable, "-P", "-m", "qbf_gallery.cluster.job_record", str(record.path), str(script)]
        write_bytes(record.path, os.fsencode(f"#!/bin/sh\nexec {shlex.join(command)}\n"))
        record.path.chmod(0o755)
        return record

    def state(self) -> JobState:
        # The job writes these three in this order, and gives up its lease last.
        started = self._started.exists()
        alive = started and leases.is_held(self.path)
        if self._exit_code.exists():
            return JobState.SUCCEEDED if self._exit_code.read_text() == "0" else JobState.FAILED
        if not started:
            return JobState.NOT_STARTED
        return JobState.RUNNING if alive else JobState.DIED

    def run(self, script: Path) -> int:
        """Snakemake deletes the folder of its job scripts when it stops, as after Ctrl-C. That revokes our lease.

        So the job ends even if the scheduler was never told to cancel it.
        """
        if self._started.exists():
            return 0
        with leases.holding(self.path, wait=True):
            if self._started.exists():  # Another copy has started at the same moment.
                return 0
            self._started.touch()
            job = subprocess.Popen(["/bin/sh", script])
            # A scheduler signals all processes of a job. This one stays to record how the others end.
            for number in (signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)
            signal.signal(signal.SIGINT, _end_descendants)
            status = job.wait()
            if self.path.exists():
                write_bytes(self._exit_code, str(status).encode())
        return status


def _end_descendants(_number: int, _frame: object) -> None:
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            process.terminate()


if __name__ == "__main__":
    sys.exit(JobRecord(Path(sys.argv[1])).run(Path(sys.argv[2])))
