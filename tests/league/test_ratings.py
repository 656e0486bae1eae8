import random
import sqlite3
from pathlib import Path

import pytest

from qbf_gallery.cli import main
from qbf_gallery.league import accounts, database, history, ratings, records
from qbf_gallery.league.records import Draw, Entry


@pytest.fixture
def path(tmp_path):
    database.create(tmp_path / "league.db")
    return tmp_path / "league.db"


def add_solvers(path, names):
    with database.transaction(path, write=True) as db:
        for name in names:
            accounts.add_solver(db, name)


def play(path, formula, known, answers, rules="evidence", kind="qbf"):
    """`answers` has each solver's (answer, seconds, model), in the order in which they were added."""
    with database.transaction(path, write=True) as db:
        records.add_pool(db, {formula: formula}, {formula: known} if known else {})
    entries = [Entry(number, "", *answer) for number, answer in enumerate(answers, 1) if answer is not None]
    match = records.begin_match(path, Draw(formula, formula, kind, 0, ""), rules, 0, 1, [e.solver for e in entries])
    records.finish_match(path, match, entries)


def standings(path):
    with database.transaction(path) as db:
        return [tuple(row)[1:] for row in history.standings(db)]


@pytest.mark.parametrize(("matches", "solves", "field"), [(10, 1, 0), (100, 0.3, 0), (60, 0.5, 10)])
def test_guessing_unsat_does_not_pay(path, matches, solves, field):
    chance = random.Random(matches)
    random.seed(0)
    add_solvers(path, ["liar", "silent", "honest", *map(str, range(field))])
    for number, truth in enumerate(
        chance.sample(["unsat", "sat"], counts=[matches * 7 // 10, matches * 3 // 10], k=matches)
    ):
        honest = [(truth, 1 + chance.random()) if chance.random() < solves else () for _ in range(1 + field)]
        play(path, str(number), truth, [("unsat", 0.001), (), *honest])
    order = [row[0] for row in standings(path)]
    assert order.index("honest") < order.index("silent") < order.index("liar")


def test_a_repaired_solver_recovers(path):
    add_solvers(path, ["fast", "slow"])
    play(path, "f", "sat", [("unsat", 1), ("sat", 2)])
    for _ in range(ratings.DISCREDITED):
        play(path, "f", "sat", [("sat", 1), ("sat", 2)])
    assert standings(path)[0][0] == "slow"
    for _ in range(80):
        play(path, "f", "sat", [("sat", 1), ("sat", 2)])
    assert standings(path)[0][0] == "fast"


def test_an_unchecked_unsat_wins_only_by_the_original_rules(path):
    add_solvers(path, ["guess", "silent"])
    play(path, "f", None, [("unsat", 1), ()], kind="sat")
    play(path, "q", None, [("unsat", 1), ()], rules="original")
    assert standings(path) == [("guess", 0, 0, 0, 0), ("silent", 0, 0, 0, 0)]
    play(path, "g", "sat", [("unsat", 1), ()], rules="original", kind="sat")
    assert standings(path)[0][2:] == (1, 1, 0)
    play(path, "f", None, [("unsat", 1), ("sat", 2, "valid")], kind="sat")  # settles the first match too
    assert {row[0]: row[2:] for row in standings(path)} == {"guess": (3, 1, 2), "silent": (3, 1, 0)}


def test_ties_are_broken_by_lot(path):
    add_solvers(path, "ab")
    for _ in range(30):
        play(path, "f", "sat", [(), ()])
    with database.transaction(path) as db:
        assert len(db.execute("SELECT DISTINCT solver FROM entries WHERE place = 1").fetchall()) == 2


def test_ratings_kept_step_by_step_equal_those_from_the_history(path):
    chance = random.Random(2)
    add_solvers(path, "abcde")
    for number in range(120):
        formula = chance.randrange(40)
        truth = ["sat", "unsat"][formula % 2]
        choices = [None, (), (truth, chance.random()), (truth, chance.random()), ("sat", 0.1)]
        answers = [(truth, 0.5), *chance.choices(choices, [20, 20, 30, 30, 2], k=4)]
        play(path, str(formula), chance.choices([None, truth, "sat"], [20, 10, 1])[0], answers)
        if number % 10 == 9:
            before = standings(path)
            with database.transaction(path, write=True) as db:
                db.execute("UPDATE entries SET outcome = NULL, place = NULL, demoted = NULL, mu = NULL, rating = NULL")
                ratings.update(db, from_scratch=True)
            assert standings(path) == before
    assert len({row[1] for row in before}) == 5


def test_a_database_of_schema_version_1_opens(tmp_path, capsys):
    path = tmp_path / "old.db"
    db = sqlite3.connect(path)
    db.executescript(Path(__file__).with_name("schema-1.sql").read_text())
    db.close()
    for options in ([], ["--recompute"]):
        assert main(["league", "standings", "--db", str(path), *options]) == 0
        rows = [line.split(",") for line in capsys.readouterr().out.splitlines()]
        assert [[row[0], *row[2:]] for row in rows] == [
            ["solver", "matches", "wins", "wrong"],
            ["real", "1", "1", "0"],
            ["liar", "1", "0", "1"],
        ]
    assert accounts.log_in(path, "Ada", "correct horse")["id"] == 1
    assert accounts.solver_with_token(path, "0" * 48)["name"] == "real"
    assert main(["league", "formula", "1", "--db", str(path)]) == 0
