"""Tell when the machine, and not the tool, may be the reason that a run gave no answer. Such a run is not final."""

import re
import signal
from pathlib import Path

from qbf_gallery.execute import machine, ulimits
from qbf_gallery.execute.supervision import Measurement
from qbf_gallery.statuses import Status
from qbf_gallery.tools.programs import Program

TOO_BUSY = "the machine was too busy to give it its time"
KILLED_FOR_MEMORY = "the job or the machine ran out of memory"
KILLED_FROM_OUTSIDE = {
    code
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)
    for code in (-number, 128 + number)
}
"""The exit codes of signals that are usually sent from outside, as we see them and as a shell passes them on."""

# A loader that misses a library exits with 127, but one that misses a version of it exits with 1.
LOADER_FAILURE = re.compile(
    rb"version [`'][\w.]+' not found \(required by|error while loading shared libraries|symbol lookup error"
    rb"|FATAL: kernel too old|CPU ISA level is lower than required|Error (loading shared library|relocating)"
)
_SHELL_FAILURE = re.compile(rb"not found|No such file|Permission denied|cannot execute|Exec format error")


def start_failure(measured: Measurement) -> bytes:
    """The line in which a shell or a loader says that it could not start a program, if there is one."""
    for line in reversed(measured.stderr.splitlines()):
        if LOADER_FAILURE.search(line) or (measured.exit_code in (126, 127) and _SHELL_FAILURE.search(line)):
            return line.strip()
    return b""


class Fairness:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._memory_kills = machine.memory_kills()
        self._lowered = ulimits.lowered()

    def doubt(self, program: Program, measured: Measurement, status: Status, seconds: float) -> str:
        """Why a run without an answer is no fair measurement, or nothing. `seconds` was its time limit."""
        if measured.stopped == "starved":
            return TOO_BUSY
        if measured.stopped:
            return ""
        if doubt := self._lack_of_memory():
            return doubt
        if status == Status.ERROR and LOADER_FAILURE.search(measured.stderr):
            return "a program of it could not be loaded on this machine"
        if status != Status.UNKNOWN and self._lowered:
            limits = ", ".join(f"{name} {value:,}" for name, value in self._lowered.items())
            return f"it failed under hard ulimits below the standard ({limits})"
        # Our clock stands still while others have the core, but a clock inside the tool does not.
        kept_waiting = measured.waited_s > 0.1 * max(seconds if program.mentions("time") else 10, measured.wall_s)
        wrote_formula = program.kind != "solver" and status == Status.UNKNOWN
        if kept_waiting and not wrote_formula:
            return "it gave up while the machine was busy"
        return ""

    def _lack_of_memory(self) -> str:
        """The kernel only counts its kills. One since we last looked may have hit this run, or a part of it."""
        before, self._memory_kills = self._memory_kills, machine.memory_kills()
        if self._memory_kills == before:
            return ""
        if machine.is_in_memory(str(self._scratch)):
            return f"{KILLED_FOR_MEMORY}, and scratch files count against that; set TMPDIR to a disk"
        return KILLED_FOR_MEMORY
