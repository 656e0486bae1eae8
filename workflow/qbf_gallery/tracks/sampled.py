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
from qbf_gallery.sampling.goals import RaceGoal, budget_seconds, is_everything
from qbf_gallery.sampling.known import Known, Mask, Outcomes, RunsPending, Wave, natural_order
from qbf_gallery.sampling.playing import Played
from qbf_gallery.statuses import RankBy, Status, Verdict
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call
from qbf_gallery.store.starts import Start, Starts
from qbf_gallery.tracks.ledger import Ledger, Overdrawn, cost_of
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
        self._most_cost = 1.0
        """The CPU time that a run can take for each second of its limit."""
        self._budget = 0.0
        self._ledger: Ledger | None = None
        """It is there only while a budget chooses its runs."""

    def play(self, track: str, goal: RaceGoal | str, competing: list[bool], seed: int, starts: Starts) -> TrackResults:
        """The results hold every stored run, so that no wrong answer drops out when a race takes another way."""
        requests, results = self._requests, TrackResults(sampled=self)
        if not self._look_up_all():
            requests.tally.add(self._cells(), self._cells() * self._trial.time, bound=True)
            return TrackResults(complete=False)
        for run in self._stored.values():
            results.add(run, requests)

        calls = [own.call for name in self.solvers if (own := requests.prepare(name, *self._rows[0]))]
        key = self._key(goal, calls, competing, seed)
        if not (start := starts.of(key)):
            start = Start(np.packbits(self._in_store()).tobytes(), self._tried())
            starts.note(key, start)
        # A certification goes on after the solver has ended, and a budget must be able to pay for that too.
        self._most_cost = max(call.cores * (longest(call) - GRACE_S) for call in calls) / self._trial.time
        while not self.played:
            try:
                known = self._known_at(start, calls)
            except RunsPending:  # A reproduction has its start from the archive, and none of the runs.
                results.complete = False
                return results
            # The random numbers must not be those that chose the runs which were there at the start.
            own_seed = int(fingerprint(seed, self._inputs(), (~known.open).sum(axis=0).tolist())[:15], 16)
            # A budget of 100% makes every run, whatever has been spent.
            if isinstance(goal, str) and not is_everything(goal):
                self._budget = budget_seconds(goal, known.open.sum() * known.limit * self._most_cost)
                self._ledger = Ledger(track, self._purposes(known, calls, seed), starts, requests.demand.runs)
                known.spent = start.deducted
            try:
                self.played = playing.play(known, goal, np.array(competing), own_seed, self._most_cost)
            except Overdrawn:
                assert self._ledger
                start = start._replace(deducted=start.deducted + self._ledger.paid - known.spent)
                starts.note(key, start)
                requests.tally.done = 0
            self._ledger = None
        results.complete = self.played.finished
        if not results.complete:
            self._tally_the_rest(self.played)
        return results

    def _known_at(self, start: Start, calls: list[Call]) -> Known:
        known = Known(self._families, len(self.solvers), self._trial.time, self._ask, self._rank_by == RankBy.PAR2)
        programs = [call.program for call in calls]
        known.takes_short_runs = np.array([not own.sees_time_limit and own.kind != "certification" for own in programs])
        if self._rank_by == RankBy.CPU:
            known.slowest = max(known.slowest, *(call.cores for call in calls))
        if start.tried:
            known.tried = np.frombuffer(start.tried, "<f8").reshape(known.open.shape) * known.takes_short_runs
        bits = np.unpackbits(np.frombuffer(start.given, np.uint8))
        known.start_with(bits[: known.open.size].reshape(known.open.shape).astype(bool), self._most_cost)
        return known

    def _tried(self) -> bytes:
        """The short runs that an earlier race or budget has made in vain, as `Start` has them."""
        tried, by_pair = np.zeros((len(self._rows), len(self.solvers)), "<f8"), self._requests.demand.runs.by_pair
        for row, entry in np.argwhere(~self._in_store()).tolist():
            prepared = self._requests.prepare(self.solvers[entry], *self._rows[row])
            assert prepared
            call = prepared.call
            records = by_pair.get((call.program.identity, call.input), ())
            limits = [own.time for own in records if own.answering(call._replace(time=own.time))]
            tried[row, entry] = max((limit for limit in limits if limit < call.time), default=0)
        return tried.tobytes() if tried.any() else b""

    def _purposes(self, known: Known, calls: list[Call], seed: int) -> set[str]:
        lacking = [build for build, exact in zip(self._builds(calls), known.exact(), strict=True) if not exact]
        inputs = [(formula.input, *trial) for formula, trial in self._rows]
        return set(map(str, [seed, *lacking, *inputs]))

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

    def _builds(self, calls: list[Call]) -> list[tuple[str, int, int]]:
        builds = []
        for name, call in zip(self.solvers, calls, strict=True):
            newest = max(self._requests.generations(name, formula)[-1] for formula, _ in self._rows)
            builds.append((call.program.identity, call.cores, newest))
        return builds

    def _key(self, goal: RaceGoal | str, calls: list[Call], competing: list[bool], seed: int) -> str:
        """All that the decisions depend on, apart from the size of a budget: a larger one goes on from a smaller."""
        race = [goal.places, goal.confidence, competing] if isinstance(goal, RaceGoal) else None
        # A formula that was skipped at the start must not count as given once the solver accepts it.
        skipped = [cell for cell, run in self._stored.items() if run.record.status == Status.SKIPPED]
        return fingerprint(self._inputs(), self._builds(calls), self._rank_by, race, seed, *skipped)

    def _missing(self, wave: Wave) -> list[Call]:
        missing = []
        for row, entry in zip(wave.formulas.tolist(), wave.entries.tolist(), strict=True):
            formula, trial = self._rows[row]
            prepared = self._requests.prepare(self.solvers[entry], formula, trial._replace(time=wave.limit))
            if prepared and not self._requests.demand.runs.find(prepared.call):
                missing.append(prepared.call)
        return missing

    def _ask(self, wave: Wave) -> Outcomes | None:
        if self._ledger:
            self._ledger.ask_for(self._missing(wave), wave.limit * self._most_cost, self._budget)
        runs: list[Run | None] = []
        for row, entry in zip(wave.formulas.tolist(), wave.entries.tolist(), strict=True):
            formula, trial = self._rows[row]
            if wave.limit == trial.time and (row, entry) in self._stored:
                if self._stored[row, entry].record.status != Status.SKIPPED:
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
        return Outcomes(solved, status == Status.TIMEOUT, seconds, np.array([cost_of(run.record) for run in runs]))

    def _tally_the_rest(self, played: Played) -> None:
        """The most that later waves can take, beyond the one that is under way."""
        tally, known = self._requests.tally, played.known
        seconds = known.open.sum() * known.limit
        if not isinstance(played.goal, RaceGoal):
            seconds = min(seconds, (played.goal - known.spent) / self._most_cost)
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
        return playing.with_further_runs(played, self._in_store())

    def runs_on(self, formulas: Collection[str]) -> Mask:
        rows = np.array([formula.name in formulas for formula, _ in self._rows], bool)
        return np.repeat(rows[:, None], len(self.solvers), axis=1)

    def saved_seconds(self, played: Played) -> float:
        return estimates.saved_seconds(played.known)

    def tables(self, played: Played) -> dict[str, pd.DataFrame]:
        arguments = played, self.solvers, self.repetitions
        return {"estimates": estimates.estimates(*arguments), "narrowing": estimates.narrowing(*arguments)}
