"""Choosing a competition's formulas from the candidates, by the runs of probe solvers.

By default every candidate has the same chance, as far as the quotas allow. So a solver's expected share of solved
formulas is its share among all candidates, however unlike the probes it is. The probes only make that share vary less:
formulas that they treat alike are put side by side, and taken at even steps. Each kind of `balance` makes the chances
unequal, and so changes what is measured.

Candidates that count the same towards the quotas and the balance form a cell. An integer programme decides how many
each cell gives, and a systematic sample decides which.
"""

import math
from collections.abc import Collection, Mapping
from random import Random

import numpy as np
import pandas as pd
import pulp
from numpy.typing import NDArray

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.sets.likeness import in_order_of_likeness
from qbf_gallery.sets.quotas import Programme, Quota, Rule, conflict, rules_for

CELL = ["family", "author", "answer", "difficulty"]
CLEAR_SPREAD = 0.1
"""The standard deviation of the probes' costs from which a formula has the full weight of 1."""
BALANCE = 100
"""The price of a step of imbalance, above any that weights can cause."""


def select(
    candidates: pd.DataFrame,
    probes: pd.DataFrame,
    *,
    count: int,
    time_limit: float,
    seed: int,
    per_family: Quota,
    per_author: Quota,
    families: Mapping[str, Quota],
    authors: Mapping[str, Quota],
    balance: Collection[str] = (),
) -> pd.DataFrame:
    """Return `formula, included, reason` for each candidate, in the candidates' order.

    `candidates` has `formula, family, author, answer`, and `probes` has `formula, solver, solved, answer, wall_s`.
    `balance` has any of `difficulty`, `answer`, `family` and `telling`.
    """
    if not 1 <= count <= len(candidates):
        raise InputError(f"count must be between 1 and the {len(candidates)} candidates, not {count}")
    table = _describe(candidates, probes, time_limit, balance, step=len(candidates) / count)
    rules = rules_for(table["family"], per_family, families) + rules_for(table["author"], per_author, authors)
    columns = CELL if balance else ["family", "author"]
    cells = table.groupby(columns).agg(size=("weight", "size"), weight=("weight", "sum")).reset_index()
    members = table.groupby(columns).indices
    keys = list(cells[columns].itertuples(index=False, name=None))
    rngs = [Random(repr((seed, key))) for key in keys]
    offsets = [1 - rng.random() for rng in rngs] if balance else _even_offsets(cells["size"], count, Random(seed))
    weights, included = table["weight"].to_numpy(), np.zeros(len(table), bool)
    for key, rng, taken in zip(keys, rngs, _apportion(cells, rules, count, offsets, balance), strict=True):
        included[members[key][_systematic(weights[members[key]], taken, rng)]] = True
    table["included"] = included
    table["reason"] = _reasons(table, rules)
    return table.loc[pd.Index(candidates["formula"], name="formula"), ["included", "reason"]].reset_index()


def _describe(
    candidates: pd.DataFrame, probes: pd.DataFrame, time_limit: float, balance: Collection[str], step: float
) -> pd.DataFrame:
    """Each formula's cell, weight and summary, sorted so that formulas that the probes treat alike are neighbours.

    One formula in `step` will be taken.
    """
    table = candidates.set_index("formula")[["family", "author", "answer"]].fillna("").astype(str).sort_index()
    runs = probes[probes["formula"].isin(table.index)]
    wall = runs["wall_s"].astype(float)
    wrong = runs["answer"] == runs["formula"].map(table["answer"].map({"sat": "unsat", "unsat": "sat"}))
    runs = runs.assign(time=wall.where(runs["solved"].astype(bool) & ~wrong & (wall <= time_limit), np.inf))

    said = runs[np.isfinite(runs["time"]) & runs["answer"].isin(["sat", "unsat"])].groupby("formula")["answer"]
    agreed = said.first()[said.nunique() == 1].reindex(table.index, fill_value="")
    table["answer"] = table["answer"].where(table["answer"] != "", agreed)
    table["weight"] = 1.0
    if "family" in balance:
        # Between its size and an equal share: no family dominates, and a large one still counts for more.
        table["weight"] = table["family"].map(table["family"].value_counts()) ** -0.5
    if runs.empty:
        return table.assign(difficulty="unprobed", summary="no probe runs")

    by_solver = runs.groupby(["formula", "solver"])["time"].quantile(0.5, interpolation="lower").unstack()
    times = by_solver.reindex(table.index).fillna(np.inf).to_numpy()
    solved, quick, fastest = np.isfinite(times), (times <= time_limit / 10).mean(axis=1), times.min(axis=1)
    easy = (quick > 0.5) & (fastest <= time_limit / 100)
    table["difficulty"] = np.select([easy, quick > 0], ["easy", "medium"], "hard")
    # Solving counts for most, as in a ranking: the three decades below the limit share the lower half of the scale.
    costs = np.where(solved, np.log10(np.clip(times / time_limit * 1000, 1, 1000)) / 6, 1)
    telling = np.minimum(costs.std(axis=1) / CLEAR_SPREAD, 1)
    if "telling" in balance:
        # That a few probes do the same says little about other solvers, so the least weight falls with their number.
        least = 1 / times.shape[1]
        table["weight"] *= least + (1 - least) * telling
    table["summary"] = [
        f"solved by {solvers} of {times.shape[1]} probes" + (", tells them apart" if tells >= 0.5 else "")
        for solvers, tells in zip(solved.sum(axis=1), telling, strict=True)
    ]
    if balance:
        # The cells are small and of one difficulty, so it is enough to sort them by which probes solve a formula.
        most_even_last = np.argsort(-np.abs(solved.mean(axis=0) - 0.5), kind="stable")
        return table.iloc[np.lexsort((costs.mean(axis=1).round(9), *solved.T[most_even_last]))].copy()
    # A ranking depends on how solvers differ, so what all probes have in common counts for half.
    truth = table["answer"].map({"sat": 0.1, "unsat": -0.1}).fillna(0).to_numpy(dtype=float)
    points = np.column_stack([costs - costs.mean(axis=1, keepdims=True) / 2, truth])
    cells = table.groupby(["family", "author"]).indices.values()
    return table.iloc[np.concatenate([rows[in_order_of_likeness(points[rows], 2 * step)] for rows in cells])].copy()


