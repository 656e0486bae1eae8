import os
import subprocess
import sys
from pathlib import Path


def test_mutated_files_are_read_or_refused_within_the_bounds_of_every_array(tmp_path):
    # Code from the usual cache has no bounds checks.
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-W", "error", "-m", "tests.formulas.fuzz", "5000"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert 250 < int(done.stdout) < 4000
