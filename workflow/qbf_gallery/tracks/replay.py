"""Play an edition against the store. Planning, progress, judging and verification all see it this one way."""

import contextlib
import functools
from collections.abc import Iterable
from typing import Any

from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.demand.requests import RunRequests
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.edition.tracks import TrackDefinition
from qbf_gallery.errors import InputError
from qbf_gallery.sets.deriving import Sets
from qbf_gallery.store.store import Store
from qbf_gallery.tools.programs import Program, certification
from qbf_gallery.tracks import preprocessing, solving
from qbf_gallery.tracks.results import TrackResults

# For our checker, unless the edition says otherwise. The time does not follow the solvers' limit, since it is part of a
# certification's identity.
CERTIFY_SECONDS, LEAST_CERTIFY_MIB = 600.0, 2048


class Replay:
    def __init__(self, resolved: Resolved, store: Store) -> None:
        self.resolved, self.edition, self.store = resolved, resolved.edition, store
        self.reruns = store.reruns()
        self.demand = Demand(store.runs())
        self.sets = Sets(resolved, store, self.demand, self.reruns)
        self.track = functools.cache(self._newest)
        self.applied_reruns: dict[str, list[dict[str, Any]]] = {}

    def play(self, tracks: Iterable[str] | None = None) -> None:
        """Note what these tracks lack; without any, what the whole edition lacks."""
        for name in self.edition.sets if tracks is None else ():
            self.sets.members(name)
        for name in self.edition.tracks if tracks is None else tracks:
            self.track(name)

    def finished(self) -> dict[str, TrackResults]:
        """The tracks that can be published. Until a rerun is complete, the measurement before it stands."""
        found = {}
        for name in self.edition.sets:
            with contextlib.suppress(InputError):  # it is reported when the set or track is asked for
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

    def _newest(self, name: str) -> TrackResults:
        return self._results(name, self._reruns_of(name), self.demand.tallies[f"track {name}"])

    def _results(self, name: str, reruns: list[dict[str, Any]], tally: Tally) -> TrackResults:
        track, outer = self.edition.tracks[name], self.edition.limits
        trials = [(*limits, number + 1) for limits in track.settings(outer) for number in range(track.repetitions)]
        members = self.sets.members(track.set)
        if members is None:
            self._estimate(track, trials, tally)
            return TrackResults(complete=False)
        certifying = track.kind == "certification"
        program = (
            functools.cache(functools.partial(self._certification, track)) if certifying else self.resolved.program
        )
        stage = "certify_answers" if certifying else "solve_formulas"
        requests = RunRequests(self.demand, tally, stage, program, reruns, self.store.objects)
        try:
            if track.kind == "preprocessing":
                results = preprocessing.orders(members, track, outer, requests)
            elif track.kind == "preprocessor":
                results = preprocessing.before_solvers(members, track, outer, trials, requests)
            else:
                meet = solving.ladders if track.kind == "crafted" else solving.all_pairs
                results = meet(members, track.solvers, trials, requests)
        except InputError as error:
            raise InputError(f"tracks.{name}: {error}") from None
        results.presolved = [member for member in self.sets.table(track.set) or () if "solved_by" in member]
        return results

    def _estimate(self, track: TrackDefinition, trials: list[solving.Trial], tally: Tally) -> None:
        each = len(track.solvers) * (1 + len(track.preprocessors)) + len(track.preprocessors)
        each += track.rounds * sum(map(len, track.all_orders()))
        runs = each * self.sets.bounds[track.set]
        tally.add(runs * len(trials), runs * sum(trial[0] for trial in trials), bound=True)

    def _certification(self, track: TrackDefinition, solver: str) -> Program:
        mode = self.edition.proof_command(solver)
        others = {"trace": track.certifiers, "partial": [track.checker]}.get(mode, [])
        parts = [self.resolved.program(solver, mode), *map(self.resolved.program, others)]
        seconds = track.certify.time or CERTIFY_SECONDS
        memory = track.certify.memory or max(track.settings(self.edition.limits)[0][1], LEAST_CERTIFY_MIB)
        return certification(parts, mode, seconds, memory, track.trace_limit, track.keep_traces)
