"""Check that each record's status and answer follow from its exit code, its times and its log."""

import re
from collections.abc import Iterator, Mapping

from qbf_gallery.analysis.verdicts import OPPOSITE
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Record, Runs
from qbf_gallery.store.store import LOST_LOG, Store
from qbf_gallery.tools.programs import OUR_CERTIFIER, Program

_CUT = re.compile(r"^\[\d+ bytes left out\]$", re.MULTILINE)
_SINGLE_KINDS = ("solver", "preprocessor")
"""The kinds of program whose record and log are those of one process."""


def inconsistent_records(store: Store, runs: Runs, programs: Mapping[str, Program]) -> Iterator[str]:
    """`programs` are by identity. Of a build that is not among them, only the log and the times can be checked."""
    for record in runs:
        program = programs.get(record.tool)
        log = store.log(record.log)
        fault = "its log is missing" if log == LOST_LOG else _fault(record, log, program)
        if fault:
            name = program.name if program else record.tool
            yield f"the run {record.log} of {name} is on record as {record.answer or record.status}, but {fault}"


def _fault(record: Record, log: str, program: Program | None) -> str:
    if min(record.wall_s, record.cpu_s) < 0:
        return "it took a negative time"
    if record.status == Status.SOLVED:
        return _fault_of_answer(record, log, program) or _fault_of_certificates(record, program)
    if record.answer:
        return f"its status is {record.status}"
    if program is None or program.kind not in _SINGLE_KINDS:
        # A later step may have overruled the process, as when a trace is too large, and then the record says why.
        answered = log.endswith(tuple(f"[{answer}]\n" for answer in OPPOSITE))
        return "its log ends with an answer" if answered and not record.cause else ""
    if not log.endswith(f"[{record.cause or record.status}]\n"):
        return "its log ends otherwise"
    if record.status == Status.UNKNOWN and record.exit_code in map(program.exit_codes.get, OPPOSITE):
        return f"its exit code {record.exit_code} is an answer"
    # A run that was starved of its core is given up before it has had its time, and says so.
    ended_early = max(record.wall_s, record.cpu_s) < 0.9 * record.time and not record.not_final
    if record.status == Status.TIMEOUT and ended_early:
        return f"it took only {record.wall_s:g} of its {record.time:g} s"
    return ""


def _fault_of_answer(record: Record, log: str, program: Program | None) -> str:
    if record.answer not in OPPOSITE:
        return "it has no answer"
    single = program is not None and program.kind in _SINGLE_KINDS
    # The stages of an entry are timed one by one, and their sum may pass the limit by a moment.
    if record.wall_s > (record.time if single else 1.01 * record.time + 1):
        return f"it took {record.wall_s:g} s of {record.time:g}"
    if record.exit_code is None:
        return "it has no exit code"
    leaves = program.leaves() if program else []
    may_preprocess = not leaves or any(leaf.kind == "preprocessor" for leaf in leaves)
    if may_preprocess and record.exit_code == 0 and log.endswith(f"[{Status.SOLVED}]\n"):
        return ""  # The preprocessor's output was a constant formula.
    if leaves and not any(_answers(leaf, record, log) for leaf in leaves):
        return f"neither its exit code {record.exit_code} nor its output says so"
    noted = f"[{record.answer}]\n"
    return "" if (log.endswith(noted) if single else noted in log) else "its log ends otherwise"


def _fault_of_certificates(record: Record, program: Program | None) -> str:
    """A certificate that proves the answer is validated later. Without one, only another tool's word can certify."""
    attempts = (record.made or {}).get("attempts", ())
    for attempt in attempts:
        by_its_word = attempt["certifier"] != OUR_CERTIFIER and not attempt.get("proves")
        if by_its_word and program and attempt["certifier"] not in [part.name for part in program.parts[1:]]:
            return f"{attempt['certifier']} is none of its certifiers"
        if not by_its_word and bool(attempt.get("certified")) != (attempt.get("proves") == record.answer):
            return "whether it is certified does not follow from its certificate"
    return ""


def _answers(program: Program, record: Record, log: str) -> bool:
    if record.exit_code == program.exit_codes.get(record.answer):
        return True
    line = program.lines.get(record.answer)
    if line is None or record.exit_code == program.exit_codes.get(OPPOSITE[record.answer]):
        return False
    return bool(_CUT.search(log)) or any(own.strip().startswith(line.strip()) for own in log.splitlines())
