"""The best portfolios and the best sequential schedule, by integer programming.

The search is bounded by nodes and model size, never by seconds, so that every machine gives the same tables. A greedy
solution stands unless CBC finds a better one.
"""

import itertools
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pulp

from qbf_gallery.analysis.contribution import tasks
from qbf_gallery.analysis.scores import Scores, Tools

NODES = 100
ROWS = 300  # solving patterns that one round adds to the portfolio model
ROUNDS = 3
SLICES = 200  # candidate time slices in the schedule model, over all solvers
SCHEDULE_ROWS = 1200
_EPSILON = 1e-6


def portfolios(runs: pd.DataFrame, tools: Tools | None = None, effort: int = 1) -> pd.DataFrame:
    """For each `k`, the `solvers` whose VBS solves most, with `solved` and whether that is proven `optimal`.

    The table ends with the first portfolio that matches the VBS of all. That is the smallest one if the row before it
    is optimal. `effort` multiplies the bounds of the search.
    """
    names, times, weights, _ = _fastest_first(Scores.of(runs, tools))
    solved = np.isfinite(times)
    covers, weights = _merge(solved[solved.any(axis=1)], weights[solved.any(axis=1)])
    rows, chosen = [], np.zeros(len(names), dtype=bool)
    while (missed := ~covers[:, chosen].any(axis=1)).any():
        chosen = chosen.copy()
        chosen[_best(weights[missed] @ covers[missed])] = True
        chosen, optimal = _improve(covers, weights, chosen, effort)
        count = weights[covers[:, chosen].any(axis=1)].sum().round(8)
        rows.append((chosen.sum(), count, optimal, sorted(names[chosen])))
    return pd.DataFrame(rows, columns=["k", "solved", "optimal", "solvers"])


def _fastest_first(scores: Scores) -> tuple[pd.Index, np.ndarray, np.ndarray, np.ndarray]:
    """The ranked solvers with their `tasks`, by rising PAR-2, so that of two that solve as much the faster is taken."""
    times, weights, limits = tasks(scores)
    costs = scores.mean(scores.penalised(2)).sum(axis=0)[scores.ranked]
    order = np.argsort(costs.round(8), kind="stable")
    return scores.solvers[scores.ranked][order], times[:, order], weights, limits


def _improve(covers: np.ndarray, weights: np.ndarray, chosen: np.ndarray, effort: int) -> tuple[np.ndarray, bool]:
    """The best portfolio of the size of `chosen`, and whether it is proven so.

    Most formulas are solved by any good portfolio, so the model starts with the hardest ones. Its optimum is a lower
    bound on what must be missed; formulas that it overlooked are added for the next round.
    """
    size = int(chosen.sum())

    def missed(portfolio: np.ndarray) -> np.ndarray:
        return covers[:, portfolio].sum(axis=1) == 0

    def loss(portfolio: np.ndarray) -> float:
        return weights[missed(portfolio)].sum()

    if size == 1 or not missed(chosen).any():
        return chosen, True
    hardest = np.argsort(covers.sum(axis=1), kind="stable")
    wanted = covers.sum(axis=1) <= len(chosen) - size  # the others cannot be missed
    modelled = np.zeros(len(covers), dtype=bool)
    for _ in range(ROUNDS * effort):
        modelled[hardest[wanted[hardest]][: ROWS * effort]] = True
        model = pulp.LpProblem("portfolio")
        picks = [model.add_variable(f"x{solver}", cat=pulp.LpBinary) for solver in range(len(chosen))]
        model += pulp.lpSum(picks) == size
        options = ([picks[solver] for solver in np.flatnonzero(row)] for row in covers[modelled])
        proven = _miss_least(model, options, weights[modelled], NODES * effort)
        found = np.array([(pick.value() or 0) > 0.5 for pick in picks])
        if found.sum() == size and loss(found) < loss(chosen) - _EPSILON:
            chosen = found
        if not proven:
            break
        if weights[missed(found) & modelled].sum() > loss(chosen) - _EPSILON:
            return chosen, True
        wanted = (missed(found) | missed(chosen)) & ~modelled
    return chosen, False


def schedule(runs: pd.DataFrame, tools: Tools | None = None, effort: int = 1) -> pd.DataFrame:
    """Solvers to run one after another within one time limit so that most is solved, shortest `slice_s` first.

    `solved` is the count up to and including that step, and `optimal` says whether the whole is proven best.
    """
    names, times, weights, limits = _fastest_first(Scores.of(runs, tools))
    limit = np.fmin.reduce(limits, initial=np.inf)
    times = np.where(times <= limit, times, np.inf)
    solvable = np.isfinite(times).any(axis=1)
    times, weights = times[solvable], weights[solvable]

    def solved(slices: np.ndarray) -> float:
        return weights[(times <= slices).any(axis=1)].sum().round(8)

    unused = np.full(times.shape[1], -1.0)
    best, optimal = unused, True
    if len(times):
        alone = np.where(np.arange(len(unused)) == _best(weights @ np.isfinite(times)), limit, unused)
        best = max(_trim(times, alone), _fill(times, weights, unused, limit), key=solved)
    if solved(best) < weights.sum() - _EPSILON:
        found, optimal = _plan(times, weights, limit, effort)
        best = max(best, _fill(times, weights, _trim(times, found), limit), key=solved)
    best = _trim(times, best)
    steps = [solver for solver in np.argsort(best, kind="stable") if best[solver] >= 0]
    so_far = [solved(np.where(np.isin(np.arange(len(best)), steps[: i + 1]), best, -1)) for i in range(len(steps))]
    optimal = optimal or solved(best) > weights.sum() - _EPSILON
    return pd.DataFrame({"solver": names[steps], "slice_s": best[steps], "solved": so_far, "optimal": bool(optimal)})


