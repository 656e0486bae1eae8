"""What /proc tells about the processes of a run. The supervisor imports this, so it must stay light."""

import os

PAGE = os.sysconf("SC_PAGE_SIZE")
TICK = os.sysconf("SC_CLK_TCK")


def proc(pid: int | str, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:  # The process has ended.
        return b""


def threads(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []


def descendants() -> list[int]:
    pids = [os.getpid()]
    for pid in pids:
        for thread in threads(pid):
            pids.extend(map(int, proc(pid, f"task/{thread}/children").split()))
    return pids[1:]


def number_after(label: bytes, text: bytes) -> int:
    return int(text.partition(label)[2].split(maxsplit=1)[0]) if label in text else 0


def busy_seconds(cores: set[int]) -> float:
    """For how long these cores have worked since the machine started, for whichever program."""
    names = {b"cpu%d" % core for core in cores}
    ticks = 0
    with open("/proc/stat", "rb") as file:
        for line in file:
            name, *fields = line.split()
            if name in names:
                user, nice, system, _idle, _waiting_for_disks, *interrupts_and_host = map(int, fields[:8])
                ticks += user + nice + system + sum(interrupts_and_host)
    return ticks / TICK


class Sample:
    """The living processes of a run at one moment."""

    def __init__(self, pids: list[int]) -> None:
        self.cpu = 0.0
        """The CPU seconds of these processes, and of the children that they have collected."""
        self.sizes: list[tuple[int, int]] = []
        """Each process's resident bytes, and how many of them no file backs."""
        self.delays: dict[int, float] = {}
        """For each thread, the seconds for which it has been ready to run without having a core."""
        self.ready: set[tuple[int, int]] = set()
        """The threads that want a core now, each with the number of times that it has gone to sleep."""
        self.faults_of_ended = 0
        """The page faults of collected children. They grow with every child that ends, however brief it was."""
        for pid in pids:
            self._add(pid)

    def _add(self, pid: int) -> None:
        pages = proc(pid, "statm").split()
        fields = proc(pid, "stat").rpartition(b")")[2].split()
        if not pages or not fields:
            return
        resident, backed = int(pages[1]) * PAGE, int(pages[2]) * PAGE
        self.sizes.append((resident, resident - backed))
        self.faults_of_ended += int(fields[8])
        user, system, childrens_user, childrens_system = map(int, fields[11:15])
        # The threads' own times are finer than the process's ticks, but they leave out threads that have ended.
        of_threads = sum(self._add_thread(pid, int(thread)) for thread in threads(pid))
        self.cpu += max(of_threads, (user + system) / TICK) + (childrens_user + childrens_system) / TICK

    def _add_thread(self, pid: int, thread: int) -> float:
        """Returns the thread's CPU seconds."""
        running, delay, _ = proc(pid, f"task/{thread}/schedstat").split() or (b"0", b"0", b"0")
        self.delays[thread] = int(delay) / 1e9
        status = proc(pid, f"task/{thread}/status")
        if b"\nState:\tR" in status:
            self.ready.add((thread, number_after(b"\nvoluntary_ctxt_switches:", status)))
        return int(running) / 1e9
