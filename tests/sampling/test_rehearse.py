import json

import numpy as np
import pandas as pd
import pytest

from qbf_gallery import cli
from qbf_gallery.analysis.verdicts import judge_table
from qbf_gallery.sampling.goals import RaceGoal
from qbf_gallery.sampling.rehearsal import Rehearsal
from tests.sampling.tables import graded, runs_of


def rehearse(capsys, *words):
    assert cli.main(["rehearse", *map(str, words)]) == 0
    (line,) = capsys.readouterr().out.splitlines()
    return json.loads(line)


def test_the_podium_of_2014_and_the_runs_that_it_takes(shared, tmp_path, capsys):
    found = rehearse(capsys, shared / "data/results/QBF-2014", "--race", 3, "--calls", tmp_path / "calls.csv")
    assert found["podium"] == ["brareqs", "hiqqer3", "xbdepqbf"]
    assert found["cpu_share"] < 0.36
    calls = pd.read_csv(tmp_path / "calls.csv")
    assert list(calls.columns[:3]) == ["formula", "solver", "time_limit"]
    assert calls["wave"].max() == found["waves"] <= 30
    assert not calls.duplicated(["formula", "solver", "time_limit"]).any()


def test_a_newcomer_of_2014(shared, capsys):
    found = rehearse(capsys, shared / "data/results/QBF-2014", "--solver", "rareqs", "--budget", "8h")
    assert found["cpu_share"] <= 0.05
    assert found["solved_low"] <= 600 <= found["solved_high"]
    assert found["best_place"] <= 5 <= found["worst_place"]
    assert abs(found["place"] - 5) <= 1


@pytest.mark.parametrize(
    ("rows", "words", "message"),
    [
        (20, ["--solver", "s0", "--budget", "1h"], "no solver 's0'; did you mean"),
        (20, ["--solver", "s00"], "--solver and --budget go together"),
        (20, ["--race", "0"], "--race needs a number of places from 1"),
        (20, ["--race", "1", "--calls", "runs.csv"], "would be overwritten"),
        (19, ["--race", "1"], "1 are missing, such as that of s01 on f9"),
    ],
)
def test_mistakes_are_explained(rows, words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runs_of(graded(np.random.default_rng(1), 10, [0, 1]))[:rows].to_csv("runs.csv", index=False)
    assert cli.main(["rehearse", "runs.csv", *words]) == 2
    assert message in capsys.readouterr().err


def raced(runs, tools=None):
    rehearsal = Rehearsal(judge_table(runs, tools), tools)
    rehearsed = rehearsal.race(RaceGoal(places=1), 1)
    return rehearsed.played.podium, rehearsal.calls(rehearsed)


def test_answers_that_were_not_asked_for_dispute_nothing():
    runs = runs_of(graded(np.random.default_rng(1), 300, [1.5, 0, -1]))
    runs["answer"] = np.where(runs["status"] == "solved", "sat", "")
    podium, calls = raced(runs)
    asked = runs.merge(
        calls.groupby(["formula", "solver"], as_index=False)["time_limit"].max(), "left", ["formula", "solver"]
    )
    unseen = asked["time_limit_y"].fillna(0) < runs["wall_s"]
    assert unseen.sum() > 100
    runs.loc[unseen, ["status", "answer", "wall_s"]] = "solved", "unsat", 99.0
    other_podium, other_calls = raced(runs)
    assert other_podium == podium and other_calls.equals(calls)


def test_a_solver_that_is_disqualified_without_a_wrong_run_takes_no_place():
    runs = runs_of(graded(np.random.default_rng(1), 100, [1.5, 0, -1]))
    assert raced(runs, {"s00": {"disqualified": True}})[0] == [1]
