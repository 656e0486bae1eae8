import pytest

from qbf_gallery.certificates import search
from tests.certificates import support


@pytest.fixture
def tracer(real_tool, tmp_path):
    def make(tool="depqbf", text=False):
        real_tool(tool)
        return support.tracer(tool, tmp_path, text)

    return make


@pytest.fixture
def hints_only(monkeypatch):
    """Fail if a SAT solver is asked, which would hide hints that do not work."""
    monkeypatch.setattr(search, "winning_play", lambda *_: pytest.fail("the hints failed"))
