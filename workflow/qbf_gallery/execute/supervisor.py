"""Run one process tree at a time under limits, with no root and no cgroups.

This file is a script for `python -IS`, and imports next to nothing: a child inherits its parent's peak memory, so the
parent must be small. It is started as a child subreaper, so every orphan of a run becomes its child. Requests and
replies are marshalled dictionaries on standard input and output. When its input ends, it kills the run and exits.
"""

import _signal as signal
import marshal
import os
import resource
import select
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEPT = 4096  # bytes at each end of each stream
PAGE = os.sysconf("SC_PAGE_SIZE")
TICK = os.sysconf("SC_CLK_TCK")
MIB = 1 << 20


def proc(pid: "int | str", name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:  # the process has ended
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


def kibibytes(text: bytes, label: bytes) -> int:
    return int(text.partition(label)[2].split()[0]) if label in text else 0


def disk_use(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += max(os.lstat(f"{parent}/{name}").st_blocks * 512, 4096)
            except OSError:
                continue
    return total


class Stream:
    """The head and tail of an output, and the lines in it that start with a watched text."""

    def __init__(self, watched: "list[bytes]") -> None:
        self.head = self.tail = b""
        self.size = 0
        self.watched = [b"\n" + text for text in watched]
        self.lines: set[bytes] = set()
        self.partial = b"\n"

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        room = KEPT - len(self.head)
        self.head += chunk[:room]
        self.tail = (self.tail + chunk[room:][-KEPT:])[-KEPT:]
        self.scan(chunk)

    def scan(self, chunk: bytes) -> None:
        text = self.partial + chunk
        end = text.rfind(b"\n")
        self.partial = text[end : end + 200]
        for watched in self.watched:
            start = text.find(watched, 0, end)
            if start >= 0:
                for line in text[start:end].split(watched)[1:]:
                    self.lines.add(watched[1:] + line[:1].strip(b"\r\n\t "))

    def text(self) -> bytes:
        lost = self.size - len(self.head) - len(self.tail)
        return self.head + (b"\n[%d bytes left out]\n" % lost if lost else b"") + self.tail


class Run:
    def __init__(self, request: "dict[str, Any]") -> None:
        self.request = request
        self.cpu = self.sampled_cpu = self.next_pss = 0.0
        self.next_disk = 0.25
        self.peak = self.last_pss = 0
        self.status: int | None = None
        self.end = 0.0
        self.floor = kibibytes(proc("self", "status"), b"VmHWM:") + 512
        self.cores = os.sched_getaffinity(0)
        self.out, self.err = Stream(request["watch"]), Stream([])

    def start(self) -> "dict[int, Stream]":
        request = self.request
        out, err = os.pipe(), os.pipe()
        actions: list[Any] = [
            (os.POSIX_SPAWN_OPEN, 0, request["stdin"] or os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, err[1], 2),
            (os.POSIX_SPAWN_OPEN, 1, request["stdout"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            if request["stdout"]
            else (os.POSIX_SPAWN_DUP2, out[1], 1),
        ]
        try:
            os.chdir(request["folder"])
            self.began = time.monotonic()
            self.pid = os.posix_spawn(
                request["argv"][0],
                request["argv"],
                request["variables"],
                file_actions=actions,
                setsid=True,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
            )
        except OSError:
            os.close(out[0])
            os.close(err[0])
            raise
        finally:
            os.close(out[1])
            os.close(err[1])
            os.chdir("/")
        backstop = int(request["time"]) + 5  # ends the run even if all the processes above it are killed at once
        try:  # noqa: SIM105 (contextlib would add to this process's memory)
            resource.prlimit(self.pid, resource.RLIMIT_CPU, (backstop, backstop))
        except (OSError, ValueError):
            pass
        return {out[0]: self.out, err[0]: self.err}

    def reap(self) -> bool:
        """Collect the processes that have ended, and tell whether any is left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            if pid == self.pid:
                self.status, self.end = status, self.end or time.monotonic()
            self.cpu += usage.ru_utime + usage.ru_stime
            if usage.ru_maxrss > self.floor:
                self.peak = max(self.peak, usage.ru_maxrss * 1024)
            self.peak = self.peak or MIB

    def sample(self, elapsed: float) -> str:
        """Measure the living tree, and name the limit that it has passed, if any."""
        pids = descendants()
        sizes = []
        ticks = 0
        for pid in pids:
            pages, fields = proc(pid, "statm").split(), proc(pid, "stat").rpartition(b")")[2].split()
            if pages and fields:
                sizes.append((int(pages[1]) * PAGE, (int(pages[1]) - int(pages[2])) * PAGE))
                ticks += sum(map(int, fields[11:15]))
            for thread in map(int, threads(pid)):
                try:
                    if os.sched_getaffinity(thread) != self.cores:
                        os.sched_setaffinity(thread, self.cores)
                except OSError:
                    continue
        self.sampled_cpu = max(self.sampled_cpu, self.cpu + ticks / TICK)
        sizes.sort(reverse=True)
        largest = sizes[0][0] if sizes else 0
        total = sum(resident for resident, _ in sizes)
        if total - largest < 8 * MIB:
            self.peak = max(self.peak, largest + sum(private for _, private in sizes[1:]))
        elif total > self.peak and elapsed >= self.next_pss:
            # Forks share pages, which only PSS counts once. It is slow to read, and the run pays for our time.
            before = time.process_time()
            shared = sum(kibibytes(proc(pid, "smaps_rollup"), b"\nPss:") for pid in pids) * 1024
            if descendants() == pids:  # a process that ends meanwhile hands its share on, to be counted again
                self.peak = max(self.peak, shared)
            rising = shared > 1.01 * self.last_pss
            self.last_pss = shared
            self.next_pss = elapsed + (time.process_time() - before) * (5 if rising else 60)
        self.peak = max(self.peak, largest)
        if self.peak > self.request["memory"]:
            return "memout"
        if elapsed >= self.next_disk:
            before = time.process_time()
            if disk_use(self.request["folder"]) > self.request["quota"]:
                return "quota"
            self.next_disk = elapsed + max(0.1, (time.process_time() - before) * 100)
        return ""

    def waited(self) -> float:
        """How long the tree's threads were ready to run, and did not."""
        stats = [proc(pid, f"task/{thread}/schedstat").split() for pid in descendants() for thread in threads(pid)]
        return sum(int(fields[1]) for fields in stats if fields) / 1e9

    def kill(self) -> None:
        while self.reap():
            for pid in (-self.pid, *descendants()):
                try:
                    os.kill(pid, signal.SIGKILL)
                except OSError:
                    continue
            time.sleep(0.0005)

    def watch(self, wakeup: int) -> "dict[str, Any]":
        streams = self.start()
        events = select.poll()
        for descriptor in (0, wakeup, *streams):
            events.register(descriptor, select.POLLIN)
        limit = self.request["time"]
        next_sample, stopped, waited, suspended, elapsed = 0.005, "", 0.0, 0.0, 0.0
        try:
            while self.status is None and not stopped:
                before, elapsed = elapsed, time.monotonic() - self.began
                suspended += elapsed - before if elapsed - before > 1 else 0  # a turn of this loop takes milliseconds
                if elapsed >= limit:
                    stopped, waited = "timeout", self.waited()
                elif elapsed >= next_sample:
                    stopped = self.sample(elapsed)
                    next_sample = time.monotonic() - self.began + min(0.05, 0.005 + elapsed / 10)
                else:
                    for descriptor, _ in events.poll((min(next_sample, limit) - elapsed) * 1000):
                        chunk = os.read(descriptor, 1 << 16)
                        if descriptor == 0:
                            raise EOFError
                        if descriptor == wakeup:
                            self.reap()
                        elif chunk:
                            streams[descriptor].add(chunk)
                        else:
                            events.unregister(descriptor)
            self.end = self.end or time.monotonic()
            suspended += self.end - self.began - elapsed if self.end - self.began - elapsed > 1 else 0
        finally:
            self.kill()
        for descriptor, stream in streams.items():
            os.set_blocking(descriptor, False)
            try:
                while chunk := os.read(descriptor, 1 << 16):
                    stream.add(chunk)
            except BlockingIOError:  # a process outside the tree holds the pipe
                pass
            os.close(descriptor)
        self.out.scan(b"\n")
        wall, cpu = self.end - self.began, max(self.cpu, self.sampled_cpu)
        return {
            "stopped": stopped
            or ("timeout" if wall > limit else "memout" if self.peak > self.request["memory"] else ""),
            "exit_code": None if stopped else os.waitstatus_to_exitcode(self.status or 0),
            "wall_s": wall,
            "cpu_s": cpu,
            "memory_mib": self.peak / MIB,
            "waited_s": max(0.0, min(waited + suspended, wall - cpu)),
            "stdout": self.out.text(),
            "stderr": self.err.text(),
            "lines": self.out.lines,
        }


def stop(_number: int, _frame: object) -> None:
    raise EOFError


def serve() -> None:
    wakeup, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda _number, _frame: None)
    signal.signal(signal.SIGTERM, stop)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(0, "rb") as requests, open(1, "wb") as replies:
        while True:
            request = marshal.loads(marshal.load(requests))
            try:
                reply = Run(request).watch(wakeup)
            except OSError as error:
                reply = {"failure": error.strerror}
            marshal.dump(marshal.dumps(reply), replies)
            replies.flush()


if __name__ == "__main__":
    import sys

    try:
        serve()
    except (EOFError, BrokenPipeError):
        import shutil

        shutil.rmtree(sys.argv[1], ignore_errors=True)
