import numpy as np
import pytest

from qbf_gallery.sampling.goals import RaceGoal
from qbf_gallery.sampling.rehearsal import Rehearsal
from tests.sampling.tables import LIMIT, graded, hidden_strength, runs_of, true_order, with_counts


def test_a_clear_podium_costs_a_fraction_and_the_rest_are_estimates():
    seconds = graded(np.random.default_rng(1), 1500, [2, 1.2, 0.4, -0.4, -0.6, -1])
    rehearsal = Rehearsal(runs_of(seconds))
    rehearsed = rehearsal.race(RaceGoal(places=3), 1)
    assert rehearsed.played.podium == [0, 1, 2]
    assert rehearsed.cpu_share < 0.3
    table = rehearsal.estimates(rehearsed).set_index("solver").sort_index()
    assert table["decided"].tolist() == [True] * 3 + [False] * 3
    assert not table["exact"].any()
    assert (table["best_place"].iloc[3:] > 3).all()
    assert ((seconds < LIMIT).sum(axis=0) >= table["solved_low"]).all()
    assert ((seconds < LIMIT).sum(axis=0) <= table["solved_high"]).all()


def test_near_ties_are_wrong_no_more_often_than_even_a_low_confidence_says():
    seconds = with_counts(np.random.default_rng(2), 500, [248, 249, 250, 249])
    rehearsal, goal = Rehearsal(runs_of(seconds)), RaceGoal(places=1, confidence=0.7)
    rehearsed = [rehearsal.race(goal, seed) for seed in range(30)]
    assert sum(own.played.podium != [2] for own in rehearsed) <= 9
    assert max(len(own.waves) for own in rehearsed) <= 30


def test_a_winner_by_one_hidden_family_is_not_dropped():
    seconds, families = hidden_strength(np.random.default_rng(3), 400, 4)
    rehearsal = Rehearsal(runs_of(seconds, families))
    assert true_order(seconds)[0] == 3
    assert sum(rehearsal.race(RaceGoal(places=1), seed).played.podium != [3] for seed in range(20)) <= 1


def test_equal_counts_run_to_the_end_and_go_by_time():
    seconds = with_counts(np.random.default_rng(4), 300, [150, 150, 20])
    rehearsal = Rehearsal(runs_of(seconds))
    rehearsed = rehearsal.race(RaceGoal(places=2), 1)
    assert rehearsed.played.podium == true_order(seconds)[:2]
    assert rehearsal.estimates(rehearsed)["exact"].tolist() == [True, True, False]


def test_identical_entries_share_their_place():
    seconds = graded(np.random.default_rng(5), 200, [1, -1])[:, [0, 0, 1]]
    rehearsal = Rehearsal(runs_of(seconds))
    table = rehearsal.estimates(rehearsal.race(RaceGoal(places=1), 1))
    assert table["place"].tolist() == [1, 1, 3]
    assert table["decided"].tolist() == [True, True, False]


def test_follows_the_order_of_the_track():
    seconds = np.full((300, 2), LIMIT)
    seconds[:200, 0], seconds[:170, 1] = 90, 5
    runs = runs_of(seconds)
    assert Rehearsal(runs).race(RaceGoal(places=1), 1).played.podium == [0]
    assert Rehearsal(runs, rank_by="par2").race(RaceGoal(places=1), 1).played.podium == [1]
    seconds[:200, 1] = 5
    runs = runs_of(seconds).assign(cpu_s=[1, 20] * 300)
    assert Rehearsal(runs).race(RaceGoal(places=1), 1).played.podium == [1]
    assert Rehearsal(runs, rank_by="cpu").race(RaceGoal(places=1), 1).played.podium == [0]


def test_it_looks_at_no_run_that_it_did_not_ask_for():
    rng = np.random.default_rng(6)
    seconds = graded(rng, 600, [1.5, 0.7, 0, -0.5])
    rehearsal = Rehearsal(runs_of(seconds))
    calls = rehearsal.calls(rehearsal.race(RaceGoal(places=2), 1))
    longest = calls.groupby(["formula", "solver"])["time_limit"].max()
    asked = longest.reindex(runs_of(seconds)[["formula", "solver"]]).fillna(0).to_numpy().reshape(seconds.shape)
    unseen = (seconds > asked) & (asked < LIMIT)
    assert unseen.mean() > 0.3

    other = Rehearsal(runs_of(np.where(unseen, asked + rng.uniform(1, LIMIT, seconds.shape), seconds)))
    assert other.calls(other.race(RaceGoal(places=2), 1)).equals(calls)


def test_a_disqualification_reopens_the_race_and_a_guest_takes_no_place():
    seconds = graded(np.random.default_rng(7), 500, [3, 2, 0.3, -0.5, -1])
    runs = runs_of(seconds).assign(verdict="")
    runs.loc[5 * seconds[:, 1].argmin() + 1, "verdict"] = "wrong"
    rehearsal = Rehearsal(runs, {"s00": {"competing": False}})
    rehearsed = rehearsal.race(RaceGoal(places=2), 1)
    assert rehearsed.played.podium == [2, 3]
    assert rehearsal.estimates(rehearsed)["place"].isna().sum() == 2


@pytest.mark.parametrize("seed", range(25))
def test_tiny_tracks_give_the_podium_of_the_full_track(seed):
    rng = np.random.default_rng(seed)
    seconds = graded(rng, rng.integers(1, 12), rng.normal(0, 1, rng.integers(1, 5)))
    rehearsal, places = Rehearsal(runs_of(seconds)), int(rng.integers(1, 6))
    rehearsed = rehearsal.race(RaceGoal(places=places), seed)
    assert rehearsed.played.podium == true_order(seconds)[:places]
    assert len(rehearsal.estimates(rehearsed)) == seconds.shape[1]
