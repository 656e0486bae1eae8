"""What a new start of an edition measures again: runs that are not final, and those that damage has cost."""

from qbf_gallery.archive.tools import DORMANT
from qbf_gallery.edition.renaming import anchored
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.files import read_json
from qbf_gallery.plan import forecast
from qbf_gallery.plan.parts import Scope
from qbf_gallery.statuses import Status
from qbf_gallery.store.journal import Journal
from qbf_gallery.store.records import Record
from qbf_gallery.store.store import REOPENED, Store


def published_as_final(store: Store) -> bool:
    """Whether the last tables rest on final runs alone. If they are up to date too, no journal need be read."""
    summary = store.folder.parent / "summary.json"
    return summary.exists() and read_json(summary).get("final", False)


def due_runs(resolved: Resolved, store: Store, scope: Scope) -> list[Record]:
    """The runs of these sets and tracks that are to be measured again."""
    due = [record for record in store.runs() if _is_due(record, resolved.edition.scratch)]
    if not due:
        return []
    used = forecast.look_ahead(resolved, scope, store).demand.runs.used
    if resolved.parent:
        # The tools of an archive that are not entered anew cannot be started, so their runs stand as they are.
        entered = {program.identity for program in resolved.programs.values() if not program.settings.get(DORMANT)}
        return [record for record in due if record.log in used and record.tool in entered]
    # Runs that seek certificates belong to no track, and are asked for again if they are still needed.
    whole = scope == Scope.of(resolved.edition)
    return [record for record in due if record.log in used or (whole and record.not_final)]


def _is_due(record: Record, scratch_mib: int) -> bool:
    # Format 1 charged a run for time that others took, and kept a timeout that was starved twice.
    starved = record.status == Status.TIMEOUT and record.remeasured and record.cpu_s < 0.9 * record.time
    return bool(record.not_final) or starved or 0 < record.scratch_mib < scratch_mib


def reopen(resolved: Resolved, store: Store, scope: Scope) -> list[str]:
    """Take back the runs that are due, so that they count as missing. Returns what to tell the user, if anything."""
    reruns = store.reruns()
    if any("then" not in rerun for rerun in reruns):
        store.write_reruns([rerun if "then" in rerun else anchored(rerun, resolved) for rerun in reruns])
    known = store.notes("damage")
    damage = [finding for finding in store.damage() if finding not in known]
    for finding in damage:
        store.add_note("damage", finding)
    due = due_runs(resolved, store, scope)
    with Journal(store, REOPENED) as journal:
        for record in due:
            journal.retract(record)
    messages = [f"warning: {finding}" for finding in damage]
    if due:
        runs = "1 run that is" if len(due) == 1 else f"{len(due):,} runs that are"
        messages.append(f"Measuring again: {runs} not final, or had less scratch space than there is now.")
    return messages
