import os
from pathlib import Path

import pytest

from qbf_gallery.running.provision import provide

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
