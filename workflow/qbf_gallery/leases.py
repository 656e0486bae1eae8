"""Locks that hold across the nodes of a cluster, and that end with their process.

On GPFS and some Lustre systems, `flock` succeeds but holds on one node only. So a holder writes a claim beside the
thing that it locks, and touches it every few seconds. Its own node can see whether the process exists. Other nodes
take the claim for dead once it has not been touched for a minute.
"""

import contextlib
import errno
import json
import os
import random
import signal
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.files import replacing

TOUCH_S = 5.0
EXPIRY_S = 60.0
_GONE = (errno.ENOENT, errno.ESTALE)
"""NFS gives the second error for a file that another node has deleted."""


class Holder(NamedTuple):
    host: str
    node: str
    """Within one node, process ids can be compared."""
    pid: int
    born: str
    """When the process started, since its id may be used again."""

    @classmethod
    def this_process(cls) -> "Holder":
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return cls(socket.gethostname(), f"{boot} {os.readlink('/proc/self/ns/pid')}", os.getpid(), _born(os.getpid()))


class Held(Exception):
    def __init__(self, holder: Holder) -> None:
        super().__init__(f"process {holder.pid} on {holder.host}")
        self.holder = holder


def _born(pid: int) -> str:
    """Nothing if the process has ended, or belongs to a user whose processes are hidden."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return ""
    return "" if state == b"Z" else fields[18].decode()


def time_in(folder: Path) -> float:
    """The time by the file server's clock, which dates the folder's files. A reader who cannot write uses its own."""
    try:
        (folder / ".clock").touch()
        return (folder / ".clock").stat().st_mtime
    except OSError:
        return time.time()


def live_holder(claim: Path) -> Holder | None:
    try:
        with claim.open("rb") as file:  # Opening makes a network file system ask the server for the file's time.
            text, status = file.read(), os.fstat(file.fileno())
    except OSError as error:
        if error.errno in _GONE:
            return None
        raise
    try:
        holder = Holder(*json.loads(text))
    except ValueError:  # A machine that lost its power leaves an empty file, which expires like any other.
        holder = Holder("an unknown host", "", 0, "")
    if holder.node == Holder.this_process().node and status.st_uid == os.geteuid():
        return holder if _born(holder.pid) == holder.born else None
    return holder if time_in(claim.parent) - status.st_mtime < EXPIRY_S else None


def claims_on(path: Path) -> list[Path]:
    """The claims on a file, or on others that differ from it only in their extension."""
    start = f"{path.stem}.lease-"
    names = os.listdir(path.parent) if path.parent.is_dir() else []
    return [path.with_name(name) for name in names if name.startswith(start)]


def is_held(path: Path) -> bool:
    return any(map(live_holder, claims_on(path)))


def revoke_if_dead(claim: Path) -> Holder | None:
    """The claim's holder, if it lives. Otherwise the claim goes, so that a holder that was merely suspended stops."""
    holder = live_holder(claim)
    if holder is None:
        claim.unlink(missing_ok=True)
    return holder


@contextlib.contextmanager
def holding(path: Path, wait: bool = False) -> Iterator[None]:
    """Hold the lock on `path`. If another process has it, raise `Held`, or wait for it.

    A process whose claim is revoked is interrupted, as by Ctrl-C.
    """
    claim = _claim(path, wait)
    released = threading.Event()
    toucher = threading.Thread(target=_keep_touching, args=(claim, released), daemon=True)
    toucher.start()
    try:
        yield
    finally:
        released.set()
        toucher.join()
        claim.unlink(missing_ok=True)


def _claim(path: Path, wait: bool) -> Path:
    """Each contender first writes its claim, and then looks for others. So two can never both see none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tries = 0
    while True:
        claim = path.with_suffix(f".lease-{os.urandom(6).hex()}")
        with replacing(claim) as partial:
            partial.write_text(json.dumps(Holder.this_process()))
        others = [holder for other in claims_on(path) if other != claim and (holder := revoke_if_dead(other))]
        if not others:
            return claim
        claim.unlink()
        # Two contenders that came at the same moment both step back, and one of them returns first.
        tries += 1
        if tries >= 3 and not wait:
            raise Held(others[0])
        time.sleep(random.uniform(0, 0.2) if tries < 3 else random.uniform(0.5, 1.5))


def _keep_touching(claim: Path, released: threading.Event) -> None:
    while not released.wait(TOUCH_S):
        try:
            os.utime(claim)
        except OSError as error:
            # After any other error, the file server may be back for the next touch.
            if error.errno in _GONE:
                # A process that a script has started in the background ignores Ctrl-C.
                ignores = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
                os.kill(os.getpid(), signal.SIGTERM if ignores else signal.SIGINT)
                return
