"""From a trace to a validated certificate."""

import contextlib
import io
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from qbf_gallery.certificates.bundles import Bundle, Rule, Step
from qbf_gallery.certificates.checking import check
from qbf_gallery.certificates.derivation import derive
from qbf_gallery.certificates.game import Subject
from qbf_gallery.certificates.leaves import trivial_proof
from qbf_gallery.certificates.outcome import InvalidError, Outcome, Progress
from qbf_gallery.certificates.traces import Trace
from qbf_gallery.certificates.writing import write
from qbf_gallery.errors import InputError, UndecidedError
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf

_COMPRESSED = (b"\x1f\x8b", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd")


def certify(
    formula: Cnf | Circuit, trace: BinaryIO, name: str, binary: bool = True, progress: Progress = lambda _: None
) -> tuple[Outcome, bytes | None]:
    """The outcome and, if that is valid, the certificate. An unreadable trace raises InputError.

    `progress` is told, at each stage, what the outcome is if the work is cut short there.
    """
    so_far, functions = extract(formula, trace, name, binary, progress)
    if functions is None:
        return so_far, None
    certificate = functions.steps[0].data
    found = with_sizes(check(formula, certificate, "the extracted certificate"), so_far)
    return found, certificate if found.status == "valid" else None


def extract(
    formula: Cnf | Circuit, trace: BinaryIO, name: str, binary: bool, progress: Progress
) -> tuple[Outcome, Bundle | None]:
    """The outcome so far and, if the proof holds, functions that are yet to be validated."""
    so_far = Outcome("undecided", stage="proof", trace_bytes=trace.seek(0, io.SEEK_END))
    progress(so_far)
    try:
        subject = Subject.of(formula)
        if subject.dependencies:
            raise InputError("a QRP trace cannot prove a DQBF; `check` validates a solver's Skolem functions for one")
        proof = Trace(trace, name)
        progress(so_far := replace(so_far, proof_steps=proof.steps, needed_steps=proof.needed))
        skolem = proof.skolem
        steps = trivial_proof(subject.game, skolem) or proof.needed_steps(subject.game.variables)
        strategy = derive(subject.game, skolem, steps)
        progress(so_far := replace(so_far, stage="extraction"))
        del proof, steps
        written = io.BytesIO()
        write(written, subject, skolem, strategy, binary)
    except InvalidError as error:
        return replace(so_far, status="invalid", reason=str(error)), None
    except (UndecidedError, MemoryError) as error:
        return replace(so_far, reason="out of memory" if isinstance(error, MemoryError) else str(error)), None
    progress(so_far := replace(so_far, stage="validation"))
    return so_far, Bundle("sat" if skolem else "unsat", [Step(Rule.FUNCTIONS, written.getvalue())])


def with_sizes(outcome: Outcome, earlier: Outcome) -> Outcome:
    """The outcome, with the sizes of the trace from which its functions were extracted."""
    return replace(
        outcome, proof_steps=earlier.proof_steps, needed_steps=earlier.needed_steps, trace_bytes=earlier.trace_bytes
    )


@contextlib.contextmanager
def seekable(trace: Path, name: str) -> Iterator[BinaryIO]:
    """The trace itself or, if it is compressed or a pipe, a plain copy. The copy has no name, so it cannot be left."""
    with trace.open("rb") as file:
        if trace.is_file() and not file.peek(8).startswith(_COMPRESSED):
            yield file
            return
        from xopen import xopen

        with tempfile.TemporaryFile() as copy:
            try:
                with xopen(file, "rb", threads=0) as source:
                    shutil.copyfileobj(source, copy)
            except Exception as error:  # Each decompressor has errors of its own.
                if isinstance(error, OSError) and error.errno:
                    raise
                raise InputError(f"{name}: it cannot be decompressed: {error}") from None
            copy.seek(0)
            yield copy
