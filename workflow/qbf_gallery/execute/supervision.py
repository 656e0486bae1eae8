"""Start the supervisor, and ask it for measurements."""

import contextlib
import ctypes
import marshal
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute import machine, processes, supervisor
from qbf_gallery.tools.places import SCRATCH_PREFIX

_SET_CHILD_SUBREAPER = 36


class Measurement(NamedTuple):
    stopped: str
    """timeout, memout, quota or starved; empty if the process ended by itself within its limits."""
    exit_code: int | None
    """Negative for a signal."""
    wall_s: float
    """The time from start to end, less `waited_s`."""
    cpu_s: float
    memory_mib: float
    waited_s: float
    """The time in which the run wanted its core, and something else had it."""
    grace_s: float
    """The time that a run took to end after its limit. It is no part of `wall_s`."""
    stdout: bytes
    stderr: bytes
    lines: set[bytes]
    """The watched texts that started a line of the output. One that ends in a newline must be the whole line."""
    statistics: dict[str, str]
    """For each pattern that occurred in the output, its last match."""
    crowded_out_s: float = 0.0
    """On several cores, the CPU time that others took from some of its threads while its clock went on."""


class SupervisorLost(GalleryError):
    """The supervisor was killed during a run, perhaps by the run."""


def usual_patience(seconds: float) -> float:
    """How long a run with this time limit may take on a busy machine."""
    return 10 * seconds + 60


def adopt_orphans() -> None:
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


class Supervisor:
    """Measures one run at a time, each in an emptied `folder`."""

    def __init__(self, home: Path | None = None) -> None:
        """With the `home` of another supervisor, it shares that one's folder."""
        self._process: subprocess.Popen[bytes] | None = None
        self._home = home or Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=machine.scratch_parent())).resolve()
        self.folder = self._home / "run"
        self.folders_made = 0
        self.on_exit = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.on_exit.close()
        self._stop()
        _remove(self._home)

    def command(self) -> list[str]:
        return [sys.executable, "-IS", supervisor.__file__]

    def variables(self) -> dict[str, str]:
        """Those of the supervisor itself."""
        return {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}

    def inherited(self) -> list[int]:
        """Further descriptors that the supervisor gets."""
        return []

    def await_reply(self, replies: int) -> None:
        """Do whatever must be done while a run lasts."""

    def clear(self) -> None:
        """The folder itself stays if it can, since sandboxes have it mounted."""
        with contextlib.suppress(OSError):
            if os.lstat(self.folder).st_mode == stat.S_IFDIR | 0o700:
                for entry in list(os.scandir(self.folder)):
                    (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
                return
        _remove(self.folder)
        os.makedirs(self.folder, 0o700)
        self.folders_made += 1

    def run(
        self,
        argv: Sequence[str],
        variables: Mapping[str, str],
        time: float,
        memory_mib: float,
        quota_mib: float,
        stdin: str = "",
        stdout: str = "",
        watch: Sequence[bytes] = (),
        statistics: Sequence[str] = (),
        patience: float = 0.0,
    ) -> Measurement:
        """`stdin` and `stdout` are files in the folder.

        A run that has not had its `time` after `patience` seconds is stopped as starved.
        """
        if self._process is None:
            command = [*self.command(), str(self._home)]
            pipe = subprocess.PIPE
            needed = self.variables()
            # In its own session it outlives a kill of our process group, and cleans up.
            self._process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                env=needed,
                pass_fds=self.inherited(),
                start_new_session=True,
                preexec_fn=adopt_orphans,
            )
        folder = str(self.folder)
        request = {
            "argv": list(argv),
            "variables": {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": folder, "TMPDIR": folder, **variables},
            "folder": folder,
            "time": time,
            "memory": memory_mib * supervisor.MIB,
            "quota": quota_mib * supervisor.MIB,
            "stdin": stdin,
            "stdout": stdout,
            "watch": list(watch),
            "statistics": list(statistics),
            "patience": patience or usual_patience(time),
        }
        reply = self.exchange(request)
        if "failure" in reply:
            hint = (
                " (does its first line name an interpreter that exists, and end without a CR?)"
                if os.path.exists(argv[0])
                else ""
            )
            raise GalleryError(f"{argv[0]} could not be started: {reply['failure']}{hint}")
        return Measurement(**reply)

    def exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self._process and self._process.stdin and self._process.stdout
        try:
            marshal.dump(marshal.dumps(request), self._process.stdin)
            self._process.stdin.flush()
            self.await_reply(self._process.stdout.fileno())
            return marshal.loads(marshal.load(self._process.stdout))
        except (EOFError, BrokenPipeError):
            self._stop()
            raise SupervisorLost("the run's supervisor was killed") from None

    def _stop(self) -> None:
        if self._process:
            with contextlib.suppress(BrokenPipeError):
                self._process.communicate()
            self._process.wait()
            self._process = None


def kill_orphans() -> None:
    """For a process that has called `adopt_orphans` and has no other children: end what a lost supervisor left."""
    while pids := processes.descendants():
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.wait()


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):  # the run has taken away a permission
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=False)
        shutil.rmtree(folder)
