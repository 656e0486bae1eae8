"""What is done and what is left, worked out without writing anything."""

from collections.abc import Sequence

from qbf_gallery.demand.missing import Tally
from qbf_gallery.edition.resolved import Resolved, results_folder
from qbf_gallery.plan import parts
from qbf_gallery.plan.packing import USUAL_MOST_JOBS, Expectation, Site, pack
from qbf_gallery.plan.parts import Scope
from qbf_gallery.replay import Replay
from qbf_gallery.sets.deriving import listing_path
from qbf_gallery.store.records import Record
from qbf_gallery.store.store import Store
from qbf_gallery.terminal import table_text


def missing_in(resolved: Resolved, scope: Scope) -> list[str]:
    """A message for each tool and each source of formulas that these sets and tracks need, and that is not there."""
    edition = resolved.edition
    tools = [tool for part in scope.parts(edition) for tool, _ in parts.commands(edition, part)]
    wanted = [*(("sets", name) for name in scope.sets), *(("tools", name) for name in tools)]
    return list(dict.fromkeys(resolved.missing[key] for key in wanted if key in resolved.missing))


def look_ahead(resolved: Resolved, scope: Scope, store: Store | None = None, due: Sequence[Record] = ()) -> Replay:
    """The runs that are `due` to be measured again count as missing."""
    store = store or Store(results_folder(resolved.edition.name) / "store")
    replay = Replay(resolved, store)
    for record in due:
        replay.demand.runs.remove(record)
    for name in scope.sets:
        readable = name in resolved.sources and ("sets", name) not in resolved.missing
        if readable and not listing_path(store, resolved, name).exists():
            from qbf_gallery.sets.sources import Source

            replay.sets.listings[name] = Source(resolved, name, store, keep=False).table()
    for name in scope.sets:
        replay.sets.members(name)
    replay.play(scope.tracks)
    return replay


def forecast(resolved: Resolved, scope: Scope, site: Site, store: Store, due: Sequence[Record]) -> str:
    """What a dry run prints."""
    replay = look_ahead(resolved, scope, store, due)
    missing = missing_note(resolved, scope)
    return "\n".join([runs_table(replay), *filter(None, [jobs_note(replay, site, bool(missing)), missing])])


def missing_note(resolved: Resolved, scope: Scope) -> str:
    missing = missing_in(resolved, scope)
    heading = "These are missing, so the tracks that need them cannot run yet:"
    return "\n  ".join([heading, *missing]) if missing else ""


def runs_table(replay: Replay) -> str:
    def row(name: str, tally: Tally) -> list[str]:
        left = f"at most {tally.left:,}" if tally.bound else f"{tally.left:,}"
        return [name, f"{tally.done:,}", left, f"{tally.seconds / 3600:,.2f}"]

    tallies = replay.demand.tallies
    total = Tally(done=sum(tally.done for tally in tallies.values()))
    for tally in tallies.values():
        # Tracks may share runs, so the sum of several is only a bound.
        total.add(tally.left, tally.seconds, tally.bound or bool(total.left and tally.left))
    rows = [row(name, tallies[name]) for name in sorted(tallies, key=lambda name: name.startswith("track"))]
    return table_text(["", "runs done", "runs left", "worst-case CPU hours"], [*rows, row("total", total)])


def jobs_note(replay: Replay, site: Site, inputs_missing: bool) -> str:
    tasks = replay.demand.tasks()
    if not tasks:
        return "" if inputs_missing else "No runs are missing."
    jobs = len(pack(tasks, Expectation(replay.demand.runs), site, replay.edition.seed))
    note = f"The runs that can start now make about {jobs:,} {'job' if jobs == 1 else 'jobs'}."
    # Ladders and chains mostly end early, and runs on sets still to be derived come on top.
    later = sum(tally.seconds for tally in replay.demand.tallies.values()) / site.capacity
    if jobs > USUAL_MOST_JOBS or later > USUAL_MOST_JOBS:
        forces = "forces" if jobs > USUAL_MOST_JOBS else "may force"
        note += f" The wall-time limit of {site.minutes} minutes {forces} more than the usual {USUAL_MOST_JOBS:,} jobs,"
        note += f" up to about {max(jobs, later):,.0f}; a higher `runtime` makes fewer."
    return note
