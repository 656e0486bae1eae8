import os
import shutil
import signal
from pathlib import Path

# As in our own processes. On a busy machine, numpy's idle threads make small matrices a hundred times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

from qbf_gallery.tools.provision import provide
from tests.lab import Lab
from tests.slurm import cluster

# Tests press Ctrl-C, which a suite that was started in the background would ignore, and its children too.
signal.signal(signal.SIGINT, signal.default_int_handler)

CHECKOUT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of public formulas and results, which is not part of the project."""
    folder = Path(os.environ.get("QBF_GALLERY_SHARED", CHECKOUT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("set QBF_GALLERY_SHARED to the folder of reference data")
    return folder


@pytest.fixture(scope="session")
def real_tool():
    """The path of a catalogue tool's executable, which is built on first use."""
    return lambda name: Path(provide(name).argv[0])


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs Chromium on PATH")


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"in CI, no test may be skipped: {report.longrepr}"
    return report


@pytest.fixture
def slurm():
    packages = os.environ.get("QBF_GALLERY_SLURM")
    if not packages or os.getuid() != 0:
        pytest.skip("a test cluster needs root, and Slurm's packages unpacked in QBF_GALLERY_SLURM as .ci/run does it")
    with cluster.running(Path(packages)) as own:
        yield own


def pytest_make_parametrize_id(val):
    """Compressed data holds the time, and all workers must arrive at the same names."""
    return "bytes" if isinstance(val, bytes) else None
