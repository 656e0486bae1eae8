"""Try a tool's `trace`, `certificate` and `partial` commands on small formulas, as a certification track would."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from qbf_gallery.admission.trial import Sample, samples_for
from qbf_gallery.execute.executor import Result
from qbf_gallery.execute.single import SingleRuns
from qbf_gallery.statuses import NO_MOVE_IS_DUE
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.programs import Program, certification

PROOF_KEYS = ("trace", "certificate", "partial")
_CHECKING_S, _MEMORY_MIB, _TRACE_MIB = 60, 2048, 1024


def try_proofs(
    executor: SingleRuns, tool: Tool, find: Callable[[str], Program], seconds: float
) -> Iterator[tuple[bool, str]]:
    """Whether each trial passed, and its line. `find` gives the program behind one of the tool's keys."""
    for key in PROOF_KEYS:
        if tool.stages or not getattr(tool, key):
            continue
        program, certified = proof_program(key, find), 0
        for sample in samples_for(program):
            result = executor.run(program, sample.data, sample.format, seconds)
            passed, said = _judged(sample, result)
            certified += said == "certified"
            yield passed, f"{key}, {sample.format}, {sample.name}: {said}"
        if not certified:
            yield False, f"{key}: no answer was certified"


def proof_program(key: str, find: Callable[[str], Program]) -> Program:
    """A first move is checked by the tool itself, so that no other solver is needed."""
    parts = [find(key), find("command")] if key == "partial" else [find(key)]
    program = certification(parts, key, _CHECKING_S, _MEMORY_MIB, _TRACE_MIB, False)
    if parts[0].kind == "preprocessor":
        return replace(program, settings=program.settings | {"mode": "stages", "keys": [key], "shares": [1]})
    return program


def _judged(sample: Sample, result: Result) -> tuple[bool, str]:
    """Many tools have evidence for only one of the answers, so it is no fault to write none."""
    if not result.answer:
        return result.exit_code == 0 and not result.cause, result.cause or f"no answer ({result.status})"
    if result.answer != sample.answer:
        return False, f"answered {result.answer}, but it is {sample.answer}"
    attempts = (result.made or {}).get("attempts")
    if not attempts:
        return True, "no proof was written"
    attempt = attempts[0]
    if attempt.get("certified"):
        return True, "certified"
    if attempt.get("reason") == NO_MOVE_IS_DUE:
        return True, NO_MOVE_IS_DUE
    return attempt["failure"] == "no V lines", f"{attempt['failure']}: {attempt.get('reason', '')}".removesuffix(": ")
