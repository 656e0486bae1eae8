"""The system calls that name a path, and the seccomp filter that makes the kernel report them.

The supervisor imports this, so it must stay light.
"""

import os
import struct

# What a call does with a path.
LOOK, LOOK_AT_LINK, OPEN, OPEN_HOW, START, LIST = "look", "look at link", "open", "open how", "start", "list"
CREATE, REPLACE, CHANGE, REMOVE, SET_MODE = "create", "replace", "change", "remove", "set mode"
MOVE, MOVE_ONTO, APPEND = "move", "move onto", "append"
PathArgument = tuple[str, int | None, int | None]
Call = tuple[str, list[PathArgument]]

# For each call: its numbers on x86-64, i386 and AArch64, and then, for each path that it takes, what it does with
# the path, the argument with the folder that the path starts from, and the argument with the path.
_CALLS: dict[str, tuple[tuple[int | None, ...], list[PathArgument]]] = {
    "open": ((2, 5, None), [(OPEN, None, 0)]),
    "openat": ((257, 295, 56), [(OPEN, 0, 1)]),
    "openat2": ((437, 437, 437), [(OPEN_HOW, 0, 1)]),
    "creat": ((85, 8, None), [(REPLACE, None, 0)]),
    "execve": ((59, 11, 221), [(START, None, 0)]),
    "execveat": ((322, 358, 281), [(START, 0, 1)]),
    "stat": ((4, 106, None), [(LOOK, None, 0)]),
    "stat64": ((None, 195, None), [(LOOK, None, 0)]),
    "lstat": ((6, 107, None), [(LOOK_AT_LINK, None, 0)]),
    "lstat64": ((None, 196, None), [(LOOK_AT_LINK, None, 0)]),
    "fstatat": ((262, 300, 79), [(LOOK, 0, 1)]),
    "statx": ((332, 383, 291), [(LOOK, 0, 1)]),
    "statfs": ((137, 99, 43), [(LOOK, None, 0)]),
    "access": ((21, 33, None), [(LOOK, None, 0)]),
    "faccessat": ((269, 307, 48), [(LOOK, 0, 1)]),
    "faccessat2": ((439, 439, 439), [(LOOK, 0, 1)]),
    "readlink": ((89, 85, None), [(LOOK_AT_LINK, None, 0)]),
    "readlinkat": ((267, 305, 78), [(LOOK_AT_LINK, 0, 1)]),
    "getxattr": ((191, 229, 8), [(LOOK, None, 0)]),
    "lgetxattr": ((192, 230, 9), [(LOOK_AT_LINK, None, 0)]),
    "chdir": ((80, 12, 49), [(LOOK, None, 0)]),
    "utimensat": ((280, 320, 88), [(LOOK, 0, 1)]),
    "getdents": ((78, 141, None), [(LIST, 0, None)]),
    "getdents64": ((217, 220, 61), [(LIST, 0, None)]),
    "mkdir": ((83, 39, None), [(CREATE, None, 0)]),
    "mkdirat": ((258, 296, 34), [(CREATE, 0, 1)]),
    "mknod": ((133, 14, None), [(CREATE, None, 0)]),
    "mknodat": ((259, 297, 33), [(CREATE, 0, 1)]),
    "symlink": ((88, 83, None), [(CREATE, None, 1)]),
    "symlinkat": ((266, 304, 36), [(CREATE, 1, 2)]),
    "link": ((86, 9, None), [(OPEN, None, 0), (CREATE, None, 1)]),
    "linkat": ((265, 303, 37), [(OPEN, 0, 1), (CREATE, 2, 3)]),
    "rename": ((82, 38, None), [(MOVE, None, 0), (MOVE_ONTO, None, 1)]),
    "renameat": ((264, 302, 38), [(MOVE, 0, 1), (MOVE_ONTO, 2, 3)]),
    "renameat2": ((316, 353, 276), [(MOVE, 0, 1), (MOVE_ONTO, 2, 3)]),
    "unlink": ((87, 10, None), [(REMOVE, None, 0)]),
    "unlinkat": ((263, 301, 35), [(REMOVE, 0, 1)]),
    "rmdir": ((84, 40, None), [(REMOVE, None, 0)]),
    "truncate": ((76, 92, 45), [(CHANGE, None, 0)]),
    "chmod": ((90, 15, None), [(SET_MODE, None, 0)]),
    "fchmodat": ((268, 306, 53), [(SET_MODE, 0, 1)]),
    # These take no path. They make something that outlives the run, so the next run needs a new sandbox.
    "shmget": ((29, 395, 194), []),
    "semget": ((64, 393, 190), []),
    "msgget": ((68, 399, 186), []),
    "mq_open": ((240, 277, 180), []),
    "ipc": ((None, 117, None), []),
}
# Through io_uring a run could open files unseen, and through the keyring it could leave a message for the next.
_REFUSED = {"io_uring_setup": (425, 425, 425), "add_key": (248, 286, 217), "keyctl": (250, 288, 219)}
FLAGS = {"open": 1, "openat": 2, "fstatat": 3, "statx": 2}
"""The argument that holds a call's flags."""

_X86_64, _I386, _AARCH64 = 0xC000003E, 0x40000003, 0xC00000B7
_ARCHITECTURES = (_X86_64, _I386, _AARCH64)
OWN = {
    "x86_64": {"seccomp": 317, "pivot_root": 155, "mount_setattr": 442},
    "aarch64": {"seccomp": 277, "pivot_root": 41, "mount_setattr": 442},
}.get(os.uname().machine, {})
"""The numbers of the calls that we make ourselves, and that the C library has no function for."""

CALLS: dict[tuple[int, int], Call] = {
    (architecture, number): (name, paths)
    for name, (numbers, paths) in _CALLS.items()
    for architecture, number in zip(_ARCHITECTURES, numbers, strict=True)
    if number is not None
}
IN_ORDER = list(CALLS.values())
"""A tracer is told a call's place in this list."""

_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _REPORT, _TRACE, _NO_SUCH_CALL = 0x7FFF0000, 0x7FC00000, 0x7FF00000, 0x00050000 | 38
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_AT_EMPTY_PATH = 0x1000


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)


def seccomp_filter(report: bool, to_tracer: bool) -> bytes:
    """The program for the kernel. Calls that it neither reports nor refuses cost nothing to speak of."""
    steps = []
    for column, architecture in enumerate(_ARCHITECTURES):
        own = [_step(_LOAD, _NUMBER)]
        for numbers in _REFUSED.values():
            own += [_step(_IF_EQUAL, numbers[column], 0, 1), _step(_RETURN, _NO_SUCH_CALL)]
        for index, ((of, number), (name, _paths)) in enumerate(CALLS.items()):
            if of != architecture or not report:
                continue
            answer = [_step(_RETURN, _TRACE | index if to_tracer else _REPORT)]
            if name in ("fstatat", "statx"):  # With this flag, it asks about a file that is open already.
                flags = _step(_LOAD, _ARGUMENTS + 8 * FLAGS[name])
                answer = [flags, _step(_IF_ANY_BIT, _AT_EMPTY_PATH, 0, 1), _step(_RETURN, _ALLOW), *answer]
            own += [_step(_IF_EQUAL, number, 0, len(answer)), *answer]
        own.append(_step(_RETURN, _ALLOW))
        steps += [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, 0, len(own)), *own]
    return b"".join([*steps, _step(_RETURN, _NO_SUCH_CALL)])
