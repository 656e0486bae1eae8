"""Databases of format 1, which release 0.1.0 wrote."""

import contextlib
import hashlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from qbf_gallery.league import accounts, database, solvers
from tests.league.harness import FALSE_QBF, TRUE_QBF, League, eventually

HERE = Path(__file__).parent
RECORDED = [
    "SELECT id, name, password_hash, logouts FROM accounts",
    "SELECT id, name, account, description, source, token_hash FROM solvers",
    "SELECT sha256, known, proved, proof FROM formulas",
    "SELECT id, state, started, seconds, rules, kind, formula, name, seed, played_sha256 FROM matches",
    "SELECT id, answer, evidence FROM matches",
    "SELECT match, solver, lot, answer, seconds, model, outcome, place FROM entries ORDER BY match, solver",
    "SELECT * FROM names",
    "SELECT * FROM texts",
]


def old_league(folder, dump):
    league = League(folder, {"t.qdimacs": TRUE_QBF, "f.qdimacs": FALSE_QBF}, {"t": "false"})
    league.db.unlink()
    with contextlib.closing(sqlite3.connect(league.db)) as db:
        db.executescript((HERE / dump).read_text())
        return league, [db.execute(query).fetchall() for query in RECORDED]


@pytest.mark.parametrize("dump", ["schema-1.sql", "history-1.sql"])
def test_all_history_is_kept(tmp_path, dump):
    league, recorded = old_league(tmp_path, dump)
    with ThreadPoolExecutor(len(RECORDED)) as threads:  # several commands may be the first
        assert list(threads.map(league.query, RECORDED)) == recorded
    assert league.standings() == league.standings("--recompute")
    assert league.standings()[-1]["wrong"] != "0"
    assert accounts.log_in(league.db, "Ada", "correct horse")["id"] == 1
    for number, digest in league.query("SELECT id, played_sha256 FROM matches WHERE state = 'finished'"):
        assert hashlib.sha256(league.run("formula", number)[1].encode()).hexdigest() == digest


def test_an_upgraded_database_has_the_columns_of_a_new_one(tmp_path):
    columns = """SELECT tables.name, columns.name, columns.type, "notnull", dflt_value, pk
                 FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns ORDER BY 1, 2"""
    assert old_league(tmp_path / "old", "schema-1.sql")[0].query(columns) == League(tmp_path, {}).query(columns)


def test_an_old_league_plays_on_and_keeps_its_correction(tmp_path, real_tool):
    real_tool("depqbf")
    league, _ = old_league(tmp_path, "history-1.sql")
    with database.server_lock(league.db, ""):
        status, message = league.run("standings")
    assert (status, "stop that server first" in message) == (1, True)
    assert league.run("runs")[1] == (HERE / "history-1-runs.csv").read_text()
    with database.transaction(league.db) as db:
        assert solvers.formats_of(solvers.with_token(db, "1" * 48)) == list(solvers.FORMATS)
    with league.serving("--evidence-time", 100), league.client() as client:
        assert "t.qdimacs is listed as unsat, but that was corrected to sat" in league.log.read_text()
        client.register("1" * 48)
        client.start_match()
        league.finish()
        eventually(lambda: not league.query("SELECT id FROM matches WHERE state = 'finished' AND answer IS NULL"))
    assert [(row["solver"], row["wrong"] == "0") for row in league.standings()] == [
        ("honest", True),
        ("silent", True),
        ("guesser", False),
    ]
