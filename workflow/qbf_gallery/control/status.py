"""Progress and standings, read from the store without taking a lock or writing anything."""

import csv
import io
from collections.abc import Iterator

from qbf_gallery.control import published
from qbf_gallery.control.freshness import is_finished
from qbf_gallery.edition.resolved import Resolved, results_folder
from qbf_gallery.plan import forecast
from qbf_gallery.plan.packing import Expectation
from qbf_gallery.plan.parts import Scope
from qbf_gallery.plan.progress import Progress
from qbf_gallery.plan.session import Session
from qbf_gallery.replay import Replay
from qbf_gallery.sampling.wording import estimates_text
from qbf_gallery.store.store import Store
from qbf_gallery.terminal import printable, ranking_text
from qbf_gallery.units import duration


def status(resolved: Resolved) -> Iterator[str]:
    results = results_folder(resolved.edition.name)
    if is_finished(resolved, Store(results / "store")):
        yield f"The edition {resolved.edition.name} is finished.\n\n{published.standings(results, None)}"
        return
    scope = Scope.of(resolved.edition)
    replay = forecast.look_ahead(resolved, scope)
    yield forecast.runs_table(replay)
    if missing := forecast.missing_note(resolved, scope):
        yield printable(missing)
    session = Session.newest(results)
    if session and (live := session.live_batches()):
        yield f"{len(live)} running now; {Progress.of(session)}\n"
    else:
        expectation = Expectation(replay.demand.runs)
        seconds = sum(map(expectation.of, replay.demand.tasks()))
        yield f"No batch is running. The runs that can start now need about {duration(seconds)} on one core.\n"
    if any(tally.done for tally in replay.demand.tallies.values()):
        yield from _standings(replay)


def _standings(replay: Replay) -> Iterator[str]:
    from qbf_gallery import tables
    from qbf_gallery.verdicts.case import Case
    from qbf_gallery.verdicts.publishing import ranked, track_tables
    from qbf_gallery.verdicts.sampled import estimate_tables
    from qbf_gallery.verdicts.summary import tools

    case = Case(replay, unfinished_too=True)
    for name, results in case.tracks.items():
        if estimated := estimate_tables(case, name):
            rows = csv.DictReader(io.StringIO(tables.csv_bytes(estimated["estimates"]).decode()))
            yield estimates_text(f"Track {name}" + ("" if results.complete else ", so far"), rows)
        elif results.runs or results.chains:
            ranking = ranked(track_tables(case, name)["runs"], name, case, tools(case))
            title = f"Track {name}" + ("" if results.complete else ", so far: solvers have met different formulas")
            yield ranking_text(title, csv.DictReader(io.StringIO(tables.csv_bytes(ranking).decode())))
