import os
import sys
import textwrap

import pytest

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute import machine
from qbf_gallery.execute.single import single_runs
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.resolving import Resolver
from tests.lab import TRUE, processes_with


def measure(code, seconds=60, memory=2000, quota=100):
    with Supervisor() as supervisor:
        supervisor.clear()
        argv = [sys.executable, "-IS", "-c", f"import os, signal, sys, time\n{textwrap.dedent(code)}"]
        return supervisor.run(argv, {}, seconds, memory, quota)


def solve(lab, body, seconds=20, memory=500, **keys):
    tool = Tool.model_validate(lab.script("solver.sh", body) | keys)
    with single_runs() as bench:
        return bench.run(Resolver({"s": tool}, lab.folder).program("s"), TRUE.encode(), "qdimacs", seconds, memory)


def test_a_double_forked_child_is_measured_and_ended(tmp_path):
    seen = measure(f"""
        read, write = os.pipe()  # {tmp_path}
        if not os.fork():
            os.setsid()
            if not os.fork():
                held = bytearray(b"x") * (150 << 20)
                while time.process_time() < 0.5: pass
                os.write(write, b"!")
                time.sleep(1000)
            os._exit(0)
        os.read(read, 1)
    """)
    assert (seen.stopped, seen.exit_code) == ("", 0)
    assert seen.cpu_s >= 0.5
    assert seen.memory_mib > 150
    assert not processes_with(str(tmp_path))


def test_memory_is_the_sum_over_the_tree():
    code = "os.fork(); os.fork(); held = bytearray(b'x') * (100 << 20); time.sleep(1000)"
    assert measure(code, memory=300).stopped == "memout"


def test_pages_that_forks_share_count_once():
    seen = measure("held = bytearray(b'x') * (200 << 20); os.fork(); os.fork(); time.sleep(1)", memory=300)
    assert seen.stopped == ""
    assert 200 < seen.memory_mib < 240


def test_a_small_process_does_not_inherit_our_memory():
    held = bytearray(b"x") * (300 << 20)
    assert measure("pass").memory_mib < 30 < len(held)


def test_a_tree_that_ignores_sigterm_times_out_and_is_gone(tmp_path):
    seen = measure(f"signal.signal(signal.SIGTERM, signal.SIG_IGN); os.fork(); time.sleep(1000)  # {tmp_path}", 0.3)
    assert (seen.stopped, seen.exit_code) == ("timeout", None)
    assert not processes_with(str(tmp_path))


def test_a_flood_keeps_its_head_and_tail():
    seen = measure("print('first'); [print('x' * 10_000) for _ in range(5_000)]; print('last')")
    assert seen.stdout.startswith(b"first\n")
    assert seen.stdout.endswith(b"last\n")
    assert len(seen.stdout) < 10_000


def test_scratch_space_has_a_quota():
    assert measure("open('big', 'wb').write(b'x' * (20 << 20)); time.sleep(1000)", quota=5).stopped == "quota"


def test_a_run_has_one_core_no_input_and_no_variable_of_ours(monkeypatch):
    monkeypatch.setenv("SECRET_TOKEN", "hunter2")
    with machine.own_cores():
        seen = measure("print(len(os.sched_getaffinity(0)), repr(sys.stdin.read()), os.listdir(), sorted(os.environ))")
    assert seen.stdout == b"1 '' [] ['HOME', 'LANG', 'PATH', 'TMPDIR']\n"


@pytest.mark.parametrize(
    ("body", "keys", "status", "answer", "cause"),
    [
        ("exit 10", {}, "solved", "sat", ""),
        ("echo s cnf 0; exit 20", {}, "solved", "unsat", ""),
        ("exit 0", {}, "unknown", "", ""),
        ("exit 3", {}, "error", "", "exit code 3"),
        ("kill -SEGV $$", {}, "error", "", "signal 11"),
        ("kill -KILL $$", {}, "error", "", "signal 9"),
        ("echo std::bad_alloc >&2; kill -ABRT $$", {}, "memout", "", "allocation"),
        ("echo s cnf 0; exit 10", {}, "error", "", "the output says unsat"),
        ("echo s SATISFIABLE", {}, "error", "", "set `lines`"),
        ("echo NO", {"lines": {"sat": "YES", "unsat": "NO"}}, "solved", "unsat", ""),
        ("echo c NO", {"lines": {"sat": "YES", "unsat": "NO"}}, "unknown", "", ""),
        ("echo SATISFIABLE", {"lines": {"sat": "SAT", "unsat": "UNSAT"}}, "solved", "sat", ""),
        ("printf 'true? no'", {"lines": {"sat": "true", "unsat": "true? no"}}, "solved", "unsat", ""),
        ("echo SAT calls: 12; echo s cnf 12; exit 20", {}, "solved", "unsat", ""),
        ("printf 'SAT \\r\\n'; exit 20", {}, "error", "", "the output says sat"),
        ("echo s cnf 1 2 2; exit 20", {}, "error", "", "the output says sat"),
        ("echo NO; exit 10", {"lines": {"sat": "YES", "unsat": "NO"}}, "error", "", "the output says unsat"),
        ("exit 1", {"exit_codes": {"sat": 0, "unsat": 1}}, "solved", "unsat", ""),
        ("grep -q 'p cnf' && exit 10", {"command": "./solver.sh"}, "solved", "sat", ""),
        ('[ "$1 $2" = "20 500" ] && exit 10', {"command": "./solver.sh {time} {memory}"}, "solved", "sat", ""),
        ("[ \"$1\" = '$(id); x' ] && exit 10", {"command": "./solver.sh '$(id); x'"}, "solved", "sat", ""),
    ],
)
def test_how_a_run_ended(lab, body, keys, status, answer, cause):
    result = solve(lab, body, **keys)
    assert (result.status, result.answer) == (status, answer)
    assert cause in result.cause


def test_an_answer_after_the_limit_is_a_timeout(lab):
    assert solve(lab, "echo s cnf 1; sleep 30; exit 10", seconds=0.2)[:2] == ("timeout", "")


def test_a_missing_executable_is_not_the_solvers_result(lab):
    with pytest.raises(GalleryError, match="could not start its program"):
        solve(lab, "exec ./bin/gone")


def test_a_log_tells_nothing_about_the_organiser(lab):
    body = 'env; id -un; uname -n; echo "$0" "$1" /home/someone/work/file.c'
    log = solve(lab, body, variables={"LICENCE": "k3y-0f-mine", "THREADS": "1"}).log.decode()
    assert "LICENCE=<LICENCE>" in log
    assert "THREADS=1" in log
    assert "\n<user>\n<host>\n.../solver.sh formula.qdimacs .../file.c" in log
    assert not {str(lab.folder), "k3y", "/home", "/usr", os.uname().nodename}.intersection(
        log.replace("=", " ").split()
    )
    assert "/tmp" not in log


@pytest.mark.parametrize("code", [0, 1, 20])
def test_nothing_that_comes_of_a_full_disk_is_a_result(lab, code):
    with pytest.raises(GalleryError, match="is full"):
        solve(lab, f'cat "$1" > /dev/full; exit {code}')


def test_a_suspended_run_is_not_charged_for_it():
    stop = "os.kill(os.getppid(), signal.SIGSTOP); time.sleep(2); os.kill(os.getppid(), signal.SIGCONT)"
    seen = measure(stop, seconds=1)
    assert (seen.stopped, seen.waited_s > 1) == ("", True)
