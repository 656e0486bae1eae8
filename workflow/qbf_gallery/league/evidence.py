"""Settling a match afterwards, by a certificate or a model. In a server, all of this runs in a worker."""

import dataclasses
import re
import time
from pathlib import Path

import zstandard

from qbf_gallery import files
from qbf_gallery.errors import GalleryError, InputError, UndecidedError
from qbf_gallery.formulas import reading
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.league import history, instances, messages, proving, ratings, records
from qbf_gallery.league.database import transaction
from qbf_gallery.league.proving import Budget
from qbf_gallery.league.records import Certificate, Draw, Form

# A certificate that the server finds is kept for download up to this size. A larger one still rates the match.
KEPT_BYTES = 256 * 2**20

_FORMS: dict[Form, str] = {"played": "as played", "unnegated": "before its negation", "pool": "as in the pool"}


def formula_text(path: Path, number: int, form: Form = "played") -> bytes:
    return instances.text_in_form(path, _draw(path, number), form)


def write_formula(path: Path, number: int, form: Form, target: Path) -> None:
    files.write_bytes(target, formula_text(path, number, form))


def write_certificate(path: Path, number: int, target: Path) -> None:
    with transaction(path) as db:
        (stored,) = db.execute("SELECT content FROM certificates WHERE match = ?", (number,)).fetchone()
    files.write_bytes(target, zstandard.decompress(stored))


def keep_model(path: Path, number: int, valid_message: str) -> None:
    """Keep a player's valid model as the match's certificate."""
    message = messages.parse(valid_message)
    assert isinstance(message, messages.Assignment)
    _record(path, number, _as_certificate(message.assignment, "played"))


def _as_certificate(model: list[int], form: Form) -> Certificate:
    """Only the literals become public, and nothing else that the solver printed."""
    literals = " ".join(str(literal) for literal in model if literal)
    return Certificate(f"s SATISFIABLE\nv {literals} 0\n".encode(), "model", form, "sat")


def submit(path: Path, number: int, content: bytes, name: str, budget: Budget) -> str:
    """Check evidence for a match's formula, as played or as in the pool, and rate all matches on that formula.

    Returns the answer of the formula as played.
    """
    draw = _draw(path, number)
    is_model = draw.kind == "sat" and not content.startswith((b"aig ", b"PK")) and re.search(rb"(?m)^v ", content)
    failures: dict[Form, GalleryError] = {}
    forms: list[Form] = ["played", "pool"]
    for form in forms:
        try:
            formula = instances.text_in_form(path, draw, form)
            if is_model:
                certificate = _as_certificate(_valid_model(formula, content), form)
            else:
                certificate = Certificate(content, "certificate", form, _check(formula, content, name, budget))
        except GalleryError as error:
            failures[form] = error
            continue
        _record(path, number, certificate)
        return ratings.OPPOSITE[certificate.answer] if draw.negated and form != "played" else certificate.answer
    kinds = {type(error) for error in failures.values()}
    kind = next((kind for kind in (UndecidedError, GalleryError) if kind in kinds), InputError)
    reasons = "".join(f"\n  for the formula {_FORMS[form]}: {error}" for form, error in failures.items())
    raise kind(f"{name}: does not settle match {number}{reasons}")


def seek(path: Path, number: int, budget: Budget) -> None:
    """Search for a certificate of a match, and rate all matches on its formula. Raises UndecidedError without one."""
    draw = _draw(path, number)
    with transaction(path) as db:
        (proved,) = db.execute("SELECT proved FROM formulas WHERE sha256 = ?", (draw.formula,)).fetchone()
    # A negation is often harder than its formula, and a proof of either rates the match.
    forms: list[Form] = ["played", "unnegated"] if draw.negated and not proved else ["played"]
    deadline = time.monotonic() + budget.seconds
    for done, form in enumerate(forms):
        formula = instances.text_in_form(path, draw, form)
        share = max(deadline - time.monotonic(), 0.1) / (len(forms) - done)
        outcome, content = proving.seek(formula, dataclasses.replace(budget, seconds=share))
        if content is not None and outcome.proves:
            certificate = Certificate(content, "certificate", form, outcome.proves)
            return _record(path, number, certificate, keep=len(content) <= KEPT_BYTES)
    raise UndecidedError(outcome.reason)


def _record(path: Path, number: int, certificate: Certificate, keep: bool = True) -> None:
    with transaction(path, write=True) as db:
        records.add_proof(db, number, certificate)
        if keep:
            records.keep_certificate(db, number, certificate)


def _valid_model(text: bytes, output: bytes) -> list[int]:
    formula = reading.parse(text, "the formula").formula
    assert isinstance(formula, Cnf)
    try:
        model = [int(word) for line in re.findall(rb"(?m)^v (.*)", output) for word in line.split()]
    except ValueError:
        raise InputError("a v line holds something other than literals") from None
    if fault := instances.model_fault(formula, model):
        raise GalleryError(fault)
    return model


def _check(formula: bytes, content: bytes, name: str, budget: Budget) -> str:
    outcome = proving.check(formula, content, name, budget)
    if outcome.proves is None:
        raise {"invalid": GalleryError, "undecided": UndecidedError}.get(outcome.status, InputError)(outcome.reason)
    return outcome.proves


def _draw(path: Path, number: int) -> Draw:
    with transaction(path) as db:
        match = history.match(db, number) if 0 < number < 2**63 else None
    if match is None:
        raise InputError(f"{path}: no match {number} is over")
    return Draw(*(match[field.name] for field in dataclasses.fields(Draw)))
