"""What is done and what is left, worked out without writing anything."""

from qbf_gallery.demand.missing import Tally
from qbf_gallery.edition.resolved import Resolved, results_folder
from qbf_gallery.plan.packing import USUAL_MOST_JOBS, Expectation, Site, pack
from qbf_gallery.replay import Replay
from qbf_gallery.sets.deriving import listing_path
from qbf_gallery.store.store import Store
from qbf_gallery.terminal import table_text


def look_ahead(resolved: Resolved, tracks: list[str] | None) -> Replay:
    store = Store(results_folder(resolved.edition.name) / "store")
    replay = Replay(resolved, store)
    for name in resolved.edition.sources(tracks):
        if not listing_path(store, resolved, name).exists():
            from qbf_gallery.sets.sources import Source

            replay.sets.listings[name] = Source(resolved, name, store, keep=False).table()
    replay.play(tracks)
    return replay


def runs_table(replay: Replay) -> str:
    def row(name: str, tally: Tally) -> list[str]:
        return [name, f"{tally.done:,}", f"{'at most ' * tally.bound}{tally.left:,}", f"{tally.seconds / 3600:,.2f}"]

    tallies = replay.demand.tallies
    total = Tally(done=sum(tally.done for tally in tallies.values()))
    for tally in tallies.values():
        total.add(tally.left, tally.seconds, tally.bound or bool(total.left and tally.left))  # tracks may share runs
    rows = [row(name, tallies[name]) for name in sorted(tallies, key=lambda name: name.startswith("track"))]
    return table_text(["", "runs done", "runs left", "worst-case CPU hours"], [*rows, row("total", total)])


def jobs_note(replay: Replay, site: Site) -> str:
    tasks = replay.demand.tasks()
    if not tasks:
        return "No runs are missing."
    jobs = len(pack(tasks, Expectation(replay.demand.runs), site, replay.edition.seed))
    note = f"The runs that can start now make {jobs:,} job{'s' * (jobs != 1)}."
    # Ladders and chains mostly end early, and runs on sets still to be derived come on top.
    later = sum(tally.seconds for tally in replay.demand.tallies.values()) / site.capacity
    if jobs > USUAL_MOST_JOBS or later > USUAL_MOST_JOBS:
        forces = "forces" if jobs > USUAL_MOST_JOBS else "may force"
        note += f" The wall-time limit of {site.minutes} minutes {forces} more than the usual {USUAL_MOST_JOBS:,} jobs,"
        note += f" up to about {max(jobs, later):,.0f}; a higher `runtime` makes fewer."
    return note