def _even_offsets(sizes: pd.Series, count: int, rng: Random) -> list[float]:
    """Where each cell's first formula falls, in steps, if one systematic sample runs through all the cells in turn."""
    starts = (sizes.cumsum() - sizes).to_numpy() * count / sizes.sum()
    return (1 - (starts + rng.random()) % 1).tolist()


def _apportion(
    cells: pd.DataFrame, rules: list[Rule], count: int, offsets: list[float], balance: Collection[str]
) -> list[int]:
    """How many formulas each cell gives: within the quotas, then balanced, then in proportion to the weights."""
    programme = Programme(cells, rules, count)
    if programme.solve() is None:
        raise InputError(conflict(cells, rules, count))
    problem, taken = programme.problem, programme.taken
    objective = pulp.LpAffineExpression()

    def total(column: str, value: str) -> pulp.LpAffineExpression:
        return pulp.lpSum(taken[row] for row in np.flatnonzero(cells[column] == value))

    def charge(name: str, amount: pulp.LpAffineExpression, prices: list[float]) -> None:
        """Charge rising prices for the first, second and further formulas of `amount`."""
        steps = [problem.add_variable(f"{name}_{k}", 0, 1) for k in range(len(prices))]
        problem.addConstraint(pulp.lpSum(steps) == amount)
        objective.addInPlace(pulp.LpAffineExpression(zip(steps, prices, strict=True)))

    def even_out(column: str, values: list[str]) -> None:
        for value in values:
            most = min(count, cells.loc[cells[column] == value, "size"].sum())
            charge(value, total(column, value), [BALANCE * k for k in range(most)])

    def solve() -> list[int]:
        problem.setObjective(objective)
        numbers = programme.solve(gap=0.5 if balance else 1e-4, from_last=True)
        if numbers is None:
            raise GalleryError("the solver CBC lost a selection that meets the quotas")
        return numbers

    # A divisor method of apportionment. The random offset gives a cell that deserves a part of a formula that chance.
    for variable, size, weight, offset in zip(taken, cells["size"], cells["weight"], offsets, strict=True):
        charge(variable.name, variable, [round(math.log((k + offset) / weight), 3) for k in range(min(size, count))])
    if "difficulty" in balance:
        even_out("difficulty", sorted(set(cells["difficulty"])))
    numbers = solve()
    if "answer" not in balance or not {"sat", "unsat"} <= set(cells["answer"]):
        return numbers
    # Without a fixed number of open formulas, the cheapest balance of true and false would be to take neither.
    problem.addConstraint(total("answer", "") == sum(np.array(numbers)[cells["answer"] == ""]))
    even_out("answer", ["sat", "unsat"])
    return solve()


def _systematic(weights: NDArray[np.float64], taken: int, rng: Random) -> NDArray[np.intp]:
    """`taken` places at even steps of weight. A place that weighs a whole step is taken for certain."""
    certain = np.zeros(len(weights), bool)
    while left := taken - certain.sum():
        ends = np.cumsum(np.where(certain, 0, weights))
        step = ends[-1] / left
        heavy = ~certain & (weights >= step * (1 - 1e-9))
        if not heavy.any():
            certain[np.searchsorted(ends, (np.arange(left) + rng.random()) * step, side="right")] = True
            break
        certain |= heavy
    return np.flatnonzero(certain)


def _reasons(table: pd.DataFrame, rules: list[Rule]) -> list[str]:
    kept = {column: table.groupby(column)["included"].sum().to_dict() for column in ("family", "author")}
    binding = {
        (rule.column, name, rule.is_minimum): f"{rule.column} {name} is at its {extreme} of {bound}"
        for rule in rules
        for extreme in ["minimum" if rule.is_minimum else "maximum"]
        for name, bound in rule.bounds.items()
        if kept[rule.column][name] == bound
    }
    alike = table.groupby(CELL)["included"]
    rows = table.assign(taken=alike.transform("sum"), of=alike.transform("size")).to_dict("records")
    reasons = []
    for row in rows:
        answer = {"sat": "true", "unsat": "false"}.get(row["answer"], "answer unknown")
        limits = [binding.get((column, row[column], row["included"])) for column in kept]
        facts = f"{row['difficulty']}, {answer}, {row['summary']}"
        share = f"took {row['taken']} of the {row['of']} like it in its family"
        verdict = "selected" if row["included"] else "not selected"
        reasons.append("; ".join([f"{verdict}: {facts}", share, *filter(None, limits)]))
    return reasons
