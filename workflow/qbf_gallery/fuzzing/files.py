"""Shrink a user's file on which a tool crashes or is wrong."""

import functools
import time
from pathlib import Path

from qbf_gallery.errors import GalleryError, InputError, UndecidedError
from qbf_gallery.execute.executor import RunExecutor
from qbf_gallery.execute.single import SingleRuns
from qbf_gallery.files import write_bytes
from qbf_gallery.formulas.compression import check_size, decompressed
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.formulas.reading import FormulaError, Reading, parse
from qbf_gallery.formulas.refusal import naming
from qbf_gallery.fuzzing import truth
from qbf_gallery.fuzzing.faults import Fault
from qbf_gallery.fuzzing.reducing import Reducer
from qbf_gallery.fuzzing.subject import Subject
from qbf_gallery.fuzzing.symptoms import Command, Kind, Valuer, run_executor
from qbf_gallery.tools.provision import provide

_FORMATS = ("qdimacs", "qcir", "dqdimacs")


def shrink_file(path: Path, subject: Subject, seconds: float, hang_s: float | None, target: Path | None) -> str:
    """Write the shrunk formula to `target`, or else to a new file in the working folder. Returns what came of it."""
    data, format, reading = _load(path, subject)
    with run_executor() as executor:
        fault = _shrunk_fault(executor, subject, data, format, reading, seconds, hang_s)
    target = target or _new_file(format)
    write_bytes(target, fault.shrunk.data)
    sizes = f"{len(fault.shrunk.data):,} of {len(data):,} bytes are left"
    said = f"{target}: {sizes}\n{subject.program.name}: {fault.describe()}\n{fault.evidence()}".rstrip()
    if fault.is_outside:
        said += "\nThe tool need not accept such a file, and an edition would cleanse it first."
    if fault.is_unproved:
        raise UndecidedError(said)
    return said


def _load(path: Path, subject: Subject) -> tuple[bytes, str, Reading | None]:
    """The file's text, its format, and its reading unless that is refused."""
    with naming(str(path)):
        check_size(path.stat().st_size, path.stat().st_size)
        data = decompressed(path.read_bytes())
    try:
        reading = parse(data, str(path))
    except FormulaError:
        named = [format for format in _FORMATS if f".{format}" in path.suffixes]
        if not named or named[0] not in subject.program.formats:
            raise
        return data, named[0], None
    if not subject.accepts(data, reading.format):
        raise InputError(f"{path} is not among the formulas that {subject.program.name} `accepts`")
    return data, reading.format, reading


def _shrunk_fault(
    executor: RunExecutor,
    subject: Subject,
    data: bytes,
    format: str,
    reading: Reading | None,
    seconds: float,
    hang_s: float | None,
) -> Fault:
    name, began = subject.program.name, time.monotonic()
    valuer = _with_second_solver(SingleRuns(executor), subject.base, seconds / 4)
    value = functools.cache(lambda: valuer(Draft.of(reading.formula)) if reading else "")
    answer = ""
    for key, program in subject.programs.items():
        if key != "command" and not (answer and program.format_for(format)):
            continue
        command = Command(executor, program, key, valuer)
        seen = command.observe(data, format, hang_s or seconds, value)
        answer = answer or seen.result.answer
        if seen.symptom and seen.symptom.kind == Kind.HANG and not hang_s:
            if key == "command":
                raise UndecidedError(f"{name} did not end within {seconds:g} s; raise --time, or give --hang")
        elif seen.symptom:
            reducer = Reducer(command, seen, format, subject.accepts, hang_s or seconds)
            if fault := reducer.fault(reducer.shrink_file(reading, seconds - (time.monotonic() - began))):
                return fault
            raise GalleryError(f"{name} is right on the shrunk formula; the solver that disagreed with it is wrong")
    if answer and not value():
        raise UndecidedError(f"{name} says {answer} and does not fail, but the formula's value could not be found")
    raise GalleryError(
        f"{name} does not fail on this formula" + (f": it says {answer}, as it should" if answer else "")
    )


def _with_second_solver(runs: SingleRuns, base: str, seconds: float) -> Valuer:
    """Where a formula is too hard for us, a solver of another family steers. It is no evidence."""
    program = functools.cache(provide)

    def value(draft: Draft) -> str:
        if answer := truth.value(draft):
            return answer
        first, second = ("z3", "cvc5") if draft.format == "dqdimacs" else ("depqbf", "caqe")
        cleansed = parse(draft.plain_text().encode(), f"formula.{draft.format}").for_solvers()
        return runs.run(program(second if base == first else first), cleansed, draft.format, seconds).answer

    return value


def _new_file(format: str) -> Path:
    path, number = Path(f"shrunk.{format}"), 1
    while path.exists():
        number += 1
        path = Path(f"shrunk-{number}.{format}")
    return path
