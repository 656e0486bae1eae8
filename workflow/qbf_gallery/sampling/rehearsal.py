"""Playing a race or a budget against a finished table of runs, which stands in for the solvers."""

import difflib
from typing import NamedTuple

import numpy as np
import pandas as pd

from qbf_gallery.analysis.scores import Tools, column, stands, trials
from qbf_gallery.errors import InputError
from qbf_gallery.sampling import playing
from qbf_gallery.sampling.estimates import estimates
from qbf_gallery.sampling.goals import RaceGoal
from qbf_gallery.sampling.known import Floats, Known, Mask, Outcomes, Wave, natural_order
from qbf_gallery.sampling.playing import Played
from qbf_gallery.statuses import RankBy, Status, Verdict


class Rehearsed(NamedTuple):
    played: Played
    cpu_share: float
    """Of what the runs that were open at the start really cost."""
    waves: list[Wave]


class Rehearsal:
    """The table's arrays have the rows and columns of `Known`. A race or a budget sees them only through `_answer`."""

    def __init__(self, runs: pd.DataFrame, tools: Tools | None = None, rank_by: str = "solved", cores: int = 1) -> None:
        if runs["time_limit"].isna().any():
            raise InputError("the runs state no time limit; give it with --time-limit")
        if runs["time_limit"].nunique() > 1:
            raise InputError("the runs have several time limits; choose one with --time-limit")
        if (needed := {"cpu": "cpu_s", "certified": "certified"}.get(rank_by)) and needed not in runs:
            raise InputError(f"ranking by {rank_by} needs the column `{needed}`")
        self.limit, self._by_time = float(runs["time_limit"].iloc[0]), rank_by == RankBy.PAR2
        self._cores, self._by_cpu = cores, rank_by == RankBy.CPU
        formulas = runs.drop_duplicates("formula")
        order, families = natural_order(column(formulas, "family", "").tolist(), formulas["formula"].tolist())
        names, trial = pd.Index(formulas["formula"].iloc[order]), trials(runs)
        self.repetitions = int(trial.max()) + 1
        self.formulas, self._families = names.repeat(self.repetitions), families.repeat(self.repetitions)
        entries, solvers = pd.factorize(runs["solver"], sort=True)
        self.solvers: list[str] = solvers.tolist()
        cells = names.get_indexer(pd.Index(runs["formula"])) * self.repetitions + trial, entries

        def spread(values: pd.Series, kind: type) -> np.ndarray:
            array: np.ndarray = np.zeros((len(self.formulas), len(solvers)), kind)
            array[cells] = values.to_numpy(dtype=kind)
            return array

        self._need_every_run(spread(runs["solver"].notna(), bool))
        status = runs["status"]
        wall = column(runs, "wall_s", self.limit).clip(upper=self.limit)
        wall = wall.mask(status == Status.TIMEOUT, self.limit).mask(status == Status.SKIPPED, 0)
        counted = column(runs, "certified", False).astype(bool) if rank_by == RankBy.CERTIFIED else True
        self._solved: Mask = spread((status == Status.SOLVED) & counted, bool)
        self._wall: Floats = spread(wall, float)
        self._seconds: Floats = spread(runs["cpu_s"].fillna(wall) if rank_by == RankBy.CPU else wall, float)
        self._struck: Mask = spread(~stands(runs), bool)
        self._wrong: Mask = spread(column(runs, "verdict", "") == Verdict.WRONG, bool)
        self._sat, self._unsat = (spread(column(runs, "answer", "") == answer, bool) for answer in ("sat", "unsat"))
        roster = [(tools or {}).get(name, {}) for name in self.solvers]
        self._competing = np.array([entry.get("competing", True) for entry in roster], bool)
        # No run shows why these are disqualified, so a track would learn of it whichever runs it made.
        self._barred = np.array([entry.get("disqualified", False) for entry in roster], bool) & ~self._wrong.any(axis=0)

    def _need_every_run(self, present: Mask) -> None:
        if not present.all():
            formula, entry = np.argwhere(~present)[0]
            raise InputError(
                f"a rehearsal needs every solver's run on every formula, and {(~present).sum():,} are missing, such as "
                f"that of {self.solvers[entry]} on {self.formulas[formula]}"
            )

    def race(self, goal: RaceGoal, seed: int) -> Rehearsed:
        return self._play(goal, np.zeros(self._wall.shape, bool), seed)

    def budget(self, solver: str, budget: str, seed: int) -> Rehearsed:
        """The solver is the newcomer, and the others' runs are there already."""
        if solver not in self.solvers:
            hint = "".join(f"; did you mean '{near}'?" for near in difflib.get_close_matches(solver, self.solvers, 1))
            raise InputError(f"the runs have no solver '{solver}'{hint}")
        given = np.ones(self._wall.shape, bool)
        given[:, self.solvers.index(solver)] = False
        return self._play(budget, given, seed)

    def estimates(self, rehearsed: Rehearsed) -> pd.DataFrame:
        return estimates(rehearsed.played, self.solvers, self.repetitions)

    def calls(self, rehearsed: Rehearsed) -> pd.DataFrame:
        rows = [
            (self.formulas[formula], self.solvers[entry], wave.limit, number)
            for number, wave in enumerate(rehearsed.waves, 1)
            for formula, entry in zip(wave.formulas.tolist(), wave.entries.tolist(), strict=True)
        ]
        return pd.DataFrame(rows, columns=["formula", "solver", "time_limit", "wave"])

    def _answer(self, wave: Wave) -> Outcomes:
        cells = wave.formulas, wave.entries
        wall = self._wall[cells]
        timed_out = wall > wave.limit
        cost = self._cores * np.minimum(wall, wave.limit)
        return Outcomes(self._solved[cells] & ~timed_out, timed_out, self._seconds[cells], cost)

    def _struck_among(self, ended: Mask) -> Mask:
        """An answer that other runs dispute stands until one of those has been made."""

        def contradicted(among: Mask) -> Mask:
            def on_formula(answers: Mask) -> Mask:
                by_formula = (answers & among).reshape(-1, self.repetitions * len(self.solvers)).any(axis=1)
                return by_formula.repeat(self.repetitions)[:, None]

            return on_formula(self._sat) & on_formula(self._unsat)

        return self._struck & ended & (self._wrong | contradicted(ended) | ~contradicted(np.ones_like(ended)))

    def _play(self, goal: RaceGoal | str, given: Mask, seed: int) -> Rehearsed:
        # Like a store, this keeps the longest limit under which each run was made, and makes none twice.
        longest = np.where(given, self.limit, 0.0)
        waves = []

        def ask(wave: Wave) -> Outcomes:
            before = longest[wave.formulas, wave.entries]
            new = (before < wave.limit) & ((before == 0) | (before < self._wall[wave.formulas, wave.entries]))
            if new.any():
                waves.append(Wave(wave.formulas[new], wave.entries[new], wave.limit))
                longest[wave.formulas[new], wave.entries[new]] = wave.limit
            return self._answer(wave)

        def ended() -> Mask:
            return (longest > 0) & (longest >= self._wall)

        known = Known(self._families, len(self.solvers), self.limit, ask, self._by_time)
        if self._by_cpu:
            known.slowest = max(known.slowest, self._cores)
        known.start_with(given)
        first = playing.play(known, goal, self._competing, seed, self._cores)
        # A verdict counts once its run has been made, and a reopened race may come upon further ones.
        while True:
            struck = self._struck_among(ended())
            played = playing.judged(first, struck, (self._wrong & struck).any(axis=0) | self._barred, ask)
            if (struck == self._struck_among(ended())).all():
                break
        spent = sum(float(self._answer(wave).cost.sum()) for wave in waves)
        return Rehearsed(played, spent / max(self._cores * self._wall[~given].sum(), 1e-9), waves)
