"""Pass a formula through preprocessors, round after round, until it is solved or stops changing."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call, Record

Facts = Mapping[str, Any]
"""About a stored formula: `input` (its hash), `format`, `clause_set` (the hash of its normal form) and statistics."""


class Chain(NamedTuple):
    start: Facts
    steps: tuple[Call, ...]
    """One round's calls, without their inputs."""
    rounds: int
    keep: bool = False
    """Whether the last formula must be at hand, even if it has been pruned."""


class ChainCall(NamedTuple):
    round: int
    step: int
    call: Call
    record: Record
    after: Facts


class ChainProgress(NamedTuple):
    outcome: str
    """solved, fixpoint or open; empty if a call has not been made yet."""
    calls: list[ChainCall]
    end: Facts

    @property
    def answer(self) -> str:
        return self.calls[-1].record.answer if self.calls else ""

    @property
    def wall_s(self) -> float:
        return sum(link.record.wall_s for link in self.calls)

    def path(self) -> list[list[str]]:
        """The calls that changed the formula, each as tool, output, its format and the log."""
        changes = (link for link in self.calls if link.after["input"] != link.call.input)
        return [
            [link.call.program.name, link.after["input"], link.after["format"], link.record.log] for link in changes
        ]


def follow(chain: Chain, get: Callable[[Call], Record | None]) -> ChainProgress:
    """`get` looks a call up, or makes it. A call that fails has made nothing, and so passes its input on."""
    calls: list[ChainCall] = []
    current = chain.start
    for number in range(1, chain.rounds + 1):
        before = current["clause_set"]
        for step, template in enumerate(chain.steps, 1):
            call = Call(template.program, current["input"], current["format"], *template[3:])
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
