"""Certificates that players hand in. They wait in the database, so a restart loses none."""

import hashlib
from pathlib import Path
from sqlite3 import Connection, Row

from qbf_gallery.errors import InputError
from qbf_gallery.league import evidence
from qbf_gallery.league.database import transaction
from qbf_gallery.league.proving import Budget

MEBIBYTES = 32
CHECK_SECONDS = 120  # for each form of the formula
WAITING = 20  # in the whole league; an account has one at a time
TOO_LARGE = f"A certificate has at most {MEBIBYTES} MiB. The host can take a larger one."

_REASON_LENGTH = 1000


def add(db: Connection, match: int, account: int, content: bytes) -> None:
    if not content:
        raise InputError("Choose a file that is not empty.")
    if len(content) > MEBIBYTES * 2**20:
        raise InputError(TOO_LARGE)
    digest = hashlib.sha256(content).hexdigest()
    if db.execute(
        "SELECT 1 FROM submissions WHERE match = ? AND account = ? AND sha256 = ? AND state != 'refused'",
        (match, account, digest),
    ).fetchone():
        return  # as after a double click
    if db.execute("SELECT 1 FROM certificates WHERE match = ? AND form = 'played'", (match,)).fetchone():
        raise InputError("This match has a certificate already.")
    waiting = [row["account"] for row in db.execute("SELECT account FROM submissions WHERE state = 'waiting'")]
    if account in waiting:
        raise InputError("Your last certificate is still being checked. Submit this one after that.")
    if len(waiting) >= WAITING:
        raise InputError(f"{WAITING} certificates are waiting to be checked. Try again later.")
    db.execute(
        "INSERT INTO submissions (match, account, sha256, content) VALUES (?, ?, ?, ?)",
        (match, account, digest, content),
    )


def latest(db: Connection, match: int, account: int) -> Row | None:
    return db.execute(
        "SELECT state, reason FROM submissions WHERE match = ? AND account = ? ORDER BY id DESC", (match, account)
    ).fetchone()


def next_waiting(path: Path) -> int | None:
    with transaction(path) as db:
        return db.execute("SELECT min(id) FROM submissions WHERE state = 'waiting'").fetchone()[0]


def check(path: Path, submission: int, mebibytes: int | None) -> None:
    """Raises GalleryError unless the submission settles its match."""
    with transaction(path) as db:
        match, content = db.execute("SELECT match, content FROM submissions WHERE id = ?", (submission,)).fetchone()
    evidence.submit(path, match, content, "the file", Budget(CHECK_SECONDS, mebibytes))


def close(path: Path, submission: int, fault: str) -> None:
    with transaction(path, write=True) as db:
        db.execute(
            "UPDATE submissions SET state = ?, reason = ?, content = NULL WHERE id = ?",
            ("refused" if fault else "accepted", fault[:_REASON_LENGTH], submission),
        )
