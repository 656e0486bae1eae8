"""A supervisor whose runs' system calls are reported to us while we wait for their measurements."""

import os
import select
import socket
import sys
from pathlib import Path
from typing import Any

from qbf_gallery.execute.sandbox.listener import Listener
from qbf_gallery.execute.sandbox.observer import Observer
from qbf_gallery.execute.supervision import Supervisor

_TIMES = "/proc/thread-self/schedstat"


class Refused(Exception):
    """The kernel does not allow a sandbox, or a watch on system calls."""


class WatchedSupervisor(Supervisor):
    """Set `view` and `observer` before each run."""

    def __init__(self, home: Path, sandbox: bool) -> None:
        super().__init__(home)
        self.view: dict[str, Any] = {}
        """What the run is to see; `inside.Launcher` reads it."""
        self.observer: Observer | None = None
        self._sandbox = sandbox
        self._listeners: dict[str, Listener] = {}
        self._channel, self._their_end = socket.socketpair()
        # From this file, the supervisor learns how long we have kept a run waiting for our answers.
        self._our_times = os.open(_TIMES if os.path.exists(_TIMES) else os.devnull, os.O_RDONLY)

    def close(self) -> None:
        self._stop()
        self._channel.close()
        self._their_end.close()
        os.close(self._our_times)

    def command(self) -> list[str]:
        script, mode = Path(__file__).with_name("inside.py"), "sandbox" if self._sandbox else "open"
        return [sys.executable, "-IS", str(script), mode, *map(str, self.inherited())]

    def inherited(self) -> list[int]:
        return [self._their_end.fileno(), self._our_times]

    def exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        reply = super().exchange({**request, "view": self.view})
        if "refusal" in reply:
            raise Refused(reply["refusal"])
        for name in reply.pop("ended", ()):
            if listener := self._listeners.pop(name, None):
                os.close(listener.descriptor)
        return reply

    def await_reply(self, replies: int) -> None:
        try:
            self._serve(replies)
        except BaseException:  # The run is waiting for an answer that will not come.
            self._stop()
            raise

    def _serve(self, replies: int) -> None:
        name, events = self.view["name"], select.poll()
        listener = self._listeners.get(name)
        if listener:
            listener.begin()
        for descriptor in (replies, self._channel.fileno(), *([listener.descriptor] if listener else [])):
            events.register(descriptor, select.POLLIN)
        while True:
            descriptor, event = events.poll()[0]
            if descriptor == replies:
                return
            if listener and descriptor == listener.descriptor and event & select.POLLIN:
                assert self.observer
                listener.serve(self.observer)
                continue
            # Either the listener's thread has ended, or a new thread has sent its listener.
            if listener:
                events.unregister(listener.descriptor)
                os.close(self._listeners.pop(name).descriptor)
                listener = None
            if descriptor == self._channel.fileno():
                (received,) = socket.recv_fds(self._channel, 1, 1)[1]
                listener = self._listeners[name] = Listener(received)
                events.register(received, select.POLLIN)

    def _stop(self) -> None:
        while self._listeners:
            os.close(self._listeners.popitem()[1].descriptor)
        super()._stop()
