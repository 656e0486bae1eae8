"""Writing down matches and evidence. Each function leaves the ratings up to date."""

import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

from qbf_gallery.errors import InputError
from qbf_gallery.league import ratings
from qbf_gallery.league.database import transaction
from qbf_gallery.sets.answers import match_answers, read_answers


@dataclass(frozen=True)
class Draw:
    """A formula of the pool, as scrambled for one match."""

    name: str
    formula: str  # the SHA-256 of the pool's file
    kind: str  # "sat" if an answer "sat" needs a model, otherwise "qbf"
    seed: int
    played_sha256: str


@dataclass
class Entry:
    """One solver's part in one match."""

    solver: int
    name: str
    answer: str | None = None
    seconds: float | None = None
    model: str | None = None  # "valid" or "invalid"


def begin_match(path: Path, draw: Draw, rules: str, started: float, seconds: float, solvers: Iterable[int]) -> int:
    rules = rules if draw.kind == "sat" else "evidence"  # without models, the original rules make every QBF false
    with transaction(path, write=True) as db:
        (match,) = db.execute(
            """INSERT INTO matches (state, started, seconds, rules, kind, formula, name, seed, played_sha256)
               VALUES ('running', ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
            (started, seconds, rules, draw.kind, draw.formula, draw.name, draw.seed, draw.played_sha256),
        ).fetchone()
        lots = [(match, solver, random.random()) for solver in solvers]
        db.executemany("INSERT INTO entries (match, solver, lot) VALUES (?, ?, ?)", lots)
        return match


def finish_match(path: Path, match: int, entries: list[Entry]) -> None:
    with transaction(path, write=True) as db:
        db.executemany(
            "UPDATE entries SET answer = ?, seconds = ?, model = ? WHERE match = ? AND solver = ?",
            [(entry.answer, entry.seconds, entry.model, match, entry.solver) for entry in entries],
        )
        (formula,) = db.execute(
            "UPDATE matches SET state = 'finished' WHERE id = ? RETURNING formula", (match,)
        ).fetchone()
        if any(entry.model == "valid" for entry in entries):
            _set_proof(db, formula, "sat", "model")
    with transaction(path, write=True) as db:  # apart, so that the match is safe before a long replay
        ratings.update(db)


def void_match(path: Path, match: int) -> None:
    with transaction(path, write=True) as db:
        db.execute("UPDATE matches SET state = 'void' WHERE id = ?", (match,))


def recover(db: Connection) -> None:
    """Clear up after a server that was stopped or killed."""
    db.execute("UPDATE matches SET state = 'void' WHERE state = 'running'")
    ratings.update(db)


def add_proof(db: Connection, formula: str, answer: str, proof: str) -> None:
    _set_proof(db, formula, answer, proof)
    ratings.update(db)


def _set_proof(db: Connection, formula: str, answer: str, proof: str) -> None:
    db.execute("UPDATE formulas SET proved = ?, proof = ? WHERE sha256 = ?", (answer, proof, formula))


def add_pool(db: Connection, formulas: Mapping[str, str], answers: Mapping[str, str]) -> None:
    """Note the hash that each name stands for, and the answers that came with the pool."""
    db.executemany("INSERT OR IGNORE INTO formulas (sha256) VALUES (?)", [(formula,) for formula in formulas.values()])
    db.executemany("INSERT OR REPLACE INTO names VALUES (?, ?)", formulas.items())
    _set_known(db, formulas, answers, "the pool")


def add_answers(db: Connection, table: Path) -> int:
    """Take known answers from a table, and return how many formulas it names."""
    formulas = {row["name"]: row["formula"] for row in db.execute("SELECT * FROM names")}
    answers = match_answers(read_answers(table), list(formulas))
    if not answers:
        raise InputError(f"{table}: has an answer for none of the league's formulas")
    _set_known(db, formulas, answers, str(table))
    return len(answers)


def _set_known(db: Connection, formulas: Mapping[str, str], answers: Mapping[str, str], source: str) -> None:
    first_name: dict[str, str] = {}
    for name, answer in answers.items():
        twin = first_name.setdefault(formulas[name], name)
        if answers[twin] != answer:
            raise InputError(f"{source}: {twin} and {name} are the same formula, but have different answers")
        db.execute("UPDATE formulas SET known = ? WHERE sha256 = ?", (answer, formulas[name]))
    ratings.update(db)
