"""A batch's state file: its lock, its progress, and the call during which its job died."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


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
    file = os.open(batch.with_suffix(".state"), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file
    finally:
        os.close(file)


def is_live(batch: Path) -> bool:
    try:
        with batch.with_suffix(".state").open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
