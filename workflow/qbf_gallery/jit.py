"""Loops over flat arrays, which are interpreted on small inputs and compiled by numba on large ones.

numba is imported only when a loop needs it. Its cache is kept in the user's cache folder, never in the package.
"""

import fcntl
import functools
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, TypeVar

import numpy as np

from qbf_gallery.locations import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

LOW_BITS = 2**62 - 1
"""A mask under which the sum of two numbers cannot overflow."""

# The loops allocate nothing, so they need no reference counts, which would slow down every call of a helper.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}

_unregistered_helpers: list[Callable[..., Any]] = []


def low_product(one: Any, other: Any) -> Any:
    """The `LOW_BITS` of a product, for hashing in kernels. There, a signed product that overflows is undefined."""
    return (one * other) & LOW_BITS


def wide(item: Any) -> int:
    """An array's item as a signed 64-bit integer. numba would compute with floats on mixed signed and unsigned ones."""
    return int(item)


@functools.cache
def _numba() -> ModuleType:
    import numba.extending

    @numba.extending.overload(low_product)
    def unsigned(one, other):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return lambda one, other: np.int64(np.uint64(one) * np.uint64(other)) & LOW_BITS

    @numba.extending.overload(wide)
    def signed(item):  # type: ignore[no-untyped-def]
        return lambda item: np.int64(item)

    return numba


def helper(function: Function) -> Function:
    """Let the kernels of the same folder call this function."""
    _unregistered_helpers.append(function)
    return function


class Kernel:
    """A loop that is interpreted for as long as that is quicker than loading numba.

    The length of the first argument that is not a named tuple stands for the amount of work. The interpreter sees each
    array as a memoryview, whose items are Python integers. So a kernel only indexes and slices the arrays that it is
    given, and returns integers.
    """

    largest_interpreted: float = 100_000
    seconds_interpreted: float = 0.2
    before_loading: ClassVar[Callable[[], None] | None] = None
    """A process that must not pay for loading numba can end itself here."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.seconds = 0.0
        self.compiled: Any = None

    def __call__(self, *args: Any) -> Any:
        work = next(len(arg) for arg in args if not isinstance(arg, tuple))
        too_slow = work > self.largest_interpreted or self.seconds > self.seconds_interpreted
        if self.compiled is None and too_slow:
            self._load(args)
            self.seconds = float("inf")
        if too_slow:
            return self.compiled(*args)
        start = time.thread_time()
        result = self.function(*map(_as_view, args))
        self.seconds += time.thread_time() - start
        return result

    def _load(self, args: tuple[Any, ...]) -> None:
        if Kernel.before_loading:
            Kernel.before_loading()
        numba = _numba()
        folder = _cache_of(Path(self.function.__code__.co_filename).parent)
        # Jobs that start together would each compile, and numba's cache is not safe against two writers.
        with (folder / f"{self.function.__name__}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            while _unregistered_helpers:
                numba.extending.register_jitable(forceinline=True, **_OPTIONS)(_unregistered_helpers.pop())
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                compiled = numba.njit(cache=True, nogil=True, **_OPTIONS)(self.function)
            finally:
                numba.config.CACHE_DIR = usual
            compiled.compile(tuple(map(numba.typeof, args)))
        self.compiled = compiled


def _as_view(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_as_view, value))
    if isinstance(value, np.ndarray):
        return value.data
    return value.item() if isinstance(value, np.generic) else value


@functools.cache
def _cache_of(sources: Path) -> Path:
    """numba notices neither a change to a helper in another file nor bounds checks, so these go into the name."""
    digest = hashlib.sha256(Path(__file__).read_bytes() + os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for path in sorted(sources.glob("*.py")):
        text = path.read_bytes()
        if b"@Kernel" in text or b"@helper" in text:
            digest.update(text)
    folder = cache_folder() / "numba" / digest.hexdigest()[:20]
    folder.mkdir(parents=True, exist_ok=True)
    return folder
