"""Experiments ask here for their runs. They get what the store has, and the rest is noted as tasks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qbf_gallery.errors import InputError
from qbf_gallery.execute.tasks import Task, longest
from qbf_gallery.statuses import Status
from qbf_gallery.store.chains import Chain, ChainProgress, Facts, follow
from qbf_gallery.store.records import Call, Record, Runs
from qbf_gallery.tools.programs import Program, converter


@dataclass
class Tally:
    done: int = 0
    left: int = 0
    seconds: float = 0.0
    """The most that the runs left can take."""
    bound: bool = False
    """Whether fewer runs may do."""

    def add(self, runs: int, seconds: float, bound: bool = False) -> None:
        self.left += runs
        self.seconds += seconds
        self.bound |= bound


class Prepared(NamedTuple):
    """A formula in a format that a tool reads."""

    facts: Facts
    conversion: Record | None = None

    @property
    def failed(self) -> bool:
        return self.conversion is not None and not self.conversion.made


class Demand:
    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self._calls: dict[str, Task] = {}
        self._ladders: list[Task] = []
        self._chains: dict[str, list[Chain]] = defaultdict(list)

    def tasks(self) -> list[Task]:
        chains = [Task("preprocess_formulas", chains=tuple(own)) for own in self._chains.values()]
        return [*self._calls.values(), *self._ladders, *chains]

    def run(self, call: Call, stage: str, tally: Tally) -> Record | None:
        if record := self.runs.find(call):
            tally.done += 1
            return record
        tally.add(1, longest(call))
        key = call.key()
        if key not in self._calls or self._calls[key].calls[0].time < call.time:  # the longer run answers both
            self._calls[key] = Task(stage, (call,))
        return None

    def ladder(self, calls: Sequence[Call], tally: Tally) -> None:
        """Ask for calls that are made in turn, each only if the one before is solved."""
        missing = []
        for call in calls:
            record = self.runs.find(call)
            if record is None:
                missing.append(call)
            elif record.status != Status.SOLVED:
                break
        tally.add(len(missing), sum(map(longest, missing)), bound=len(missing) > 1)
        self._ladders.append(Task("solve_formulas", tuple(missing)))

    def chain(self, chain: Chain, tally: Tally) -> ChainProgress | None:
        progress = follow(chain, self.runs.find)
        tally.done += len(progress.calls)
        if progress.outcome:
            return progress
        left = chain.rounds * len(chain.steps) - len(progress.calls)
        tally.add(left, left * chain.steps[0].time, bound=True)
        self._chains[chain.start["input"]].append(chain)
        return None

    def restore(self, chain: Chain) -> None:
        """Ask for a finished chain's last formula, which has been pruned."""
        self._chains[chain.start["input"]].append(chain._replace(keep=True))

    def convert(self, facts: Facts, program: Program) -> Record | None:
        return self.run(conversion(facts, program), "convert_formulas", Tally())

    def prepare(self, program: Program, facts: Facts, name: str) -> Prepared | None:
        """Nothing while the formula is still to be converted."""
        target = program.format_for(facts["format"])
        if target == facts["format"]:
            return Prepared(facts)
        if not target:
            raise InputError(
                f"{program.name} takes {' or '.join(program.formats)}, and {name} is {facts['format']}, which cannot "
                "be converted to that. Choose another tool, or narrow the set with `filter: {format: ...}`."
            )
        record = self.convert(facts, converter(target=target))
        return record and Prepared(record.made or facts, record)


def conversion(facts: Facts, program: Program) -> Call:
    """Conversions run in our own process, so these limits only size their jobs."""
    steps = facts.get("literals", 0) // 10_000_000 + 1
    return Call(program, facts["input"], facts["format"], 60.0 * steps, 2048 * (steps + 1))
