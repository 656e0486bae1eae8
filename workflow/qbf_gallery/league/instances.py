"""The formula of a match: scrambling and encrypting it, and checking models of it. All of this runs in a worker."""

import dataclasses
import functools
import hashlib
import lzma
import re
import secrets
from pathlib import Path

import numpy as np
import zstandard
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.formulas import reading, writing
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.negation import can_negate, negation
from qbf_gallery.formulas.scramble import scramble
from qbf_gallery.league import messages
from qbf_gallery.league.database import transaction
from qbf_gallery.league.pool import Pool
from qbf_gallery.league.records import Draw, Form

PAYLOAD_BYTES = 32 * 2**20  # the most that the official client accepts
# The client sends an empty list for a solver that printed no model. That is no claim, and so no wrong answer.
NO_MODEL = "the solver printed none"


@dataclasses.dataclass(frozen=True)
class Instance:
    draw: Draw
    variables: int
    key: bytes
    payload: bytes
    format: str = "dimacs"  # one of solvers.FORMATS


def prepare(path: Path, pool: Pool, name: str, negate: bool = False) -> Instance:
    """`negate` has no effect on a SAT formula or a DQBF, whose negation is not of the same kind."""
    original = reading.parse(pool.content(name), name)
    kind = "qbf" if _is_quantified(original) or re.search(r"\.d?qdimacs\b", name.lower()) else "sat"
    negated = negate and kind == "qbf" and can_negate(original.formula)
    seed, key = secrets.randbits(63), secrets.token_bytes(32)
    formula = _disguised(original.formula, seed, negated)
    text = text_of(formula, kind)
    payload = encrypt(key, lzma.compress(text, preset=2))
    if len(payload) > PAYLOAD_BYTES:
        if negated:
            return prepare(path, pool, name)
        raise InputError(f"compressed, it takes {len(payload):,} bytes, and the client accepts {PAYLOAD_BYTES:,}")
    stored = zstandard.compress(original.source)
    with transaction(path, write=True) as db:
        db.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (pool.formulas[name], stored))
    draw = Draw(name, pool.formulas[name], kind, seed, hashlib.sha256(text).hexdigest(), negated)
    return Instance(draw, formula.variables, key, payload, "dimacs" if kind == "sat" else original.format)


def _disguised(formula: Cnf | Circuit, seed: int, negated: bool) -> Cnf | Circuit:
    if negated:
        formula = negation(formula)
    return scramble(formula, seed)


def _is_quantified(file: reading.Reading) -> bool:
    return file.format != "qdimacs" or bool(re.search(rb"[\r\n][ \t]*[aeAE][ \t]", file.source))


def encrypt(key: bytes, data: bytes) -> bytes:
    """The client's counter always starts at 1, so a key must never be used twice."""
    return Cipher(algorithms.AES(key), modes.CTR((1).to_bytes(16))).encryptor().update(data)


def text_of(formula: Cnf | Circuit, kind: str) -> bytes:
    return writing.to_bytes(dataclasses.replace(formula, blocks=()) if kind == "sat" else formula)


def text_in_form(path: Path, draw: Draw, form: Form) -> bytes:
    if form == "pool":
        return _pool_text(path, draw)
    if form == "unnegated":
        return text_of(played_formula(path, dataclasses.replace(draw, negated=False)), draw.kind)
    text = text_of(played_formula(path, draw), draw.kind)
    if hashlib.sha256(text).hexdigest() != draw.played_sha256:
        raise GalleryError("the match was scrambled by another release, which alone can write its formula again")
    return text


def _pool_text(path: Path, draw: Draw) -> bytes:
    with transaction(path) as db:
        (stored,) = db.execute("SELECT content FROM texts WHERE formula = ?", (draw.formula,)).fetchone()
    return zstandard.decompress(stored)


@functools.lru_cache(maxsize=1)
def played_formula(path: Path, draw: Draw) -> Cnf | Circuit:
    return _disguised(reading.parse(_pool_text(path, draw), draw.name).formula, draw.seed, draw.negated)


def warm_up() -> None:
    """As a first job, this has a worker load its libraries, so that the first match is recorded as soon as it ends."""


def check_model(path: Path, draw: Draw, text: str, hashes: dict[str, str | None]) -> tuple[str | None, str]:
    """The token in an `assignment` message if it is one of `hashes`, and what is wrong with its model, if anything."""
    message = messages.parse(text)
    if not isinstance(message, messages.Assignment) or message.solver_token not in hashes:
        return None, "it is not the assignment of a solver that answered sat"
    token, promised = message.solver_token, hashes[message.solver_token] or ""
    if hashlib.md5(str(message.assignment).encode()).hexdigest() != promised.lower():
        return token, "it does not match its hash"
    formula = played_formula(path, draw)
    assert isinstance(formula, Cnf)
    fault = model_fault(formula, message.assignment)
    return token, NO_MODEL if fault and not message.assignment else fault


def model_fault(formula: Cnf, model: list[int]) -> str:
    """Why the literals, with or without a final 0, do not satisfy every clause; "" if they do."""
    if max(map(abs, model), default=0) > formula.variables:
        return f"it has a variable above {formula.variables}"
    literals = np.array(model[:-1] if model[-1:] == [0] else model, np.int64)
    if not literals.all():
        return "it has a 0 before its end"
    is_true = np.zeros(2 * formula.variables + 1, np.bool_)  # a negative literal indexes from the end
    is_true[literals] = True
    if (clashes := is_true[-literals]).any():
        return f"it gives variable {abs(literals[clashes.argmax()])} both values"
    true_before = np.concatenate([[0], np.cumsum(is_true[formula.literals])])
    if (unsatisfied := np.diff(true_before[formula.starts]) == 0).any():
        return f"it does not satisfy clause {unsatisfied.argmax() + 1}"
    return ""
