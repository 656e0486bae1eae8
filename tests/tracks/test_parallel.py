import contextlib
import os
import subprocess

import pytest

from qbf_gallery.errors import InputError
from qbf_gallery.execute import machine
from qbf_gallery.execute.executor import RunExecutor
from qbf_gallery.execute.runner import Runner
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.store.objects import Objects
from qbf_gallery.store.records import Call
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver
from tests.lab import HONEST, TRUE


def test_the_key_of_a_run_on_one_core_does_not_mention_cores():
    call = Call(Program("s", "build", "solver", ["qdimacs"]), "formula", "qdimacs", 900.0, 8192)
    assert call.key() == "build formula 8192 1 0 "
    assert call._replace(cores=2).key() != call.key()


def test_more_cores_than_there_are_is_refused():
    with pytest.raises(InputError, match="asks for 2000 `cores`"), machine.own_cores(2000):
        pass


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_parallel_track_gets_its_cores_and_its_own_runs(lab):
    lab.formulas(true=1, false=0)
    tool = lab.script("s", f'echo "told $2, has $(nproc)"; {HONEST}') | {"command": "./s {input} {cores}"}
    tracks = {"one": {"set": "all", "solvers": "s"}, "two": {"set": "all", "solvers": "s", "cores": 2}}
    lab.edition(tools={"s": tool}, tracks=tracks).run()
    assert "told 1, has 1" in lab.log(lab.table(track="one")[0])
    assert "told 2, has 2" in lab.log(lab.table(track="two")[0])
    assert sorted(record.get("cores", 0) for record in lab.records()) == [0, 2]
    assert lab.summary()["tracks"]["two"]["limits"][0]["cores"] == 2


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(("loops", "final"), [(1, True), (2, False)])
def test_a_timeout_is_not_final_if_others_took_some_of_its_cores(lab, loops, final):
    """The clock makes up for all that is taken from a single thread."""
    tool = Tool.model_validate(lab.script("s", "while :; do :; done & " * loops + "wait"))
    program = Resolver({"s": tool}, lab.folder).program("s")
    allowed = os.sched_getaffinity(0)
    with contextlib.ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, allowed)
        two = sorted(allowed)[:2]
        for core in two:
            os.sched_setaffinity(0, [core])
            hog = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True))
            stack.callback(hog.kill)
        os.sched_setaffinity(0, two)
        objects = Objects(lab.folder / "objects")
        runner = Runner(RunExecutor(stack.enter_context(Supervisor()), objects, 10))
        result = runner.run(Call(program, objects.put(TRUE.encode()), "qdimacs", 0.5, 100, cores=2))
    assert (result.status, not result.not_final) == ("timeout", final)
