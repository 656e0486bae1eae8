import itertools

import numpy as np
import pandas as pd
import pytest

from qbf_gallery.sampling import goals
from qbf_gallery.sampling.rehearsal import Rehearsal
from tests.sampling.tables import LIMIT, graded, hidden_strength, runs_of

SECONDS = graded(np.random.default_rng(1), 500, [1.5, 1, 0.5, 0, -0.5])
COST = np.minimum(SECONDS[:, 2], LIMIT).sum()


def placed(rehearsal, solver, budget, seed=1):
    rehearsed = rehearsal.budget(solver, str(budget), seed)
    return rehearsed, rehearsal.estimates(rehearsed).set_index("solver").loc[solver]


def test_a_budget_is_kept_and_a_larger_one_only_adds_runs():
    rehearsal, made = Rehearsal(runs_of(SECONDS)), []
    for share in (0.0001, 0.001, 0.01, 0.02, 0.05, 0.051, 0.2, 0.6, 1):
        rehearsed, row = placed(rehearsal, "s02", round(share * COST, 3))
        assert rehearsed.cpu_share <= share + 1e-6
        assert len(rehearsed.waves) <= 30
        assert row["solved_low"] <= (SECONDS[:, 2] < LIMIT).sum() <= row["solved_high"]
        made.append(set(rehearsal.calls(rehearsed).drop(columns="wave").itertuples(index=False)))
    assert all(smaller <= larger for smaller, larger in itertools.pairwise(made))
    assert {call.solver for call in made[-1]} == {"s02"}


def test_a_small_budget_finds_the_place_and_a_sufficient_one_is_exact():
    rehearsal = Rehearsal(runs_of(SECONDS))
    _, row = placed(rehearsal, "s02", round(0.08 * COST))
    assert (row["place"], row["exact"]) == (3, False)
    rehearsed, row = placed(rehearsal, "s02", "100%")
    assert rehearsed.cpu_share == pytest.approx(1)
    assert row["exact"] and row["place"] == row["best_place"] == row["worst_place"] == 3
    assert row["solved"] == row["solved_low"] == row["solved_high"] == (SECONDS[:, 2] < LIMIT).sum()


def test_intervals_hold_for_a_newcomer_unlike_any_other():
    seconds, families = hidden_strength(np.random.default_rng(2), 400, 5)
    rehearsal, solved = Rehearsal(runs_of(seconds, families)), (seconds[:, 4] < LIMIT).sum()
    rows = [placed(rehearsal, "s04", "10%", seed)[1] for seed in range(20)]
    assert sum(row["solved_low"] <= solved <= row["solved_high"] and row["best_place"] == 1 for row in rows) >= 19


def test_repetitions_count_by_their_mean():
    runs = pd.concat([runs_of(SECONDS[:40] * number).assign(repetition=number) for number in (1, 2)], ignore_index=True)
    _, row = placed(Rehearsal(runs), "s02", "100%")
    assert row["solved"] == ((SECONDS[:40, 2] < LIMIT).sum() + (2 * SECONDS[:40, 2] < LIMIT).sum()) / 2


def test_a_solver_alone_is_estimated_from_its_own_runs():
    _, row = placed(Rehearsal(runs_of(SECONDS[:, :1])), "s00", "10%")
    assert abs(row["solved"] - (SECONDS[:, 0] < LIMIT).sum()) < 50


@pytest.mark.parametrize(("text", "seconds"), [("5%", 50), ("2,5 %", 25), ("2000h", 7_200_000), (90, 90)])
def test_budgets_as_people_write_them(text, seconds):
    assert goals.budget_seconds(goals.read_budget(text), 1000) == seconds


@pytest.mark.parametrize("text", ["0", "0%", "101%", "much", True, "-3h"])
def test_other_budgets_are_refused(text):
    with pytest.raises(ValueError, match="neither a CPU time"):
        goals.read_budget(text)
