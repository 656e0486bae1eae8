"""What accounts and solvers share: names that are told apart as a reader would, and secrets that are kept as hashes."""

import hashlib
import secrets
import unicodedata
from sqlite3 import Connection, Row
from typing import Literal

from qbf_gallery.errors import InputError

NAME_LENGTH = 60


def folded(name: str) -> str:
    """Names that differ only in case, spacing or the form of their letters are one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def checked(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= NAME_LENGTH and name.isprintable()):
        raise InputError(f"A name has 1 to {NAME_LENGTH} printable characters.")
    return name


def look_up(db: Connection, table: Literal["accounts", "solvers"], name: str) -> Row | None:
    return db.execute(f"SELECT * FROM {table} WHERE folded_name = ?", (folded(name),)).fetchone()


def new_secret() -> str:
    return secrets.token_hex(24)  # never starts with "-", which a command line would take for an option


def secret_hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()  # a secret is 192 random bits, so a slow hash adds nothing
