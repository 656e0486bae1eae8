"""How Snakemake, which compares the times of files, is told what is out of date.

Each output has a mark among its inputs: a file that is newer than the output exactly if that must be made again.
"""

import contextlib
import os
import time
from pathlib import Path

from qbf_gallery import leases
from qbf_gallery.control import freshness
from qbf_gallery.edition.resolved import Resolved, results_folder
from qbf_gallery.files import write_bytes


class ChangeMarks:
    def __init__(self, resolved: Resolved) -> None:
        self._folder = Path(".snakemake", "editions", resolved.edition.name)
        self._results = results_folder(resolved.edition.name)
        self._outputs = freshness.all_outputs(resolved)
        # Snakemake lists a folder only once, so these files must be there before it looks for any.
        for output in self._outputs:
            if not self.of(output).exists():
                write_bytes(self.of(output), b"")

    def of(self, output: str) -> Path:
        return self._folder / f"{output}.changed"

    def set(self, found: freshness.Freshness) -> None:
        """The marks go by the clock that dates the results, which may be on another file server."""
        times = self._times_of_outputs()
        now = leases.time_in(self._results / "work")
        # Results that were copied from a machine whose clock is ahead would be newer than any mark.
        for path, changed in times.items():
            if changed > now:
                os.utime(path, (now - 1, now - 1))
        for output in self._outputs:
            if found.is_stale(output):
                # Snakemake overlooks a newer input whose content is the same as last time.
                self.of(output).write_text(f"What this file is made from had changed by {time.time()}.\n")
                os.utime(self.of(output), (now, now))
            else:
                os.utime(self.of(output), (1, 1))

    def _times_of_outputs(self) -> dict[Path, float]:
        paths = [self._results / output for output in self._outputs]
        for pattern in (
            "tracks/*/runs.csv",
            "work/waves/*/finished",
            "work/waves/*/*/plan.json",
            "work/waves/*/*/*.done",
        ):
            paths += self._results.glob(pattern)
        times = {}
        for path in paths:
            with contextlib.suppress(FileNotFoundError):
                times[path] = path.stat().st_mtime
        return times
