"""Writing down matches and evidence. Each function leaves the ratings up to date."""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Literal

import zstandard

from qbf_gallery.errors import GalleryError
from qbf_gallery.league import ratings
from qbf_gallery.league.database import transaction

# The formula of a match as it was played, as it would have been played without its negation, or as it is in the pool.
Form = Literal["played", "unnegated", "pool"]


@dataclass(frozen=True)
class Draw:
    """A formula of the pool, as scrambled for one match."""

    name: str
    formula: str  # the SHA-256 of the pool's file
    kind: str  # "sat" if an answer "sat" needs a model, otherwise "qbf"
    seed: int
    played_sha256: str
    negated: bool = False


@dataclass(frozen=True)
class Certificate:
    """Evidence that has been checked: a certificate, or a model as a SAT solver prints it."""

    content: bytes
    proof: Literal["model", "certificate"]
    form: Form
    answer: str  # of that form of the formula

    @property
    def suffix(self) -> str:
        if self.proof == "model":
            return "txt"
        if self.content.startswith(b"PK"):
            return "zip"
        return "aig" if self.content.startswith(b"aig ") else "aag"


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
            """INSERT INTO matches (state, started, seconds, rules, kind, formula, name, seed, played_sha256, negated)
               VALUES ('running', ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id""",
            (started, seconds, rules, draw.kind, draw.formula, draw.name, draw.seed, draw.played_sha256, draw.negated),
        ).fetchone()
        db.executemany(
            "INSERT INTO entries (match, solver, version, lot) SELECT ?, id, version, ? FROM solvers WHERE id = ?",
            [(match, random.random(), solver) for solver in solvers],
        )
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


def add_proof(db: Connection, match: int, certificate: Certificate) -> None:
    """Rate all matches on the formula of this one."""
    formula, negated, proved = db.execute(
        "SELECT formula, negated, proved FROM matches JOIN formulas ON formula = sha256 WHERE id = ?", (match,)
    ).fetchone()
    answer = ratings.OPPOSITE[certificate.answer] if negated and certificate.form == "played" else certificate.answer
    if proved not in (None, answer) and certificate.proof != "model":  # a model is the simplest thing to trust
        raise GalleryError(f"the formula of match {match} has been proved both ways, which is a fault in qbf-gallery")
    _set_proof(db, formula, answer, certificate.proof)
    ratings.update(db)


def keep_certificate(db: Connection, match: int, certificate: Certificate) -> None:
    """A match keeps one. That for the formula as played is of most use to players, so it is never replaced."""
    db.execute("DELETE FROM certificates WHERE match = ? AND form != 'played'", (match,))
    db.execute(
        "INSERT OR IGNORE INTO certificates VALUES (?, ?, ?, ?)",
        (match, certificate.form, certificate.suffix, zstandard.compress(certificate.content)),
    )


def _set_proof(db: Connection, formula: str, answer: str, proof: str) -> None:
    db.execute("UPDATE formulas SET proved = ?, proof = ? WHERE sha256 = ?", (answer, proof, formula))
