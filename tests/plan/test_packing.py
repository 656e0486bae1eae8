import random

import pytest

from qbf_gallery.errors import InputError
from qbf_gallery.execute.tasks import Task
from qbf_gallery.plan.packing import Expectation, Site, pack
from qbf_gallery.store.records import Call, Record, Runs
from qbf_gallery.tools.programs import Program

SOLVERS = [Program(f"s{n}", f"s{n}", "solver", []) for n in range(10)]


def tasks(formulas, seconds=900, memory=8192):
    calls = (Call(solver, f"f{n}", "qdimacs", seconds, memory) for solver in SOLVERS for n in range(formulas))
    return [Task((call,)) for call in calls]


def test_every_batch_fits_even_if_all_its_runs_time_out():
    chance = random.Random(1)
    for _ in range(30):
        site = Site(cluster=True, minutes=chance.randint(20, 600))
        wanted = tasks(chance.randint(1, 50), chance.randint(1, 900)) + tasks(chance.randint(1, 50), 60, 1024)
        batches = pack(wanted, Expectation(Runs()), site, 1)
        assert sorted(id(task) for batch in batches for _, task in batch.tasks) == sorted(map(id, wanted))
        for batch in batches:
            assert sum(task.calls[0].time for _, task in batch.tasks) < batch.minutes(site) * 60 <= site.minutes * 60
            assert {task.calls[0].memory for _, task in batch.tasks} == {batch.memory}


def test_a_large_edition_makes_under_a_thousand_jobs_that_mix_the_solvers():
    batches = pack(tasks(3000), Expectation(Runs()), Site(cluster=True, minutes=1440), 1)
    assert 100 < len(batches) < 1000
    assert min(len({task.calls[0].program.name for _, task in batch.tasks}) for batch in batches) >= 7


def test_batches_are_balanced_by_what_other_solvers_took_and_follow_the_seed():
    runs, chance = Runs(), random.Random(1)
    for n in range(200):
        runs.add(Record("earlier", f"f{n}", 900, 8192, 1, 0, "solved", wall_s=chance.choice([0.1, 1, 800])))
    batches = pack(tasks(200), Expectation(runs), Site(cores=4), 1)
    loads = [sum(seconds for seconds, _ in batch.tasks) for batch in batches]
    assert max(loads) < 1.1 * min(loads)
    assert batches == pack(tasks(200), Expectation(runs), Site(cores=4), 1)
    assert batches != pack(tasks(200), Expectation(runs), Site(cores=4), 2)


def test_a_run_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match="does not fit the wall-time limit of 10 minutes"):
        pack(tasks(1), Expectation(Runs()), Site(cluster=True, minutes=10), 1)
