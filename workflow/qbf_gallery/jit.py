"""numba, imported late, with its compiled code kept in the user's cache and never in the installed package."""

import functools
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from qbf_gallery.native import Native

Function = TypeVar("Function", bound=Callable[..., Any])

LOW_BITS = 2**62 - 1
"""A mask under which the sum of two numbers cannot overflow."""

_unregistered_helpers: list[Callable[..., Any]] = []


def low_product(one: Any, other: Any) -> Any:
    """The `LOW_BITS` of a product, for hashing in kernels. There, a signed product that overflows is undefined."""
    return (one * other) & LOW_BITS


@functools.cache
def _numba() -> ModuleType:
    import numba.extending

    @numba.extending.overload(low_product)
    def unsigned(one, other):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return lambda one, other: np.int64(np.uint64(one) * np.uint64(other)) & LOW_BITS

    return numba


def _register_helpers() -> None:
    extending = _numba().extending
    while _unregistered_helpers:
        extending.register_jitable(_nrt=False)(_unregistered_helpers.pop())


def helper(function: Function) -> Function:
    """Let the kernels of the same file call this function."""
    _unregistered_helpers.append(function)
    return function


class Kernel:
    """A loop over flat arrays that is interpreted while that is quicker than loading its machine code.

    The first argument's length stands for the amount of work. The interpreter sees each array as a memoryview, whose
    items are Python integers. So a kernel only indexes the arrays that it is given, and returns integers.
    """

    largest_interpreted = 100_000
    seconds_interpreted = 0.03

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.seconds = 0.0

    @functools.cached_property
    def compiled(self) -> Callable[..., Any]:
        self.seconds = float("inf")
        return Native(self.function, before_compiling=_register_helpers)

    def __call__(self, *args: Any) -> Any:
        if len(args[0]) > self.largest_interpreted or self.seconds > self.seconds_interpreted:
            return self.compiled(*args)
        start = time.thread_time()
        result = self.function(*(arg.data if isinstance(arg, np.ndarray) else arg for arg in args))
        self.seconds += time.thread_time() - start
        return result
