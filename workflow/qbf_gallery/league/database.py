"""The league's SQLite file. Every operation opens it for one transaction, so threads and processes can share it."""

import contextlib
import fcntl
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.league import ratings
from qbf_gallery.locations import RESOURCES

SCHEMA_VERSION = 2
APPLICATION_ID = 0x5142464C  # "QBFL"


def create(path: Path) -> None:
    """Make an empty league unless the file holds something already, and bring an older league up to date."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with _alone_with(path), _connect(path) as db:
        if db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0:
            db.executescript(
                f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_script('schema.sql')}"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
            )
        _upgrade(db, path)
        db.execute("PRAGMA journal_mode = WAL")  # a league that was restored from a dump has lost this


@contextlib.contextmanager
def transaction(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; `league serve` or `league add-solver` makes a new league")
    with _connect(path) as db:
        if _version(db, path) < SCHEMA_VERSION:
            with _alone_with(path):
                _upgrade(db, path)
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db
        db.execute("COMMIT")


@contextlib.contextmanager
def reader(path: Path) -> Iterator[sqlite3.Connection]:
    """A lasting connection for look-ups of a few microseconds. It sees each commit at once, and waits for none."""
    with _connect(path) as db:
        db.execute("PRAGMA query_only = ON")
        yield db


@contextlib.contextmanager
def server_lock(path: Path, refusal: str) -> Iterator[None]:
    """The lock that a server of any release holds for as long as it runs."""
    path = path.resolve()
    with path.with_name(f"{path.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GalleryError(refusal) from None
        yield


@contextlib.contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    """Keep commands that start together from making or upgrading a league twice.

    The lock is on the folder, because closing the file itself would release the locks that SQLite holds on it.
    """
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _version(db: sqlite3.Connection, path: Path) -> int:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path}: not a league's database")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{path}: has schema version {version}, and this qbf-gallery reads version {SCHEMA_VERSION}; upgrade it"
        )
    return version


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    """Bring an older league to today's format, in one transaction."""
    steps = [_script(f"upgrade-to-{version}.sql") for version in range(_version(db, path) + 1, SCHEMA_VERSION + 1)]
    if not steps:
        return
    with server_lock(path, f"{path}: a server of an older release is using it; stop that server first"):
        db.executescript(f"BEGIN IMMEDIATE; {''.join(steps)} PRAGMA user_version = {SCHEMA_VERSION};")
        ratings.update(db, from_scratch=True)
        db.execute("COMMIT")


def _script(name: str) -> str:
    return (RESOURCES / "league" / name).read_text()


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
