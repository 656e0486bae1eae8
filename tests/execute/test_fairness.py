"""A run is measured alike on a busy machine, and from any shell."""

import contextlib
import os
import subprocess
import sys

import pytest

from qbf_gallery.execute.supervision import Supervisor
from tests.execute.test_supervision import measure, solve

BURN = "while time.process_time() < {}: pass\n"


@contextlib.contextmanager
def busy_core(loops=2):
    """Pin this process to one core, which it then shares with busy loops."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    hogs = [subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True) for _ in range(loops)]
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
        for hog in hogs:
            hog.kill()
            hog.wait()


@pytest.mark.parametrize(
    ("code", "asleep"),
    [
        (BURN.format(0.4), 0),
        ("os.fork(); os.fork()\n" + BURN.format(0.1) + "try: os.wait(); os.wait()\nexcept OSError: pass", 0),
        ("while sum(os.times()[:4]) < 0.4: os.system('/bin/true')", 0),
        (BURN.format(0.15) + "time.sleep(0.5)\n" + BURN.format(0.3), 0.5),
    ],
    ids=["one process", "four processes", "brief commands", "a sleep"],
)
def test_time_that_others_took_does_not_count(code, asleep):
    with busy_core():
        seen = measure(code)
    assert seen.waited_s > 0.3
    assert seen.wall_s == pytest.approx(seen.cpu_s + asleep, abs=0.15)


@pytest.mark.parametrize("code", ["while True: pass", "time.sleep(1000)", "os.fork()\nwhile True: pass"])
def test_a_busy_machine_gives_a_run_its_time_and_no_more(code):
    with busy_core(loops=1):
        seen = measure(code, seconds=0.4)
    assert seen.stopped == "timeout"
    if "sleep" in code:  # Its clock goes on until the supervisor gets the core.
        assert 0.39 < seen.wall_s < 1.5
    else:
        assert 0.39 < seen.wall_s < 0.6
        assert seen.cpu_s > 0.3


def test_waiting_for_its_own_processes_earns_a_run_no_sleep():
    """It sleeps only once the others have ended. Until then, a busy machine would rightly stop its clock."""
    together = "first = os.getpid(); os.fork(); os.fork()\n" + BURN.format(0.15)
    alone = "try: os.wait(); os.wait()\nexcept OSError: pass\nif os.getpid() == first: time.sleep(1)"
    with busy_core(loops=0):
        seen = measure(together + alone)
    assert seen.wall_s > seen.cpu_s + 0.6


def test_a_run_that_cannot_get_its_time_is_starved():
    with busy_core(), Supervisor() as supervisor:
        supervisor.clear()
        seen = supervisor.run(["/bin/sh", "-c", "while :; do :; done"], {}, 0.4, 100, 100, patience=0.5)
    assert seen.stopped == "starved"


def test_a_flood_of_output_does_not_pass_for_a_busy_machine():
    with Supervisor() as supervisor:
        supervisor.clear()
        seen = supervisor.run(["/usr/bin/yes", "SAT calls"], {}, 0.3, 100, 100, watch=[b"SAT\n"])
    assert seen.stopped == "timeout"
    assert seen.cpu_s < 0.2


def test_a_run_at_its_limit_can_print_but_not_answer(lab):
    lab.script("inner.sh", "trap 'echo conflicts: 7; echo s cnf 1; exit 10' TERM; sleep 100 & wait")
    result = solve(lab, '"$(dirname "$0")/inner.sh"; exit 10', seconds=0.3)
    assert (result.status, result.answer, result.exit_code) == ("timeout", "", None)
    assert b"conflicts: 7" in result.log


def test_the_grace_is_one_second_and_no_part_of_the_time():
    seen = measure("signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(1000)", seconds=0.3)
    assert seen.wall_s < 1.2
    assert 0.5 < seen.grace_s < 2


def test_limits_signals_and_umask_are_the_same_from_any_shell():
    code = """if True:
        from qbf_gallery.execute.supervision import Supervisor
        with Supervisor() as supervisor:
            supervisor.clear()
            show = "grep -v 'cpu time' /proc/self/limits; grep -E 'SigIgn|SigBlk|Umask' /proc/self/status"
            print(supervisor.run(["/bin/sh", "-c", show], {}, 20, 100, 100).stdout.decode())
    """

    def seen_after(settings):
        command = ["bash", "-c", f'{settings}; exec "$0" -c "$1"', sys.executable, code]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    usual = seen_after(":")
    assert "Max stack size            8388608" in usual
    assert seen_after("ulimit -S -v 4000000 -s 1024 -n 64 -f 10 -d 3000000 -l 0; umask 77; trap '' HUP INT") == usual
