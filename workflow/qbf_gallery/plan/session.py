"""One start of the workflow, as its jobs see it under results/<name>/work/."""

import contextlib
import fcntl
import functools
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qbf_gallery import leases
from qbf_gallery.cluster import other_nodes
from qbf_gallery.files import read_json, write_json
from qbf_gallery.plan import scratch
from qbf_gallery.store.store import Store


class Session:
    def __init__(self, results: Path, settings: dict[str, Any]) -> None:
        self.results, self.work, self.settings = results, results / "work", settings
        self.number: int = settings["number"]
        """Counts the starts of this edition. It is in the name of each batch."""

    @classmethod
    def begin(cls, results: Path, edition: dict[str, Any], **settings: Any) -> "Session":
        """Take over from the last start: none of its batches begins from now on, and those under way may finish.

        Jobs read `edition` in place of the user's file, so that later edits cannot disturb them.
        """
        earlier = cls.newest(results)
        number = earlier.number + 1 if earlier else 1
        token = f"{time.strftime('%Y%m%d%H%M%S')}{os.urandom(2).hex()}"
        session = cls(results, {"number": number, "token": token, **settings})
        session.store.create()
        for folder in (session.work / "failures", other_nodes.folder(results)):
            shutil.rmtree(folder, ignore_errors=True)
        scratch.forget(results)
        write_json(session.work / "edition.json", edition)
        write_json(session.work / "start.json", session.settings)
        return session

    @classmethod
    def newest(cls, results: Path) -> "Session | None":
        path = results / "work" / "start.json"
        return cls(results, read_json(path)) if path.exists() else None

    @property
    def token(self) -> str:
        """Unlike the number, this never comes twice, even if work/ is deleted. It names the store's journals."""
        return self.settings["token"]

    @functools.cached_property
    def store(self) -> Store:
        return Store(self.results / "store")

    @contextlib.contextmanager
    def taking_turns(self) -> Iterator[None]:
        """Sets and tracks are planned one at a time, so that no two of them put the same run into their batches."""
        with (self.work / "planning.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def batch_path(self, plan: Path, index: int) -> Path:
        return plan.with_name(f"batch-{self.number}-{index}.json")

    def owns(self, batch: Path) -> bool:
        return batch.name.startswith(f"batch-{self.number}-")

    def batches(self) -> list[Path]:
        """All that this start has planned so far."""
        return sorted(self.work.glob(f"waves/*/wave*/batch-{self.number}-*.json"))

    def live_batches(self, revoke: bool = False) -> list[Path]:
        """Those that are under way, whichever start they belong to.

        Whoever gives the runs of dead batches to others must `revoke` their locks, in case they were only suspended.
        """
        holder = leases.revoke_if_dead if revoke else leases.live_holder
        claims = self.work.glob("waves/*/wave*/batch-*.lease-*")
        return [claim.with_suffix(".json") for claim in claims if holder(claim)]

    def failures(self) -> list[tuple[int, str]]:
        """The exit status and message of each step that has failed for a reason that we know."""
        return sorted({tuple(read_json(path)) for path in self.work.glob("failures/[!.]*.json")})


def receipt(batch: Path) -> Path:
    """The file that a batch writes when it ends in good order."""
    return batch.with_suffix(".done")
