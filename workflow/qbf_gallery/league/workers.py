"""Processes for everything slow, so that the loop that times answers is never busy."""

import asyncio
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from qbf_gallery.errors import GalleryError

FAILURES = (GalleryError, OSError, MemoryError)

_T = TypeVar("_T")


class Worker:
    """One process that does jobs in order, and is replaced if it dies."""

    def __init__(self, scratch: Path | None = None, idle: bool = False) -> None:
        """Temporary files go into `scratch`. An `idle` worker yields to those that a match waits for."""
        self._settings = scratch, idle
        self._executor = _executor(*self._settings)
        self._turn = asyncio.Lock()

    async def run(self, job: Callable[..., _T], *args: Any) -> _T:
        async with self._turn:
            for _ in range(2):
                try:
                    return await asyncio.wrap_future(self._executor.submit(job, *args))
                except BrokenProcessPool:
                    self._executor = _executor(*self._settings)
        raise GalleryError("a worker process died twice, probably for lack of memory")


def stop_all() -> None:
    for process in multiprocessing.active_children():
        process.kill()


def _executor(scratch: Path | None, idle: bool) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), initializer=_serve_parent, initargs=(scratch, idle)
    )


def _serve_parent(scratch: Path | None, idle: bool) -> None:
    os.nice(10 if idle else 5)
    if scratch:
        tempfile.tempdir = str(scratch)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
