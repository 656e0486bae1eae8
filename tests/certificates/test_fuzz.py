import json
import os
import subprocess
import sys
from pathlib import Path

BOUNDS_CHECKED = os.environ | {"NUMBA_BOUNDSCHECK": "1"}


def run(*arguments):
    checkout = Path(__file__).parents[2]
    return subprocess.run(
        [sys.executable, *arguments], cwd=checkout, env=BOUNDS_CHECKED, capture_output=True, text=True
    )


def test_damage_never_gives_a_wrong_valid(real_tool):
    real_tool("depqbf"), real_tool("qute")
    ended = run("-m", "tests.certificates.fuzz", "1", "25")
    assert ended.returncode == 0, ended.stderr
    seen = json.loads(ended.stdout)["seen"]
    assert len(seen) == 12
    for kind, statuses in seen.items():
        assert {"invalid", "unreadable"} & set(statuses), kind
        assert "valid" in statuses or kind == "cut trace"
        assert "undecided" not in statuses


def test_invented_steps_and_damaged_bundles_never_give_a_wrong_valid(real_tool):
    real_tool("bloqqer")
    ended = run("-m", "tests.certificates.fuzz_bundles", "1", "50")
    assert ended.returncode == 0, ended.stderr
    seen = json.loads(ended.stdout)["seen"]
    assert seen.pop("Bloqqer's proof")["valid"] >= 45
    assert len(seen) == 9
    for kind, statuses in seen.items():
        assert "valid" in statuses and {"invalid", "unreadable"} & set(statuses), kind
        assert "undecided" not in statuses


def test_the_bounds_are_checked():
    code = """
import numpy as np
from qbf_gallery.certificates.core import failing_cubes
from qbf_gallery.jit import Kernel
Kernel.largest_interpreted = -1
Kernel(failing_cubes)(np.array([9], np.int32), np.array([0, 1]), np.zeros(4, np.int64), 1)
"""
    assert "IndexError: index is out of bounds" in run("-c", code).stderr
