"""A batch's state file: its progress, and the call during which its job died."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from qbf_gallery import leases


@dataclass
class State:
    done: int = 0
    done_expected: float = 0.0
    under_way: list[str] = field(default_factory=list)
    """The keys of the task and the call that are under way."""
    deaths: list[list[str]] = field(default_factory=list)
    """The same, for each attempt at this batch that died."""

    @classmethod
    def read(cls, batch: Path) -> "State":
        try:
            return cls(**json.loads(batch.with_suffix(".state").read_bytes().partition(b"\n")[0]))
        except (FileNotFoundError, ValueError):  # not begun, or caught in the middle of a write
            return cls()

    def write(self, file: int) -> None:
        os.pwrite(file, json.dumps(vars(self)).encode() + b"\n", 0)


@contextlib.contextmanager
def holding(batch: Path) -> Iterator[int]:
    """Wait until no other job works on the batch, and give the open state file."""
    with leases.holding(batch, wait=True):
        file = os.open(batch.with_suffix(".state"), os.O_RDWR | os.O_CREAT, 0o666)
        try:
            yield file
        finally:
            os.close(file)
