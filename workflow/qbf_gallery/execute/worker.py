"""Work through one batch on cores of its own, and record each run as it ends."""

import signal
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute import machine, state, ulimits
from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.runner import KILLED_ITS_JOB, Runner
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.execute.tasks import Batch, Task, longest
from qbf_gallery.statuses import Status
from qbf_gallery.store.chains import Chain, follow
from qbf_gallery.store.journal import Journal
from qbf_gallery.store.records import Call, Record
from qbf_gallery.store.store import Store

RETRIES = 4
"""How often Snakemake starts a failed batch again."""
MOST_DEATHS = 4
"""A call during which so many jobs die, all but the first of them its own, is recorded as an error."""
_CHAIN_JOURNALS = "chains"


class _OutOfTime(Exception):
    """The rest is left to a later job."""


def run_batch(path: Path, wanted: Callable[[], bool]) -> None:
    """`wanted` tells whether the batch still belongs to the newest plan; it is asked once the batch counts as live."""
    began = time.monotonic()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with state.holding(path) as file:
        if not wanted():
            return
        batch = Batch.read(path)
        store = Store(Path(batch.store))
        cores = max((task.cores() for task in batch.tasks), default=1)
        chains = any(task.chains for task in batch.tasks)
        name = f"{_CHAIN_JOURNALS}-{batch.journal}" if chains else batch.journal
        with machine.own_cores(cores), Supervisor() as supervisor, Journal(store, name) as journal:
            executor = RunExecutor(supervisor, store.objects, batch.scratch_mib)
            if batch.seconds:
                executor.starter.deadline = began + batch.seconds
            runner = Runner(executor)
            _Worker(batch, store, _CHAIN_JOURNALS if chains else name, runner, journal, began).work(path, file)


class _Worker:
    def __init__(self, batch: Batch, store: Store, known: str, runner: Runner, journal: Journal, began: float) -> None:
        self._batch, self._store, self._runner, self._journal, self._began = batch, store, runner, journal, began
        self._runs = store.runs(f"{known}-")
        self._model = machine.cpu_model()
        self._last: Record | None = None

    def work(self, path: Path, file: int) -> None:
        earlier = state.State.read(path)
        self._state = state.State(deaths=[*earlier.deaths, *filter(None, [earlier.under_way])])
        self._file = file
        self._deaths_by_call = Counter(self._batch.deaths_by_call) + Counter(call for _, call in self._state.deaths)
        suspects = set() if self._batch.deaths_by_call else {task for task, _ in self._state.deaths}
        try:
            for task, expected in zip(self._batch.tasks, self._batch.expected, strict=True):
                self._task = task.claims()[0]
                if self._task not in suspects:
                    self._do(task)
                self._state.done += 1
                self._state.done_expected += expected
        except _OutOfTime:
            pass
        except KeyboardInterrupt:
            # A scheduler signals all processes at once, and a wrapper may have turned its signal into an exit code.
            if self._last and self._last.status in (Status.ERROR, Status.UNKNOWN) and time.time() - self._last.at < 2:
                self._journal.retract(self._last)
            raise
        finally:  # only a job that dies without a word leaves its call in flight
            self._land()

    def _land(self) -> None:
        self._state.under_way = []
        self._state.write(self._file)

    def _do(self, task: Task) -> None:
        for call in task.calls:
            if self._get(call).status != Status.SOLVED:
                break
        for chain in task.chains:
            while not self._complete(chain):
                pass

    def _complete(self, chain: Chain) -> bool:
        """Follow a chain to its end. If it needs a formula that was pruned, make that again and report failure."""
        objects = self._store.objects
        progress = follow(chain, lambda call: self._get(call) if call.input in objects else self._runs.find(call))
        if progress.outcome == "solved" or (progress.outcome and not chain.keep) or progress.end["input"] in objects:
            return True
        link = [link for link in progress.calls if link.call.input in objects and link.after["input"] not in objects][
            -1
        ]
        result = self._measure(link.call)
        if (result.made or {}).get("input") != link.after["input"]:  # the tool does not repeat itself
            self._journal.retract(link.record)
            self._runs.remove(link.record)
            self._record(link.call, result, False)
        return False

    def _get(self, call: Call) -> Record:
        if record := self._runs.find(call):
            return record
        if self._deaths_by_call and self._deaths_by_call[call.key()] >= MOST_DEATHS:
            if call.program.kind == "converter":
                raise GalleryError(f"converting the stored formula {call.input} keeps killing its job; leave it out")
            return self._record(call, KILLED_ITS_JOB, False)
        result = self._measure(call)
        # What disturbed the run may have passed, so it gets one more try before it is left to the next `run`.
        again = bool(result.not_final) and (self._last is not None or self._fits(call))
        if again:
            result = self._measure(call)
        return self._record(call, result, again)

    def _fits(self, call: Call) -> bool:
        return not self._batch.seconds or time.monotonic() - self._began + longest(call) < self._batch.seconds

    def _measure(self, call: Call) -> Result:
        if (self._last and not self._fits(call)) or len(self._state.deaths) >= RETRIES:
            raise _OutOfTime
        if not self._last:
            self._store.add_ulimits(ulimits.possible())
        if not self._last and not self._batch.mixed_hardware:
            self._store.keep_to(self._model)
        self._state.under_way = [self._task, call.key()]
        self._state.write(self._file)
        result = self._runner.run_as_only_child(call)
        # An answer within the limits needs no second measurement, whatever an earlier stage met. Its certification may.
        if result.answer:
            not_final = result.not_final if call.program.kind == "certification" else ""
            return result._replace(not_final=not_final, scratch_mib=0)
        return result

    def _record(self, call: Call, result: Result, remeasured: bool) -> Record:
        fields = {name: value for name, value in result._asdict().items() if name in Record._fields and name != "log"}
        record = Record.of(call, **fields, remeasured=remeasured, cpu_model=self._model)
        self._last = self._journal.add(record, result.log)
        self._runs.add(self._last)
        return self._last
