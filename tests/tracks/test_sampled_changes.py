"""Races and budgets whose edition or store changes under them. The test stands in for the batches."""

import numpy as np
import pytest

from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.demand.requests import RunRequests, Trial
from qbf_gallery.sampling import playing
from qbf_gallery.sampling.goals import RaceGoal
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call, Record, Runs
from qbf_gallery.store.starts import Starts
from qbf_gallery.tools.programs import Program
from qbf_gallery.tracks.sampled import SampledRuns
from tests.sampling.tables import LIMIT, graded

SECONDS = graded(np.random.default_rng(1), 200, [1, 0.5, 0])


class Track:
    def __init__(self, folder, seconds=SECONDS, cores=1, rank_by="solved"):
        self.folder, self.seconds, self.cores, self.rank_by = folder, seconds.copy(), cores, rank_by
        self.formulas = [Formula(f"f{n}", input=str(n), format="qdimacs", variables=n % 4) for n in range(len(seconds))]
        self.programs = {str(n): Program(str(n), str(n), "solver", ["qdimacs"]) for n in range(seconds.shape[1])}
        self.runs, self.made, self.spent = Runs(), 0, 0.0

    def make(self, call):
        wall = min(float(self.seconds[int(call.input), int(call.program.name)]), call.time)
        status = "solved" if wall < call.time else "timeout"
        self.made, self.spent = self.made + 1, self.spent + wall * call.cores
        self.runs.add(Record.of(call, status, wall_s=wall, cpu_s=wall * call.cores, log=str(self.made)))

    def finish(self, *solvers):
        """Make runs as another track would."""
        for solver in solvers:
            for formula in self.formulas:
                self.make(Call(self.programs[solver], formula.input, "qdimacs", LIMIT, 1, cores=self.cores))
        self.spent = 0.0
        return self

    def run(self, goal):
        while True:
            demand, starts = Demand(self.runs), Starts(self.folder)
            requests = RunRequests(demand, Tally(), self.programs.get, [], set(), self.cores)
            self.sampled = SampledRuns(self.formulas, list(self.programs), [Trial(LIMIT, 1)], self.rank_by, requests)
            results = self.sampled.play("main", goal, [True] * len(self.programs), 1, starts)
            starts.freeze()
            if results.complete:
                return self.sampled.tables(self.sampled.played)["estimates"].set_index("solver")
            assert demand.tasks()
            for task in demand.tasks():
                self.make(task.calls[0])


def make_void(track):
    del track.formulas[7]


def withdraw(track):
    del track.programs["0"]


def measure_again(track):
    """A short run was starved, and solves its formula this time."""
    record = next(record for record in track.runs if record.time < 1 and record.status == "timeout")
    track.runs.remove(record)
    track.spent -= record.wall_s * record.cores
    track.seconds[int(record.input), 2] = 0.01


@pytest.mark.parametrize("change", [make_void, withdraw, measure_again])
def test_a_change_does_not_spend_the_budget_again(tmp_path, change):
    track = Track(tmp_path, cores=4).finish("0", "1")
    before = track.run("8000s").loc["2"]
    assert 7000 < track.spent <= 8000
    change(track)
    after = track.run("8000s")
    assert track.spent <= 8000
    assert abs(after.loc["2", "solved"] - before["solved"]) < 15

    # An archive has no ledger, and gives the same estimates from the same runs.
    made = track.made
    (ledger,) = tmp_path.glob("ledgers/*")
    ledger.rename(tmp_path / "aside")
    assert track.run("8000s").equals(after) and track.made == made
    (tmp_path / "aside").rename(ledger)

    track.run("16000s")
    assert 12000 < track.spent <= 16000
    assert track.run("100%")["exact"].all()


def test_a_new_build_has_a_budget_of_its_own(tmp_path):
    track = Track(tmp_path).finish("0", "1")
    track.run("2000s")
    track.programs["2"] = Program("2", "newer", "solver", ["qdimacs"])
    track.run("2000s")
    assert 3500 < track.spent <= 4000


def test_formulas_that_were_skipped_are_within_the_budget_once_they_are_accepted(tmp_path):
    track = Track(tmp_path).finish("0", "1")
    everything = track.programs["2"]
    track.programs["2"] = Program("2", "2", "solver", ["qdimacs"], accepts={"variables": {"max": 1}})
    row = track.run("1000s").loc["2"]
    assert abs(row["solved"] - (SECONDS[np.arange(200) % 4 <= 1, 2] < LIMIT).sum()) < 10
    track.programs["2"] = everything
    track.run("1000s")
    assert track.spent <= 1000


def test_cpu_times_beyond_twice_the_limit_still_decide_a_tie(tmp_path):
    track = Track(tmp_path, np.tile([90.0, 60.0], (20, 1)), cores=4, rank_by="cpu")
    table = track.run(RaceGoal(places=1))
    assert table["place"].to_dict() == {"1": 1, "0": 2}
    assert table["par2"].to_dict() == {"1": 240, "0": 360}


def test_a_podium_that_further_runs_refute_is_not_decided(tmp_path):
    track = Track(tmp_path, graded(np.random.default_rng(1), 400, [2, 0, -2]))
    assert track.run(RaceGoal(places=1)).index[0] == "0"
    track.seconds[:] = [LIMIT, 50, LIMIT]
    for record in list(track.runs):
        if record.status == "solved" or record.time == LIMIT:
            track.seconds[int(record.input), int(record.tool)] = record.wall_s
    track.finish("0", "1")
    assert (track.seconds[:, 1] < LIMIT).sum() > (track.seconds[:, 0] < LIMIT).sum()
    track.run(RaceGoal(places=1))
    played = playing.with_further_runs(track.sampled.played, track.sampled._in_store())
    assert played.podium == [] and not played.finished
    track.finish("2")
    track.run(RaceGoal(places=1))
    assert playing.with_further_runs(track.sampled.played, track.sampled._in_store()).podium == [1]
