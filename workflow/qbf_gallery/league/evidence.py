"""Settling a match afterwards, by a certificate or a model."""

import dataclasses
import hashlib
import re
from pathlib import Path

from qbf_gallery.certificates import checking
from qbf_gallery.errors import GalleryError, InputError, UndecidedError
from qbf_gallery.formulas import reading
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.league import history, instances, records
from qbf_gallery.league.database import transaction


def played_text(path: Path, number: int) -> bytes:
    text = _played_text(path, _draw(path, number))
    if text is None:
        raise GalleryError(f"match {number} was scrambled by another release, which alone can write its formula again")
    return text


def submit(path: Path, number: int, certificate: Path, seconds: float) -> str:
    """Check a certificate of a match's formula, as played or as in the pool, and rate all matches on that formula."""
    draw, content = _draw(path, number), certificate.read_bytes()
    forms = {"as in the pool": instances.original_formula(path, draw)}
    if played := _played_text(path, draw):
        forms = {"as played": reading.parse(played, draw.name).formula} | forms
    is_model = draw.kind == "sat" and not content.startswith(b"aig ") and re.search(rb"(?m)^v ", content)
    failures: dict[str, GalleryError] = {}
    for form, formula in forms.items():
        try:
            if is_model:
                answer = _check_model(formula, content)
            else:
                answer = _check_certificate(formula, content, certificate, seconds)
        except GalleryError as error:
            failures[form] = error
            continue
        with transaction(path, write=True) as db:
            records.add_proof(db, draw.formula, answer, "model" if is_model else "certificate")
        return answer
    kinds = {type(error) for error in failures.values()}
    kind = next((kind for kind in (UndecidedError, GalleryError) if kind in kinds), InputError)
    reasons = "".join(f"\n  for the formula {form}: {error}" for form, error in failures.items())
    raise kind(f"{certificate}: does not settle match {number}{reasons}")


def _check_model(formula: Cnf | Circuit, output: bytes) -> str:
    assert isinstance(formula, Cnf)
    try:
        model = [int(word) for line in re.findall(rb"(?m)^v (.*)", output) for word in line.split()]
    except ValueError:
        raise InputError("a v line holds something other than literals") from None
    if fault := instances.model_fault(formula, model):
        raise GalleryError(fault)
    return "sat"


def _check_certificate(formula: Cnf | Circuit, content: bytes, certificate: Path, seconds: float) -> str:
    outcome = checking.check(formula, content, str(certificate), seconds=seconds)
    if outcome.proves is None:
        raise {"invalid": GalleryError, "undecided": UndecidedError}.get(outcome.status, InputError)(outcome.reason)
    return outcome.proves


def _draw(path: Path, number: int) -> records.Draw:
    with transaction(path) as db:
        match = history.match(db, number) if 0 < number < 2**63 else None
    if match is None:
        raise InputError(f"{path}: no match {number} is over")
    return records.Draw(*(match[field.name] for field in dataclasses.fields(records.Draw)))


def _played_text(path: Path, draw: records.Draw) -> bytes | None:
    text = instances.text_of(instances.played_formula(path, draw), draw.kind)
    return text if hashlib.sha256(text).hexdigest() == draw.played_sha256 else None
