"""The requests to Linux that a sandbox is made of, none of which needs root.

The supervisor imports this, so it must stay light.
"""

import ctypes
import errno
import os
import struct

from qbf_gallery.execute.sandbox import syscalls

NEW_MOUNTS, NEW_IPC, NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NO_SETUID, NO_DEVICES, NO_EXECUTION = 1, 2, 4, 8
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000
_DETACH, _HERE, _AT_RECURSIVE = 2, -100, 0x8000
_DROP_CAPABILITY, _SET_NO_NEW_PRIVILEGES = 24, 38
_SET_FILTER, _NEW_LISTENER, _KEEP_SPECULATION, _ONLY_KILL_INTERRUPTS = 1, 8, 4, 32
_SET_INTERFACE_FLAGS = 0x8914

_libc = ctypes.CDLL(None, use_errno=True)


def _call(what: str, function: str, *arguments: "int | str | bytes | None") -> int:
    values = [
        ctypes.c_long(value) if isinstance(value, int) else os.fsencode(value) if isinstance(value, str) else value
        for value in arguments
    ]
    result = getattr(_libc, function)(*values)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{what}: {os.strerror(number)}")
    return result


def _system_call(what: str, name: str, *arguments: "int | str | bytes | None") -> int:
    if name not in syscalls.OWN:
        raise OSError(errno.ENOSYS, f"{what}: not supported on {os.uname().machine}")
    return _call(what, "syscall", syscalls.OWN[name], *arguments)


def unshare(flags: int) -> None:
    _call("making a namespace", "unshare", flags)


def mount(source: str, target: str, kind: str | None, flags: int, options: str | None = None) -> None:
    _call(f"mounting {kind or source}", "mount", source, target, kind, flags, options)


def make_read_only(target: str) -> None:
    attributes = struct.pack("4Q", READ_ONLY | NO_SETUID, 0, 0, 0)
    _system_call("making a mount read-only", "mount_setattr", _HERE, target, _AT_RECURSIVE, attributes, len(attributes))


def change_root(folder: str) -> None:
    """Afterwards, nothing outside the folder can be reached by any path."""
    os.chdir(folder)
    _system_call("changing the root", "pivot_root", ".", ".")
    _call("leaving the old root", "umount2", ".", _DETACH)
    os.chdir("/")


def raise_loopback() -> None:
    """The processes of one run may talk to each other over 127.0.0.1."""
    inet, datagram, up = 2, 2, 1
    socket = _call("making a socket", "socket", inet, datagram, 0)
    try:
        _call(
            "starting the loopback interface", "ioctl", socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", up)
        )
    finally:
        os.close(socket)


def withhold_capabilities() -> None:
    """The programs that this thread starts get none, even if the user is root."""
    for capability in range(64):
        try:
            _call("dropping capabilities", "prctl", _DROP_CAPABILITY, capability, 0, 0, 0)
        except OSError as error:
            if error.errno != errno.EINVAL:  # That error means that the kernel has no more of them.
                raise


def install_filter(report: bool, to_tracer: bool = False) -> int:
    """For this thread and all that it starts. It returns the descriptor on which reports arrive, if there is one."""
    _call("giving up privileges", "prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    steps = syscalls.seccomp_filter(report, to_tracer)
    buffer = ctypes.create_string_buffer(steps)
    program = struct.pack("HP", len(steps) // 8, ctypes.addressof(buffer))
    # Before Linux 5.16, a filter would otherwise slow the solver down with a defence against speculative execution.
    if report and not to_tracer:
        needed, wanted = _NEW_LISTENER | _KEEP_SPECULATION, _ONLY_KILL_INTERRUPTS
    else:
        needed, wanted = 0, _KEEP_SPECULATION
    try:
        return _system_call("watching system calls", "seccomp", _SET_FILTER, needed | wanted, program)
    except OSError as error:
        if error.errno != errno.EINVAL:  # That error means that the kernel is older than a flag.
            raise
    return _system_call("watching system calls", "seccomp", _SET_FILTER, needed, program)
