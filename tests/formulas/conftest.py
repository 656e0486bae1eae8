import subprocess

import pytest

from qbf_gallery.jit import Kernel


@pytest.fixture
def solve(real_tool, tmp_path):
    """A real solver's answer on a text: True, False, or None if it gives none."""

    def answer(solver, text, extension, seconds=120):
        path = tmp_path / f"formula.{extension}"
        path.write_bytes(text)
        options = ["--finite-model-find"] if solver == "cvc5" else []
        try:
            done = subprocess.run([real_tool(solver), *options, path], capture_output=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            return None
        if extension == "smt2":
            return {b"sat\n": True, b"unsat\n": False}.get(done.stdout)
        return {10: True, 20: False}.get(done.returncode)

    return answer


@pytest.fixture(params=["interpreted", "compiled"])
def both_engines(request, monkeypatch):
    """Runs a test once with every kernel interpreted, and once with every kernel compiled."""
    allowance = float("inf") if request.param == "interpreted" else -1
    monkeypatch.setattr(Kernel, "largest_interpreted", allowance)
    monkeypatch.setattr(Kernel, "seconds_interpreted", allowance)
