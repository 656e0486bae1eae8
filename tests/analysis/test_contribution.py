import itertools
import random

import numpy as np
import pandas as pd
import pytest

from qbf_gallery.analysis import portfolios
from qbf_gallery.analysis.contribution import contributions
from tests.analysis.synthetic import random_runs, table

LIMIT = 10


def random_times(seed, solvers="abcd"):
    """Each solver's times in one or two repetitions, one after the other, and the runs with a liar and a guest."""
    draw, repetitions = random.Random(seed), 1 + seed % 2
    passes = [
        {name: [draw.randint(1, 7) if draw.random() < 0.4 else None for _ in range(12)] for name in solvers}
        for _ in range(repetitions)
    ]
    runs = pd.concat(
        table(times | {"guest": [0.5] * 12, "liar": [0.5] * 12}, LIMIT, repetition=i) for i, times in enumerate(passes)
    )
    runs.loc[(runs["solver"] == "liar") & (runs["formula"] == "f0"), "verdict"] = "wrong"
    times = {name: np.array([time or np.inf for own in passes for time in own[name]]) for name in solvers}
    return times, repetitions, runs, {"guest": {"competing": False}}


def fastest(times, group):
    return np.min([np.full(len(times["a"]), np.inf), *(times[name] for name in group)], axis=0)


@pytest.mark.parametrize("seed", range(12))
def test_contributions_equal_their_definitions(seed):
    times, repetitions, runs, tools = random_times(seed)
    found = contributions(runs, tools).set_index("solver")
    assert set(found.index) == set(times)
    games = {
        "solved": lambda group: np.isfinite(fastest(times, group)).sum() / repetitions,
        "par2": lambda group: (2 * LIMIT - fastest(times, group)).clip(0).mean(),
    }
    for (kind, worth), name in itertools.product(games.items(), times):
        before = [order[: order.index(name)] for order in itertools.permutations(times)]
        shapley = np.mean([worth([*group, name]) - worth(group) for group in before])
        assert found.loc[name, f"shapley_{kind}"] == pytest.approx(shapley)
        assert found.loc[name, f"marginal_{kind}"] == pytest.approx(worth(times) - worth(set(times) - {name}))


@pytest.mark.parametrize("rows", [portfolios.ROWS, 2])
@pytest.mark.parametrize("seed", range(12))
def test_portfolios_equal_brute_force_where_they_claim_to(seed, rows, monkeypatch):
    monkeypatch.setattr(portfolios, "ROWS", rows)
    times, repetitions, runs, tools = random_times(seed, "abcdefg")

    def solved(group):
        return np.isfinite(fastest(times, group)).sum() / repetitions

    found = portfolios.portfolios(runs, tools)
    assert found["k"].tolist() == list(range(1, len(found) + 1))
    for row in found.itertuples():
        assert (len(row.solvers), row.solved) == (row.k, solved(row.solvers))
        assert row.optimal or rows == 2
        assert not row.optimal or row.solved == max(map(solved, itertools.combinations(times, row.k)))
    assert (found["solved"] == solved(times)).tolist() == [False] * (len(found) - 1) + [True]


def test_of_two_solvers_that_solve_as_much_the_faster_is_taken():
    runs = table({"a": [5, 5], "b": [1, 1]})
    assert portfolios.portfolios(runs)["solvers"].tolist() == [["b"]]
    assert portfolios.schedule(runs)["solver"].tolist() == ["b"]


def test_the_best_pair_need_not_hold_the_best_solver():
    x = None
    found = portfolios.portfolios(table({"a": [1, 1, 1, x, x, x], "b": [x, x, x, 1, 1, 1], "c": [x, 1, 1, 1, 1, x]}))
    assert found["solvers"].tolist() == [["c"], ["a", "b"]]


@pytest.mark.parametrize("seed", range(16))
def test_the_schedule_equals_brute_force(seed):
    times, repetitions, runs, tools = random_times(seed)

    def solved(slices):
        return np.any([times[name] <= length for name, length in slices], axis=0).sum() / repetitions

    splits = (split for split in itertools.product(range(8), repeat=4) if sum(split) <= LIMIT)
    found = portfolios.schedule(runs, tools)
    assert found["optimal"].all()
    assert found["slice_s"].sum() <= LIMIT
    assert found["solved"].iloc[-1] == solved(found[["solver", "slice_s"]].to_numpy())
    assert found["solved"].iloc[-1] == max(solved(zip(times, split, strict=True)) for split in splits)


def test_a_large_schedule_fits_the_limit_and_claims_no_proof():
    runs = random_runs(6, 300)
    found = portfolios.schedule(runs)
    assert not found["optimal"].any()
    assert found["slice_s"].sum() <= 900
    assert found["solved"].iloc[-1] >= runs[runs["status"] == "solved"].groupby("solver").size().max()
