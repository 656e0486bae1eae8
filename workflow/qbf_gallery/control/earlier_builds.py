"""Earlier builds of a tool, by names such as `mine@previous`. Their runs are still in the store."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qbf_gallery.analysis.verdicts import Evidence, Judgement
from qbf_gallery.demand.requests import Run, charged
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import InputError
from qbf_gallery.files import read_json
from qbf_gallery.replay import Replay
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Runs
from qbf_gallery.store.store import Store
from qbf_gallery.terminal import table_text
from qbf_gallery.tools.builds import history
from qbf_gallery.tools.programs import Program
from qbf_gallery.tracks.judged import JudgedTrack
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.tracks.statistics import Statistics

if TYPE_CHECKING:
    from qbf_gallery.importers.reading import Imported


def listing(store: Store, name: str) -> str:
    builds = history(store.folder, name)
    if not builds:
        raise InputError(
            f"{store.folder} has no builds of '{name}'; it keeps those of your own tools once they have run"
        )
    runs = Counter(record.tool for record in store.runs())
    rows = []
    for number, (date, program) in enumerate(builds, 1):
        also = {len(builds): f"{name}", len(builds) - 1: f"{name}@previous"}.get(number, "")
        rows.append([f"{name}@{number}", also, date, program.identity, f"{runs[program.identity]:,}"])
    return table_text(["build", "also", "entered (UTC)", "identity", "runs"], rows, left=range(4))


def _program(store: Store, wanted: str) -> Program:
    """`NAME@previous`, `NAME@NUMBER`, or `NAME@` and the start of an identity."""
    name, _, which = wanted.rpartition("@")
    programs = [build.program for build in history(store.folder, name)]
    named = {str(number): program for number, program in enumerate(programs, 1)}
    if len(programs) > 1:
        named["previous"] = programs[-2]
    by_identity = [program for program in programs if len(which) >= 6 and program.identity.startswith(which)]
    if which not in named and not by_identity:
        raise InputError(f"there is no build {wanted}; `qbf-gallery tools builds {name}` lists them")
    return named.get(which) or by_identity[0]


def add_earlier_builds(imported: "Imported", track_folder: Path, names: list[str]) -> None:
    """Add the runs of these builds to a track's table, outside the competition.

    Formulas that one of them has not met are left out for all, so that like is compared with like.
    """
    import pandas as pd

    results = track_folder.resolve().parents[1]
    store = Store(results / "store")
    replay = Replay(Resolved.from_json(read_json(results / "work" / "judged.json")), store)
    current = replay.track(track_folder.resolve().name).runs
    if replay.edition.tracks[track_folder.resolve().name].kind == "certification":
        raise InputError(f"{track_folder}: earlier builds cannot be compared in a certification track")
    limit = float(imported.runs["time_limit"].max())
    for wanted in names:
        name, program = wanted.rpartition("@")[0], _program(store, wanted)
        own = [run for run in current if run.solver == name]
        if not own:
            raise InputError(f"{track_folder} has no solver '{name}'")
        found = [_as_measured_by(program, run, wanted, replay.demand.runs, limit) for run in own]
        # Repetitions may have been added since, so one run is enough for a trial's formula and limits.
        met = {(run.formula.name, run.call.time, run.call.memory) for run, old in zip(own, found, strict=True) if old}
        unmet = [run for run in own if (run.formula.name, run.call.time, run.call.memory) not in met]
        _refuse_shorter_timeouts(program, unmet, wanted, replay.demand.runs, limit)
        lacking = {run.formula.name for run in unmet}
        if lacking == {run.formula.name for run in own}:
            raise InputError(f"{wanted} has no runs on the formulas of {track_folder} under its limits")
        unjudged = JudgedTrack(track_folder.name, TrackResults(), Judgement([], Evidence()))
        measured = [run for run in found if run]
        rows = pd.DataFrame(unjudged.runs_table(measured) | Statistics(measured, store).columns)
        rows = rows.drop(columns=["evidence"]).assign(verdict="")
        runs = pd.concat([imported.runs, rows[rows.columns.intersection(imported.runs.columns)]], ignore_index=True)
        imported.runs = runs[~runs["formula"].isin(lacking)]
        imported.tools = {**imported.tools, wanted: {"competing": False, "base": name}}
        if lacking:
            imported.warnings.append(
                f"{len(lacking):,} formulas that {wanted} has not met are left out for all solvers."
            )


def _refuse_shorter_timeouts(program: Program, unmet: list[Run], name: str, runs: Runs, limit: float) -> None:
    """Leaving out just the formulas that the earlier build did not solve would favour it."""
    for run in unmet:
        for record in runs.by_pair.get((program.identity, run.call.input), ()):
            if record.status == Status.TIMEOUT and record.memory == run.call.memory and record.time < limit:
                raise InputError(f"{name} had a limit of {record.time:g} s; compare with --time-limit {record.time:g}")


def _as_measured_by(program: Program, run: Run, name: str, runs: Runs, limit: float) -> Run | None:
    """The same run by another build: its newest measurement, with the same conversion charged, cut to `limit`."""
    seconds = min(run.call.time, limit)
    program = replace(program, statistics=run.call.program.statistics)
    generations = {record.generation for record in runs.by_pair.get((program.identity, run.call.input), ())}
    for generation in sorted(generations, reverse=True):
        call = run.call._replace(program=program, generation=generation)
        cut = call._replace(time=seconds)
        if (record := runs.find(call) or runs.find(cut)) and (record := record.under(seconds)):
            return run._replace(solver=name, call=cut, record=charged(record, run.conversion_s or 0, seconds))
    return run._replace(solver=name) if run.record.status == Status.SKIPPED else None
