import contextlib
import os
import random
import signal
import subprocess
import time

import pytest

from tests.lab import HONEST, processes_with, wait_until


def assert_complete(lab, runs):
    rows, records = lab.table(), lab.records()
    assert [row["status"] for row in rows] == ["solved"] * runs
    retracted = {record["retract"] for record in records if "retract" in record}
    records = [record for record in records if "log" in record and record["log"] not in retracted]
    assert len(records) == len({(record["tool"], record["input"]) for record in records}) == runs
    assert not processes_with(f"{lab.folder}/solver")


def start(lab):
    return lab.start("run", "edition.yaml", "--cores", "2", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def tree(pid):
    pids = [pid]
    for parent in pids:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{parent}/task"):
                with open(f"/proc/{parent}/task/{thread}/children") as file:
                    pids += map(int, file.read().split())
    return pids


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def batches_below(pid):
    return set(tree(pid)) & set(processes_with("run_batch"))


def gated(lab):
    """A solver that waits on the first formula until the gate opens. That is a pipe, and so no part of the tool."""
    gate, held = lab.folder / ".gate", lab.folder / ".held"
    body = f'if grep -q "^c true 0$" "$1"; then until [ -p {gate} ]; do touch {held}; sleep 0.05; done; fi; {HONEST}'
    lab.formulas(4, 4)
    lab.contest({"solver": lab.script("solver", body, sandbox=False)}, time=300)
    return gate, held


@pytest.mark.parametrize("seed", [1, 2])
def test_kills_at_many_moments_lose_and_repeat_nothing(lab, seed):
    chance = random.Random(seed)
    lab.formulas(60, 60)
    # It turns a signal into an exit code, as wrappers do.
    lab.contest({"solver": lab.script("solver", f"trap 'exit 1' TERM INT; sleep 0.1; {HONEST}")})
    ways = [
        lambda pid: send([pid], signal.SIGKILL),
        lambda pid: send(tree(pid), signal.SIGKILL),
        lambda pid: send(tree(pid)[::-1], signal.SIGTERM),
        lambda pid: os.killpg(pid, signal.SIGINT),
        lambda pid: os.killpg(pid, signal.SIGKILL),
    ]
    moments = [
        lambda: time.sleep(chance.uniform(0.5, 3)),
        *[lambda: wait_until(lambda: len(lab.records()) > len(seen) or controller.poll() is not None)] * 2,
    ]
    seen = []
    for turn in range(10):
        controller = start(lab)
        chance.choice(moments)()
        time.sleep(chance.uniform(0, 0.2))
        if controller.poll() is None:
            # Batches outlive their controller, and would finish the edition, so that way comes last.
            (ways[0] if turn == 9 else chance.choice(ways[1:]))(controller.pid)
        controller.wait(120)
        assert all(record in lab.records() for record in seen)
        seen = lab.records()
    lab.command("run", "edition.yaml", "--cores", "2")
    assert_complete(lab, 120)


def test_a_second_controller_is_refused_and_a_restart_leaves_old_batches_their_work(lab):
    gate, held = gated(lab)
    first = start(lab)
    wait_until(held.exists)
    assert "already running" in lab.command("run", "edition.yaml", status=1)
    assert "already running" in lab.command("rerun", "edition.yaml", "--track", "main", status=1)
    wait_until(lambda: len(lab.records()) >= 3)
    printed = lab.command("status", "edition.yaml")
    assert "running now" in printed
    assert "Track main, so far" in printed
    first.kill()
    first.wait()
    second = start(lab)
    wait_until(lambda: list(lab.results.glob("work/waves/*/wave*/awaited.log")))
    os.mkfifo(gate)
    assert second.wait() == 0
    assert_complete(lab, 8)


def test_a_killed_batch_is_made_up_for(lab):
    gate, held = gated(lab)
    controller = start(lab)
    wait_until(held.exists)
    solvers = processes_with(f"{lab.folder}/solver")
    send(batches_below(controller.pid), signal.SIGKILL)
    wait_until(lambda: not set(solvers) & set(processes_with(f"{lab.folder}/solver")))
    os.mkfifo(gate)
    assert controller.wait() == 0
    assert_complete(lab, 8)


def test_a_run_that_keeps_killing_its_job_is_recorded_with_that_cause(lab):
    lab.formulas(3, 3)
    body = f"""
        grep -q "^c true 0" "$1" && kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat) && sleep 60
        grep -q "^c true 1" "$1" && kill -KILL $PPID && sleep 60
        {HONEST}"""
    lab.contest({"solver": lab.script("solver", body, sandbox=False)})
    assert "Runs that ended in an error: solver 2" in lab.command("run")
    failed = {row["formula"][-10:]: row["cause"] for row in lab.table() if row["status"] != "solved"}
    assert failed == dict.fromkeys(["f0.qdimacs", "f1.qdimacs"], "it killed the job that ran it, again and again")
    assert not processes_with(f"{lab.folder}/solver")


def test_a_full_disk_records_no_failure_and_the_same_command_carries_on(lab):
    lab.formulas(15, 15)
    lab.contest({"solver": lab.script("solver", f"head -c 8000 /dev/zero | tr '\\0' x; {HONEST}")})
    # Past this size, a write fails as it does on a full disk.
    printed = lab.command("run", "edition.yaml", "--cores", "1", before=["prlimit", "--fsize=30000"], status=1)
    assert "File too large" in printed
    assert {record["status"] for record in lab.records()} == {"solved"}
    lab.command("run", "edition.yaml")
    assert_complete(lab, 30)
    assert all(lab.log(row).startswith("$ solver formula.qdimacs\nxxx") for row in lab.table())