def _plan(times: np.ndarray, weights: np.ndarray, limit: float, effort: int) -> tuple[np.ndarray, bool]:
    """CBC's slices (-1 for an unused solver). With too many distinct times, it chooses from a geometric grid."""
    candidates = [np.unique(column[np.isfinite(column)]) for column in times.T]
    exact = sum(map(len, candidates)) <= SLICES * effort
    if not exact:
        grid = np.geomspace(limit / 300, limit, max(SLICES * effort // len(candidates), 3)).round(6)
        below = [np.unique(np.searchsorted(own, grid, side="right")) for own in candidates]
        candidates = [own[ends[ends > 0] - 1] for own, ends in zip(candidates, below, strict=True)]
    needs = np.column_stack([np.searchsorted(own, column) for own, column in zip(candidates, times.T, strict=True)])
    needs, weights = _merge(needs, weights)
    stride = -(-len(needs) // (SCHEDULE_ROWS * effort))
    if stride > 1:  # neighbouring patterns are alike, so one stands for several
        needs, weights, exact = needs[::stride], np.add.reduceat(weights, np.arange(0, len(needs), stride)), False

    model = pulp.LpProblem("schedule")
    reaches = [
        [model.add_variable(f"x{solver}_{step}", cat=pulp.LpBinary) for step in range(len(own))]
        for solver, own in enumerate(candidates)
    ]
    spent: list[tuple[pulp.LpVariable, float]] = []
    for own, steps in zip(candidates, reaches, strict=True):
        spent += zip(steps, np.diff(own, prepend=0).tolist(), strict=True)
        for shorter, longer in itertools.pairwise(steps):
            model += longer <= shorter
    model += pulp.LpAffineExpression(spent) <= limit
    options = ([steps[need] for steps, need in zip(reaches, row, strict=True) if need < len(steps)] for row in needs)
    proven = _miss_least(model, options, weights, NODES * effort * (10 if exact else 1))
    taken = [sum((step.value() or 0) > 0.5 for step in steps) for steps in reaches]
    slices = np.array([own[count - 1] if count else -1.0 for own, count in zip(candidates, taken, strict=True)])
    if slices.clip(0).sum() > limit + 1e-9:  # CBC stopped before it had any schedule
        return np.full(len(slices), -1.0), False
    return slices, exact and proven


def _trim(times: np.ndarray, slices: np.ndarray) -> np.ndarray:
    """Shorten each slice, longest first, to what the formulas that it alone solves need."""
    slices = slices.copy()
    for solver in np.argsort(-slices, kind="stable"):
        within = times <= slices
        slices[solver] = times[within[:, solver] & (within.sum(axis=1) == 1), solver].max(initial=-1)
    return slices


def _fill(times: np.ndarray, weights: np.ndarray, slices: np.ndarray, limit: float) -> np.ndarray:
    """Spend the time that is left on the extensions that solve most per second."""
    slices = slices.copy()
    while (left := ~(times <= slices).any(axis=1)).any():
        order = np.argsort(times[left], axis=0, kind="stable")
        ends = np.take_along_axis(times[left], order, axis=0)
        extra = ends - slices.clip(0)
        rates = np.where(extra <= limit - slices.clip(0).sum(), weights[left][order].cumsum(axis=0) / (extra + 1e-9), 0)
        if not rates.any():
            break
        step, solver = np.unravel_index(rates.argmax(), rates.shape)
        slices[solver] = ends[step, solver]
    return slices


def _best(gains: np.ndarray) -> int:
    return int(gains.round(8).argmax())


def _merge(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, each with the weight of all its copies."""
    distinct, which = np.unique(rows, axis=0, return_inverse=True)
    return distinct, np.bincount(which.ravel(), weights, len(distinct))


def _miss_least(
    model: pulp.LpProblem, options: Iterable[list[pulp.LpVariable]], weights: np.ndarray, nodes: int
) -> bool:
    """Minimise the weight of the rows none of whose options is taken. True if the optimum is proven."""
    misses = [model.add_variable(f"miss{row}", 0) for row in range(len(weights))]
    model.setObjective(pulp.LpAffineExpression(zip(misses, weights.tolist(), strict=True)))
    for miss, row in zip(misses, options, strict=True):
        model.addConstraint(pulp.LpConstraint(dict.fromkeys([miss, *row], 1), pulp.LpConstraintGE, rhs=1))
    whole = bool((weights.round(8) % 1 == 0).all())
    settings = ["cuts off", "heuristics off", "strong 0", "preprocess off", *(["increment 0.999"] if whole else [])]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of the CBC that PuLP 3 bundles
        model.solve(pulp.PULP_CBC_CMD(msg=False, maxNodes=nodes, options=settings))
    return model.sol_status == pulp.LpSolutionOptimal
