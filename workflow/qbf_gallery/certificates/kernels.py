"""Compiled loops that allocate nothing: Python owns the arrays, and grows them when a loop asks for room.

Such a loop needs nothing of numba's at run time. So its machine code is kept in the cache and loaded by llvmlite alone,
which spares each process the import and set-up of numba: more than most certificates take.
"""

import ctypes
import functools
import hashlib
import os
import threading
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.files import fingerprint, write_bytes
from qbf_gallery.locations import cache_folder

Array = NDArray[Any]
wide = cast(Callable[[Any], int], np.int64)

_ENTRY = """
def entry(pointers, numbers):
    try:
        {results}function({arguments})
    except Exception:
        return 1
    return 0
"""
_loading = threading.Lock()


class kernel:
    """A function of contiguous arrays, integers and named tuples of these, which returns up to two integers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        returned = function.__annotations__["return"]
        self._results = 0 if returned is None else len(typing.get_args(returned)) or 1
        self._entries: dict[str, Any] = {}

    def __call__(self, *values: Any) -> Any:
        words = [0, 0]
        classes: dict[str, type] = {}
        arguments = ", ".join(_lay_out(value, words, classes) for value in values)
        with _loading:
            if arguments not in self._entries:
                self._entries[arguments] = self._load(arguments, classes)
        frame = (ctypes.c_int64 * len(words))(*words)
        if self._entries[arguments][0](frame, frame):
            raise IndexError(f"{self._function.__name__} went out of bounds")
        return (frame[0], frame[1]) if self._results == 2 else frame[0]

    def _load(self, arguments: str, classes: dict[str, type]) -> tuple[Any, Any]:
        """The entry point, and the owner of its memory."""
        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        # No feature of this CPU is used, as a cluster's nodes share the cache.
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=3, jit=True)
        bounds_checked = os.environ.get("NUMBA_BOUNDSCHECK")
        key = fingerprint(self._function.__module__, arguments, machine.triple, llvm.llvm_version_info, bounds_checked)
        path = cache_folder() / "kernels" / _sources() / f"{self._function.__name__}-{key}.o"
        if not path.exists():
            write_bytes(path, self._compile(arguments, classes, machine))
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(path.read_bytes()))
        engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)
        return prototype(engine.get_function_address("entry")), engine

    def _compile(self, arguments: str, classes: dict[str, type], machine: Any) -> bytes:
        import llvmlite.binding as llvm
        import numba
        from numba import types

        scope: dict[str, Any] = {"function": self, "carray": numba.carray, "np": np, **classes}
        results = ["", "numbers[0] = ", "numbers[0], numbers[1] = "][self._results]
        exec(_ENTRY.format(results=results, arguments=arguments), scope)
        signature = types.int64(types.CPointer(types.voidptr), types.CPointer(types.int64))
        entry = numba.cfunc(signature, error_model="numpy")(scope["entry"])
        module = llvm.parse_assembly(entry.inspect_llvm())
        module.get_function(entry.native_name).name = "entry"
        for item in (*module.functions, *module.global_variables):
            if not item.is_declaration and item.name != "entry":
                item.linkage = "internal"
        passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
        passes.getModulePassManager().run(module, passes)
        return machine.emit_object(module)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What numba sees when one kernel calls another."""
        import numba

        options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        self._dispatcher = numba.njit(error_model="numpy", **options)(self._function)
        return numba.typeof(self._dispatcher)


def _lay_out(value: Any, words: list[int], classes: dict[str, type]) -> str:
    """Append the value to the words, and return the expression that makes it again."""
    at = len(words)
    if isinstance(value, tuple):
        name = type(value).__name__
        classes[name] = type(value)
        return f"{name}({', '.join(_lay_out(field, words, classes) for field in value)})"
    if not isinstance(value, np.ndarray):
        words.append(int(value))
        return f"numbers[{at}]" + " != 0" * isinstance(value, bool | np.bool_)
    if not value.flags.c_contiguous:
        raise ValueError("a kernel takes only contiguous arrays")
    words += [value.ctypes.data, *value.shape]
    shape = "".join(f"numbers[{place}], " for place in range(at + 1, len(words)))
    return f"carray(pointers[{at}], ({shape}), np.{value.dtype.name})"


@functools.cache
def _sources() -> str:
    """Kernels call those of other files, so a change in any file makes all their code stale."""
    texts = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(text for text in texts if b"@kernel" in text)).hexdigest()[:20]


def with_room(array: Array, used: int, room: int) -> Array:
    """The array, or a longer copy of its first `used` rows, so that `room` rows are free."""
    if used + room <= len(array):
        return array
    longer = np.empty((2 * used + room, *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer
