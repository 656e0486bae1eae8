"""What a track's budget has really paid for.

A budget's sequence of runs can take another way: after a formula is made void, an entry is withdrawn, or a run that was
not final is measured again. The runs of the old way have cost their time all the same.
"""

from collections.abc import Iterable
from typing import Any

from qbf_gallery.store.records import Call, Record, Runs
from qbf_gallery.store.starts import Starts

_Asked = tuple[str, str, float, int, int, int, int]
"""A call: its build, input, time and memory limit, repetition, generation and cores."""


class Overdrawn(Exception):
    """The budget cannot pay for a wave, since it has paid for runs that its sequence no longer has."""


def cost_of(record: Record) -> float:
    """A run keeps its cores from others even while it waits."""
    certifying = sum(attempt.get("certify_s") or 0 for attempt in (record.made or {}).get("attempts", ()))
    return max(record.cores * (record.wall_s + certifying), record.cpu_s)


class Ledger:
    def __init__(self, track: str, purposes: set[str], starts: Starts, runs: Runs) -> None:
        """`purposes` name the seed, the builds that lack runs and the formulas. A new one begins a new ledger."""
        self._track, self._starts = track, starts
        stored = starts.ledger(track)
        if not purposes <= set(stored.get("purposes", ())):
            stored = {"purposes": sorted(purposes), "asked": []}
        self._purposes = stored["purposes"]
        self._asked: set[_Asked] = set(map(tuple, stored["asked"]))
        self.paid = sum(
            cost_of(record)
            for pair in sorted({asked[:2] for asked in self._asked})
            for record in runs.by_pair.get(pair, ())
            if _as_asked(record.tool, record) in self._asked
        )

    def ask_for(self, missing: Iterable[Call], most_cost: float, budget: float) -> None:
        """Each may take `most_cost` seconds. A run that is measured again takes its first measurement's place."""
        calls = {_as_asked(call.program.identity, call) for call in missing}
        if calls <= self._asked:
            return
        if self.paid + len(calls) * most_cost > budget + 1e-3:
            raise Overdrawn
        self._asked |= calls
        ledger: dict[str, Any] = {"purposes": self._purposes, "asked": sorted(self._asked)}
        self._starts.note_ledger(self._track, ledger)


def _as_asked(build: str, run: Call | Record) -> _Asked:
    return build, run.input, run.time, run.memory, run.repetition, run.generation, run.cores
