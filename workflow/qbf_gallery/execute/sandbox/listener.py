"""Receive the kernel's reports of system calls. A call waits until its report has been dealt with."""

import contextlib
import fcntl
import os
import struct

from qbf_gallery.execute.sandbox import syscalls
from qbf_gallery.execute.sandbox.observer import Observer
from qbf_gallery.execute.sandbox.syscalls import CHANGE, LOOK, LOOK_AT_LINK, OPEN, OPEN_HOW, REPLACE

_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_REPORT, _REPLY = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_CONTINUE, _WAKE_ON_THIS_CORE = 1, 1
_WORKING_FOLDER = -100 & 0xFFFFFFFF
_AT_SYMLINK_NOFOLLOW = 0x100
_LONGEST_PATH = 4096


class Unwatchable(Exception):
    """The kernel reports calls, but does not let us read their paths or let them go on."""


class Listener:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._launcher: int | None = None
        """The supervisor's thread that starts the runs. It makes the first call, and each later one ends a run."""
        self.begin()
        with contextlib.suppress(OSError):  # This only saves time, and came with Linux 6.6.
            fcntl.ioctl(descriptor, _SET_FLAGS, _WAKE_ON_THIS_CORE)

    def begin(self) -> None:
        """A new run begins."""
        self._last_ticket: int | None = None
        self._ended = False

    def serve(self, observer: Observer) -> None:
        """Deal with one report."""
        report = bytearray(_REPORT.size)
        try:
            fcntl.ioctl(self.descriptor, _RECEIVE, report)
        except FileNotFoundError:  # A signal has ended the call.
            return
        ticket, thread, _, number, architecture, _, *arguments = _REPORT.unpack(report)
        # Tickets are numbered in turn, so a gap is a call that a signal has ended before we heard of it.
        interrupted = self._last_ticket is not None and ticket != (self._last_ticket + 1) % 2**64
        self._last_ticket = ticket
        first = self._launcher is None
        if first:
            self._launcher = thread
        show_call(observer, thread, syscalls.CALLS[architecture, number], arguments, first)
        try:
            fcntl.ioctl(self.descriptor, _SEND, _REPLY.pack(ticket, 0, 0, _CONTINUE))
        except FileNotFoundError:
            interrupted = True
        except OSError as error:
            raise Unwatchable(f"letting a watched call go on: {error.strerror}") from None
        # After the run's end, the signals are those with which we stop it.
        if interrupted and not self._ended:
            observer.interrupted = True
        if thread == self._launcher and not first:
            self._ended = True


def show_call(observer: Observer, thread: int, call: syscalls.Call, arguments: list[int], is_ours: bool) -> None:
    """If the call `is_ours`, the supervisor has made it, and so its path is sound."""
    name, paths = call
    if not paths:
        observer.renew()
    for action, folder, place in paths:
        try:
            path = _path(thread, arguments, folder, place)
            action = _refined(action, name, thread, arguments)
        except (OSError, OverflowError) as error:
            if is_ours:
                raise Unwatchable(f"reading a run's memory: {error}") from None
            continue  # The process is gone, or has passed a bad address or descriptor, and so the call will fail.
        if path.startswith("/"):
            observer.see(thread, action, path)


def _memory(thread: int, address: int, size: int) -> bytes:
    descriptor = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
    try:
        return os.pread(descriptor, size, address)
    finally:
        os.close(descriptor)


def _path(thread: int, arguments: list[int], folder: int | None, place: int | None) -> str:
    """The path as the run sees it, made absolute. It is empty if the call is about a file that is open already."""
    path = ""
    if place is not None:
        text = _memory(thread, arguments[place], 256)
        if b"\0" not in text:
            text = _memory(thread, arguments[place], _LONGEST_PATH)
        path = os.fsdecode(text.partition(b"\0")[0])
        if not path or path.startswith("/"):
            return path
    start = _WORKING_FOLDER if folder is None else arguments[folder] & 0xFFFFFFFF
    link = f"/proc/{thread}/cwd" if start == _WORKING_FOLDER else f"/proc/{thread}/fd/{start}"
    return f"{os.readlink(link)}/{path}"


def _refined(action: str, name: str, thread: int, arguments: list[int]) -> str:
    """What the call does, in the light of its flags."""
    if action == OPEN_HOW:
        flags = int.from_bytes(_memory(thread, arguments[2], 8), "little")
    elif name in syscalls.FLAGS:
        flags = arguments[syscalls.FLAGS[name]]
    else:
        return action
    if action == LOOK:
        return LOOK_AT_LINK if flags & _AT_SYMLINK_NOFOLLOW else LOOK
    if flags & os.O_CREAT and flags & os.O_EXCL:
        return syscalls.CREATE
    if flags & os.O_CREAT and flags & os.O_TRUNC:
        return REPLACE
    if flags & os.O_CREAT and flags & os.O_APPEND and flags & os.O_WRONLY:
        return syscalls.APPEND
    return CHANGE if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT) else OPEN
