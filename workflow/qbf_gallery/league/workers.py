"""Processes for everything slow, so that the loop that times answers is never busy."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, TypeVar

from qbf_gallery.errors import GalleryError

FAILURES = (GalleryError, OSError, MemoryError)

_T = TypeVar("_T")


class Worker:
    """One process that does jobs in order, and is replaced if it dies."""

    def __init__(self, idle: bool = False) -> None:
        """An `idle` worker yields to those that a match waits for."""
        self._idle = idle
        self._executor = _executor(idle)
        self._turn = asyncio.Lock()

    async def run(self, job: Callable[..., _T], *args: Any) -> _T:
        async with self._turn:
            for _ in range(2):
                try:
                    return await asyncio.wrap_future(self._executor.submit(job, *args))
                except BrokenProcessPool:
                    self._executor = _executor(self._idle)
        raise GalleryError("a worker process died twice, probably for lack of memory")


def stop_all() -> None:
    for process in multiprocessing.active_children():
        process.kill()


def _executor(idle: bool) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_serve_parent, initargs=(idle,))


def _serve_parent(idle: bool) -> None:
    os.nice(10 if idle else 5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
