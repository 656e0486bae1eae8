"""Matches played by the unmodified los-client."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.league.harness import COMMAND, FALSE_QBF, SAT, TRUE_QBF, UNSAT, League, eventually
from tests.league.official import WAITING_FOR_MATCH, WAITING_FOR_START, running, settings_for

CADICAL = """
import sys
from pysat.solvers import Cadical195
lines = [line.split() for line in open(sys.argv[1]) if line[0] not in "cp"]
solver = Cadical195(bootstrap_with=[[int(word) for word in line[:-1]] for line in lines])
print("s SATISFIABLE\\nv " + " ".join(map(str, solver.get_model())) + " 0" if solver.solve() else "s UNSATISFIABLE")
"""
SILENT = ["/bin/sh", "-c", "echo s UNKNOWN"]


def playing(league, solvers):
    return running(league, settings_for(league, {league.add_solver(name): words for name, words in solvers.items()}))


def assert_order_of_merit(league, matches):
    rows = [[row[key] for key in ("solver", "matches", "wins", "wrong")] for row in league.standings()]
    count = str(matches)
    assert rows == [["real", count, count, "0"], ["silent", count, "0", "0"], ["liar", count, "0", count]]


def test_sat_matches(tmp_path):
    league = League(tmp_path, {"a.cnf": SAT, "b/b.cnf": UNSAT}, {"b": "unsat"})
    liar = ["/bin/sh", "-c", "echo s SATISFIABLE; echo v 1 0"]
    real = ["/usr/bin/env", sys.executable, "-c", CADICAL]  # the client would follow the link out of the environment
    with league.serving(clock=(2, 5)), playing(league, {"liar": liar, "silent": SILENT, "real": real}) as await_log:
        await_log(WAITING_FOR_MATCH, 4)
        league.await_finished(3)
    assert_order_of_merit(league, 3)
    assert league.process.returncode == 0


def test_qbf_matches(tmp_path, real_tool):
    """No answer is known, so the server has to find the evidence itself."""
    draws = [("t.qdimacs", False), ("t.qdimacs", True), ("f.qdimacs", True), ("u.cnf", True)]
    league = League(tmp_path, {"t.qdimacs": TRUE_QBF, "f.qdimacs": FALSE_QBF, "u.cnf": UNSAT}, draws=draws)
    invert = '"$0" "$1" >/dev/null; [ $? = 10 ] && echo s UNSATISFIABLE || echo s SATISFIABLE'
    solvers = {
        "liar": ["/bin/sh", "-c", invert, str(real_tool("depqbf"))],
        "silent": SILENT,
        "real": [Path(sys.executable).with_name("qbf-gallery"), "league", "solve", "depqbf"],
    }
    first_call = subprocess.run([*solvers["real"], league.pool / "t.qdimacs"], capture_output=True, text=True)
    assert first_call.stdout == "s SATISFIABLE\n", first_call.stderr
    with league.serving("--evidence-time", 100), playing(league, solvers) as await_log:
        for number in (1, 2, 3, 4):
            await_log(WAITING_FOR_START, number)
            league.step()
            await_log(WAITING_FOR_MATCH, number + 1)
            league.finish(number)
        eventually(lambda: league.log.read_text().count("has a certificate") == 4)
    assert_order_of_merit(league, 4)
    assert league.query("SELECT negated, answer FROM matches") == [(0, "sat"), (1, "unsat"), (1, "sat"), (0, "unsat")]
    assert not list(tmp_path.glob("*.scratch"))


def test_a_correction_outlasts_a_restart_with_the_same_command(tmp_path):
    league = League(tmp_path, {"u.cnf": UNSAT}, {"u": "sat"})
    players = {"honest": ["/bin/echo", "s UNSATISFIABLE"], "silent": SILENT}
    with league.serving(), playing(league, players) as await_log:
        await_log(WAITING_FOR_START, 1)
        league.step()
        await_log(WAITING_FOR_MATCH, 2)
        league.finish()
    assert [row["solver"] for row in league.standings()] == ["silent", "honest"]
    (tmp_path / "correction.csv").write_text("formula,answer\nu,unsat\n")
    assert league.run("evidence", "--answers", tmp_path / "correction.csv")[0] == 0
    with league.serving():
        assert [(row["solver"], row["wrong"]) for row in league.standings()] == [("honest", "0"), ("silent", "0")]
    assert "u.cnf is listed as sat, but that was corrected to unsat" in league.log.read_text()


def test_a_replaced_token_stops_at_once(tmp_path):
    league = League(tmp_path, {"u.cnf": UNSAT}, {"u": "unsat"})
    gate = tmp_path / "gate"
    old = league.add_solver("mine")
    slow = ["/bin/sh", "-c", f"until [ -e {gate} ]; do sleep 0.05; done; echo s UNSATISFIABLE"]
    with league.serving():
        with running(league, settings_for(league, {old: ["/bin/echo", "s SATISFIABLE"]})) as thiefs_log:
            thiefs_log(WAITING_FOR_START, 1)
            token = league.run("replace-token", "mine")[1].strip()
            with running(league, settings_for(league, {token: slow})) as owners_log:
                owners_log(WAITING_FOR_START, 1)
                league.step()
                thiefs_log(WAITING_FOR_MATCH, 2)
                gate.touch()
                owners_log(WAITING_FOR_MATCH, 2)
                league.step()
                thiefs_log("unknown solver token", 1, exits=True)
                thiefs_log("the token has been replaced", 1, exits=True)
        league.await_finished()
    assert league.outcomes() == {"mine": "correct"}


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
