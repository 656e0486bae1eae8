"""How far the waves under way have come, from their batches' state files."""

import sys
import threading
import time
from collections import defaultdict
from typing import NamedTuple

from qbf_gallery.cluster import other_nodes
from qbf_gallery.execute.state import State
from qbf_gallery.files import read_json
from qbf_gallery.plan.session import Session
from qbf_gallery.plan.waves import receipts_of
from qbf_gallery.statuses import Stage
from qbf_gallery.store.hardware import choices
from qbf_gallery.terminal import printable
from qbf_gallery.units import duration

_DOING = {
    Stage.SCRAMBLE: "scrambling",
    Stage.PROBE: "probing",
    Stage.PREPROCESS: "preprocessing",
    Stage.SOLVE: "solving",
    Stage.CERTIFY: "certifying",
    Stage.SETTLE: "settling disputes",
}


class Progress(NamedTuple):
    doing: str
    done: int = 0
    tasks: int = 0
    share: float = 0.0
    seconds_left: float | None = None

    @classmethod
    def of(cls, session: Session) -> "Progress":
        """It counts the tasks of all waves that this start has planned so far."""
        plans = {path: read_json(path) for path in sorted(session.work.glob("waves/*/wave*/plan.json"))}
        plans = {path: plan for path, plan in plans.items() if plan["start"] == session.number}
        if not plans:
            return cls("reading sets and trying tools")
        names: dict[str, list[str]] = defaultdict(list)
        for path, plan in plans.items():
            if not all(receipt.exists() for receipt in receipts_of(path)):
                own = plan["batches"] or plan["shared"]
                doing = _DOING[plan["stage"]] if own else "waiting for an earlier start's batches of"
                names[doing].append(plan["name"])
        if not names:
            # Settling has ended only when one of its waves has found nothing left to run.
            settled = any(plan["stage"] == Stage.SETTLE and not receipts_of(path) for path, plan in plans.items())
            return cls("judging, and writing the report" if settled else "planning")
        batches = {path.with_name(name): own for path, plan in plans.items() for name, own in plan["batches"].items()}
        states = [State.read(batch) for batch in batches]
        expected = sum(batch["expected"] for batch in batches.values())
        share = min(sum(state.done_expected for state in states) / expected, 1) if expected else 0
        elapsed = time.time() - min(plan["began"] for plan in plans.values())
        return cls(
            doing="; ".join(_described(doing, own) for doing, own in names.items()),
            done=sum(state.done for state in states),
            tasks=sum(batch["tasks"] for batch in batches.values()),
            share=share,
            seconds_left=elapsed * (1 - share) / share if share else None,
        )

    def __str__(self) -> str:
        left = f", about {duration(self.seconds_left)} left" if self.seconds_left is not None else ""
        return f"{self.done:,} of {self.tasks:,} tasks{left}: {self.doing}" if self.tasks else self.doing


def _described(doing: str, names: list[str]) -> str:
    shown = ", ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"
    return printable(f"{doing} {shown}".strip())


class Display:
    """A bar on a terminal. In a log it is a plain line when the work changes, and at least every half minute."""

    def __init__(self, session: Session, interval: float) -> None:
        self._session, self._interval = session, interval
        self._other_models: set[str] = set()
        self._ended = threading.Event()
        self._terminal = sys.stderr.isatty()
        self._thread = threading.Thread(target=self._show, daemon=True)
        self._thread.start()

    def _show(self) -> None:
        last, shown = "", 0.0
        while not self._ended.wait(self._interval):
            try:
                progress = Progress.of(self._session)
            except OSError:  # A planner is replacing a wave.
                continue
            self._tell_of_other_nodes()
            if self._terminal:
                bar = f"{'━' * round(24 * progress.share):·<24} " if progress.tasks else ""
                print(f"\r\033[K\033[?7l{bar}{progress}\033[?7h", end="", file=sys.stderr, flush=True)
                continue
            pause = time.monotonic() - shown
            if (progress.doing != last and pause > 3) or (progress.tasks and pause > 30):
                print(f"[{time.strftime('%H:%M:%S')}] {progress}", file=sys.stderr, flush=True)
                last, shown = progress.doing, time.monotonic()

    def _tell_of_other_nodes(self) -> None:
        for model in set(other_nodes.models(self._session.results).values()) - self._other_models:
            self._other_models.add(model)
            self.make_room()
            text = choices(self._session.store.hardware(), model)
            print(
                printable(f"A batch has landed on another CPU model, and waits for another node: {text}"),
                file=sys.stderr,
            )

    def make_room(self) -> None:
        if self._terminal and not self._ended.is_set():
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def end(self) -> None:
        self.make_room()
        self._ended.set()
        self._thread.join()
