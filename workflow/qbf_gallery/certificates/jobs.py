"""The pieces of work that read formulas and proofs. Each takes files, so that it can be done in a process of its own.

A job is one of these functions with all its arguments given, except for the last one, which takes its progress.
"""

import contextlib
import io
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from qbf_gallery import files
from qbf_gallery.certificates import bundles, certifying, evidence, propositional, qrat, qrat_text
from qbf_gallery.certificates.bundles import Bundle, Rule, Step
from qbf_gallery.certificates.expansion import Expansion
from qbf_gallery.certificates.joining import join
from qbf_gallery.certificates.outcome import Answer, InvalidError, Outcome, Progress
from qbf_gallery.errors import GalleryError, InputError, UndecidedError
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.compression import decompressed
from qbf_gallery.formulas.reading import read
from qbf_gallery.formulas.refusal import naming
from qbf_gallery.formulas.writing import to_bytes

Form = Literal["aag", "aig", "zip", "any"]
"""How evidence is written. `any` is binary AIGER if it is just a set of functions, and otherwise a bundle."""

START = Outcome("undecided", stage="formula")
NO_FUNCTIONS = "the formula is false, but the proof gives no Herbrand functions; `-o CERT.zip` can hold it"
_HEAD_BYTES = 1 << 20


class Piece(NamedTuple):
    """A step of a bundle that lies in a file."""

    rule: Rule
    file: Path | None = None

    def step(self) -> Step:
        return Step(self.rule, self.file.read_bytes() if self.file else b"")


class Finding(NamedTuple):
    outcome: Outcome
    """It is valid only if the evidence for the whole formula has been checked."""
    answer: Answer | None = None
    """What the pieces claim, if they end the proof."""
    pieces: tuple[Piece, ...] = ()
    prefix: str = ""
    """For a formula that was written, the quantifier of each block, or `d` for a DQBF."""
    literals: int = 0
    """The size of an expansion that was not made."""


Job = Callable[[Progress], Finding]


def attempt(job: Job, progress: Progress = lambda _: None) -> Finding:
    """Do a job. If it fails for any other cause than its input, the outcome is neither valid nor invalid."""
    so_far = START

    def note(outcome: Outcome) -> None:
        nonlocal so_far
        so_far = outcome
        progress(outcome)

    try:
        return job(note)
    except InvalidError as error:
        outcome = replace(so_far, status="invalid", reason=str(error))
    except MemoryError:
        outcome = replace(so_far, reason="out of memory")
    except InputError as error:
        outcome = replace(so_far, status="unreadable", reason=str(error))
    except GalleryError as error:
        outcome = replace(so_far, reason=str(error))
    except OSError as error:  # A full disk says nothing about the proof.
        bad_name = isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError | PermissionError)
        reason = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
        outcome = replace(so_far, status="unreadable" if bad_name else "undecided", reason=reason)
    except Exception as error:  # Python would exit with 1, which here means invalid.
        traceback.print_exc()
        outcome = replace(so_far, reason=f"a fault in qbf-gallery: {error!r}")
    return Finding(outcome)


def check(formula: Path, certificate: Path, name: str, progress: Progress) -> Finding:
    subject = read(formula).formula
    progress(Outcome("undecided", stage="validation"))
    with naming(name):
        data = decompressed(certificate.read_bytes())
    return Finding(evidence.check_evidence(subject, data, name))


def certify(formula: Path, trace: Path, name: str, form: Form, output: Path, progress: Progress) -> Finding:
    """Turn a whole proof into evidence, which is written only if it is valid."""
    subject = read(formula).formula
    progress(Outcome("undecided", stage="proof"))
    with certifying.seekable(trace, name) as file:
        proof = _qrat_proof(file)
        if proof is None:
            so_far, bundle = certifying.extract(subject, file, name, form != "aag", progress)
            return _conclude(subject, bundle, so_far, form, output, progress) if bundle else Finding(so_far)
    # A QRAT proof does not say what it proves. A right guess spares us one pass over it.
    guess: Answer = "sat" if qrat_text.deletes_most(proof, len(evidence.clauses_of(subject).starts) - 1) else "unsat"
    so_far = Outcome("undecided", stage="proof", trace_bytes=len(proof))
    if form in ("zip", "any"):
        with contextlib.suppress(InputError):
            finding = _conclude(subject, Bundle(guess, [Step(Rule.QRAT, proof)]), so_far, form, output, progress)
            if finding.outcome.status == "valid":
                return finding
    return _conclude(subject, _qrat_bundle(subject, proof, name), so_far, form, output, progress)


def extract(formula: Path, trace: Path, binary: bool, folder: Path, progress: Progress) -> Finding:
    """The steps that a solver's trace gives, for `conclude`."""
    subject = read(formula).formula
    so_far, bundle = Outcome("undecided", stage="proof"), None
    progress(so_far)
    with certifying.seekable(trace, "the trace") as file:
        proof = _qrat_proof(file)
        if proof is None:
            so_far, bundle = certifying.extract(subject, file, "the trace", binary, progress)
        else:
            bundle = _qrat_bundle(subject, proof, "the trace")
    return _saved(so_far, bundle, folder) if bundle else Finding(so_far)


