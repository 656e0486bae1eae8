"""A random modal formula as a benchmark."""

from qbf_gallery.errors import InputError
from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.generators.instance import Instance, Request
from qbf_gallery.generators.modal.drawing import draw
from qbf_gallery.generators.modal.formula import to_intohylo, to_lwb
from qbf_gallery.generators.modal.parameters import ModalParameters
from qbf_gallery.generators.modal.translation import to_qbf
from qbf_gallery.generators.modal.triviality import classify


def make(request: Request, parameters: ModalParameters) -> Instance:
    if request.format == "lwb" and parameters.boxes > 1:
        raise InputError(f"modal: LWB's syntax has one box, not {parameters.boxes}; use intohylo")
    formula = draw(parameters, request.size, request.rng)
    if request.format == "qdimacs":
        data = to_bytes(to_qbf(formula))
    else:
        data = (to_lwb if request.format == "lwb" else to_intohylo)(formula).encode()
    trivial = classify(formula)
    return Instance(
        data,
        "sat" if trivial.trivially_sat else "unsat" if trivial.propositionally_unsat else None,
        {"ratio": request.size / parameters.variables, **trivial._asdict()},
    )
