"""Accounts, their solvers, and the solvers' tokens. Passwords and tokens are stored only as hashes."""

import hashlib
import re
import secrets
import threading
import unicodedata
from pathlib import Path
from sqlite3 import Connection, Row

import argon2

from qbf_gallery.errors import InputError
from qbf_gallery.league.database import transaction

NAME_LENGTH = 60
PASSWORD_LENGTHS = range(8, 257)
TEXT_LENGTH = 1000
SOLVERS_PER_ACCOUNT = 20

_passwords = argon2.PasswordHasher(parallelism=1)
_hashing = threading.Lock()  # one at a time: each takes a core and 64 MiB


def sign_up(path: Path, name: str, password: str) -> Row:
    name = _checked_name(name)
    if len(password) not in PASSWORD_LENGTHS:
        raise InputError(f"A password has {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    with _hashing:
        password_hash = _passwords.hash(password)
    with transaction(path, write=True) as db:
        if _named(db, "accounts", name):
            raise InputError(f"The name {name} is taken.")
        return db.execute(
            "INSERT INTO accounts (name, folded_name, password_hash) VALUES (?, ?, ?) RETURNING *",
            (name, folded(name), password_hash),
        ).fetchone()


def log_in(path: Path, name: str, password: str) -> Row:
    with transaction(path) as db:
        account = _named(db, "accounts", name)
    try:
        with _hashing:
            if account is None:
                _passwords.hash(password)  # takes as long as a wrong password does
            elif _passwords.verify(account["password_hash"], password):
                return account
    except argon2.exceptions.VerificationError:
        pass
    raise InputError("The name or the password is wrong.")


def log_out(db: Connection, account: int) -> None:
    db.execute("UPDATE accounts SET logouts = logouts + 1 WHERE id = ?", (account,))


def logged_in(db: Connection, account: int, logouts: int) -> Row | None:
    return db.execute("SELECT id, name FROM accounts WHERE id = ? AND logouts = ?", (account, logouts)).fetchone()


def add_solver(db: Connection, name: str, description: str = "", source: str = "", account: int | None = None) -> str:
    """Add a solver and return its token."""
    name = _checked_name(name)
    if _named(db, "solvers", name):
        raise InputError(f"A solver named {name} exists already.")
    if len(solvers_of(db, account)) >= SOLVERS_PER_ACCOUNT:
        raise InputError(f"An account has at most {SOLVERS_PER_ACCOUNT} solvers.")
    (solver,) = db.execute(
        "INSERT INTO solvers (name, folded_name, account, description, source) VALUES (?, ?, ?, '', '') RETURNING id",
        (name, folded(name), account),
    ).fetchone()
    describe(db, solver, description, source)
    return replace_token(db, solver)


def describe(db: Connection, solver: int, description: str, source: str) -> None:
    description, source = description.strip(), source.strip()
    if max(len(description), len(source)) > TEXT_LENGTH:
        raise InputError(f"A description or a link has at most {TEXT_LENGTH:,} characters.")
    if source and not re.fullmatch(r"https?://[^\s/]\S*", source, re.IGNORECASE):
        raise InputError("The source link must start with https:// or http:// and have no spaces.")
    db.execute("UPDATE solvers SET description = ?, source = ? WHERE id = ?", (description, source, solver))


def replace_token(db: Connection, solver: int) -> str:
    token = secrets.token_hex(24)  # never starts with "-", which a command line would take for an option
    db.execute("UPDATE solvers SET token_hash = ? WHERE id = ?", (_token_hash(token), solver))
    return token


def reassign(db: Connection, solver_name: str, account_name: str) -> None:
    """Give a solver to another account. Its token stops working, and the new owner makes one."""
    account = _named(db, "accounts", account_name)
    if account is None:
        raise InputError(f"no account is named {account_name}; its owner must sign up first")
    solver = solver_named(db, solver_name)
    db.execute("UPDATE solvers SET account = ?, token_hash = NULL WHERE id = ?", (account["id"], solver))


def solver_named(db: Connection, name: str) -> int:
    solver = _named(db, "solvers", name)
    if solver is None:
        raise InputError(f"no solver is named {name}")
    return solver["id"]


def solvers_of(db: Connection, account: int | None) -> list[Row]:
    return db.execute("SELECT * FROM solvers WHERE account = ? ORDER BY folded_name", (account,)).fetchall()


def solver_with_token(path: Path, token: str) -> Row | None:
    with transaction(path) as db:
        return db.execute("SELECT id, name FROM solvers WHERE token_hash = ?", (_token_hash(token),)).fetchone()


def folded(name: str) -> str:
    """Names that differ only in case, spacing or the form of their letters are one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()  # a token is 192 random bits, so a slow hash adds nothing


def _named(db: Connection, table: str, name: str) -> Row | None:
    return db.execute(f"SELECT * FROM {table} WHERE folded_name = ?", (folded(name),)).fetchone()


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= NAME_LENGTH and name.isprintable()):
        raise InputError(f"A name has 1 to {NAME_LENGTH} printable characters.")
    return name