def adopt(formula: Path, certificate: Path, folder: Path, progress: Progress) -> Finding:
    """The steps of a solver's own certificate, for `conclude`."""
    outcome = check(formula, certificate, "the certificate", progress).outcome
    if outcome.proves is None:
        return Finding(outcome)
    data = decompressed(certificate.read_bytes())
    bundle = (
        bundles.unpack(data, "") if bundles.is_bundle(data) else Bundle(outcome.proves, [Step(Rule.FUNCTIONS, data)])
    )
    return _saved(Outcome("undecided"), bundle, folder)


def expand(formula: Path, most_literals: int, folder: Path, progress: Progress) -> Finding:
    """The steps that a SAT solver gives for the expansion, for `conclude`."""
    so_far = Outcome("undecided", stage="solving")
    progress(so_far)
    expansion = Expansion(evidence.clauses_of(read(formula).formula))
    if expansion.literals > most_literals:
        return Finding(replace(so_far, reason="the expansion needs a longer slice"), literals=expansion.literals)
    solved = propositional.solve(evidence.clauses_of(expansion.formula()))
    return _saved(so_far, solved._replace(steps=[Step(Rule.EXPANSION), *solved.steps]), folder)


def advance(formula: Path, piece: Piece | None, winner: Answer | None, output: Path, progress: Progress) -> Finding:
    """Write what a step leaves of the formula, for a solver. `conclude` checks the step, once the answer is known."""
    subject = read(formula).formula
    so_far = Outcome("undecided", stage="proof")
    progress(so_far)
    cnf, answer = evidence.clauses_of(subject), None
    if piece and piece.rule == Rule.QRAT:
        cnf = qrat.replay(cnf, piece.step().data, "the QRAT proof", None).remains
    elif piece and winner:
        cnf = evidence.after(cnf, piece.step(), winner, "the move")
    if piece:
        answer, cnf = evidence.plain_value(cnf), evidence.clauses_of(cnf)
    output.write_bytes(to_bytes(cnf if cnf.dependencies else replace(cnf, dependencies=None)))
    return Finding(so_far, answer, prefix="d" if cnf.dependencies else "".join(kind for kind, _ in cnf.blocks))


def conclude(
    formula: Path,
    pieces: Sequence[Piece],
    answer: Answer,
    so_far: Outcome,
    form: Form,
    output: Path,
    progress: Progress,
) -> Finding:
    """Put the pieces together as evidence, which is written only if it is valid."""
    bundle = Bundle(answer, [piece.step() for piece in pieces])
    return _conclude(read(formula).formula, bundle, so_far, form, output, progress)


def _qrat_proof(file: BinaryIO) -> bytes | None:
    """None for a trace of another kind."""
    if not qrat_text.looks_like_qrat(file.read(_HEAD_BYTES)):
        return None
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return file.read(min(size, qrat_text.MOST_BYTES + 1))


def _qrat_bundle(formula: Cnf | Circuit, proof: bytes, name: str) -> Bundle:
    """What the proof claims follows from what it leaves."""
    left = qrat.replay(evidence.clauses_of(formula), proof, name, None).remains
    answer = evidence.plain_value(left)
    if answer is None:
        clauses = len(left.starts) - 1
        raise UndecidedError(f"{name} is a partial proof, which leaves {clauses:,} clauses; try without --trace")
    return Bundle(answer, [Step(Rule.QRAT, proof)])


def _conclude(
    formula: Cnf | Circuit, bundle: Bundle, so_far: Outcome, form: Form, output: Path, progress: Progress
) -> Finding:
    only_functions = [step.rule for step in bundle.steps] == [Rule.FUNCTIONS]
    joined = False
    if form == "zip" or (form == "any" and not only_functions):
        data, name = bundles.pack(bundle), "the evidence"
    elif only_functions and so_far.needed_steps is not None:
        data, name = bundle.steps[0].data, "the extracted certificate"
    elif only_functions and form == "any":
        data, name = bundle.steps[0].data, "the certificate"
    else:
        so_far = replace(so_far, stage="extraction")
        progress(so_far)
        data, name, joined = join(formula, bundle, form != "aag"), "the joined certificate", True
    progress(replace(so_far, stage="validation"))
    outcome = certifying.with_sizes(evidence.check_evidence(formula, data, name), so_far)
    if outcome.status == "invalid" and joined and bundle.proves == "unsat":
        outcome = certifying.with_sizes(evidence.check_evidence(formula, bundles.pack(bundle), "the evidence"), so_far)
        if outcome.status == "valid":
            outcome = replace(outcome, status="undecided", proves=None, reason=NO_FUNCTIONS, stage="extraction")
    if outcome.status == "valid":
        files.write_bytes(output, data)
    return Finding(replace(outcome, refuted=False))


def _saved(so_far: Outcome, bundle: Bundle, folder: Path) -> Finding:
    pieces = []
    for number, step in enumerate(bundle.steps):
        file = folder / f"step-{number}"
        file.write_bytes(step.data)
        pieces.append(Piece(step.rule, file))
    return Finding(so_far, bundle.proves, tuple(pieces))
