import pandas as pd
import pytest
from scipy import stats

from qbf_gallery.analysis import coverage, performance, sets
from qbf_gallery.analysis.ranking import ranking
from tests.analysis.synthetic import random_runs, table


def test_each_family_scores_as_a_track_of_its_own():
    runs = random_runs(3, 40, families=3)
    found = performance.by_family(runs).set_index(["family", "solver"])
    for family, own in runs.groupby("family"):
        for row in ranking(own).itertuples():
            cells = found.loc[(family, row.solver), ["solved", "par2", "solved_scaled", "par2_scaled"]]
            assert cells.tolist() == pytest.approx([row.solved, row.par2, row.solved / row.formulas, row.par2 / 1800])


def test_a_lower_limit_ranks_as_if_the_runs_had_had_it():
    runs = random_runs(5, 40)
    for limit, found in performance.by_time_limit(runs).groupby("time_limit"):
        cut = runs.assign(status=runs["status"].mask(runs["wall_s"] > limit, "timeout"), time_limit=limit)
        expected = ranking(cut).set_index("solver").loc[found["solver"]]
        assert found[["solved", "rank"]].to_numpy().tolist() == expected[["solved", "rank"]].to_numpy().tolist()


def test_under_a_lower_limit_a_crafted_family_stops_at_the_first_timeout():
    runs = table({"a": [1, 5, 1]}, size=[1, 2, 3])
    assert performance.by_time_limit(runs, limits=[2, 10])["solved"].tolist() == [1, 3]


def test_cactus_curves():
    found = performance.cactus(table({"a": [3, 1, None], "b": [2, None, 4]}))
    assert found.groupby("solver")["wall_s"].agg(list).to_dict() == {"a": [1, 3], "b": [2, 4], "VBS": [1, 2, 4]}
    assert found["solved"].tolist() == [1, 2, 1, 2, 1, 2, 3]


def test_similarity_counts_a_quick_crash_at_the_limit():
    runs = table({"a": [1, 2, 3, 0.1], "b": [2, 1, 3, None]})
    runs.loc[3, "status"] = "error"
    assert performance.similarity(runs).loc["a", "b"] == pytest.approx(stats.spearmanr([1, 2, 3, 10], [2, 1, 3, 10])[0])


def test_repeats_mark_the_solvers_whose_counts_differ():
    small = table({"a": [1, None], "b": [1, 1]}, memory_limit_mib=8)
    found = performance.by_trial(pd.concat([small, table({"a": [1, 1], "b": [1, 1]}, memory_limit_mib=100)]))
    assert found[["solved", "differs"]].to_numpy().tolist() == [[1, True], [2, True], [2, False], [2, False]]


def test_a_wrong_answer_in_one_sample_disqualifies_in_all():
    runs = table({"a": [1, None, 1], "b": [2, 2, 2], "liar": [0.1] * 3})
    runs.loc[6, "verdict"] = "wrong"
    found = performance.by_sample(runs, pd.DataFrame({"formula": ["f0", "f1", "f2"], "samples": ["1", "10", "1 10"]}))
    assert found.fillna(0).set_index(["sample", "solver"])["rank"].to_dict() == {
        (1, "a"): 1,
        (1, "b"): 2,
        (1, "liar"): 0,
        (10, "b"): 1,
        (10, "a"): 2,
        (10, "liar"): 0,
    }


def test_solvers_are_grouped_by_what_they_ran_on():
    groups = coverage.comparable_groups(table({"a": [1] * 10, "b": [1] * 9, "c": [1] * 3}))
    assert [(sorted(set(own["solver"])), own["formula"].nunique()) for own in groups] == [
        (["a", "b"], 9),
        (["a", "b", "c"], 3),
    ]


def test_set_statistics_are_over_the_selected_formulas():
    formulas = pd.DataFrame(
        {"formula": ["f0", "f1", "f2"], "family": "x", "included": [True, True, False], "alternations": [1, 4, 99]}
    )
    row = sets.set_statistics(formulas, table({"a": [1, None]})).iloc[0]
    assert row.tolist() == ["x", 3, 2, 1, 0, 1, 2.5, 1, 4]


def test_the_sweep_gives_shares_and_median_times_by_ratio():
    formulas = pd.DataFrame(
        {"formula": ["f0", "f1", "f2"], "ratio": [1, 2, 2], "answer": ["", "", "unsat"], "trivially_sat": [1, 0, 0]}
    )
    shares, medians = sets.sweep(formulas, table({"a": [1, 2, None]}))
    assert shares.loc[2].to_dict() == {"formulas": 2, "sat": 0.5, "unsat": 0.5, "undecided": 0, "trivially_sat": 0}
    assert medians["a"].tolist() == [1, 6]
