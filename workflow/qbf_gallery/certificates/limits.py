"""Doing a piece of work within limits. Whatever cuts it short, the outcome is neither valid nor invalid."""

import contextlib
import ctypes
import math
import signal
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from qbf_gallery.certificates.outcome import Outcome, Progress
from qbf_gallery.errors import GalleryError, InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Work = Callable[[Progress], Outcome]

_START = Outcome("undecided", stage="formula")
_POLL_SECONDS = 0.02
_SET_PARENT_DEATH_SIGNAL = 1


def within(seconds: float | None, mebibytes: int | None, work: Work) -> Outcome:
    """Limits are on wall-clock time and on the resident memory of a process of its own, with its children."""
    if seconds is None and mebibytes is None:
        return _attempt(work, lambda _: None)
    import multiprocessing

    import psutil

    from qbf_gallery.certificates.warm import load_kernels

    def ask(question: Callable[[psutil.Process], int | None]) -> int:
        total = 0
        with contextlib.suppress(psutil.Error):
            for member in [process, *process.children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    total += question(member) or 0
        return total

    load_kernels()
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=_serve, args=(work, sender))
    deadline = time.monotonic() + (seconds or math.inf)
    worker.start()
    sender.close()
    process, so_far = psutil.Process(worker.pid), _START
    try:
        while time.monotonic() < deadline:
            if mebibytes is not None and ask(lambda member: member.memory_info().rss) > mebibytes << 20:
                return replace(so_far, reason="out of memory")
            if receiver.poll(_POLL_SECONDS):
                final, so_far = receiver.recv()
                if final:
                    return so_far
        return replace(so_far, reason="out of time")
    except EOFError:
        worker.join()
        return replace(so_far, reason=f"the work ended with status {worker.exitcode}, perhaps for want of memory")
    finally:
        ask(psutil.Process.kill)
        worker.join()


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _serve(work: Work, sender: "Connection") -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sender.send((True, _attempt(work, lambda outcome: sender.send((False, outcome)))))


def _attempt(work: Work, progress: Progress) -> Outcome:
    so_far = _START

    def note(outcome: Outcome) -> None:
        nonlocal so_far
        progress(so_far := outcome)

    try:
        return work(note)
    except MemoryError:
        return replace(so_far, reason="out of memory")
    except GalleryError as error:
        return replace(so_far, status="unreadable" if isinstance(error, InputError) else "undecided", reason=str(error))
    except OSError as error:  # such as a full disk, which says nothing about the proof
        bad_name = isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError | PermissionError)
        reason = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
        return replace(so_far, status="unreadable" if bad_name else "undecided", reason=reason)
    except Exception as error:  # Python would exit with 1, which here means invalid
        traceback.print_exc()
        return replace(so_far, reason=f"a fault in qbf-gallery: {error!r}")
