"""Run part of a test in a child process, as a user other than root and perhaps as on an older kernel."""

import ctypes
import os
import shutil
import struct
import sys
import tempfile
import traceback
from pathlib import Path

from qbf_gallery.execute import supervisor
from qbf_gallery.execute.sandbox import syscalls, watched
from qbf_gallery.locations import PACKAGE, cache_folder
from tests.lab import Lab

NOBODY = 65534
SET_DUMPABLE, SET_SECCOMP, SET_NO_NEW_PRIVILEGES = 4, 22, 38


def as_ordinary_user(scenario):
    """`scenario` gets a lab of its own. Our Python may lie in root's home, so its supervisors use the system's."""
    with tempfile.TemporaryDirectory() as name:
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
            return
        try:
            copy = Path(name, "package", "qbf_gallery")
            shutil.copytree(PACKAGE / "execute", copy / "execute", ignore=shutil.ignore_patterns("__pycache__"))
            for module in (supervisor, watched):
                module.__file__ = str(copy / Path(module.__file__).relative_to(PACKAGE))
            sys.executable = "/usr/bin/python3"
            os.environ.update(PATH="/usr/bin:/bin", HOME=name, QBF_GALLERY_CACHE=f"{name}/cache")
            cache_folder.cache_clear()
            if os.getuid() == 0:
                os.chown(name, NOBODY, NOBODY)
                os.setgroups([])
                os.setgid(NOBODY)
                os.setuid(NOBODY)
                ctypes.CDLL(None).prctl(SET_DUMPABLE, 1, 0, 0, 0)
            lab = Lab(Path(name, "lab"))
            lab.folder.mkdir()
            os.chdir(lab.folder)
            scenario(lab)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)


def refuse_seccomp_listeners():
    """From now on, this process and its children get the answer of a kernel that does not know that flag."""
    load, if_equal, if_any_bit, result, new_listener = 0x20, 0x15, 0x45, 0x06, 8
    steps = [
        (load, 0, 0, 0),
        (if_equal, 0, 3, syscalls.OWN["seccomp"]),
        (load, 0, 0, 24),
        (if_any_bit, 0, 1, new_listener),
        (result, 0, 0, 0x50000 | 22),
        (result, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc = ctypes.CDLL(None)
    assert libc.prctl(SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
    assert libc.prctl(SET_SECCOMP, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0
