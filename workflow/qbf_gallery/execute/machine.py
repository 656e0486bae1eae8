"""This machine's processor and memory, and cores of it for one batch alone."""

import contextlib
import itertools
import os
import re
import socket
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from qbf_gallery.errors import InputError
from qbf_gallery.execute import processes


def cpu_model() -> str:
    text = Path("/proc/cpuinfo").read_text()

    def first(label: str) -> str:
        match = re.search(rf"^{label}\s*: (.*)$", text, re.MULTILINE)
        return " ".join(match[1].split()) if match else ""

    if name := first("model name"):
        # Virtual machines give every generation the same name.
        return name if re.search(r"\d", name) else f"{name} (family {first('cpu family')}, model {first('model')})"
    return f"{os.uname().machine} {first('CPU implementer')} {first('CPU part')}".strip()


def memory_mib() -> int:
    """What runs may use: nine tenths of the machine's memory, or of its container's."""
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with contextlib.suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return int(total * 0.9) >> 20


def memory_kills() -> int:
    """How many processes the kernel has killed because the machine or a cgroup, such as a job's, ran out of memory."""
    match = re.search(rb"^oom_kill (\d+)", processes.proc("", "vmstat"), re.MULTILINE)
    return int(match[1]) if match else 0


def is_in_memory(folder: str) -> bool:
    """Whether files in this folder take up memory, which counts against a cluster's job."""
    device = os.stat(folder).st_dev
    number = f"{os.major(device)}:{os.minor(device)}".encode()
    return bool(re.search(rb"^\d+ \d+ %b .* - (tmpfs|ramfs) " % number, processes.proc("self", "mountinfo"), re.M))


def scratch_parent() -> str:
    """Where runs get their scratch folders. If /tmp is in memory, a disk is better; any other TMPDIR is a choice."""
    usual, on_disk = tempfile.gettempdir(), "/var/tmp"
    if usual == "/tmp" and is_in_memory(usual) and os.access(on_disk, os.W_OK) and not is_in_memory(on_disk):
        return on_disk
    return usual


def _physical_cores() -> list[list[int]]:
    """The processors that we may use, grouped by the core that they share."""
    cores: dict[str, list[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), []).append(cpu)
    return list(cores.values())


def check_cores(count: int) -> None:
    if count > (present := len(_physical_cores())):
        has = f"{present}, if the hardware threads of a core count as one"
        raise InputError(f"a track asks for {count} `cores`, and this machine or job has {has}")


@contextlib.contextmanager
def own_cores(count: int = 1) -> Iterator[list[int]]:
    """Wait for cores that no batch of any edition or user has, and pin this process and its children to them.

    A name in the abstract socket namespace is the lock: it needs no shared folder, and ends with its process. A batch
    that cannot have all its cores gives back those that it got, so two can never wait for each other.
    """
    check_cores(count)
    allowed, cores = os.sched_getaffinity(0), _physical_cores()
    while True:
        with contextlib.ExitStack() as held:
            taken = list(itertools.islice((core[0] for core in cores if _lock(core, held)), count))
            if len(taken) == count:
                os.sched_setaffinity(0, taken)
                held.callback(os.sched_setaffinity, 0, allowed)
                yield taken
                return
        time.sleep(0.05)


def _lock(core: list[int], held: contextlib.ExitStack) -> bool:
    with contextlib.ExitStack() as own:
        try:
            for cpu in core:
                own.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0qbf-gallery-cpu-{cpu}")
        except OSError:
            return False
        held.enter_context(own.pop_all())
        return True
