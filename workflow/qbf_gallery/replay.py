"""Play an edition against the store. Planning, progress, judging and verification all see it this one way."""

import contextlib
import functools
from collections.abc import Iterable, Sequence
from typing import Any

from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.demand.requests import RunRequests
from qbf_gallery.edition.renaming import under_todays_names
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import InputError
from qbf_gallery.sets.deriving import Sets
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.starts import Starts
from qbf_gallery.store.store import Store
from qbf_gallery.tools.programs import Program
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.tracks.sampleable import SampleableContest
from qbf_gallery.tracks.track import Track


class Replay:
    def __init__(self, resolved: Resolved, store: Store) -> None:
        self.resolved, self.edition, self.store = resolved, resolved.edition, store
        self.reruns = under_todays_names(store.reruns(), resolved)
        self.demand = Demand(store.runs())
        self.sets = Sets(resolved, store, self.demand, self.reruns)
        self.starts = Starts(store.folder)
        files = store.ruled_files() if self.edition.rulings else {}
        self.void = {files[own.key()]: own.reason for own in self.edition.rulings if own.void and own.key() in files}
        """Why each void formula is so, by the hash of its submitted file. Sets keep it, so that no other is drawn."""
        self.applied_reruns: dict[str, list[dict[str, Any]]] = {}
        self._tracks: dict[str, TrackResults] = {}

    def play(self, tracks: Iterable[str] | None = None) -> None:
        """Note what these tracks lack; without any, what the whole edition lacks."""
        if tracks is None:
            tracks = self.edition.tracks
            for name in self.edition.sets:
                self.sets.members(name)
        for name in tracks:
            self.track(name)

    def track(self, name: str) -> TrackResults:
        """The track's newest measurement, which may be incomplete."""
        if name not in self._tracks:
            self._tracks[name] = self._results(name, self._reruns_of(name), self.demand.tallies[f"track {name}"])
        return self._tracks[name]

    def finished(self) -> dict[str, TrackResults]:
        """The tracks that can be published. Until a rerun is complete, the measurement before it stands."""
        found = {}
        # A fault in a set or track is reported when that one is asked for, and must not hold up the others.
        for name in self.edition.sets:
            with contextlib.suppress(InputError):
                self.sets.table(name)
        for name in self.edition.tracks:
            reruns = self._reruns_of(name)
            with contextlib.suppress(InputError):
                results = self.track(name)
                while not results.complete and reruns and not reruns[-1].get("finished"):
                    reruns = reruns[:-1]
                    results = self._results(name, reruns, Tally())
                if results.complete:
                    found[name], self.applied_reruns[name] = results, reruns
        return found

    def _reruns_of(self, name: str) -> list[dict[str, Any]]:
        return [rerun for rerun in self.reruns if rerun.get("track") == name]

    def _results(self, name: str, reruns: list[dict[str, Any]], tally: Tally) -> TrackResults:
        track, outer = self.edition.tracks[name], self.edition.limits
        formulas = self.sets.members(track.set)
        if formulas is None:
            runs, trials = track.most_runs() * self.sets.bounds[track.set], track.trials(outer)
            tally.add(runs * len(trials), runs * sum(trial.time for trial in trials), bound=True)
            return TrackResults(complete=False)

        @functools.cache
        def program(tool: str) -> Program:
            return track.program(tool, self.edition.all_tools, self.resolved.program, outer)

        requests = RunRequests(self.demand, tally, program, reruns, self.store.objects, track.cores)
        try:
            results = self._ask(name, track, self._without_void(formulas), requests)
        except InputError as error:
            raise InputError(f"tracks.{name}: {error}") from None
        results.presolved = [
            formula for formula in self._without_void(self.sets.table(track.set) or []) if formula.solved_by
        ]
        return results

    def _without_void(self, formulas: list[Formula]) -> list[Formula]:
        return [formula for formula in formulas if formula.sha256 not in self.void]

    def _ask(self, name: str, track: Track, formulas: Sequence[Formula], requests: RunRequests) -> TrackResults:
        edition = self.edition
        if not (isinstance(track, SampleableContest) and (goal := track.goal()) and formulas):
            return track.ask(formulas, edition.limits, requests)
        from qbf_gallery.tracks.sampled import SampledRuns  # Other editions need not wait for scipy.

        runs = SampledRuns(formulas, track.solvers, track.trials(edition.limits), track.rank_by, requests)
        competing = [edition.all_tools[solver].competing for solver in track.solvers]
        return runs.play(name, goal, competing, edition.seed, self.starts)
