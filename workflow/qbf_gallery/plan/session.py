"""One start of the workflow: its copy of the edition, and its waves of batches, under results/<name>/work/."""

import functools
import os
import shutil
import time
from pathlib import Path
from typing import Any

from qbf_gallery.execute.state import is_live
from qbf_gallery.files import read_json, write_bytes
from qbf_gallery.store.store import Store


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder.parent
        self.results = self.work.parent

    @classmethod
    def new(cls, results: Path) -> "Session":
        return cls(results / "work" / f"{time.strftime('%Y%m%d%H%M%S')}{os.urandom(2).hex()}")

    @classmethod
    def newest(cls, results: Path) -> "Session | None":
        pointer = results / "work" / "newest"
        return cls(results / "work" / pointer.read_text()) if pointer.exists() else None

    @functools.cached_property
    def store(self) -> Store:
        return Store(self.results / "store")

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        return read_json(self.folder / "settings.json")

    def is_newest(self) -> bool:
        newest = self.newest(self.results)
        return newest is not None and newest.folder == self.folder

    def take_over(self) -> None:
        """From now on, no batch of an earlier start begins. Those under way are left to finish."""
        write_bytes(self.work / "newest", self.folder.name.encode())
        busy = {batch.parents[1] for batch in self.live_batches()}
        for folder in set(self.work.iterdir()) - busy - {self.folder}:
            if folder.is_dir():
                shutil.rmtree(folder, ignore_errors=True)

    def live_batches(self) -> list[Path]:
        return [state.with_suffix(".json") for state in self.work.glob("*/wave*/*.state") if is_live(state)]

    def plan(self, wave: int) -> Path:
        return self.folder / f"wave{wave}" / "plan.json"

    def last_plan(self) -> Path | None:
        return max(self.folder.glob("wave*/plan.json"), key=lambda path: int(path.parent.name[4:]), default=None)

    def failures(self) -> list[tuple[int, str]]:
        """The exit status and message of each step that has failed for a reason that we know."""
        return sorted({tuple(read_json(path)) for path in self.folder.glob("failures/[!.]*.json")})
