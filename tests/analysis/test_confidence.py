import pandas as pd
import pytest
from scipy import stats

from qbf_gallery.analysis.confidence import bootstrap
from tests.analysis.synthetic import random_runs, table


def test_the_chance_of_winning_is_that_of_the_binomial_distribution():
    found = bootstrap(table({"a": [1] * 9 + [None] * 6, "b": [None] * 9 + [1] * 6}))
    assert found["win_chance"].tolist() == pytest.approx([stats.binom.sf(7, 15, 0.6), stats.binom.cdf(7, 15, 0.6)], 0.1)
    assert found["level_with"].tolist() == [["b"], ["a"]]
    assert found[["rank_low", "rank_high"]].to_numpy().tolist() == [[1, 2], [1, 2]]


def test_twins_share_the_win_and_a_weaker_solver_is_told_apart():
    found = bootstrap(table({"a": [1] * 20, "twin": [1] * 20, "weak": [1] * 10 + [None] * 10}))
    assert found["win_chance"].tolist() == [0.5, 0.5, 0]
    assert found["level_with"].tolist() == [["twin"], ["a"], []]


def test_a_win_on_one_family_is_sure_over_formulas_but_not_over_families():
    runs = table({"a": [1] * 30 + [2] * 7, "b": [None] * 30 + [1] * 7})
    runs["family"] = [f"family-{max(29, int(name[1:]))}" for name in runs["formula"]]
    assert bootstrap(runs).loc[0, "win_chance"] == 1
    assert bootstrap(runs, over="family").loc[0, "win_chance"] == pytest.approx(1 - (7 / 8) ** 8, abs=0.04)


def test_few_formulas_tell_nobody_apart():
    assert bootstrap(table({"a": [1, 1], "b": [None, None]})).loc[0, "level_with"] == ["b"]


def test_the_seed_decides_and_the_order_of_rows_does_not():
    runs = random_runs(5, 30)
    pd.testing.assert_frame_equal(bootstrap(runs), bootstrap(runs.iloc[::-1]))
    assert not bootstrap(runs).equals(bootstrap(runs, seed=2))
