"""Solvers, their versions and their tokens. Tokens are stored only as hashes."""

import re
from collections.abc import Collection
from sqlite3 import Connection, Row
from typing import Literal

from qbf_gallery.errors import InputError
from qbf_gallery.league import accounts, names, ratings

FORMATS = {
    "dimacs": "DIMACS (SAT, with a model)",
    "qdimacs": "QDIMACS (QBF)",
    "qcir": "QCIR (QBF as a circuit)",
    "dqdimacs": "DQDIMACS (DQBF)",
}
TEXT_LENGTH = 1000
NOTE_LENGTH = 100
SOLVERS_PER_ACCOUNT = 20

Party = Literal["owner", "host"]


def add(
    db: Connection,
    name: str,
    description: str = "",
    source: str = "",
    formats: Collection[str] = FORMATS,
    account: int | None = None,
) -> str:
    """Add a solver and return its token."""
    name = _free_name(db, name)
    if len(of_account(db, account)) >= SOLVERS_PER_ACCOUNT:
        raise InputError(f"An account has at most {SOLVERS_PER_ACCOUNT} solvers.")
    (solver,) = db.execute(
        "INSERT INTO solvers (name, folded_name, account, description, source) VALUES (?, ?, ?, '', '') RETURNING id",
        (name, names.folded(name), account),
    ).fetchone()
    db.execute("INSERT INTO versions (solver, version) VALUES (?, 1)", (solver,))
    describe(db, solver, description, source)
    set_formats(db, solver, formats)
    return replace_token(db, solver)


def rename(db: Connection, solver: int, name: str) -> None:
    name = _free_name(db, name, solver)
    db.execute("UPDATE solvers SET name = ?, folded_name = ? WHERE id = ?", (name, names.folded(name), solver))


def describe(db: Connection, solver: int, description: str, source: str) -> None:
    description, source = description.replace("\r\n", "\n").strip(), source.strip()  # browsers send CR LF
    for what, text in (("description", description), ("link", source)):
        if len(text) > TEXT_LENGTH:
            raise InputError(f"A {what} has at most {TEXT_LENGTH:,} characters, and this one has {len(text):,}.")
    if source and not re.fullmatch(r"https?://[^\s/]\S*", source, re.IGNORECASE):
        raise InputError("The source link must start with https:// or http:// and have no spaces.")
    db.execute("UPDATE solvers SET description = ?, source = ? WHERE id = ?", (description, source, solver))


def set_formats(db: Connection, solver: int, formats: Collection[str]) -> None:
    if not formats:
        raise InputError("Choose at least one format that the solver reads.")
    for name in formats:
        if name not in FORMATS:
            raise InputError(f"{name!r} is not a format; the formats are {', '.join(FORMATS)}")
    in_order = " ".join(name for name in FORMATS if name in formats)
    db.execute("UPDATE solvers SET formats = ? WHERE id = ?", (in_order, solver))


def formats_of(solver: Row) -> list[str]:
    return solver["formats"].split()


def declare_version(db: Connection, solver: int, note: str) -> int:
    """Start a new rating from the next match on, and return the version's number."""
    note = " ".join(note.split())
    if len(note) > NOTE_LENGTH or not note.isprintable():
        raise InputError(f"A note has at most {NOTE_LENGTH} printable characters.")
    (version,) = db.execute(
        "UPDATE solvers SET version = version + 1 WHERE id = ? RETURNING version", (solver,)
    ).fetchone()
    db.execute("INSERT INTO versions (solver, version, note) VALUES (?, ?, ?)", (solver, version, note))
    ratings.update_probation(db)
    return version


def retire(db: Connection, solver: int, party: Party) -> None:
    db.execute("UPDATE solvers SET retired_by = ? WHERE id = ? AND retired_by IS NOT 'host'", (party, solver))


def restore(db: Connection, solver: int, party: Party) -> None:
    (retired_by,) = db.execute("SELECT retired_by FROM solvers WHERE id = ?", (solver,)).fetchone()
    if retired_by == "host" and party != "host":
        raise InputError("The host has retired this solver, and only the host can restore it.")
    db.execute("UPDATE solvers SET retired_by = NULL WHERE id = ?", (solver,))


def replace_token(db: Connection, solver: int) -> str:
    token = names.new_secret()
    db.execute("UPDATE solvers SET token_hash = ? WHERE id = ?", (names.secret_hash(token), solver))
    return token


def reassign(db: Connection, solver_name: str, account_name: str) -> None:
    """Give a solver to another account. Its token stops working, and the new owner makes one."""
    account, solver = accounts.named(db, account_name), named(db, solver_name)
    db.execute("UPDATE solvers SET account = ?, token_hash = NULL WHERE id = ?", (account["id"], solver))


def named(db: Connection, name: str) -> int:
    solver = names.look_up(db, "solvers", name)
    if solver is None:
        raise InputError(f"no solver is named {name}")
    return solver["id"]


def of_account(db: Connection, account: int | None) -> list[Row]:
    return db.execute(
        """SELECT solvers.*, discredited, on_probation
           FROM solvers JOIN versions ON solver = id AND versions.version = solvers.version
           WHERE account = ? ORDER BY retired_by IS NOT NULL, folded_name""",
        (account,),
    ).fetchall()


def with_token(db: Connection, token: str) -> Row | None:
    return db.execute(
        "SELECT id, name, formats, retired_by FROM solvers WHERE token_hash = ?", (names.secret_hash(token),)
    ).fetchone()


def _free_name(db: Connection, name: str, solver: int | None = None) -> str:
    name = names.checked(name)
    holder = names.look_up(db, "solvers", name)
    if holder and holder["id"] != solver:
        raise InputError(f"A solver named {name} exists already.")
    return name
