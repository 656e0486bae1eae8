import json
import multiprocessing
import os
import signal
import time

import pytest

from qbf_gallery import leases
from qbf_gallery.files import write_json
from tests.lab import wait_until

FORK = multiprocessing.get_context("fork")


def count_up(path):
    for _ in range(10):
        with leases.holding(path, wait=True):
            number = int(path.read_text())
            time.sleep(0.001)
            path.write_text(str(number + 1))


def hold(path):
    leases.TOUCH_S = 0.05
    try:
        with leases.holding(path):
            time.sleep(100)
    except KeyboardInterrupt:
        os._exit(7)


def test_only_one_process_holds_it_at_a_time(tmp_path):
    path = tmp_path / "number.txt"
    path.write_text("0")
    processes = [FORK.Process(target=count_up, args=[path]) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert path.read_text() == "40"


def test_on_its_own_node_it_ends_with_its_process(tmp_path):
    path = tmp_path / "batch.json"
    process = FORK.Process(target=hold, args=[path])
    process.start()
    wait_until(lambda: leases.is_held(path))
    with pytest.raises(leases.Held, match=f"process {process.pid} on "), leases.holding(path):
        pass
    os.kill(process.pid, signal.SIGKILL)
    wait_until(lambda: not leases.is_held(path), 10)
    with leases.holding(path):
        assert len(leases.claims_on(path)) == 1
    process.join()


def test_from_another_node_it_holds_for_as_long_as_it_is_touched(tmp_path):
    path, claim = tmp_path / "batch.json", tmp_path / "batch.lease-1"
    write_json(claim, leases.Holder("far", "another node", 2**22, "1"))
    with pytest.raises(leases.Held, match="on far"), leases.holding(path):
        pass
    os.utime(claim, (0, time.time() - leases.EXPIRY_S - 1))
    with leases.holding(path):
        assert json.loads(leases.claims_on(path)[0].read_text())[2] == os.getpid()


def test_a_holder_stops_when_its_claim_is_revoked(tmp_path):
    path = tmp_path / "batch.json"
    process = FORK.Process(target=hold, args=[path])
    process.start()
    (claim,) = wait_until(lambda: leases.claims_on(path))
    touched = claim.stat().st_mtime_ns
    wait_until(lambda: claim.stat().st_mtime_ns > touched)
    claim.unlink()
    process.join(30)
    assert process.exitcode == 7


def test_a_claim_that_a_power_failure_has_emptied_expires(tmp_path):
    path, claim = tmp_path / "controller", tmp_path / "controller.lease-1"
    claim.touch()
    assert leases.is_held(path)
    os.utime(claim, (0, time.time() - leases.EXPIRY_S - 1))
    with leases.holding(path):
        assert not claim.exists()
