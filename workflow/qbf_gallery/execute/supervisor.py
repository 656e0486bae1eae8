"""Run one process tree at a time under limits, with no root and no cgroups.

This file is a script for `python -IS`, and imports next to nothing: a child inherits its parent's peak memory, so the
parent must be small. It is started as a child subreaper, so every orphan of a run becomes its child. Requests and
replies are marshalled dictionaries on standard input and output. When its input ends, it kills the run and exits.
"""

import marshal
import os
import resource
import select
import signal
import sys
import time

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))

from qbf_gallery.execute import ulimits
from qbf_gallery.execute.clock import Clock
from qbf_gallery.execute.processes import Sample, busy_seconds, descendants, number_after, proc
from qbf_gallery.execute.streams import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MIB = 1 << 20
GRACE_S = 1.0
"""How long a run at its time limit has between SIGTERM and SIGKILL."""
_PIPE_BYTES = 1 << 16
_CATCHABLE = [int(number) for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}]


def disk_use(folder: str) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                total += max(os.lstat(f"{parent}/{name}").st_blocks * 512, 4096)
            except OSError:
                continue
    return total


class Run:
    def __init__(self, request: "dict[str, Any]", wakeup: int) -> None:
        """`wakeup` becomes readable when a child ends."""
        self.request = request
        self.wakeup = wakeup
        self.clock = Clock(request["time"])
        self.reaped_cpu = self.sampled_cpu = 0.0
        self.next_sample, self.next_pss, self.next_disk = 0.005, 0.0, 0.25
        self.peak = self.last_pss = 0
        self.status: int | None = None
        self.floor = number_after(b"VmHWM:", proc("self", "status")) + 512
        self.cores = os.sched_getaffinity(0)
        self.out = Stream(request["watch"], request["statistics"])
        self.err = Stream([], request["statistics"])

    def spawn(self, out: int, err: int) -> int:
        """Start the run's first process, which writes to these two pipes."""
        request = self.request
        actions: list[Any] = [
            (os.POSIX_SPAWN_OPEN, 0, request["stdin"] or os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_DUP2, err, 2),
            (os.POSIX_SPAWN_OPEN, 1, request["stdout"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            if request["stdout"]
            else (os.POSIX_SPAWN_DUP2, out, 1),
        ]
        # Our session has no terminal, so a process group is enough. Conda's Pythons cannot ask for a session here.
        return os.posix_spawn(
            request["argv"][0],
            request["argv"],
            request["variables"],
            file_actions=actions,
            setpgroup=0,
            setsigdef=_CATCHABLE,
        )

    def start(self) -> None:
        request = self.request
        out, err = os.pipe(), os.pipe()
        try:
            os.chdir(request["folder"])
            self.watching_before = self.watching()
            self.others_before = self.others_cpu()
            self.began = time.monotonic()
            self.pid = self.spawn(out[1], err[1])
        except OSError:
            os.close(out[0])
            os.close(err[0])
            raise
        finally:
            os.close(out[1])
            os.close(err[1])
            os.chdir("/")
        # This ends the run even if all the processes above it are killed at once.
        backstop = (int(request["time"]) + 5) * len(self.cores)
        try:  # noqa: SIM105 (contextlib would add to this process's memory)
            resource.prlimit(self.pid, resource.RLIMIT_CPU, (backstop, backstop))
        except (OSError, ValueError):
            pass
        self.streams = {out[0]: self.out, err[0]: self.err}
        self.events = select.poll()
        for descriptor in (0, self.wakeup, *self.streams):
            self.events.register(descriptor, select.POLLIN)

    def elapsed(self) -> float:
        return time.monotonic() - self.began

    def cpu(self) -> float:
        return max(self.reaped_cpu, self.sampled_cpu)

    def watching(self) -> "tuple[float, float]":
        """For how long whoever answers the run's watched calls has computed, and has waited for a core."""
        return 0.0, 0.0

    def note_watching(self) -> None:
        (running, waiting), (running_before, waiting_before) = self.watching(), self.watching_before
        self.clock.set_watching(running - running_before, waiting - waiting_before)

    def others_cpu(self) -> float:
        """The CPU time that our cores have given to neither the run nor us. On one core, the clock makes up for it."""
        if len(self.cores) == 1:
            return 0.0
        return busy_seconds(self.cores) - self.cpu() - time.process_time() - self.watching()[0]

    def crowded_out(self) -> float:
        """The CPU time that others took from some of the run's threads while its clock went on."""
        taken = min(self.clock.delay, self.others_cpu() - self.others_before)
        return max(0.0, taken - self.clock.lost * len(self.cores))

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
                self.status = status
            self.reaped_cpu += usage.ru_utime + usage.ru_stime
            if usage.ru_maxrss > self.floor:
                self.peak = max(self.peak, usage.ru_maxrss * 1024)
            self.peak = self.peak or MIB

    def wait(self, seconds: float) -> None:
        """Wait at most so long for output or for a child's end, and deal with it."""
        began = time.monotonic()
        for descriptor, _ in self.events.poll(seconds * 1000):
            chunk = os.read(descriptor, _PIPE_BYTES)
            if descriptor == 0:
                raise EOFError
            if descriptor == self.wakeup:
                self.reap()
            elif not chunk:
                self.events.unregister(descriptor)
            else:
                self.streams[descriptor].add(chunk)
                if len(chunk) > _PIPE_BYTES // 2:
                    self.clock.add_blocked(time.monotonic() - began)

    def sample(self) -> str:
        """Measure the living tree, and name the limit that it has passed, if any."""
        pids = descendants()
        sample = Sample(pids)
        elapsed = self.elapsed()
        self.sampled_cpu = max(self.sampled_cpu, self.reaped_cpu + sample.cpu)
        self.note_watching()
        self.clock.advance(elapsed, self.cpu(), sample)
        self.keep_on_cores(sample)
        self.measure_memory(pids, sample, elapsed)
        if self.peak > self.request["memory"]:
            return "memout"
        if elapsed >= self.next_disk:
            before = time.process_time()
            if self.disk_use() > self.request["quota"]:
                return "quota"
            self.next_disk = elapsed + max(0.1, (time.process_time() - before) * 100)
        return ""

    def disk_use(self) -> int:
        return disk_use(self.request["folder"])

    def keep_on_cores(self, sample: Sample) -> None:
        for thread in sample.delays:
            try:
                if os.sched_getaffinity(thread) != self.cores:
                    os.sched_setaffinity(thread, self.cores)
            except OSError:
                continue

    def measure_memory(self, pids: list[int], sample: Sample, elapsed: float) -> None:
        sizes = sorted(sample.sizes, reverse=True)
        largest = sizes[0][0] if sizes else 0
        total = sum(resident for resident, _ in sizes)
        if total - largest < 8 * MIB:
            self.peak = max(self.peak, largest + sum(private for _, private in sizes[1:]))
        elif total > self.peak and elapsed >= self.next_pss:
            # Forks share pages, which only PSS counts once. It is slow to read, so we read it seldom.
            before = time.process_time()
            shared = sum(number_after(b"\nPss:", proc(pid, "smaps_rollup")) for pid in pids) * 1024
            if descendants() == pids:  # A process that ends meanwhile hands its share on, to be counted again.
                self.peak = max(self.peak, shared)
            rising = shared > 1.01 * self.last_pss
            self.last_pss = shared
            self.next_pss = elapsed + (time.process_time() - before) * (5 if rising else 60)
        self.peak = max(self.peak, largest)

    def follow(self) -> str:
        """Wait until the run ends or passes a limit, and name that limit."""
        limit = self.request["time"]
        self.next_sample = min(self.next_sample, limit)
        while True:
            self.wait(max(0.0, self.next_sample - self.elapsed()))
            if self.status is not None:
                return ""
            elapsed = self.elapsed()
            if elapsed < self.next_sample:
                continue
            if stopped := self.sample():
                return stopped
            left = limit - (elapsed - self.clock.lost)
            if left <= 0:
                return "timeout"
            if elapsed >= self.request["patience"]:
                return "starved"
            self.next_sample = self.elapsed() + min(0.05, 0.005 + elapsed / 10, left + 0.001)

    def send(self, number: int) -> None:
        for pid in descendants():
            try:
                os.kill(pid, number)
            except OSError:
                continue

    def ask_to_end(self) -> None:
        """Many solvers print their statistics on SIGTERM. We wait for the whole tree, since a wrapper ends at once."""
        deadline = self.elapsed() + GRACE_S
        self.send(signal.SIGTERM)
        while self.reap() and (left := deadline - self.elapsed()) > 0:
            self.wait(min(left, 0.05))
            if self.elapsed() >= self.next_sample:
                self.next_sample = self.elapsed() + 0.05
                if self.sample():
                    return

    def kill(self) -> None:
        while self.reap():
            try:  # noqa: SIM105
                os.killpg(self.pid, signal.SIGKILL)
            except OSError:
                pass
            self.send(signal.SIGKILL)
            time.sleep(0.0005)

    def drain(self) -> None:
        for descriptor, stream in self.streams.items():
            os.set_blocking(descriptor, False)
            try:
                while chunk := os.read(descriptor, _PIPE_BYTES):
                    stream.add(chunk)
            except BlockingIOError:  # A process outside the tree holds the pipe.
                pass
            os.close(descriptor)

    def measure(self) -> "dict[str, Any]":
        self.start()
        grace = 0.0
        try:
            stopped = self.follow()
            elapsed = self.elapsed()
            if stopped != "timeout":
                self.kill()
            if not stopped:
                self.note_watching()
                self.clock.finish(elapsed, self.cpu(), elapsed - self.next_sample)
            # What a run does after its time limit is no part of its measurement.
            cpu, peak, lost, crowded_out = self.cpu(), self.peak, self.clock.lost, self.crowded_out()
            if stopped == "timeout":
                self.ask_to_end()
                grace = max(0.0, self.elapsed() - elapsed - (self.clock.lost - lost))
        finally:
            self.kill()
        self.drain()
        exit_code = None if stopped else os.waitstatus_to_exitcode(self.status or 0)
        if not stopped and elapsed - lost > self.request["time"]:
            stopped = "timeout"
        elif not stopped and peak > self.request["memory"]:
            stopped = "memout"
        return {
            "stopped": stopped,
            "exit_code": exit_code,
            "wall_s": elapsed - lost,
            "cpu_s": cpu,
            "memory_mib": peak / MIB,
            "waited_s": lost,
            "grace_s": grace,
            "crowded_out_s": crowded_out,
            "stdout": self.out.finish(),
            "stderr": self.err.finish(),
            "lines": self.out.lines,
            "statistics": self.out.statistics | self.err.statistics,
        }


def stop(_number: int, _frame: object) -> None:
    raise EOFError


def serve(kind: "type[Run]") -> None:
    wakeup, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda _number, _frame: None)
    if os.getpid() != 1:  # In a sandbox, a handler is all that would let a run's signal reach this process.
        signal.signal(signal.SIGTERM, stop)
    # Runs inherit all of these, and must not get them from the shell that started the edition.
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    os.umask(0o022)
    ulimits.apply()
    with open(0, "rb") as requests, open(1, "wb") as replies:
        while True:
            request = marshal.loads(marshal.load(requests))
            try:
                reply = kind(request, wakeup).measure()
            except OSError as error:
                reply = {"failure": error.strerror}
            marshal.dump(marshal.dumps(reply), replies)
            replies.flush()


def main(kind: "type[Run]") -> None:
    try:
        serve(kind)
    except (EOFError, BrokenPipeError):
        import shutil

        shutil.rmtree(sys.argv[-1], ignore_errors=True)


if __name__ == "__main__":
    main(Run)
