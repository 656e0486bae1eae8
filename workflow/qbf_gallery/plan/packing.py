"""Share tasks out among batches that take about equally long, and fit the cluster's wall-time limit."""

import heapq
import math
import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from qbf_gallery.errors import InputError
from qbf_gallery.execute import machine
from qbf_gallery.execute.tasks import Task, longest
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call, Record

USUAL_MOST_JOBS = 1000
_MOST_JOBS_IN_A_WAVE = 600
_OVERHEAD_S = 1.0


class Site(NamedTuple):
    cores: int = 1
    cluster: bool = False
    minutes: int = 0
    """The wall-time limit of a job, if there is one."""

    @property
    def margin(self) -> float:
        """The seconds of a job that are set aside for starting and ending it."""
        return min(120, self.minutes * 15) if self.minutes else 120

    @property
    def capacity(self) -> float:
        return self.minutes * 60 - self.margin if self.minutes else math.inf


@dataclass(slots=True)
class _Totals:
    runs: int = 0
    timeouts: int = 0
    seconds: float = 0.0
    """Those of the runs that did not time out."""

    def mean(self, limit: float) -> float:
        return min((self.timeouts * limit + self.seconds) / self.runs, limit)


class Expectation:
    """A guess at a run's time: that of other runs on the formula, or else of the tool, or else half its limit."""

    def __init__(self, runs: Iterable[Record]) -> None:
        totals: dict[str, _Totals] = defaultdict(_Totals)
        for record in runs:
            if record.status == Status.CONVERTED:
                continue
            for total in (totals[record.input], totals[record.tool]):
                total.runs += 1
                if record.status == Status.TIMEOUT:
                    total.timeouts += 1
                else:
                    total.seconds += record.wall_s
        self._totals = dict(totals)

    def _of_call(self, call: Call, formula: str) -> float:
        if call.program.kind == "converter":
            return 0.1
        known = self._totals.get(formula) or self._totals.get(call.program.identity)
        seconds = 0.01 + (known.mean(call.time) if known else call.time / 2)
        if call.program.kind == "certification":
            seconds += 1  # The certificate is checked too.
        return seconds

    def of(self, task: Task) -> float:
        if task.chains:
            each = self._of_call(task.chains[0].steps[0], task.chains[0].start["input"])
            return each * math.sqrt(task.most_calls())
        first = task.calls[0]
        return self._of_call(first, first.input) if len(task.calls) == 1 else 3 * first.time


@dataclass
class PlannedBatch:
    memory: int
    tasks: list[tuple[float, Task]] = field(default_factory=list)
    """Each with its expected seconds."""
    worst: float = 0.0

    @property
    def cores(self) -> int:
        return max(task.cores() for _, task in self.tasks)

    def minutes(self, site: Site) -> int:
        """The wall time to ask for, with room for a run that is measured again."""
        most = sum(task.most_seconds() + task.most_calls() * _OVERHEAD_S for _, task in self.tasks)
        again = max(longest(call) for _, task in self.tasks for call in task.distinct_calls())
        return min(site.minutes or 10**6, math.ceil((most + again + site.margin) / 60))


def pack(tasks: list[Task], expectation: Expectation, site: Site, seed: int) -> list[PlannedBatch]:
    chance = random.Random(seed)
    groups: dict[tuple[int, int], list[tuple[float, Task]]] = defaultdict(list)
    for task in chance.sample(tasks, len(tasks)):
        groups[task.memory(), task.cores()].append((expectation.of(task), task))
    total = sum(seconds for group in groups.values() for seconds, _ in group)
    if site.cluster:
        count = min(max(total / 1200, 4), _MOST_JOBS_IN_A_WAVE)
    else:
        # Starting a batch takes a good part of a second, so a few seconds of work are not spread over all cores.
        count = min(max(total / 30, min(site.cores, total / 2)), 8 * site.cores)
    batches = []
    for (memory, cores), group in sorted(groups.items()):
        if not site.cluster:
            machine.check_cores(cores)
        own = sum(seconds for seconds, _ in group)
        wanted = max(round(count * own / total), site.cores if own > 5 and not site.cluster else 1)
        batches += _balanced(memory, group, wanted, site)
    for batch in batches:
        chance.shuffle(batch.tasks)
    return batches


def _balanced(memory: int, group: list[tuple[float, Task]], wanted: int, site: Site) -> list[PlannedBatch]:
    """Longest first, each into the lightest batch with room. A ladder or chain that outgrows its job goes on later."""
    worst = [min(task.if_all_time_out() + _OVERHEAD_S, site.capacity) for _, task in group]
    if site.minutes:
        call = max((call for _, task in group for call in task.distinct_calls()), key=longest)
        if longest(call) > site.capacity and call.program.kind != "converter":
            raise InputError(
                f"a run of {call.program.name} may take {longest(call):g} s, which does not fit the wall-time limit of "
                f"{site.minutes} minutes; raise `runtime` in the profile"
            )
        wanted = max(wanted, math.ceil(sum(1 / (site.capacity // seconds) for seconds in worst) - 1e-6))
    batches = [PlannedBatch(memory) for _ in range(min(wanted, len(group)))]
    lightest = [(0.0, index) for index in range(len(batches))]
    for place in sorted(range(len(group)), key=lambda place: (-worst[place], -group[place][0])):
        while lightest and batches[lightest[0][1]].worst + worst[place] > site.capacity:
            heapq.heappop(lightest)
        if not lightest:
            lightest.append((0.0, len(batches)))
            batches.append(PlannedBatch(memory))
        load, index = lightest[0]
        batches[index].tasks.append(group[place])
        batches[index].worst += worst[place]
        heapq.heapreplace(lightest, (load + group[place][0], index))
    return batches
