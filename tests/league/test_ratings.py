import random
import tempfile
from pathlib import Path

import pytest

from qbf_gallery import tables
from qbf_gallery.analysis.verdicts import judge_table
from qbf_gallery.importers.reading import read_runs
from qbf_gallery.league import answers, database, history, ratings, records, solvers
from qbf_gallery.league.records import Draw, Entry


@pytest.fixture
def path():
    """A league in memory, since waiting for the disk would take most of a simulation's time."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        database.create(path := Path(folder, "league.db"))
        yield path


def add_solvers(path, names):
    with database.transaction(path, write=True) as db:
        for name in names:
            solvers.add(db, name)


def play(path, formula, known, said, rules="evidence", kind="qbf", negated=False):
    """`said` has each solver's (answer, seconds, model), in the order in which they were added."""
    with database.transaction(path, write=True) as db:
        answers.add_pool(db, {formula: formula}, {formula: known} if known else {})
    entries = [Entry(number, "", *answer) for number, answer in enumerate(said, 1) if answer is not None]
    draw = Draw(formula, formula, kind, 0, "", negated)
    match = records.begin_match(path, draw, rules, 0, 1, [e.solver for e in entries])
    records.finish_match(path, match, entries)


def standings(path):
    with database.transaction(path) as db:
        return [tuple(row)[1:6] for row in history.standings(db)]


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


@pytest.mark.parametrize("true_share", [0.05, 0.3, 0.7, 0.95])
@pytest.mark.parametrize("kind", ["sat", "qbf"])
def test_no_guesser_stays_above_an_honest_solver_once_it_has_been_wrong(path, kind, true_share):
    """Guessers answer at once. Evidence may come late, solvers miss matches, and one honest solver never answers."""
    chance = random.Random(f"{kind} {true_share}")
    guessers = {"always unsat": 0, "always sat": 1, "coin": 0.5, "knows the share": true_share}
    honest = {"strong": 0.9, "weak": 0.2, "silent": 0}
    add_solvers(path, [*guessers, *honest, "never plays"])
    pending, caught = [], set()
    for number in range(40):
        truth = "sat" if chance.random() < true_share else "unsat"
        negated = kind == "qbf" and chance.random() < 0.5
        played = ratings.OPPOSITE[truth] if negated else truth
        model = "valid" if (kind, played) == ("sat", "sat") else None
        said = [("sat" if chance.random() < bias else "unsat", 0.001) for bias in guessers.values()]
        said += [(played, 1 + chance.random(), model) if chance.random() < rate else () for rate in honest.values()]
        said = [answer if chance.random() < 0.9 else None for answer in said]
        play(path, str(number), None, said, kind=kind, negated=negated)
        pending.append((str(number), truth, {n for n, a in zip(guessers, said, strict=False) if a and a[0] != played}))
        while pending and chance.random() < 0.8:
            formula, truth, wrong = pending.pop(chance.randrange(len(pending)))
            with database.transaction(path, write=True) as db:
                answers.add_pool(db, {formula: formula}, {formula: truth})
            caught |= wrong
        order = [row[0] for row in standings(path)]
        assert all(order.index(good) < order.index(bad) for good in [*honest, "never plays"] for bad in caught)
    assert len(caught) >= 3
    with database.transaction(path) as db:
        assert all(row["winner_was_wrong"] for row in history.matches(db, limit=40) if row["winner"] in caught)


def test_one_wrong_answer_lasts_until_a_new_version(path):
    add_solvers(path, ["fast", "slow"])
    play(path, "t", "sat", [("unsat", 1), ("sat", 2)])
    for _ in range(59):
        play(path, "f", "unsat", [("unsat", 1), ("unsat", 2)])
    (first, rating, *_), (_, lower, *_) = standings(path)
    assert first == "slow" and rating > lower
    play(path, "unknown", None, [("unsat", 1), ("sat", 2)])
    with database.transaction(path, write=True) as db:
        solvers.declare_version(db, 1, "repaired")
        answers.add_pool(db, {"unknown": "unknown"}, {"unknown": "sat"})  # it was the old version that was wrong
    assert standings(path)[1] == ("fast", 0, 0, 0, 0)
    for _ in range(40):
        play(path, "f", "unsat", [("unsat", 1), ("unsat", 2)])
    assert standings(path)[0][::2] == ("fast", 40, 0)
    with database.transaction(path) as db:
        assert {row["solver"] for row in history.runs(db)} == {"fast", "fast (version 2)", "slow"}


@pytest.mark.parametrize("kind", ["sat", "qbf"])
def test_a_new_version_after_each_mistake_does_not_pay(path, kind):
    """The guesser knows that most formulas are false, and sees through a negation. One day it is repaired."""
    chance = random.Random(kind)
    add_solvers(path, ["guesser", "honest"])

    def match(truth, guess):
        negated = kind == "qbf" and chance.random() < 0.5
        said = [
            (
                ratings.OPPOSITE[answer] if negated else answer,
                seconds,
                "valid" if (kind, answer) == ("sat", "sat") else None,
            )
            for answer, seconds in ((guess, 0.001), (truth, 2))
        ]
        play(path, truth, truth, said, kind=kind, negated=negated)
        if guess != truth:
            with database.transaction(path, write=True) as db:
                solvers.declare_version(db, 1, "")
        return standings(path)[0][0]

    for _ in range(2):
        match("sat", "unsat")
    assert {match(truth, "unsat") for truth in ["unsat"] * 30 + ["sat"]} == {"honest"}
    leaders = [match(truth, truth) for truth in ["unsat"] * 20 + ["sat"] * 5]
    assert leaders == ["honest"] * 24 + ["guesser"]
    before = standings(path)
    with database.transaction(path, write=True) as db:
        ratings.update(db, from_scratch=True)
    assert standings(path) == before


def test_a_bad_model_takes_the_formula_from_nobody_else_in_a_report(path):
    add_solvers(path, ["bad model", "honest"])
    play(path, "f", None, [("sat", 0.1, "invalid"), ("sat", 0.2, "valid")], kind="sat")
    with database.transaction(path) as db:
        rows = history.runs(db).fetchall()
    path.with_name("runs.csv").write_bytes(tables.rows_bytes([rows[0].keys(), *rows]))
    assert judge_table(read_runs(path.with_name("runs.csv")).runs)["verdict"].tolist() == ["confirmed", "wrong"]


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
        said = [(truth, 0.5), *chance.choices(choices, [20, 20, 30, 30, 2], k=4)]
        play(path, str(formula), chance.choices([None, truth, "sat"], [20, 10, 1])[0], said)
        with database.transaction(path, write=True) as db:
            if chance.random() < 0.05 and number < 100:
                solvers.declare_version(db, chance.randint(1, 5), "")
            if chance.random() < 0.05:
                answers.withdraw(db, str(formula))
        if number % 10 == 9:
            before = standings(path)
            with database.transaction(path, write=True) as db:
                db.execute("UPDATE entries SET outcome = NULL, place = NULL, demoted = NULL, mu = NULL, rating = NULL")
                ratings.update(db, from_scratch=True)
            assert standings(path) == before
    assert len({row[1] for row in before}) == 5
