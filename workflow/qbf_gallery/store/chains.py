"""Pass a formula through preprocessors, round after round, until it is solved or stops changing."""

from collections.abc import Callable
from typing import NamedTuple

from qbf_gallery.statuses import Status
from qbf_gallery.store.formulas import Derivation, Facts
from qbf_gallery.store.records import Call, Record


class Chain(NamedTuple):
    start: Facts
    steps: tuple[Call, ...]
    """One round's calls, without their inputs."""
    rounds: int
    keep: bool = False
    """Whether the last formula is needed as a file. If it has been pruned, it is then made again."""


class ChainCall(NamedTuple):
    round: int
    step: int
    call: Call
    record: Record
    after: Facts
    """The formula that the next call gets."""


class ChainProgress(NamedTuple):
    """How far the runs at hand take a chain."""

    outcome: str
    """solved, fixpoint or open; empty if a call has not been made yet."""
    calls: list[ChainCall]
    end: Facts

    @property
    def answer(self) -> str:
        return self.calls[-1].record.answer if self.calls else ""

    @property
    def wall_s(self) -> float:
        return sum(made.record.wall_s for made in self.calls)

    def path(self) -> list[Derivation]:
        """The calls that changed the formula."""
        return [
            Derivation(made.call.program.name, made.after["input"], made.after["format"], made.record.log)
            for made in self.calls
            if made.after["input"] != made.call.input
        ]


def follow(chain: Chain, get: Callable[[Call], Record | None]) -> ChainProgress:
    """`get` looks a call up, or makes it. A call that fails has made nothing, and so passes its input on."""
    calls: list[ChainCall] = []
    current = chain.start
    for number in range(1, chain.rounds + 1):
        before = current["clause_set"]
        for step, template in enumerate(chain.steps, 1):
            call = template._replace(input=current["input"], format=current["format"])
            record = get(call)
            if record is None:
                return ChainProgress("", calls, current)
            current = record.made or current
            calls.append(ChainCall(number, step, call, record, current))
            if record.status == Status.SOLVED:
                return ChainProgress("solved", calls, current)
        if current["clause_set"] == before:
            return ChainProgress("fixpoint", calls, current)
    return ChainProgress("open", calls, current)
