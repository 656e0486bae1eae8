"""Watch runs by ptrace, on kernels that are too old to report system calls in the cheaper way."""

import ctypes
import os
import select
import signal
import struct
import threading
from pathlib import Path
from typing import Any

from qbf_gallery.execute.sandbox import syscalls
from qbf_gallery.execute.sandbox.listener import Unwatchable, show_call
from qbf_gallery.execute.sandbox.watched import WatchedSupervisor

_CONTINUE, _GET_MESSAGE, _GET_REGISTERS, _SEIZE, _LISTEN = 7, 0x4201, 0x4204, 0x4206, 0x4208
_FOLLOW_FORKS, _STOP_AT_FILTER, _KILL_ON_EXIT = 2 | 4 | 8, 0x80, 0x100000
_FILTER_EVENT, _STOP_EVENT = 7, 128
_ONLY_OUR_TRACEES = 0x40000000 | 0x20000000
# By the size of the registers, which tells x86-64, i386 and AArch64 apart: how to read them, and which hold arguments.
_ARGUMENTS = {216: ("27Q", (14, 13, 12, 7, 9, 8)), 68: ("17I", range(6)), 272: ("34Q", range(6))}

_libc = ctypes.CDLL(None, use_errno=True)


def _ptrace(request: int, thread: int, address: int = 0, data: int = 0) -> bool:
    return bool(_libc.ptrace(*map(ctypes.c_long, (request, thread, address, data))) == 0)


class TracedSupervisor(WatchedSupervisor):
    def __init__(self, home: Path) -> None:
        super().__init__(home, sandbox=False)
        self._error: Exception | None = None

    def exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        self.view = self.view | {"traced": True}
        try:
            return super().exchange(request)
        finally:
            error, self._error = self._error, None
            if error:
                raise error

    def await_reply(self, replies: int) -> None:
        """The thread that starts the runs sends its number once, and waits until it is traced."""
        events = select.poll()
        for descriptor in (replies, self._channel.fileno()):
            events.register(descriptor, select.POLLIN)
        if events.poll()[0][0] != replies:
            threading.Thread(target=self._trace, args=[int(self._channel.recv(32))], daemon=True).start()

    def _trace(self, launcher: int) -> None:
        seized = _ptrace(_SEIZE, launcher, 0, _FOLLOW_FORKS | _STOP_AT_FILTER | _KILL_ON_EXIT)
        self._channel.send(b"y" if seized else b"n")
        while True:
            try:
                thread, status = os.waitpid(-1, _ONLY_OUR_TRACEES)
            except ChildProcessError:
                return
            if not os.WIFSTOPPED(status):
                continue
            event, number = status >> 16, os.WSTOPSIG(status)
            if event == _FILTER_EVENT:
                self._show(thread, thread == launcher)
            if event == _STOP_EVENT and number != signal.SIGTRAP:  # A stopped process stays stopped until SIGCONT.
                _ptrace(_LISTEN, thread)
            else:
                _ptrace(_CONTINUE, thread, 0, 0 if event else number)

    def _show(self, thread: int, is_ours: bool) -> None:
        index, registers = ctypes.c_ulong(), ctypes.create_string_buffer(512)
        place = (ctypes.c_size_t * 2)(ctypes.addressof(registers), len(registers))
        general_registers = 1
        if not _ptrace(_GET_MESSAGE, thread, 0, ctypes.addressof(index)):
            return  # It has been killed meanwhile.
        if not _ptrace(_GET_REGISTERS, thread, general_registers, ctypes.addressof(place)):
            return
        try:
            if place[1] not in _ARGUMENTS:
                raise Unwatchable("this processor's registers are unknown")
            layout, order = _ARGUMENTS[place[1]]
            values = struct.unpack_from(layout, registers)
            assert self.observer
            call = syscalls.IN_ORDER[index.value]
            show_call(self.observer, thread, call, [values[register] for register in order], is_ours)
        except Exception as error:  # `exchange` raises it in the batch's own thread.
            self._error = self._error or error
        if self._error and not is_ours:
            os.kill(thread, signal.SIGKILL)
