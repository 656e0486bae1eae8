import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of public formulas and results, which is not part of the project."""
    folder = Path(os.environ.get("QBF_GALLERY_SHARED", CHECKOUT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("set QBF_GALLERY_SHARED to the folder of reference data")
    return folder
