"""Adding records to the store."""

import os
import time
from typing import Self

from qbf_gallery.store.lines import record_line, retraction_line
from qbf_gallery.store.records import Record
from qbf_gallery.store.store import Store


class Journal:
    """One writer's records, and their logs in a second file."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._name = f"{prefix}-{os.urandom(3).hex()}"
        self._folder = store.folder / "runs"
        self._files: list[int] = []
        self._offset = 0
        self._synced = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files:
            os.fsync(file)
            os.close(file)

    def add(self, record: Record, log: bytes) -> Record:
        record = record._replace(at=time.time(), log=f"{self._name}:{self._offset}:{len(log)}")
        self._append(log, record_line(record))
        return record

    def retract(self, record: Record) -> None:
        """The line is written twice, so that damage to one copy cannot bring the record back."""
        self._append(b"", retraction_line(record) * 2)

    def _append(self, log: bytes, lines: bytes) -> None:
        if not self._files:
            self._folder.mkdir(parents=True, exist_ok=True)
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            self._files = [os.open(self._folder / f"{self._name}.{end}", flags, 0o666) for end in ("log", "jsonl")]
        sync = time.monotonic() - self._synced > 1
        for file, data in zip(self._files, (log, lines), strict=True):
            while data:
                data = data[os.write(file, data) :]
            if sync:
                os.fsync(file)
                self._synced = time.monotonic()
        self._offset += len(log)
