"""Plan a wave: the runs that a set or track lacks and that can be made now, packed into batches."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from qbf_gallery.admission.manifests import activation
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.state import State
from qbf_gallery.execute.tasks import Batch, Task
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.plan import scratch
from qbf_gallery.plan.packing import Expectation, PlannedBatch, Site, pack
from qbf_gallery.plan.parts import DISPUTES, Part
from qbf_gallery.plan.session import Session, receipt
from qbf_gallery.plan.waves import receipts_of
from qbf_gallery.replay import Replay
from qbf_gallery.statuses import Status
from qbf_gallery.store.journal import Journal
from qbf_gallery.terminal import printable
from qbf_gallery.tools import environments
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.settling import settle

MOST_IDLE_WAVES = 10


class Planner:
    def __init__(self, session: Session, resolved: Callable[[Part], Resolved], case: Callable[[], Case]) -> None:
        """`resolved` gives the edition with a part's tools as they were tried, and `case` all answers so far."""
        self._session, self._resolved, self._case = session, resolved, case
        self._site = Site(**session.settings["site"])
        self._claims: dict[Path, list[str]] = {}
        self._told_of_scratch = False

    def plan(self, part: Part, wave: int) -> None:
        """Write the wave's batches and its plan. A plan with nothing to wait for says that all runs are there."""
        # Batches are listed before the store is read. So one that ends meanwhile is either listed or in the store.
        under_way = self._batches_under_way()
        replay, missing = self._missing(part)
        while _forget_lost_conversions(missing, replay):
            replay, missing = self._missing(part)
        tasks, holders = self._unclaimed(missing, under_way, replay)
        if missing and not tasks and not holders:
            raise GalleryError(
                f"{replay.store.objects.folder} lacks a formula that is needed. If it belongs to a preprocessed set, "
                "derive that again with `qbf-gallery rerun --set`."
            )
        self._remove_old_waves(part, wave, under_way)
        self._write(part, wave, replay, tasks, holders)

    def _batches_under_way(self) -> list[Path]:
        session = self._session
        own = [batch for batch in session.batches() if not receipt(batch).exists()]
        return own + [batch for batch in session.live_batches(revoke=True) if not session.owns(batch)]

    def _missing(self, part: Part) -> tuple[Replay, list[Task]]:
        if part == DISPUTES:
            case = self._case()
            return case.replay, self._settling(case)
        replay = Replay(self._resolved(part), self._session.store)
        if part.kind == "sets":
            replay.sets.table(part.name)
        else:
            replay.track(part.name)
        replay.sets.freeze()
        replay.starts.freeze()
        return replay, replay.demand.tasks()

    def _settling(self, case: Case) -> list[Task]:
        tasks = settle(case, self._site.capacity).tasks()
        programs = [leaf for task in tasks for call in task.distinct_calls() for leaf in call.program.leaves()]
        try:
            environments.build({Path(program.environment) for program in programs if program.environment})
        except GalleryError as error:
            print(f"the disputes stay open: {error}", file=sys.stderr)
            return []
        return tasks

    def _unclaimed(self, missing: list[Task], under_way: list[Path], replay: Replay) -> tuple[list[Task], set[Path]]:
        """The tasks that can start now, and the other batches that hold runs of the rest.

        Tracks share runs. A task that shares one with another task or batch waits for the next wave.
        """
        holder_of = {key: batch for batch in under_way for key in self._claims_of(batch)} if missing else {}
        stored = {formula for formula in set(map(_start_of, missing)) if formula in replay.store.objects}
        tasks: list[Task] = []
        holders: set[Path] = set()
        taken: set[str] = set()
        for task in missing:
            keys = task.claims()
            if others := [holder_of[key] for key in keys if key in holder_of]:
                holders.update(others)
            elif _start_of(task) in stored and taken.isdisjoint(keys):
                tasks.append(task)
                taken.update(keys)
        return tasks, holders

    def _claims_of(self, batch: Path) -> list[str]:
        if batch not in self._claims:
            self._claims[batch] = [key for task in Batch.read(batch).tasks for key in task.claims()]
        return self._claims[batch]

    def _remove_old_waves(self, part: Part, wave: int, under_way: list[Path]) -> None:
        """What an earlier start has left in this wave and the later ones goes, apart from batches that still run."""
        spared = {batch.with_suffix("") for batch in under_way}
        for path in list(part.waves(self._session.results).glob("wave*/*")):
            if int(path.parent.name.removeprefix("wave")) >= wave and path.with_suffix("") not in spared:
                path.unlink(missing_ok=True)

    def _idle_waves(self, part: Part, wave: int, progress: str) -> int:
        """How many waves in a row have achieved nothing. That is allowed only while they land on other CPU models."""
        results = self._session.results
        before = read_json(part.plan(results, wave - 1)) if wave > 1 else {}
        if before.get("progress") != progress:
            return 0
        receipts = map(read_json, receipts_of(part.plan(results, wave - 1)))
        refusals = [own["other_hardware"] for own in receipts if "other_hardware" in own]
        if not refusals:
            raise GalleryError(f"the last batches made no progress; their logs are in {part.waves(results)}")
        if before["idle"] + 1 >= MOST_IDLE_WAVES:
            raise GalleryError(f"{MOST_IDLE_WAVES} times in a row, no batch has found a suitable node: {refusals[0]}")
        return before["idle"] + 1

    def _scratch_in_memory(self) -> bool:
        """Whether jobs must ask for their scratch space as memory. The user is told so once."""
        folder = scratch.folder_in_memory(self._session.results)
        if folder and not self._told_of_scratch:
            self._told_of_scratch = True
            print(
                f"A node keeps {printable(folder)} in memory, so jobs now ask for the edition's `scratch` on top of "
                "the memory limit. To avoid that, set TMPDIR to a disk, or lower `scratch`.",
                file=sys.stderr,
            )
        return bool(folder)

    def _write(self, part: Part, wave: int, replay: Replay, tasks: list[Task], holders: set[Path]) -> None:
        session, site, edition = self._session, self._site, replay.edition
        path = part.plan(session.results, wave)
        earlier = [batch for batch in session.batches() if batch.is_relative_to(part.waves(session.results))]
        deaths = [death for batch in earlier for death in State.read(batch).deaths]
        tmpfs = self._scratch_in_memory()
        progress = fingerprint(replay.store.signature(), len(deaths), len(tasks), tasks and tasks[0].claims(), tmpfs)
        idle = self._idle_waves(part, wave, progress) if tasks else 0

        # A task during which a job has died gets a job of its own, so that it is clear whether it is the cause.
        suspects = {task for task, _ in deaths}
        alone = [task for task in tasks if suspects and not suspects.isdisjoint(task.claims())]
        together = [task for task in tasks if not suspects or suspects.isdisjoint(task.claims())]
        expectation = Expectation(replay.demand.runs if tasks else ())
        shared = pack(together, expectation, site, edition.seed + wave)
        single = [PlannedBatch(task.memory(), [(expectation.of(task), task)]) for task in alone]

        variables = activation(replay.store, list(replay.resolved.leaves(replay.resolved.programs).values()))
        batches = {}
        for index, planned in enumerate([*shared, *single], 1):
            file, minutes = session.batch_path(path, index), planned.minutes(site)
            batch = Batch(
                tasks=[task for _, task in planned.tasks],
                expected=[seconds for seconds, _ in planned.tasks],
                store=str(replay.store.folder),
                journal=f"{session.token}-{part.stage}-{fingerprint(part.label, wave)[:6]}-{index}",
                scratch_mib=edition.scratch,
                mixed_hardware=edition.mixed_hardware,
                seconds=minutes * 60 - site.margin if site.cluster else 0,
                deaths_by_call=dict(Counter(call for _, call in deaths)) if index > len(shared) else {},
                activation=variables,
            )
            batch.write(file)
            self._claims[file] = [key for task in batch.tasks for key in task.claims()]
            batches[file.stem] = {
                "memory": planned.memory + (scratch.most_mib(batch) if tmpfs else 0),
                "with_scratch": tmpfs,
                "minutes": minutes,
                "cores": planned.cores,
                "tasks": len(batch.tasks),
                "expected": sum(batch.expected),
            }
        others = sorted(holders)
        plan = {
            "name": part.name,
            "stage": part.stage,
            "batches": batches,
            "shared": [str(batch.relative_to(session.work)) for batch in others if session.owns(batch)],
            "outliving": [str(batch.relative_to(session.work)) for batch in others if not session.owns(batch)],
            "progress": progress,
            "idle": idle,
            "start": session.number,
            "began": time.time(),
        }
        write_json(path, plan, indent=1)


def _start_of(task: Task) -> str:
    return task.chains[0].start["input"] if task.chains else task.calls[0].input


def _forget_lost_conversions(tasks: list[Task], replay: Replay) -> bool:
    """Take back the conversions whose files are gone, so that they are made again. Says whether there were any."""
    lost = {formula for formula in set(map(_start_of, tasks)) if formula not in replay.store.objects}
    if not lost:
        return False
    conversions = [record for record in replay.demand.runs if record.status == Status.CONVERTED]
    records = [record for record in conversions if record.made and record.made["input"] in lost]
    with Journal(replay.store, "lost") as journal:
        for record in records:
            journal.retract(record)
    return bool(records)
