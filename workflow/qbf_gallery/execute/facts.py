"""What the pipeline remembers about a formula, so that it is parsed once."""

import hashlib
from typing import Any

from qbf_gallery.formulas.canonical import clause_set_hash, content_hash
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.reading import Reading
from qbf_gallery.store.objects import Objects


def remember(reading: Reading, objects: Objects | None) -> dict[str, Any]:
    """Store the file that tools are given, and describe it."""
    formula = reading.formula
    return {
        "input": _input_hash(reading, objects),
        "format": reading.format,
        "clause_set": (clause_set_hash(formula) if isinstance(formula, Cnf) else content_hash(formula))[:32],
        **reading.statistics(),
    }


def _input_hash(reading: Reading, objects: Objects | None) -> str:
    if objects:
        return objects.put_pieces(reading.pieces_for_solvers()) if reading.repairs else objects.put(reading.source)
    digest = hashlib.sha256()
    for piece in reading.pieces_for_solvers():
        digest.update(piece)
    return digest.hexdigest()
