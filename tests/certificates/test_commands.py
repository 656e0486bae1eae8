import csv
import errno
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from qbf_gallery import files
from qbf_gallery.certificates import checking
from qbf_gallery.cli import main
from qbf_gallery.formulas.writing import to_bytes
from tests.certificates.support import COPYING, crafted

STATUSES = ["valid", "invalid", "unreadable", "undecided"]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch, real_tool):
    real_tool("depqbf")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "formula").write_bytes(COPYING)

    def run(*words):
        status = main([*map(str, words), "--json"])
        said = json.loads(capsys.readouterr().out.splitlines()[-1])
        assert said["status"] == STATUSES[status]
        return said

    return run


def in_a_process(folder, *words):
    return subprocess.run([sys.executable, "-m", "qbf_gallery", *words], cwd=folder, capture_output=True, text=True)


def test_the_reference_cases(command, shared):
    cases = shared / "data" / "cases"
    rows = [
        row
        for row in csv.reader((cases / "expected.csv").read_text().splitlines())
        if row[0].endswith((".aag", ".qrp"))
    ]
    assert len(rows) >= 3
    for name, expected, why in rows:
        formula = cases / re.search(r"for (\S+\.qdimacs)", why)[1]
        words = ["check", formula] if name.endswith(".aag") else ["certify", formula, "-o", "out.aig", "--trace"]
        assert command(*words, cases / name)["status"] == expected


@pytest.mark.parametrize(("name", "start"), [("my föl der/c.AAG", b"aag "), ("c.aig", b"aig ")])
def test_certify_runs_depqbf_and_check_needs_no_trace(name, start, command, tmp_path):
    said = command("certify", "formula", "-o", name)
    assert (said["status"], said["proves"], said["stage"]) == ("valid", "sat", "validation")
    assert 0 < said["needed_steps"] <= said["proof_steps"] < said["trace_bytes"]
    assert (tmp_path / name).read_bytes().startswith(start)
    (tmp_path / "c.gz").write_bytes(gzip.compress((tmp_path / name).read_bytes()))
    for certificate in name, "c.gz":
        assert command("check", "formula", certificate)["certificate_gates"] == said["certificate_gates"]


@pytest.mark.parametrize(
    ("words", "stage", "reason"),
    [
        ("check missing formula", "formula", "missing: No such file"),
        ("check formula missing", "validation", "missing: No such file"),
        ("check formula formula", "validation", "no AIGER file"),
        ("certify formula --trace . -o c", "proof", "Is a directory"),
        ("certify formula -o formula", "formula", "would overwrite"),
        ("certify formula -o .", "formula", "regular file"),
        ("certify missing -o c", "formula", "missing: No such file"),
    ],
)
def test_bad_input(words, stage, reason, command, tmp_path):
    said = command(*words.split())
    assert (said["status"], said["proves"], said["stage"]) == ("unreadable", "", stage)
    assert reason in said["reason"]
    assert (tmp_path / "formula").read_bytes() == COPYING


def test_an_invalid_proof_writes_nothing(command, tmp_path):
    (tmp_path / "trace").write_text("p qrp 2 2\n1 0 0\nr UNSAT\n")
    assert command("certify", "formula", "--trace", "trace", "-o", "c")["status"] == "invalid"
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), MemoryError(), KeyError()])
def test_a_failure_of_ours_is_not_invalid(error, command, monkeypatch):
    def fail(*_):
        raise error

    Path("trace").write_bytes(b"p qrp 2 2\n1 1 0 0\n2 -1 0 0\n3 0 1 2 0\nr SAT\n")
    monkeypatch.setattr(files, "write_bytes", fail)
    assert command("certify", "formula", "--trace", "trace", "-o", "c")["status"] == "undecided"
    monkeypatch.setattr(checking, "check", fail)
    assert command("check", "formula", "formula")["status"] == "undecided"


@pytest.mark.parametrize(("limit", "reason"), [("--time=0.5", "out of time"), ("--memory=5M", "out of memory")])
def test_limits(limit, reason, command, tmp_path):
    (tmp_path / "hard").write_bytes(to_bytes(crafted("TRAPDOOR", 25)))
    ended = in_a_process(tmp_path, "certify", "hard", "-o", "c", limit)
    assert (ended.returncode, ended.stderr) == (3, "")
    assert ended.stdout.startswith(f"undecided: {reason}")
    assert not (tmp_path / "c").exists()


def test_within_the_limits(command, tmp_path):
    ended = in_a_process(tmp_path, "certify", "formula", "-o", "c", "--time", "10min", "--memory", "4G")
    assert (ended.returncode, ended.stdout.splitlines()[0]) == (0, "valid: its Skolem functions prove the formula true")
    ended = in_a_process(tmp_path, "check", "formula", "formula", "--time", "10min")
    assert (ended.returncode, ended.stdout) == (2, "")
    assert ended.stderr.startswith("error: formula: this is no AIGER file")


def test_a_warm_call_does_without_numba(command, tmp_path):
    command("certify", "formula", "-o", "c")
    code = (
        "import sys; from qbf_gallery.cli import main; main('check formula c'.split()); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split()[-1] == b"False"
