import pandas as pd
import pytest

from qbf_gallery.analysis.confidence import bootstrap
from qbf_gallery.analysis.performance import by_time_limit
from qbf_gallery.analysis.ranking import ranking, standing
from qbf_gallery.errors import InputError


def table(times, **columns):
    """Each solver's seconds on each formula, under a limit of 10; None is a timeout."""
    rows = [
        (f"f{number}", solver, "solved" if time else "timeout", "sat" if time else "", time or 10, 10)
        for solver, own in times.items()
        for number, time in enumerate(own)
    ]
    runs = pd.DataFrame(rows, columns=["formula", "solver", "status", "answer", "wall_s", "time_limit"])
    return runs.assign(**columns)


def column(ranked, name):
    return dict(zip(ranked["solver"][:-1], ranked[name][:-1], strict=True))


@pytest.mark.parametrize(
    ("rank_by", "order"),
    [
        ("solved", ["parallel", "steady", "quick"]),
        ("par2", ["quick", "parallel", "steady"]),
        ("cpu", ["steady", "parallel", "quick"]),
        ("certified", ["quick", "steady", "parallel"]),
    ],
)
def test_tables_resamples_and_lower_limits_follow_one_order(rank_by, order):
    runs = table({"steady": [9] * 4, "parallel": [8] * 4, "quick": [1, 1, 1, None]})
    runs["cpu_s"] = runs["wall_s"] * runs["solver"].map({"parallel": 4}).fillna(1)
    runs["certified"] = [True, False, False, False] + [False] * 4 + [True, True, False, False]
    ranked = ranking(runs, rank_by=rank_by)
    assert list(ranked["solver"]) == [*order, "VBS"]
    assert column(ranked, "solved") == {"steady": 4, "parallel": 4, "quick": 3}
    tools = standing(ranked)
    pd.testing.assert_frame_equal(ranking(runs, tools), ranked)
    assert list(bootstrap(runs, tools, resamples=10)["solver"]) == order
    assert list(by_time_limit(runs, tools, [10]).sort_values("rank")["solver"]) == order


def test_an_order_that_the_runs_cannot_support_is_refused():
    with pytest.raises(InputError, match="ranking by cpu needs the column `cpu_s`"):
        ranking(table({"a": [1]}), rank_by="cpu")


def test_a_lone_answer_bears_on_its_own_place_and_those_behind():
    runs = table({"a": [1, 1, 1, None], "b": [2, 2, None, 2], "b2": [3, None, None, 3], "c": [None, None, 4, None]})
    ranked = ranking(runs, {"b2": {"base": "b"}})
    assert column(ranked, "lone") == {"a": 0, "b": 1, "b2": 1, "c": 0}
    assert column(ranked, "rests_on") == {"a": "", "b": "lone answers", "b2": "lone answers", "c": "lone answers"}
    assert not ranking(runs)["lone"].any()
    assert not ranking(runs.assign(verdict="confirmed"), {"b2": {"base": "b"}})["rests_on"].any()


def test_an_unfair_run_makes_only_the_places_provisional_that_it_could_change():
    runs = table({"a": [1, 1, 1], "b": [5, 5, None], "c": [4, None, None], "d": [None] * 3})
    runs["not_final"] = ((runs["solver"] == "c") & (runs["formula"] == "f1")).map({True: "starved", False: ""})
    assert column(ranking(runs), "provisional") == {"a": False, "b": True, "c": True, "d": False}
