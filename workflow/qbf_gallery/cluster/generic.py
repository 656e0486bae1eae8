"""The commands that the profile `cluster` gives to Snakemake's generic executor, for PBS, SGE, LSF and others.

    python -m qbf_gallery.cluster.generic submit COMMAND... SCRIPT
    python -m qbf_gallery.cluster.generic status ID

A site gives only its command for submitting. Whether a job is done or dead is read from the job's own record.
"""

import os
import shlex
import sys
import time
from pathlib import Path

from qbf_gallery.cluster.job_record import JobRecord, JobState
from qbf_gallery.cluster.submitting import LONGEST_REFUSAL_S, Refused, ask, job_id, pause_after
from qbf_gallery.files import write_bytes

COMMAND = shlex.join([sys.executable, "-P", "-m", "qbf_gallery.cluster.generic"])
LONGEST_QUEUE_S = 24 * 3600
"""A job that has not started by then may have been deleted, and is submitted again. The first copy does the work."""


def _pointer(job: str) -> Path:
    """The file that holds the path of the job's record."""
    return Path(".snakemake", "cluster_jobs", job)


def submit(command: list[str], script: Path) -> str:
    """Wait until the scheduler takes the job, and return its id."""
    record = JobRecord.create(script)
    began, refusals = time.monotonic(), 0
    while True:
        try:
            answer = ask([*command, str(record.path)])
            break
        except Refused as refusal:
            if refusal.for_good or time.monotonic() - began > LONGEST_REFUSAL_S:
                raise
            if not refusals:
                print(f"The scheduler takes no job for now ({refusal}). It is tried again.", file=sys.stderr)
            refusals += 1
            time.sleep(pause_after(refusals))
    job = job_id(answer)
    write_bytes(_pointer(job), bytes(record.path))
    return job


def status(job: str) -> str:
    """One of the three words that Snakemake expects."""
    pointer = _pointer(job)
    state = JobRecord(Path(os.fsdecode(pointer.read_bytes()))).state()
    queued = state == JobState.NOT_STARTED and time.time() - pointer.stat().st_mtime < LONGEST_QUEUE_S
    if queued or state == JobState.RUNNING:
        return "running"
    pointer.unlink()
    return "success" if state == JobState.SUCCEEDED else "failed"


if __name__ == "__main__":
    try:
        print(submit(sys.argv[2:-1], Path(sys.argv[-1])) if sys.argv[1] == "submit" else status(sys.argv[2]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Refused as error:
        sys.exit(f"The scheduler refuses the job: {error}. See the first block of the profile.")
