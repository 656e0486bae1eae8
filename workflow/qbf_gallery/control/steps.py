"""What each rule does. Every step imports only what it needs, since a batch's job should start quickly."""

import contextlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qbf_gallery import leases
from qbf_gallery.cluster import other_nodes
from qbf_gallery.errors import GalleryError, explained
from qbf_gallery.execute.state import State
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.plan import scratch
from qbf_gallery.plan.session import Session
from qbf_gallery.store.hardware import OtherHardware

if TYPE_CHECKING:
    from qbf_gallery.control.work import EditionWork


def attempt(step: Callable[..., None], edition: str, *arguments: str) -> tuple[int, str]:
    """The step's exit status and message. A failure is also left in the session, for the controller to tell."""
    session = Session.newest(Path("results", edition))
    assert session, "the controller begins a session before it starts any job"
    failure = session.work / "failures" / f"{fingerprint(step.__name__, arguments)}.json"
    failure.unlink(missing_ok=True)
    try:
        step(session, *arguments)
    except (GalleryError, OSError) as error:
        with contextlib.suppress(OSError):  # The disk may be full.
            write_json(failure, explained(error))
        return explained(error)
    return 0, ""


def perform(step: Callable[..., None], log: Any, edition: str, *arguments: str) -> None:
    """Do a step in a rule's `run:` block."""
    from snakemake.exceptions import WorkflowError

    began = time.monotonic()
    status, message = attempt(step, edition, *arguments)
    with contextlib.suppress(OSError):
        Path(log[0]).write_text(f"error: {message}\n" if status else f"Done in {time.monotonic() - began:.2f} s.\n")
    if status:
        raise WorkflowError(message)


def main(name: str, edition: str, *arguments: str) -> int:
    """Do a step in a process of its own, for a rule's `shell:` command."""
    steps = (try_tool, read_set, run_batch, await_batches, write_report, archive)
    try:
        status, message = attempt({step.__name__: step for step in steps}[name], edition, *arguments)
    except KeyboardInterrupt:
        return 130
    if status:
        print(f"error: {message}", file=sys.stderr)
    return status


def _work(session: Session) -> "EditionWork":
    from qbf_gallery.control.work import work_of

    return work_of(session)


def try_tool(session: Session, label: str) -> None:
    _work(session).try_tool(label)


def read_set(session: Session, name: str) -> None:
    _work(session).read_set(name)


def plan_wave(session: Session, label: str, wave: str) -> None:
    with session.taking_turns():
        _work(session).plan_wave(label, int(wave))


def run_batch(session: Session, receipt: str) -> None:
    from qbf_gallery.execute import machine, reservation, worker

    def is_wanted() -> bool:
        newest = Session.newest(session.results)
        return newest is not None and newest.owns(batch)

    batch = Path(receipt).with_suffix(".json")
    planned = read_json(batch.with_name("plan.json"))["batches"].get(batch.stem)
    on_cluster = session.settings["site"]["cluster"]
    folder = machine.scratch_parent()
    if on_cluster and planned and is_wanted() and not planned["with_scratch"] and machine.is_in_memory(folder):
        scratch.note_in_memory(session.results, folder)
        write_json(Path(receipt), {"scratch_in_memory": folder})
        return
    # On a cluster, the scheduler has already given the job its memory.
    with reservation.own_memory(planned["memory"] if planned and not on_cluster else 0):
        try:
            worker.run_batch(batch, is_wanted)
        except OtherHardware as error:
            if not on_cluster:
                raise
            # This is no failure. The next wave gives the batch's runs to another job.
            other_nodes.note_this_node(session.results, error.model)
            write_json(Path(receipt), {"other_hardware": str(error)})
            return
    write_json(Path(receipt), {"tasks_done": State.read(batch).done})


def await_batches(session: Session, receipt: str) -> None:
    """All must end before the next wave, or else each of hundreds of jobs would cause a wave of its own."""
    names = read_json(Path(receipt).with_name("plan.json"))["outliving"]
    for name in names:
        while leases.is_held(session.work / name):
            time.sleep(0.5)
    write_json(Path(receipt), {"ended": names})


def write_raw_table(session: Session, folder: str) -> None:
    with session.taking_turns():
        _work(session).write_raw_table(folder)


def judge(session: Session) -> None:
    with session.taking_turns():
        _work(session).judge()


def rank_track(session: Session, name: str) -> None:
    with session.taking_turns():
        _work(session).rank_track(name)


def list_formulas(session: Session, name: str) -> None:
    with session.taking_turns():
        _work(session).list_formulas(name)


def collect_tables(session: Session) -> None:
    with session.taking_turns():
        _work(session).collect_tables()


def write_report(session: Session) -> None:
    _work(session).write_report()


def archive(session: Session) -> None:
    _work(session).archive()
