"""From a trace to a validated certificate."""

import io
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from qbf_gallery.certificates.checking import check
from qbf_gallery.certificates.derivation import derive
from qbf_gallery.certificates.game import Subject
from qbf_gallery.certificates.leaves import trivial_proof
from qbf_gallery.certificates.limits import die_with_parent
from qbf_gallery.certificates.outcome import InvalidError, Outcome, Progress
from qbf_gallery.certificates.traces import Trace
from qbf_gallery.certificates.tracing import depqbf_trace_options
from qbf_gallery.certificates.writing import write
from qbf_gallery.errors import InputError, UndecidedError
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.conversion import convert

_COMPRESSED = (b"\x1f\x8b", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd")


def certify(
    formula: Cnf | Circuit,
    trace: Path,
    *,
    name: str | None = None,
    binary: bool = True,
    progress: Progress = lambda _: None,
) -> tuple[Outcome, bytes | None]:
    """The outcome and, if that is valid, the certificate. An unreadable trace raises InputError.

    `progress` is told, at each stage, what the outcome is if the work is cut short there.
    """
    so_far = Outcome("undecided", stage="proof", trace_bytes=trace.stat().st_size)
    progress(so_far)
    try:
        subject = Subject.of(formula)
        if subject.dependencies:
            raise InputError("a QRP trace cannot prove a DQBF; `check` validates a solver's Skolem functions for one")
        with trace.open("rb") as file:
            proof = Trace(file, name or str(trace))
            progress(so_far := replace(so_far, proof_steps=proof.steps, needed_steps=proof.needed))
            skolem = proof.skolem
            steps = trivial_proof(subject.game, skolem) or proof.needed_steps(subject.game.variables)
            strategy = derive(subject.game, skolem, steps)
        progress(so_far := replace(so_far, stage="extraction"))
        del proof, steps
        written = io.BytesIO()
        write(written, subject, skolem, strategy, binary)
        del strategy, subject
    except InvalidError as error:
        return replace(so_far, status="invalid", reason=str(error)), None
    except (UndecidedError, MemoryError) as error:
        return replace(so_far, reason="out of memory" if isinstance(error, MemoryError) else str(error)), None
    progress(so_far := replace(so_far, stage="validation"))
    certificate = written.getvalue()
    found = check(formula, certificate, "the extracted certificate")
    outcome = replace(found, proof_steps=so_far.proof_steps, needed_steps=so_far.needed_steps)
    return replace(outcome, trace_bytes=so_far.trace_bytes), certificate if found.status == "valid" else None


def seekable(trace: Path, scratch: Path) -> Path:
    """The trace itself, or a plain copy in `scratch` if it is compressed or a pipe."""
    with trace.open("rb") as file:
        if trace.is_file() and not file.peek(8).startswith(_COMPRESSED):
            return trace
        from xopen import xopen

        try:
            with xopen(file, "rb", threads=0) as source, (scratch / "trace").open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except Exception as error:  # each decompressor has errors of its own
            if isinstance(error, OSError) and error.errno:
                raise
            raise InputError(f"{trace}: it cannot be decompressed: {error}") from None
    return scratch / "trace"


def solve(formula: Cnf | Circuit, find_depqbf: Callable[[], Path], scratch: Path) -> Path:
    """Have DepQBF write a trace into `scratch`."""
    if isinstance(formula, Cnf) and formula.dependencies:
        raise InputError("DepQBF cannot solve a DQBF; `check` validates a solver's Skolem functions for one")
    depqbf, given, trace = find_depqbf(), scratch / "formula.qdimacs", scratch / "trace"
    given.write_bytes(convert(formula, "qdimacs"))
    with trace.open("wb") as file:
        command: list[str | Path] = [depqbf, *depqbf_trace_options(depqbf), given]
        ended = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=subprocess.PIPE,
            check=False,
            preexec_fn=die_with_parent,
        )
    if ended.returncode not in (10, 20):
        said = ended.stderr.decode(errors="replace").strip()[-300:]
        raise UndecidedError(f"DepQBF ended with status {ended.returncode} and no answer. {said}".strip())
    return trace
