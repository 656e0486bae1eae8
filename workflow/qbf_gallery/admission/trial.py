"""Try a tool on small formulas whose values are known."""

from collections.abc import Iterator
from typing import NamedTuple

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.executor import Result
from qbf_gallery.execute.outcomes import USUAL_LINES
from qbf_gallery.execute.single import SingleRuns
from qbf_gallery.statuses import Status
from qbf_gallery.store.formulas import Formula
from qbf_gallery.tools.programs import Program

_RIGHT = "right"
_NO_ANSWER = "no answer"
HARMLESS = (_RIGHT, _NO_ANSWER, f"{_NO_ANSWER}: exit code 0", Status.TIMEOUT)
"""The findings of a trial that call for no warning."""
_ADMISSION_SECONDS = 2
_ADMISSION_SAMPLES = 2


class Sample(NamedTuple):
    name: str
    format: str
    answer: str
    text: str
    """With a semicolon for each line end."""

    @property
    def data(self) -> bytes:
        return (self.text.replace("; ", "\n") + "\n").encode()


_EQUAL = "3 = and(1, 2); 4 = and(-1, -2); 5 = or(3, 4)"
_TWO = "p cnf 4 4; a 1 2 0; d 3 1 0; d 4 2 0"
SAMPLES = [
    Sample("true", "qdimacs", "sat", "p cnf 2 2; a 1 0; e 2 0; 1 -2 0; -1 2 0"),
    Sample("false", "qdimacs", "unsat", "p cnf 3 3; e 1 0; a 2 0; e 3 0; 1 3 0; -1 2 0; 2 -3 0"),
    Sample("no universals", "qdimacs", "unsat", "p cnf 2 3; e 1 2 0; 1 2 0; -1 0; -2 0"),
    Sample("gaps in the numbers", "qdimacs", "sat", "c a comment; p cnf 9 2; a 4 0; e 9 0; 4 -9 0; -4 9 0"),
    Sample("a universal clause", "qdimacs", "unsat", "p cnf 3 2; a 1 2 0; e 3 0; 1 2 0; 3 0"),
    Sample("three blocks", "qdimacs", "sat", "p cnf 3 3; e 1 0; a 2 0; e 3 0; 1 2 0; -1 2 -3 0; -1 -2 3 0"),
    Sample("true", "qcir", "sat", f"#QCIR-G14; forall(1); exists(2); output(5); {_EQUAL}"),
    Sample("false", "qcir", "unsat", f"#QCIR-G14; exists(1); forall(2); output(5); {_EQUAL}"),
    Sample("a negated gate", "qcir", "sat", f"#QCIR-G14; forall(1); exists(2); output(6); {_EQUAL}; 6 = and(-5)"),
    Sample("complementary inputs", "qcir", "unsat", "#QCIR-G14; exists(1); output(2); 2 = and(1, -1)"),
    Sample("true", "dqdimacs", "sat", f"{_TWO}; 1 -3 0; -1 3 0; 2 -4 0; -2 4 0"),
    Sample("false", "dqdimacs", "unsat", f"{_TWO}; 2 -3 0; -2 3 0; 1 -4 0; -1 4 0"),
    Sample("no dependencies", "dqdimacs", "unsat", "p cnf 2 2; a 1 0; d 2 0; 1 -2 0; -1 2 0"),
]


def samples_for(program: Program) -> list[Sample]:
    """Those of the formats that it claims. A tool that takes SMT-LIB gets all, encoded."""
    samples = [sample for sample in SAMPLES if sample.format in program.formats or "smt2" in program.formats]
    return [sample for sample in samples if accepts(program, sample.data, sample.format)]


def accepts(program: Program, data: bytes, format: str) -> bool:
    """Whether a formula that belongs to no set lies in the program's fragment."""
    if not program.fragment:
        return True
    from qbf_gallery.formulas.reading import parse

    formula = Formula("", format=format).updated(parse(data, f"formula.{format}").statistics())
    return not program.fragment.on_shape_alone().objection(formula)


def try_out(
    executor: SingleRuns, program: Program, samples: list[Sample], seconds: float
) -> Iterator[tuple[Sample, Result, str]]:
    """Each sample with its result, and what is wrong if anything is."""
    for sample in samples:
        result = executor.run(program, sample.data, sample.format, seconds)
        if result.status == Status.SIMPLIFIED:
            fault = ""
        elif result.answer:
            fault = "" if result.answer == sample.answer else f"answered {result.answer}, but it is {sample.answer}"
        elif result.status == Status.UNKNOWN and not result.cause:
            fault = _NO_ANSWER if result.exit_code else f"{_NO_ANSWER}: exit code 0"
        else:
            fault = result.cause or result.status
        yield sample, result, fault


def admit(executor: SingleRuns, program: Program) -> dict[str, str]:
    """Try a tool before an edition's runs, and return what became of each sample.

    Two samples are enough for a tool that works on one of them. A tool that breaks down on all stops the edition.
    """
    findings: dict[str, str] = {}
    samples = samples_for(program) if program.kind != "certifier" else []
    works = not samples
    for count, (sample, result, fault) in enumerate(try_out(executor, program, samples, _ADMISSION_SECONDS), 1):
        findings.setdefault(sample.name, fault or _RIGHT)
        works = works or not _broke_down(program, sample, result)
        if result.status == Status.TIMEOUT or (works and count >= _ADMISSION_SAMPLES):
            break
    if works:
        return findings
    log = result.log.decode(errors="replace").splitlines()
    shown = "".join(f"\n    {line}" for line in (log[0], *log[1:-1][-10:]))
    doubt = f"\nThe cause may lie outside the tool: {result.not_final}." if result.not_final else ""
    raise GalleryError(
        f"tool {program.name} failed on all {len(samples)} tiny formulas of its trial, the last time with: {fault}"
        f"{shown}{doubt}\nMend it, or take it out of the edition. `qbf-gallery tools check` shows every try."
    )


def _broke_down(program: Program, sample: Sample, result: Result) -> bool:
    """A tool that prints the right answer before it fails does work, and its failures are results like any other."""
    if result.status not in (Status.ERROR, Status.MEMOUT):
        return False
    texts = [program.lines[sample.answer].encode()] if program.lines else USUAL_LINES[sample.answer]
    return not any(b"\n" + text in result.log for text in texts)
