"""Accounts, their passwords and their sessions. Passwords and recovery links are stored only as hashes."""

import threading
import time
from pathlib import Path
from sqlite3 import Connection, Row

import argon2

from qbf_gallery.errors import InputError
from qbf_gallery.league import names
from qbf_gallery.league.database import transaction

PASSWORD_LENGTHS = range(8, 257)
RECOVERY_HOURS = 48
DEAD_LINK = "This link has been used or has expired. Ask the host for a new one."

_passwords = argon2.PasswordHasher(parallelism=1)
_hashing = threading.Lock()  # one at a time: each takes a core and 64 MiB


def sign_up(path: Path, name: str, password: str) -> Row:
    name, password_hash = names.checked(name), _password_hash(password)
    with transaction(path, write=True) as db:
        if names.look_up(db, "accounts", name):
            raise InputError(f"The name {name} is taken.")
        return db.execute(
            "INSERT INTO accounts (name, folded_name, password_hash) VALUES (?, ?, ?) RETURNING *",
            (name, names.folded(name), password_hash),
        ).fetchone()


def log_in(path: Path, name: str, password: str) -> Row:
    with transaction(path) as db:
        account = names.look_up(db, "accounts", name)
    if account is None or not _has_password(account, password):
        if account is None:
            with _hashing:
                _passwords.hash(password)  # takes as long as a wrong password does
        raise InputError("The name or the password is wrong.")
    return account


def log_out(db: Connection, account: int) -> None:
    db.execute("UPDATE accounts SET logouts = logouts + 1 WHERE id = ?", (account,))


def logged_in(db: Connection, account: int, logouts: int) -> Row | None:
    return db.execute("SELECT * FROM accounts WHERE id = ? AND logouts = ?", (account, logouts)).fetchone()


def named(db: Connection, name: str) -> Row:
    account = names.look_up(db, "accounts", name)
    if account is None:
        raise InputError(f"no account is named {name}; its owner must sign up first")
    return account


def change_password(path: Path, account: Row, current: str, new: str) -> Row:
    if not _has_password(account, current):
        raise InputError("The current password is wrong.")
    password_hash = _password_hash(new)
    with transaction(path, write=True) as db:
        if not logged_in(db, account["id"], account["logouts"]):  # the account was recovered meanwhile
            raise InputError("Your session has ended. Log in again.")
        return _set_password(db, account["id"], password_hash)


def start_recovery(db: Connection, name: str) -> str:
    """The secret of a recovery link, which takes the place of any earlier one."""
    secret = names.new_secret()
    db.execute(
        "UPDATE accounts SET recovery_hash = ?, recovery_expires = ? WHERE id = ?",
        (names.secret_hash(secret), time.time() + RECOVERY_HOURS * 3600, named(db, name)["id"]),
    )
    return secret


def to_recover(db: Connection, secret: str) -> Row | None:
    return db.execute(
        "SELECT * FROM accounts WHERE recovery_hash = ? AND recovery_expires > ?",
        (names.secret_hash(secret), time.time()),
    ).fetchone()


def recover(path: Path, secret: str, password: str) -> Row:
    password_hash = _password_hash(password)
    with transaction(path, write=True) as db:
        account = to_recover(db, secret)
        if account is None:
            raise InputError(DEAD_LINK)
        return _set_password(db, account["id"], password_hash)


def _set_password(db: Connection, account: int, password_hash: str) -> Row:
    """This also ends the account's sessions and its recovery link."""
    return db.execute(
        """UPDATE accounts SET password_hash = ?, logouts = logouts + 1, recovery_hash = NULL, recovery_expires = NULL
           WHERE id = ? RETURNING *""",
        (password_hash, account),
    ).fetchone()


def _password_hash(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise InputError(f"A password has {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    with _hashing:
        return _passwords.hash(password)


def _has_password(account: Row, password: str) -> bool:
    try:
        with _hashing:
            return _passwords.verify(account["password_hash"], password)
    except argon2.exceptions.VerificationError:
        return False
