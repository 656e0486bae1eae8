"""Loops that numba compiles once, and that later processes load without numba.

A loop that allocates nothing needs nothing of numba's at run time. So its machine code is kept in the cache and loaded
by llvmlite alone, which spares each process the import and set-up of numba: more than most certificates take.
"""

import ctypes
import functools
import hashlib
import os
import threading
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from qbf_gallery.files import fingerprint, write_bytes
from qbf_gallery.locations import cache_folder

# The frame starts with the number of results and the results. The arguments follow.
_RESULT_WORDS = 16
_ENTRY = """
def call(pointers, numbers):
    results = {results}
    for result in literal_unroll(results):
        numbers[0] += 1
        numbers[numbers[0]] = result

def entry(pointers, numbers):
    try:
        call(pointers, numbers)
    except Exception:
        return 1
    return 0
"""
_OPTIONS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
_loading = threading.Lock()


class Native:
    """A function of contiguous arrays, integers and named tuples of these, which returns nothing or integers."""

    def __init__(self, function: Callable[..., Any], before_compiling: Callable[[], None] = lambda: None) -> None:
        self._function, self._before_compiling = function, before_compiling
        self._returns = function.__annotations__["return"]
        self._entries: dict[str, Any] = {}

    def __call__(self, *values: Any) -> Any:
        words = [0] * _RESULT_WORDS
        classes: dict[str, type] = {}
        arguments = ", ".join([_lay_out(value, words, classes) for value in values])
        if arguments not in self._entries:
            with _loading:
                self._entries.setdefault(arguments, self._load(arguments, classes))
        frame = (ctypes.c_int64 * len(words))(*words)
        if self._entries[arguments][0](frame, frame):
            raise IndexError(f"{self._function.__name__} went out of bounds")
        return tuple(frame[1 : 1 + frame[0]]) if typing.get_origin(self._returns) else frame[1]

    def _load(self, arguments: str, classes: dict[str, type]) -> tuple[Any, Any]:
        """The entry point, and the owner of its memory."""
        import llvmlite.binding as llvm

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        # No feature of this CPU is used, as a cluster's nodes share the cache.
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=3, jit=True)
        bounds_checked = os.environ.get("NUMBA_BOUNDSCHECK")
        key = fingerprint(self._function.__module__, arguments, machine.triple, llvm.llvm_version_info, bounds_checked)
        sources = _sources(Path(self._function.__code__.co_filename).parent)
        path = cache_folder() / "native" / sources / f"{self._function.__name__}-{key}.o"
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

        self._before_compiling()
        call = f"function({arguments})"
        results = call if typing.get_origin(self._returns) else f"({call},)" if self._returns else f"({call}, 0)[1:]"
        scope: dict[str, Any] = {"function": self, "np": np, **classes}
        scope.update(carray=numba.carray, literal_unroll=numba.literal_unroll)
        exec(_ENTRY.format(results=results), scope)
        scope["call"] = numba.njit(**_OPTIONS)(scope["call"])
        signature = types.int64(types.CPointer(types.voidptr), types.CPointer(types.int64))
        entry = numba.cfunc(signature)(scope["entry"])
        module = llvm.parse_assembly(entry.inspect_llvm())
        module.get_function(entry.native_name).name = "entry"
        for item in (*module.functions, *module.global_variables):
            if not item.is_declaration and item.name != "entry":
                item.linkage = "internal"
        passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
        passes.getModulePassManager().run(module, passes)
        # Calls of numba's run time are dead code. One that the optimiser has left must still link.
        for name in [f.name for f in module.functions if f.is_declaration and f.name.startswith(("NRT_", "numba_"))]:
            stub = f"declare void @llvm.trap() define void @{name}() {{ call void @llvm.trap() unreachable }}"
            module.link_in(llvm.parse_assembly(stub))
        return machine.emit_object(module)

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """What numba sees when one such function calls another. Counting references would slow each call."""
        import numba

        options: dict[str, Any] = _OPTIONS | {"_nrt": False}
        self._dispatcher = numba.njit(**options)(self._function)
        return numba.typeof(self._dispatcher)


def _lay_out(value: Any, words: list[int], classes: dict[str, type]) -> str:
    """Append the value to the words, and return the expression that makes it again."""
    at = len(words)
    if isinstance(value, tuple):
        name = type(value).__name__
        classes[name] = type(value)
        return f"{name}({', '.join([_lay_out(field, words, classes) for field in value])})"
    if not isinstance(value, np.ndarray):
        words.append(int(value))
        return f"numbers[{at}]" + " != 0" * isinstance(value, bool | np.bool_)
    if not value.flags.c_contiguous:
        raise ValueError("compiled loops take only contiguous arrays")
    words += [value.ctypes.data, *value.shape]
    shape = "".join([f"numbers[{place}], " for place in range(at + 1, len(words))])
    return f"carray(pointers[{at}], ({shape}), np.{value.dtype.type.__name__})"


@functools.cache
def _sources(folder: Path) -> str:
    """Loops call those of other files in their folder, so a change in any of these makes all their code stale."""
    texts = [text for path in sorted(folder.glob("*.py")) if b"@kernel" in (text := path.read_bytes()).lower()]
    return hashlib.sha256(b"".join([Path(__file__).read_bytes(), *texts])).hexdigest()[:20]
