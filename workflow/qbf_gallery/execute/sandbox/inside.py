"""The supervisor, with a sandbox around its runs and a watch on their files.

This file is a script for `python -IS`. Its arguments are `sandbox` or `open`, a socket to the batch, a descriptor of
the batch's `schedstat` file, and the supervisor's folder. For a sandbox it becomes process 1 of new namespaces, where
runs can see and signal nothing else.

Mounts and seccomp filters belong to threads. So each tool has a thread that does nothing but start its runs, and a
run costs no setting up unless the one before it has left something behind.
"""

import _queue
import _socket
import _thread
import os
import signal
import struct
import sys

if __name__ == "__main__":
    sys.path.append(os.path.abspath(f"{__file__}/../../../.."))

from qbf_gallery.execute import supervisor
from qbf_gallery.execute.sandbox import kernel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_DEVICES = ("null", "zero", "full", "random", "urandom")
_STREAMS = {"fd": "fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
_MOST_LAUNCHERS = 64


class Launcher:
    """A thread that starts runs. They inherit its root folder and its filter."""

    count = 0

    def __init__(self, view: "dict[str, Any]", scratch: str) -> None:
        Launcher.count += 1
        self.version = view["version"]
        self.layers = f"{home}/layers/{Launcher.count}" if view["sandbox"] else ""
        self._jobs: Any = _queue.SimpleQueue()
        self._results: Any = _queue.SimpleQueue()
        _thread.start_new_thread(self._work, ())
        try:
            if self.layers:
                self.call(lambda: self._enclose(view, scratch))
                self._untouched = os.stat(f"{self.layers}/upper").st_ctime_ns
            if view.get("traced"):
                self.call(self._be_traced)
            elif self.layers or view["watched"]:
                self.call(lambda: self._filter(view["watched"]))
        except OSError:
            self.end()
            raise

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                self._results.put(job())
            except BaseException as error:
                self._results.put(error)

    def call(self, job: "Callable[[], object]") -> "Any":
        self._jobs.put(job)
        result = self._results.get()
        if isinstance(result, BaseException):
            raise result
        return result

    def _enclose(self, view: "dict[str, Any]", scratch: str) -> None:
        """The root is the tool's snapshot, below a layer for whatever a run writes outside its scratch folder."""
        kernel.unshare(kernel.NEW_MOUNTS | kernel.NEW_IPC)
        frame, root = f"{self.layers}/frame", f"{self.layers}/root"
        for name in ("frame", "root", "upper", "work"):
            os.makedirs(f"{self.layers}/{name}")
        folders = [folder for folder in view["read_only"] if not os.path.islink(folder)]
        for folder in ("/proc", "/dev/shm", "/tmp", "/var/tmp", scratch, *folders):
            os.makedirs(frame + folder, exist_ok=True)
        for link in set(view["read_only"]).difference(folders):
            os.makedirs(os.path.dirname(frame + link), exist_ok=True)
            os.symlink(os.readlink(link), frame + link)
        for name in _DEVICES:
            os.close(os.open(f"{frame}/dev/{name}", os.O_CREAT))
        for name, target in _STREAMS.items():
            os.symlink(f"/proc/self/{target}", f"{frame}/dev/{name}")
        overlay([frame, view["snapshot"]] if view["snapshot"] else [frame], self.layers)
        for folder in folders:
            kernel.mount(folder, root + folder, None, kernel.BIND | kernel.RECURSIVE)
            kernel.make_read_only(root + folder)
        for name in _DEVICES:
            kernel.mount(f"/dev/{name}", f"{root}/dev/{name}", None, kernel.BIND)
            kernel.make_read_only(f"{root}/dev/{name}")
        kernel.mount("/proc", f"{root}/proc", None, kernel.BIND)
        kernel.make_read_only(f"{root}/proc")
        kernel.mount(scratch, root + scratch, None, kernel.BIND)
        kernel.change_root(root)
        os.chdir(scratch)  # With its own mounts, the thread has got its own working folder.
        kernel.withhold_capabilities()

    def _filter(self, watched: bool) -> None:
        listener = kernel.install_filter(watched)
        if watched:
            channel.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
            os.close(listener)
            roll_call()

    def _be_traced(self) -> None:
        channel.send(b"%d" % _thread.get_native_id())
        if channel.recv(1) != b"y":
            raise OSError(0, "ptrace is forbidden")
        kernel.install_filter(report=True, to_tracer=True)

    def is_clean(self) -> bool:
        upper = f"{self.layers}/upper"
        return not self.layers or (os.stat(upper).st_ctime_ns == self._untouched and not os.listdir(upper))

    def end(self) -> None:
        self._jobs.put(None)
        if self.layers and os.path.exists(self.layers):
            remove(self.layers)


def overlay(lower: list[str], layers: str) -> None:
    """The folders are given by descriptors, since the options cannot hold every path."""
    held = [os.open(folder, os.O_PATH) for folder in (f"{layers}/upper", f"{layers}/work", *lower)]
    upper, work, *below = (f"/proc/self/fd/{descriptor}" for descriptor in held)
    # Without `volatile`, every unmount would flush the whole disk.
    options = f"lowerdir={':'.join(below)},upperdir={upper},workdir={work},userxattr,volatile"
    try:
        kernel.mount("overlay", f"{layers}/root", "overlay", kernel.NO_SETUID, options)
    finally:
        for descriptor in held:
            os.close(descriptor)


def remove(folder: str) -> None:
    import shutil  # It is imported only when needed, to keep this process small.

    shutil.rmtree(folder, ignore_errors=True)


def roll_call() -> None:
    """Make one watched call. From its number, the batch can tell whether it has missed any before it."""
    os.access("/", os.F_OK)


launchers: dict[str, Launcher] = {}
"""By the name of their view, with the one that was used last at the end."""
ended: list[str] = []
"""The views that have lost their launchers, and whose listeners the batch is still to close."""


def end_launcher(name: str) -> None:
    launchers.pop(name).end()
    ended.append(name)


def launcher_for(view: "dict[str, Any]", scratch: str) -> Launcher:
    launcher = launchers.pop(view["name"], None)
    if launcher and launcher.version != view["version"]:
        launcher.end()
        launcher = None
    if len(launchers) >= _MOST_LAUNCHERS:
        end_launcher(next(iter(launchers)))
    launchers[view["name"]] = launcher = launcher or Launcher(view, scratch)
    return launcher


class Run(supervisor.Run):
    def spawn(self, out: int, err: int) -> int:
        spawn = super().spawn
        return int(self.launcher.call(lambda: spawn(out, err)))

    def watching(self) -> "tuple[float, float]":
        if not self.request["view"]["watched"]:
            return super().watching()
        running, waiting, _ = os.pread(int(batch_times), 128, 0).split() or (b"0", b"0", b"0")
        return int(running) / 1e9, int(waiting) / 1e9

    def ask_to_end(self) -> None:
        self.mark_end()
        super().ask_to_end()

    def mark_end(self) -> None:
        if self.request["view"]["watched"]:
            self.launcher.call(roll_call)

    def disk_use(self) -> int:
        beside = supervisor.disk_use(f"{self.launcher.layers}/upper") if self.launcher.layers else 0
        return super().disk_use() + beside

    def measure(self) -> "dict[str, Any]":
        view = self.request["view"]
        if refusal:
            return {"refusal": refusal}
        try:
            self.launcher = launcher_for(view, self.request["folder"])
        except OSError as error:
            return {"refusal": error.strerror}
        reply = super().measure()
        self.mark_end()
        if not self.launcher.is_clean():
            end_launcher(view["name"])
        reply["ended"] = ended.copy()
        ended.clear()
        return reply


def enter_namespaces() -> None:
    """It returns in a child, which is process 1 there. This process only waits for it."""
    user, group = os.getuid(), os.getgid()
    kernel.unshare(kernel.NEW_USERS | kernel.NEW_MOUNTS | kernel.NEW_PIDS | kernel.NEW_NETWORK)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    if child := os.fork():
        os.closerange(0, 2)
        channel.close()
        os.waitpid(child, 0)
        os._exit(0)
    kernel.mount("none", "/", None, kernel.RECURSIVE | kernel.PRIVATE)
    kernel.mount("proc", "/proc", "proc", kernel.NO_SETUID | kernel.NO_DEVICES | kernel.NO_EXECUTION)
    kernel.raise_loopback()
    prepare_layers()


def prepare_layers() -> None:
    """What runs write beside their scratch folder goes to the same disk, unless that cannot carry an overlay."""
    layers = f"{home}/layers"
    probe = f"{layers}/probe-{os.urandom(4).hex()}"
    Launcher.count = int.from_bytes(os.urandom(5))  # An earlier supervisor may have left its layers here.
    for name in ("frame", "root", "upper", "work"):
        os.makedirs(f"{probe}/{name}")
    try:
        overlay([f"{probe}/frame"], probe)
        os.mkdir(os.path.join(probe, "root", "written"))
    except OSError:
        kernel.mount("tmpfs", layers, "tmpfs", kernel.NO_SETUID)


if __name__ == "__main__":
    mode, descriptor, batch_times, home = sys.argv[1:]
    channel = _socket.socket(fileno=int(descriptor))
    os.set_inheritable(channel.fileno(), False)
    os.set_inheritable(int(batch_times), False)
    refusal = ""
    if mode == "sandbox":
        try:
            enter_namespaces()
        except OSError as error:
            refusal = str(error.strerror)
    # Process 1 gets only the signals that it has handlers for. It ends when the batch closes its input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    supervisor.main(Run)
