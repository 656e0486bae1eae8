"""How far the current wave has come, from its batches' state files."""

import sys
import threading
import time
from typing import NamedTuple

from qbf_gallery.execute.state import State
from qbf_gallery.files import read_json
from qbf_gallery.plan.session import Session
from qbf_gallery.units import duration

_DOING = {
    "convert_formulas": "converting",
    "probe_formulas": "probing",
    "preprocess_formulas": "preprocessing",
    "solve_formulas": "solving",
    "certify_answers": "certifying",
    "settle_disputes": "settling disputes",
}
STAGES = tuple(_DOING)


class Progress(NamedTuple):
    doing: str
    done: int = 0
    tasks: int = 0
    share: float = 0.0
    seconds_left: float | None = None

    @classmethod
    def of(cls, session: Session) -> "Progress":
        path = session.last_plan()
        if (session.folder / "waiting").exists():
            return cls("waiting for the batches of an earlier start")
        if path is None:
            return cls("reading sets and trying tools")
        plan = read_json(path)
        batches = plan["batches"]
        if not batches:
            return cls("judging, and writing the report")
        states = [State.read(path.with_name(name)) for name in batches]
        share = min(sum(state.done_expected for state in states) / sum(b["expected"] for b in batches.values()), 1)
        doing = ", ".join(text for stage, text in _DOING.items() if any(name.startswith(stage) for name in batches))
        left = (time.time() - plan["began"]) * (1 - share) / share if share else None
        return cls(doing, sum(state.done for state in states), sum(b["tasks"] for b in batches.values()), share, left)

    def __str__(self) -> str:
        left = f", about {duration(self.seconds_left)} left" if self.seconds_left is not None else ""
        return f"{self.done:,} of {self.tasks:,} tasks{left}: {self.doing}" if self.tasks else self.doing


class Display:
    """A bar on a terminal, and in a log a plain line for each stage and every half minute."""

    def __init__(self, session: Session, interval: float) -> None:
        self._session, self._interval = session, interval
        self._ended = threading.Event()
        self._terminal = sys.stderr.isatty()
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._thread.start()

    def _show(self) -> None:
        last, shown = "", 0.0
        while not self._ended.wait(self._interval):
            try:
                progress = Progress.of(self._session)
            except OSError:
                continue
            if self._terminal:
                bar = f"{'━' * round(24 * progress.share):·<24} " if progress.tasks else ""
                print(f"\r\033[K\033[?7l{bar}{progress}\033[?7h", end="", file=sys.stderr, flush=True)
            elif progress.doing != last or (progress.tasks and time.monotonic() - shown > 30):
                print(f"[{time.strftime('%H:%M:%S')}] {progress}", file=sys.stderr, flush=True)
                last, shown = progress.doing, time.monotonic()

    def make_room(self) -> None:
        if self._terminal and not self._ended.is_set():
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def end(self) -> None:
        self.make_room()
        self._ended.set()
        self._thread.join()
