"""The organiser's commands."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from qbf_gallery import tables
from qbf_gallery.certificates.outcome import Outcome
from qbf_gallery.cli import main
from qbf_gallery.generators.registry import generate
from qbf_gallery.league import answers, database, evidence, instances, proving, records
from qbf_gallery.league.pool import read_pool
from qbf_gallery.league.proving import Budget
from tests.league.harness import FALSE_QBF, SAT, TRUE_QBF, TRUE_QCIR, UNSAT, League, model_of


@pytest.fixture
def run(tmp_path, capsys):
    def command(*words):
        status = main(["league", *map(str, words), "--db", str(tmp_path / "league.db")])
        return status, "".join(capsys.readouterr())

    return command


def unrated_match(tmp_path, name, text, negate=False):
    """One match without evidence, in which "no" answered unsat at once, and "yes" sat without a model."""
    league = League(tmp_path, {name: text})
    league.add_solver("no"), league.add_solver("yes")
    pool = read_pool(league.pool)
    with database.transaction(league.db, write=True) as db:
        answers.add_pool(db, pool.formulas, {})
    draw = instances.prepare(league.db, pool, name, negate).draw
    match = records.begin_match(league.db, draw, "evidence", 0, 9, [1, 2])
    records.finish_match(league.db, match, [records.Entry(1, "no", "unsat", 0.1), records.Entry(2, "yes", "sat", 2)])
    assert league.outcomes() == {"no": None, "yes": None}
    return league


def test_a_certificate_rates_a_match_and_outranks_a_table(tmp_path, run):
    league, certificate = unrated_match(tmp_path, "t.qdimacs", TRUE_QBF), tmp_path / "c.aag"
    certificate.write_text("aag 2 1 0 1 1\n2\n4\n4 2 2\n")
    assert run("evidence", 1, certificate)[0] == 1
    assert league.outcomes() == {"no": None, "yes": None}
    assert run("evidence", "--answers", league.answers_file({"t": "false"}))[0] == 0
    assert league.outcomes() == {"no": "correct", "yes": "wrong"}
    certificate.write_text("aag 2 1 0 1 1\n2\n4\n4 3 3\n")
    assert run("evidence", 1, certificate) == (0, "valid: the formula of match 1 is sat\n")
    status, message = run("evidence", "--answers", league.answers_file({"t": "false"}))
    assert (status, "t.qdimacs is unsat here, but a certificate proves it sat" in message) == (2, True)
    assert league.outcomes() == {"yes": "correct", "no": "wrong"}
    assert [line.split(",")[0] for line in run("standings")[1].splitlines()] == ["solver", "yes", "no"]


def test_evidence_for_the_pools_formula_counts_the_other_way_for_its_negation(tmp_path, run):
    league, certificate = unrated_match(tmp_path, "t.qdimacs", TRUE_QBF, negate=True), tmp_path / "c.aag"
    run("evidence", "--answers", league.answers_file({"t": "true"}))
    assert league.outcomes() == {"no": "correct", "yes": "wrong"}
    assert run("evidence", "--withdraw", "t")[0] == 0
    assert league.outcomes() == {"no": None, "yes": None}
    assert [(row["matches"], row["wrong"], float(row["rating"])) for row in league.standings()] == [("0", "0", 0)] * 2
    certificate.write_text("aag 2 1 0 1 1\n2\n4\n4 3 3\n")
    assert run("evidence", 1, certificate) == (0, "valid: the formula of match 1 is unsat\n")
    assert league.outcomes() == {"no": "correct", "yes": "wrong"}
    assert league.query("SELECT proved FROM formulas") == [("sat",)]


def test_the_pools_answers_yield_to_corrections_and_to_nothing_else(tmp_path, run):
    league = unrated_match(tmp_path, "t.qdimacs", TRUE_QBF)

    def start(answer):
        with database.transaction(league.db, write=True) as db:
            warnings = answers.add_pool(db, read_pool(league.pool).formulas, {}, league.answers_file({"t": answer}))
        return league.query("SELECT answer FROM matches")[0][0], len(warnings)

    assert [start("true"), start("false")] == [("sat", 0), ("unsat", 0)]
    run("evidence", "--withdraw", "t.qdimacs")
    assert start("false") == (None, 1)
    run("evidence", "--answers", league.answers_file({"t": "true"}))
    assert [start("false"), start("true"), start("false")] == [("sat", 1), ("sat", 0), ("sat", 1)]


@pytest.mark.parametrize(
    ("name", "text", "is_true", "negate"), [("f.qdimacs", FALSE_QBF, False, False), ("c.qcir", TRUE_QCIR, True, True)]
)
def test_a_search_rates_a_match_as_it_was_played(tmp_path, real_tool, name, text, is_true, negate):
    real_tool("depqbf")
    league = unrated_match(tmp_path, name, text, negate)
    evidence.seek(league.db, 1, Budget(100))
    assert league.outcomes()["yes"] == ("correct" if is_true != negate else "wrong")
    assert league.query("SELECT proved FROM formulas") == [("sat" if is_true else "unsat",)]


def test_a_false_dqbf_is_settled_by_a_bundle_that_can_be_submitted_again(tmp_path, run):
    text = "p cnf 4 4\na 1 2 0\nd 3 1 0\nd 4 2 0\n3 -2 0\n-3 2 0\n4 -1 0\n-4 1 0\n"
    league = unrated_match(tmp_path, "f.dqdimacs", text, negate=True)
    evidence.seek(league.db, 1, Budget(100))
    assert league.query("SELECT negated, answer, suffix FROM matches, certificates") == [(0, "unsat", "zip")]
    evidence.write_certificate(league.db, 1, tmp_path / "c.zip")
    assert run("evidence", 1, tmp_path / "c.zip") == (0, "valid: the formula of match 1 is unsat\n")


def test_a_negation_that_resists_is_settled_through_its_formula(tmp_path, monkeypatch):
    league, seek = unrated_match(tmp_path, "t.qdimacs", TRUE_QBF, negate=True), proving.seek
    played, stuck = evidence.formula_text(league.db, 1), (Outcome("undecided"), None)
    monkeypatch.setattr(proving, "seek", lambda formula, budget: stuck if formula == played else seek(formula, budget))
    evidence.seek(league.db, 1, Budget(100))
    assert league.outcomes() == {"no": "correct", "yes": "wrong"}
    assert league.query("SELECT form FROM certificates") == [("unnegated",)]
    evidence.write_formula(league.db, 1, "unnegated", tmp_path / "formula")
    evidence.write_certificate(league.db, 1, tmp_path / "certificate")
    assert main(["check", str(tmp_path / "formula"), str(tmp_path / "certificate")]) == 0


@pytest.mark.parametrize(("family", "winner"), [("KBKF", "no"), ("TRUEPARITY", "yes")])
def test_depqbfs_proof_of_the_played_formula_rates_the_match(tmp_path, run, real_tool, family, winner):
    league = unrated_match(tmp_path, "f.qdimacs", next(generate(family, [4], {}, 1, 1)).data.decode())
    played, trace, certificate = (str(tmp_path / name) for name in ("played.qdimacs", "trace.qrp", "c.aag"))
    Path(played).write_text(run("formula", 1)[1])
    options = ["--trace", "--dep-man=simple", "--traditional-qcdcl", "--no-qbce-dynamic"]
    Path(trace).write_bytes(subprocess.run([real_tool("depqbf"), *options, played], capture_output=True).stdout)
    assert main(["certify", played, "--trace", trace, "-o", certificate]) == 0
    assert run("evidence", 1, certificate)[0] == 0
    assert league.outcomes()[winner] == "correct"


@pytest.mark.parametrize("as_played", [True, False])
def test_a_model_rates_a_sat_match(tmp_path, run, as_played):
    league, output = unrated_match(tmp_path, "a.cnf", SAT), tmp_path / "out.txt"
    output.write_text("s SATISFIABLE\nv 1 0\n")
    assert run("evidence", 1, output)[0] == 1
    model = model_of(run("formula", 1)[1] if as_played else SAT)
    output.write_text(f"c done\r\ns SATISFIABLE\r\nv {' '.join(map(str, model))}\r\n")
    assert run("evidence", 1, output)[0] == 0
    assert league.outcomes() == {"yes": "none", "no": "wrong"}


@pytest.mark.parametrize(("text", "status", "outcome"), [(UNSAT, 0, "correct"), (SAT, 1, None)])
def test_an_empty_certificate_has_unsat_checked(tmp_path, run, text, status, outcome):
    league = unrated_match(tmp_path, "a.cnf", text)
    (tmp_path / "c.aag").write_text("aag 0 0 0 0 0\n")
    assert run("evidence", 1, tmp_path / "c.aag")[0] == status
    assert league.outcomes()["no"] == outcome


def test_the_history_is_a_table_of_runs_for_the_report(tmp_path, run):
    league = unrated_match(tmp_path, "t.qdimacs", TRUE_QBF)
    assert run("runs") == (0, "formula,solver,status,answer,verdict,wall_s,time_limit\n")
    run("evidence", "--answers", league.answers_file({"t": "true"}))
    (tmp_path / "runs.csv").write_text(run("runs")[1])
    assert main(["report", str(tmp_path / "runs.csv"), "--out", str(tmp_path / "report")]) == 0
    ranking = tables.read_csv(tmp_path / "report" / "ranking.csv").set_index("solver")
    assert ranking.loc["yes", ["solved", "par2", "disqualified"]].tolist() == [1, 2, False]
    assert ranking.loc["no", "disqualified"]


def test_a_new_database_can_be_made_by_several_commands_at_once(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        for path in (tmp_path / f"{number}.db" for number in range(5)):
            list(threads.map(database.create, [path] * 4))
            assert path.stat().st_mode & 0o077 == 0
            with database.transaction(path) as db:
                assert db.execute("SELECT count(*) FROM secrets").fetchone()[0] == 1


def test_bad_input_is_named(tmp_path, run):
    assert "no such file" in run("standings")[1]
    league = unrated_match(tmp_path, "a.cnf", SAT)
    (tmp_path / "junk").write_text("junk")
    for words, message in [
        (["add-solver", "YES"], "exists already"),
        (["replace-token", "nobody"], "no solver is named nobody"),
        (["reassign", "yes", "nobody"], "no account is named nobody"),
        (["rename", "no", "YES"], "exists already"),
        (["formats", "no", "qdimacs,aiger"], "'aiger' is not a format"),
        (["add-solver", "new", "--formats", ""], "at least one format"),
        (["recover", "nobody"], "start `league serve` first"),
        (["evidence", "--withdraw", "other"], "names none of the league's formulas"),
        (["evidence", 1], "give MATCH and CERT"),
        (["evidence", 1, tmp_path / "junk"], "does not settle match 1"),
        (["formula", 10**30], "no match"),
        (["evidence", "--answers", league.answers_file({"other": "sat"})], "none of the league's formulas"),
        (["serve", "--pool", tmp_path / "nothing"], "no such folder"),
    ]:
        status, output = run(*words)
        assert (status, message in output) == (2, True), output


def test_a_pool_without_a_readable_formula_stops_the_server(tmp_path):
    league = League(tmp_path, {"a.cnf": "p cnf 1 1\nx 0\n"})
    result = league.command("serve", "--pool", league.pool, "--port", 0)
    assert result.returncode == 2
    assert "line 2" in result.stderr
    assert result.stderr.endswith("no formula can be played\n")


def test_foreign_and_newer_databases_are_refused(tmp_path, run):
    path = tmp_path / "league.db"
    path.write_text("notes " * 100)
    assert "not a league's database" in run("add-solver", "x")[1]
    path.unlink()
    assert len(run("add-solver", "x")[1].strip()) == 48
    db = sqlite3.connect(path)
    db.execute("PRAGMA user_version = 3")
    db.close()
    assert "schema version 3" in run("standings")[1]


def test_without_the_extra_the_command_says_how_to_install_it():
    code = "import sys; sys.modules['openskill'] = None; from qbf_gallery.cli import main; sys.exit(main())"
    words = ["league", "standings", "--db", "x"]
    result = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert (result.returncode, "pip install 'qbf-gallery[league]'" in result.stderr) == (2, True)
