"""A runs table as arrays, on which the analyses of solvers work."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qbf_gallery.errors import InputError
from qbf_gallery.statuses import Status, Verdict

Tools = Mapping[str, Mapping[str, Any]]
VBS = "VBS"
SETTINGS = ("time_limit", "memory_limit_mib")
MOST_PAIRED_RUNS = 50_000_000


def column(frame: pd.DataFrame, name: str, default: Any) -> pd.Series:
    """A column with `default` in its empty cells, or throughout if the data lack it."""
    if name in frame and frame[name].notna().any():
        return frame[name].fillna(default)
    return pd.Series(default, index=frame.index, name=name)


def stands(frame: pd.DataFrame) -> pd.Series:
    """Rows whose answer is neither disputed nor wrong."""
    return ~column(frame, "verdict", "").isin([Verdict.DISPUTED, Verdict.WRONG])


def counts(runs: pd.DataFrame) -> pd.Series:
    """Runs that count as solved."""
    return (column(runs, "status", "") == Status.SOLVED) & stands(runs)


def trial_columns(runs: pd.DataFrame) -> list[str]:
    """The columns that tell one pass over the set from another. Limits do so only where they were swept."""
    keys = [name for name in ("repetition",) if name in runs]
    if len(runs) and runs.duplicated(["formula", "solver", *keys]).any():
        keys = [name for name in SETTINGS if name in runs] + keys
    return keys


def trials(runs: pd.DataFrame) -> np.ndarray:
    """For each run, the number of its pass over the set, from 0."""
    if runs.empty:
        return np.zeros(0, dtype=int)
    keys = [runs[name] for name in trial_columns(runs)]
    again = runs.groupby([runs["formula"], runs["solver"], *keys], dropna=False, sort=False).cumcount()
    return runs.groupby([*keys, again], dropna=False).ngroup().to_numpy()


def _runs_by_trial(runs: pd.DataFrame, formula: np.ndarray, solver: np.ndarray) -> np.ndarray:
    """(trials, formulas, solvers): the row of the run that stands in each place, or -1 where there is none.

    Solvers meet on a formula repetition by repetition. One that has fewer runs than another takes its own in turn,
    until all have come round equally often. So each solver's mean stays what it was, and none is absent from a trial.
    """
    shape = (formula.max(initial=-1) + 1, solver.max(initial=-1) + 1)
    cell = formula * shape[1] + solver
    sizes = np.bincount(cell, minlength=shape[0] * shape[1])
    keys = [runs[name].to_numpy(dtype=float, na_value=0) for name in (*SETTINGS, "repetition") if name in runs]
    in_order = np.lexsort([*keys, cell])
    first, sizes = (sizes.cumsum() - sizes).reshape(shape), sizes.reshape(shape)

    periods = np.maximum(sizes, 1)
    most = periods.max(axis=1, initial=1)
    needed = most.tolist()
    for row in np.flatnonzero((most[:, None] % periods).any(axis=1)):
        needed[row] = math.lcm(*periods[row].tolist())
    longest = max(needed, default=1)
    if longest > most.max(initial=1) and longest * sizes.size > MOST_PAIRED_RUNS:
        row = needed.index(longest)
        numbers = ", ".join(map(str, np.unique(periods[row])))
        raise InputError(
            f"the solvers have {numbers} runs on {runs['formula'].iloc[(formula == row).argmax()]}, "
            "too many different numbers to be paired; keep the same number of repetitions for all"
        )
    trial = np.arange(longest)[:, None, None]
    present = (sizes > 0) & (trial < np.array(needed, dtype=int)[:, None])
    return np.where(present, in_order[np.where(present, first + trial % periods, 0)], -1)


def arranged(runs: pd.DataFrame, name: str) -> np.ndarray:
    """A numeric column in the shape of the arrays in `Scores`, with NaN where there is no run."""
    formula, solver = (pd.factorize(column(runs, key, ""), sort=True)[0] for key in ("formula", "solver"))
    return np.append(runs[name].to_numpy(dtype=float, na_value=np.nan), np.nan)[_runs_by_trial(runs, formula, solver)]


def mean_of_trials(values: np.ndarray, ran: np.ndarray) -> np.ndarray:
    """The mean along the first axis over the runs that exist; 0 where there is none."""
    return np.where(ran, values, 0).sum(axis=0) / np.maximum(ran.sum(axis=0), 1)


@dataclass(frozen=True)
class Scores:
    """Arrays of shape (trials, formulas, solvers). A trial is one repetition under one setting of the limits."""

    formulas: pd.Index
    families: pd.Index  # one per formula
    solvers: pd.Index
    ran: np.ndarray
    solved: np.ndarray
    sat: np.ndarray
    unsat: np.ndarray
    disputed: np.ndarray
    wall: np.ndarray
    limit: np.ndarray
    disqualified: np.ndarray  # one per solver
    competing: np.ndarray  # one per solver

    @classmethod
    def of(cls, runs: pd.DataFrame, tools: Tools | None = None) -> Scores:
        formula, formulas = pd.factorize(column(runs, "formula", ""), sort=True)
        solver, solvers = pd.factorize(column(runs, "solver", ""), sort=True)
        rows = _runs_by_trial(runs, formula, solver)

        def spread(values: np.ndarray, empty: bool | float = False) -> np.ndarray:
            return np.append(values, empty)[rows]  # Row -1 is the value that was appended.

        solved = counts(runs).to_numpy(dtype=bool)
        answer, verdict = column(runs, "answer", ""), column(runs, "verdict", "")
        limit = column(runs, "time_limit", np.nan).to_numpy(dtype=float)
        wall = column(runs, "wall_s", np.nan).to_numpy(dtype=float)
        families = np.empty(len(formulas), dtype=object)
        families[formula] = column(runs, "family", "").to_numpy(dtype=object)
        entries = [(tools or {}).get(name, {}) for name in solvers]
        disqualified = np.array([entry.get("disqualified", False) for entry in entries], dtype=bool)
        disqualified[solver[(verdict == Verdict.WRONG).to_numpy(dtype=bool)]] = True
        return cls(
            formulas=pd.Index(formulas),
            families=pd.Index(families),
            solvers=pd.Index(solvers),
            ran=rows >= 0,
            solved=spread(solved),
            sat=spread(solved & (answer == "sat").to_numpy(dtype=bool)),
            unsat=spread(solved & (answer == "unsat").to_numpy(dtype=bool)),
            disputed=spread((verdict == Verdict.DISPUTED).to_numpy(dtype=bool)),
            wall=spread(np.where(np.isnan(wall), limit, wall), np.nan),
            limit=spread(limit, np.nan),
            disqualified=disqualified,
            competing=np.array([entry.get("competing", True) for entry in entries], dtype=bool),
        )

    @property
    def ranked(self) -> np.ndarray:
        """The solvers that get a place and make up the VBS."""
        return self.competing & ~self.disqualified

    @property
    def given(self) -> np.ndarray:
        """(formulas, solvers): whether there is any run."""
        return self.ran.sum(axis=0) > 0

    @property
    def times(self) -> np.ndarray:
        """Wall-clock times, infinite where unsolved."""
        return np.where(self.solved, self.wall, np.inf)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """(formulas, solvers): the mean over the trials."""
        return mean_of_trials(values, self.ran)

    def penalised(self, factor: float) -> np.ndarray:
        """Times with each unsolved run at `factor` times its limit; at 0 where no limit is known."""
        return np.where(self.solved, self.wall, factor * np.nan_to_num(self.limit))

    def capped_times(self) -> np.ndarray:
        """(formulas, solvers): mean times with unsolved runs at the limit; NaN where there is no run."""
        return np.where(self.given, self.mean(self.penalised(1)), np.nan)

    def virtual_best(self) -> Scores:
        """One solver that takes, in each trial, the fastest run of the ranked solvers on each formula."""

        def either(values: np.ndarray) -> np.ndarray:
            return (values & self.ranked).any(axis=2, keepdims=True)

        # A formula that no ranked solver ran on is missing, not unsolved.
        ran = self.ran.sum(axis=2, keepdims=True, where=self.ranked | ~self.ranked.any()) > 0
        return Scores(
            formulas=self.formulas,
            families=self.families,
            solvers=pd.Index([VBS]),
            ran=ran,
            solved=either(self.solved),
            sat=either(self.sat),
            unsat=either(self.unsat),
            disputed=np.zeros_like(ran),
            wall=self.times.min(axis=2, keepdims=True, where=self.ranked, initial=np.inf),
            limit=np.fmax.reduce(self.limit, axis=2, keepdims=True, initial=np.nan),
            disqualified=np.array([False]),
            competing=np.array([False]),
        )


def places(solved: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """Places along the last axis: more solved first, then less cost. Equal solvers share the better place."""
    solved, cost = solved.round(8), cost.round(8)  # sums of thirds must tie whatever their order
    result = np.ones(solved.shape, dtype=int)
    for rival in range(solved.shape[-1]):
        theirs, their_cost = solved[..., rival, None], cost[..., rival, None]
        result += (theirs > solved) | ((theirs == solved) & (their_cost < cost))
    return result
