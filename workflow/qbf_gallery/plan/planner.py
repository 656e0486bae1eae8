"""Plan a wave: the runs that the edition lacks, and that can be made now."""

import sys
import time
from collections import Counter
from pathlib import Path

from qbf_gallery.admission.manifests import activation
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.state import State, is_live
from qbf_gallery.execute.tasks import Batch, Task
from qbf_gallery.files import fingerprint, read_json, write_bytes, write_json
from qbf_gallery.plan.packing import Expectation, PlannedBatch, Site, pack
from qbf_gallery.plan.session import Session
from qbf_gallery.replay import Replay
from qbf_gallery.sets.members import table_bytes
from qbf_gallery.statuses import Status
from qbf_gallery.store.journal import Journal
from qbf_gallery.tools import environments
from qbf_gallery.verdicts.case import Case, ruled
from qbf_gallery.verdicts.settling import settle


def plan_wave(session: Session, resolved: Resolved, wave: int) -> None:
    """A plan without batches says that all runs are there."""
    while True:
        # In this order, a batch that ends meanwhile is either live or in the store.
        live = session.live_batches()
        claimed = {key for batch in live for task in Batch.read(batch).tasks for key in task.claims()}
        replay = Replay(resolved, session.store)
        missing = _missing(session, replay)
        if _forget_lost_conversions(missing, replay):
            continue
        tasks = _free(missing, claimed, replay)
        if tasks or not missing:
            break
        if not live:
            raise GalleryError(
                f"{replay.store.objects.folder} lacks a formula that is needed. If it belongs to a preprocessed set, "
                "derive that again with `qbf-gallery rerun --set`."
            )
        write_bytes(session.folder / "waiting", str(len(live)).encode())
        while all(map(is_live, live)):
            time.sleep(0.5)
    (session.folder / "waiting").unlink(missing_ok=True)
    _write(session, replay, wave, tasks)


def _missing(session: Session, replay: Replay) -> list[Task]:
    try:
        replay.play(session.settings["tracks"])
    finally:
        replay.sets.freeze()
        for name, table in replay.sets.known_tables().items():
            write_bytes(session.results / "sets" / name / "formulas.csv", table_bytes(table))
    sets, edition = replay.sets.known_tables(), replay.edition
    for ruling in edition.rulings:
        ruled(ruling, sets, complete=all(name in sets for name in edition.sets))
    if tasks := replay.demand.tasks():
        return tasks
    tasks, settler = settle(Case(replay), Site(**session.settings["site"]).capacity).tasks(), replay.resolved.settler
    try:
        environments.build([Path(settler.environment)] if tasks and settler and settler.environment else [])
    except GalleryError as error:
        print(f"the disputes stay open: {error}", file=sys.stderr)
        return []
    return tasks


def _start_of(task: Task) -> str:
    return task.chains[0].start["input"] if task.chains else task.calls[0].input


def _forget_lost_conversions(tasks: list[Task], replay: Replay) -> bool:
    lost = {formula for formula in set(map(_start_of, tasks)) if formula not in replay.store.objects}
    records = [
        r
        for r in (replay.demand.runs if lost else ())
        if r.status == Status.CONVERTED and r.made and r.made["input"] in lost
    ]
    with Journal(replay.store, "lost") as journal:
        for record in records:
            journal.retract(record)
    return bool(records)


def _free(tasks: list[Task], claimed: set[str], replay: Replay) -> list[Task]:
    """A task that shares a run with another waits for the next wave."""
    present = {formula for formula in set(map(_start_of, tasks)) if formula in replay.store.objects}
    free = []
    for task in tasks:
        keys = task.claims()
        if _start_of(task) in present and claimed.isdisjoint(keys):
            free.append(task)
            claimed.update(keys)
    return free


def _write(session: Session, replay: Replay, wave: int, tasks: list[Task]) -> None:
    site, edition, path = Site(**session.settings["site"]), replay.edition, session.plan(wave)
    deaths = [death for state in session.folder.glob("wave*/*.state") for death in State.read(state).deaths]
    progress = fingerprint(replay.store.signature(), len(deaths), len(tasks), tasks and tasks[0].claims())
    if tasks and wave > 1 and read_json(session.plan(wave - 1))["progress"] == progress:
        raise GalleryError(f"the last batches made no progress; their logs are in {session.plan(wave - 1).parent}")
    suspects, expectation = {task for task, _ in deaths}, Expectation(replay.demand.runs)
    alone = [task for task in tasks if suspects and not suspects.isdisjoint(task.claims())]
    parcels = pack([t for t in tasks if t not in alone] if alone else tasks, expectation, site, edition.seed + wave)
    shared = len(parcels)
    parcels += [PlannedBatch(t.memory(), [(expectation.of(t), t)]) for t in alone]
    variables = activation(replay.store, list(replay.resolved.leaves(replay.resolved.programs).values()))
    batches = {}
    for index, parcel in enumerate(parcels):
        name, minutes = f"solve_formulas-{index + 1}", parcel.minutes(site)
        batch = Batch(
            tasks=[task for _, task in parcel.tasks],
            expected=[seconds for seconds, _ in parcel.tasks],
            store=str(replay.store.folder),
            scratch_mib=edition.scratch,
            mixed_hardware=edition.mixed_hardware,
            seconds=minutes * 60 - site.margin if site.cluster else 0,
            deaths_by_call=dict(Counter(call for _, call in deaths)) if index >= shared else {},
            activation=variables,
        )
        batch.write(path.with_name(f"{name}.json"))
        batches[name] = {
            "memory": parcel.memory,
            "minutes": minutes,
            "tasks": len(batch.tasks),
            "expected": sum(batch.expected),
        }
    write_json(path, {"batches": batches, "progress": progress, "began": time.time()})
