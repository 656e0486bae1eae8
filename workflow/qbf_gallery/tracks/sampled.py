"""A track that makes only some of its runs: a race or a budget, played against the store."""

import copy
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from qbf_gallery.analysis.verdicts import Claim, Judgement
from qbf_gallery.demand.missing import Demand
from qbf_gallery.demand.requests import Run, RunRequests, Trial
from qbf_gallery.execute.tasks import GRACE_S, longest
from qbf_gallery.files import fingerprint
from qbf_gallery.sampling import estimates, playing
from qbf_gallery.sampling.goals import RaceGoal
from qbf_gallery.sampling.known import Known, Mask, Outcomes, RunsPending, Wave, natural_order
from qbf_gallery.sampling.playing import Played
from qbf_gallery.statuses import RankBy, Status, Verdict
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call
from qbf_gallery.store.starts import Starts
from qbf_gallery.tracks.results import TrackResults


class SampledRuns:
    """The track's runs as `Known` has them: a row for each formula in each repetition, and a column for each solver."""

    def __init__(
        self, formulas: Sequence[Formula], solvers: list[str], trials: list[Trial], rank_by: str, requests: RunRequests
    ) -> None:
        order, families = natural_order([f.family for f in formulas], [f.name for f in formulas])
        self.solvers, self.repetitions = solvers, len(trials)
        self._rows = [(formulas[place], trial) for place in order for trial in trials]
        self._families, self._trial = families.repeat(len(trials)), trials[0]
        self._rank_by, self._requests = rank_by, requests
        self._stored: dict[tuple[int, int], Run] = {}
        """The runs under the full limit that the store has, whoever has asked for them."""
        self.played: Played | None = None

    def play(self, goal: RaceGoal | str, competing: list[bool], seed: int, starts: Starts) -> TrackResults:
        """The results hold every stored run, so that no wrong answer drops out when a race takes another way."""
        requests, results = self._requests, TrackResults(sampled=self)
        if not self._look_up_all():
            requests.tally.add(self._cells(), self._cells() * self._trial.time, bound=True)
            return TrackResults(complete=False)
        for run in self._stored.values():
            results.add(run, requests)

        calls = [own.call for name in self.solvers if (own := requests.prepare(name, *self._rows[0]))]
        key = self._key(goal, calls, competing, seed)
        bits = np.unpackbits(np.frombuffer(starts.of(key, np.packbits(self._in_store()).tobytes()), np.uint8))
        known = Known(self._families, len(self.solvers), self._trial.time, self._ask, self._rank_by == RankBy.PAR2)
        programs = [call.program for call in calls]
        known.takes_short_runs = np.array([not own.sees_time_limit and own.kind != "certification" for own in programs])
        # A certification goes on after the solver has ended, and a budget must be able to pay for that too.
        most_cost = max(call.cores * (longest(call) - GRACE_S) for call in calls) / known.limit
        given = bits[: known.open.size].reshape(known.open.shape).astype(bool)
        try:
            known.take(given)
        except RunsPending:  # A reproduction has its start from the archive, and none of the runs.
            results.complete = False
            return results
        # The random numbers must not be those that chose the runs which were there at the start.
        own_seed = int(fingerprint(seed, self._inputs(), given.sum(axis=0).tolist())[:15], 16)
        self.played = playing.play(known, goal, np.array(competing), own_seed, most_cost)
        results.complete = self.played.finished
        if not results.complete:
            self._tally_the_rest(self.played)
        return results

    def _cells(self) -> int:
        return len(self._rows) * len(self.solvers)

    def _look_up_all(self) -> bool:
        """This asks for the conversions, and for no run. It says whether the conversions are all there."""
        asking_nothing, converted = self._requests.noting_in(Demand(self._requests.demand.runs)), True
        for row, (formula, trial) in enumerate(self._rows):
            for entry, solver in enumerate(self.solvers):
                if run := asking_nothing.solve(solver, formula, trial):
                    self._stored[row, entry] = run
                elif formula.format not in self._requests.program(solver).formats:
                    converted &= self._requests.prepare(solver, formula, trial) is not None
        return converted

    def _in_store(self) -> Mask:
        found = np.zeros((len(self._rows), len(self.solvers)), bool)
        for cell in self._stored:
            found[cell] = True
        return found

    def _inputs(self) -> list[Any]:
        return [(formula.name, formula.family, formula.input, *trial) for formula, trial in self._rows]

    def _key(self, goal: RaceGoal | str, calls: list[Call], competing: list[bool], seed: int) -> str:
        """All that the decisions depend on, apart from the size of a budget: a larger one goes on from a smaller."""
        builds = []
        for name, call in zip(self.solvers, calls, strict=True):
            newest = max(self._requests.generations(name, formula)[-1] for formula, _ in self._rows)
            builds.append((call.program.identity, call.cores, newest))
        race = [goal.places, goal.confidence, competing] if isinstance(goal, RaceGoal) else None
        return fingerprint(self._inputs(), builds, self._rank_by, race, seed)

    def _ask(self, wave: Wave) -> Outcomes | None:
        runs: list[Run | None] = []
        for row, entry in zip(wave.formulas.tolist(), wave.entries.tolist(), strict=True):
            formula, trial = self._rows[row]
            if wave.limit == trial.time and (row, entry) in self._stored:
                self._requests.tally.done += 1
                runs.append(self._stored[row, entry])
            else:
                runs.append(self._requests.solve(self.solvers[entry], formula, trial._replace(time=wave.limit)))
        found = [run for run in runs if run]
        return self._outcomes(found) if len(found) == len(runs) else None

    def _outcomes(self, runs: list[Run]) -> Outcomes:
        status = np.array([run.record.status for run in runs], dtype=str)
        wall, cpu = (np.array([getattr(run.record, name) for run in runs], float) for name in ("wall_s", "cpu_s"))
        seconds = cpu if self._rank_by == RankBy.CPU else wall
        attempts = [(run.record.made or {}).get("attempts", ()) for run in runs]
        solved = status == Status.SOLVED
        if self._rank_by == RankBy.CERTIFIED:
            solved &= np.array([any(attempt.get("certified") for attempt in own) for own in attempts], bool)
        certifying = np.array([sum(attempt.get("certify_s") or 0 for attempt in own) for own in attempts], float)
        # A run keeps its cores from others even while it waits.
        held = np.array([run.call.cores for run in runs]) * (wall + certifying)
        return Outcomes(solved, status == Status.TIMEOUT, seconds, np.maximum(held, cpu))

    def _tally_the_rest(self, played: Played) -> None:
        """The most that later waves can take, beyond the one that is under way."""
        tally, known = self._requests.tally, played.known
        seconds = known.open.sum() * known.limit
        if not isinstance(played.goal, RaceGoal):
            seconds = min(seconds, played.goal - known.spent)
        seconds = max(float(seconds) - tally.seconds, 0)
        tally.add(int(seconds / known.limit), seconds, bound=True)

    # After the verdicts

    def judged(self, track: str, judgement: Judgement, demand: Demand | None = None) -> Played | None:
        """The race or budget under the verdicts. If they reopen a race, the runs that it lacks go into `demand`."""
        if self.played is None:
            return None
        struck = np.zeros(self.played.known.open.shape, bool)
        for cell, run in self._stored.items():
            if run.record.answer:
                verdict, _ = judgement.of(Claim(run.formula.input, track, run.tool, run.record.answer))
                struck[cell] = verdict in (Verdict.WRONG, Verdict.DISPUTED)
        disqualified = np.array([(track, solver) in judgement.disqualified for solver in self.solvers])
        later = copy.copy(self)
        later._requests = self._requests.noting_in(demand or Demand(self._requests.demand.runs))
        played = playing.judged(self.played, struck, disqualified, later._ask)
        # Runs that another track has made had no part in the decisions, but the estimates may as well use them.
        further = self._in_store() & played.known.open
        played.known.take(further)
        played.history.note_moment()
        return played

    def runs_on(self, formulas: Collection[str]) -> Mask:
        rows = np.array([formula.name in formulas for formula, _ in self._rows], bool)
        return np.repeat(rows[:, None], len(self.solvers), axis=1)

    def saved_seconds(self, played: Played) -> float:
        return estimates.saved_seconds(played.known)

    def tables(self, played: Played) -> dict[str, pd.DataFrame]:
        arguments = played, self.solvers, self.repetitions
        return {"estimates": estimates.estimates(*arguments), "narrowing": estimates.narrowing(*arguments)}
