"""Look runs up in the store, and note those that are missing as tasks for batches."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from qbf_gallery.execute.tasks import Task, longest
from qbf_gallery.statuses import Status
from qbf_gallery.store.chains import Chain, ChainProgress, follow
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call, Record, Runs
from qbf_gallery.tools.programs import Program


@dataclass
class Tally:
    """How many runs a set or track has, and how many it lacks."""

    done: int = 0
    left: int = 0
    seconds: float = 0.0
    """The most that the runs left can take."""
    bound: bool = False
    """Whether `left` is only an upper bound, since runs that are still to be made decide which others are needed."""

    def add(self, runs: int, seconds: float, bound: bool = False) -> None:
        self.left += runs
        self.seconds += seconds
        self.bound |= bound


class Demand:
    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self._calls: dict[str, Call] = {}
        self._ladders: list[Task] = []
        self._chains: dict[str, list[Chain]] = defaultdict(list)

    def tasks(self) -> list[Task]:
        """All that has been asked for and is missing."""
        single = [Task(calls=(call,)) for call in self._calls.values()]
        chains = [Task(chains=tuple(own)) for own in self._chains.values()]
        return [*single, *self._ladders, *chains]

    def run(self, call: Call, tally: Tally) -> Record | None:
        if record := self.runs.find(call):
            tally.done += 1
            return record
        tally.add(1, longest(call))
        key = call.key()
        # Of two calls that differ only in their time limits, the longer one answers both.
        if key not in self._calls or self._calls[key].time < call.time:
            self._calls[key] = call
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
        self._ladders.append(Task(calls=tuple(missing)))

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

    def convert(self, formula: Formula, converter: Program) -> Record | None:
        # Conversions run in our own process, so these limits only size their jobs.
        size = formula.literals // 10_000_000 + 1
        return self.run(Call(converter, formula.input, formula.format, 60.0 * size, 2048 * (size + 1)), Tally())
