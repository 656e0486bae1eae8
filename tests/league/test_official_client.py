"""Matches played by the unmodified los-client."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from los_client.config import CLIConfig

from tests.league.harness import COMMAND, FALSE_QBF, SAT, TRUE_QBF, UNSAT, League, eventually

CADICAL = """
import sys
from pysat.solvers import Cadical195
lines = [line.split() for line in open(sys.argv[1]) if line[0] not in "cp"]
solver = Cadical195(bootstrap_with=[[int(word) for word in line[:-1]] for line in lines])
print("s SATISFIABLE\\nv " + " ".join(map(str, solver.get_model())) + " 0" if solver.solve() else "s UNSATISFIABLE")
"""
SILENT = ["/bin/sh", "-c", "echo s UNKNOWN"]


@contextlib.contextmanager
def playing(league, solvers):
    config = league.folder / "client.json"
    entries = [
        {"solver_path": str(program), "args": args, "token": league.add_solver(name), "output_path": None}
        for name, (program, *args) in solvers.items()
    ]
    settings = {"host": league.host, "solvers": entries, "output_folder": str(league.folder), "quiet": False}
    config.write_text(json.dumps(settings))
    # Left to itself, the client connects to the public league.
    assert urlsplit(str(CLIConfig.load_config(config).host)).hostname == "127.0.0.1"
    environment = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    command = [Path(sys.executable).with_name("los_client"), "--config", config, "--verbose", "run"]
    log = league.folder / "client.log"
    with log.open("w") as file, subprocess.Popen(command, env=environment, stdout=file, stderr=file) as client:

        def has_said(words, times):
            assert client.poll() is None, log.read_text()
            return log.read_text().count(words) >= times

        try:
            yield lambda words, times: eventually(lambda: has_said(words, times))
            assert client.poll() is None, log.read_text()
        finally:
            client.terminate()
    assert not any(entry["token"] in league.log.read_text() for entry in entries)


def assert_order_of_merit(league, matches):
    rows = [[row[key] for key in ("solver", "matches", "wins", "wrong")] for row in league.standings()]
    count = str(matches)
    assert rows == [["real", count, count, "0"], ["silent", count, "0", "0"], ["liar", count, "0", count]]


def test_sat_matches(tmp_path):
    league = League(tmp_path, {"a.cnf": SAT, "b/b.cnf": UNSAT}, {"b": "unsat"})
    liar = ["/bin/sh", "-c", "echo s SATISFIABLE; echo v 1 0"]
    real = ["/usr/bin/env", sys.executable, "-c", CADICAL]  # the client would follow the link out of the environment
    with league.serving(clock=(2, 5)), playing(league, {"liar": liar, "silent": SILENT, "real": real}) as await_log:
        await_log("Waiting for registration to open", 4)
        league.await_finished(3)
    assert_order_of_merit(league, 3)
    assert league.process.returncode == 0


def test_qbf_matches(tmp_path, real_tool):
    league = League(tmp_path, {"t.qdimacs": TRUE_QBF, "f.qdimacs": FALSE_QBF}, {"t": "true", "f": "false"})
    invert = '"$0" "$1" >/dev/null; [ $? = 10 ] && echo s UNSATISFIABLE || echo s SATISFIABLE'
    solvers = {
        "liar": ["/bin/sh", "-c", invert, str(real_tool("depqbf"))],
        "silent": SILENT,
        "real": [Path(sys.executable).with_name("qbf-gallery"), "league", "solve", "depqbf"],
    }
    first_call = subprocess.run([*solvers["real"], league.pool / "t.qdimacs"], capture_output=True, text=True)
    assert first_call.stdout == "s SATISFIABLE\n", first_call.stderr
    with league.serving(), playing(league, solvers) as await_log:
        for number in (1, 2, 3):
            await_log("Waiting for match to start", number)
            league.step()
            await_log("Waiting for registration to open", number + 1)
            league.finish(number)
    assert_order_of_merit(league, 3)


@pytest.mark.parametrize(
    ("solver", "text", "line"),
    [
        ("depqbf", FALSE_QBF, "s UNSATISFIABLE"),
        ("depqbf", "#QCIR-G14\nforall(1)\nexists(2)\noutput(3)\n3 = or(1, 2)\n", "s SATISFIABLE"),
        ("depqbf", UNSAT, "s UNSATISFIABLE"),
        ("depqbf", SAT, "s UNKNOWN"),  # it has no model to give
        ("depqbf", "p cnf 4 1\na 1 2 0\nd 3 1 0\nd 4 2 0\n1 2 3 4 0\n", "s UNKNOWN"),
        ("depqbf", "junk", "s UNKNOWN"),
        ("no-such-solver", TRUE_QBF, "s UNKNOWN"),
    ],
)
def test_the_wrapper_always_prints_a_line_that_the_client_understands(tmp_path, real_tool, solver, text, line):
    real_tool("depqbf")
    (tmp_path / "problem.cnf").write_text(text)
    result = subprocess.run([*COMMAND, "solve", solver, tmp_path / "problem.cnf"], capture_output=True, text=True)
    assert result.stdout == f"{line}\n", result.stderr
    assert "Traceback" not in result.stderr
