"""The league's SQLite file. Every operation opens it for one transaction, so threads and processes can share it."""

import contextlib
import fcntl
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.locations import RESOURCES

SCHEMA_VERSION = 1
APPLICATION_ID = 0x5142464C  # "QBFL"


def create(path: Path) -> None:
    """Make an empty league, unless the file holds something already."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # `serve` and `add-solver` may be started together
        with _connect(path) as db:
            if db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0:
                db.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {(RESOURCES / 'league' / 'schema.sql').read_text()}"
                    f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
                )


@contextlib.contextmanager
def transaction(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; `league serve` or `league add-solver` makes a new league")
    with _connect(path) as db:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{path}: not a league's database")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > SCHEMA_VERSION:
            raise InputError(
                f"{path}: has schema version {version}, and this qbf-gallery reads version {SCHEMA_VERSION}; upgrade it"
            )
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db
        db.execute("COMMIT")


@contextlib.contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;")
            yield db
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_NOTADB":
            raise InputError(f"{path}: not a league's database") from None
        raise GalleryError(f"{path}: {error}") from error
