import pandas as pd
import pytest

from qbf_gallery.analysis import reproduction


def runs(solver, times, answer="sat"):
    frame = pd.DataFrame({"formula": [f"f{n}" for n in range(len(times))], "wall_s": times})
    same = {"repetition": 1, "time_limit": 10, "memory_limit_mib": 100, "verdict": "unchecked"}
    return frame.assign(solver=solver, status="solved", answer=answer, **same)


def test_the_speed_ratio_is_a_geometric_mean_of_the_runs_that_are_long_enough():
    ratio = reproduction.speed_ratio(reproduction.paired(runs("a", [1, 1, 1, 0.001]), runs("a", [1, 2, 4, 5])))
    assert (ratio.mean, ratio.runs) == (pytest.approx(2), 3)
    assert ratio.low * ratio.high == pytest.approx(4)
    assert ratio.low < 1 < 4 < ratio.high


@pytest.mark.parametrize(("ratio", "expected"), [(1, (2, 1)), (2, (2, 2)), (4, (1, 2))])
def test_a_newcomers_times_are_scaled_before_the_limit_applies(ratio, expected):
    assert reproduction.estimated_place(runs("old", [3, 3]), runs("new", [4, 16]), ratio, {}) == expected


def test_a_changed_answer_and_a_changed_ranking_are_found():
    old = pd.concat([runs("a", [1, 1]), runs("b", [2, 2])])
    new = pd.concat([runs("a", [3, 3]), runs("b", [2, 2], ["sat", "unsat"])])
    assert reproduction.differing_answers(reproduction.paired(old, new))[["solver", "formula"]].values.tolist() == [
        ["b", "f1"]
    ]
    table = reproduction.compared(old, new, {})
    assert table[["rank_old", "rank_new"]].values.tolist() == [[1, 2], [2, 1]]
    assert list(table["ratio"]) == pytest.approx([3, 1])
