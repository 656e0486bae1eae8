"""Scratch folders on a tmpfs, whose files count against the memory of a cluster's job.

Only a job can see where its node keeps them. If that is in memory and the job has not asked for so much, it leaves a
note and makes no run. The next wave gives its runs to a job that asks for the scratch space too.
"""

from pathlib import Path

from qbf_gallery.execute.tasks import Batch
from qbf_gallery.files import read_json, write_json


def _note(results: Path) -> Path:
    return results / "work" / "scratch-in-memory.json"


def note_in_memory(results: Path, folder: str) -> None:
    write_json(_note(results), folder)


def folder_in_memory(results: Path) -> str:
    """The folder that a job of this start has found to be in memory, or nothing."""
    return read_json(_note(results)) if _note(results).exists() else ""


def forget(results: Path) -> None:
    _note(results).unlink(missing_ok=True)


def most_mib(batch: Batch) -> int:
    """The most that one run of the batch may keep in its scratch folder. A certification has room for its trace too."""
    calls = (call for task in batch.tasks for call in task.distinct_calls())
    return batch.scratch_mib + max(call.program.settings.get("trace_mib", 0) for call in calls)
