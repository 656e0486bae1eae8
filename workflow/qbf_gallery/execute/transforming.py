"""Calls that make one formula from another: a preprocessor's, and our own conversions."""

import hashlib
import time
from collections.abc import Callable
from typing import Any

from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.facts import remember
from qbf_gallery.files import fingerprint
from qbf_gallery.formulas.canonical import evident_answer
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.negation import negation
from qbf_gallery.formulas.reading import FormulaError, Reading, parse
from qbf_gallery.formulas.scramble import scramble
from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Call
from qbf_gallery.tools.programs import Program


class Transformer:
    def __init__(self, executor: RunExecutor) -> None:
        self._executor = executor
        self._described: dict[bytes, dict[str, Any]] = {}

    def preprocess(self, call: Call) -> Result:
        result, output = self.start(call.program, call.input, call.format, call.time, call.memory)
        key = hashlib.sha256(output).digest()
        if result.status == Status.UNKNOWN and (facts := self._described.get(key)):
            return _noted(result, Status.SIMPLIFIED)._replace(made=facts)
        result, reading = self.judge(result, output, call.format)
        if reading:
            self._described[key] = remember(reading, self._executor.objects)
            result = result._replace(made=self._described[key])
        return result

    def start(
        self, program: Program, formula: str | bytes, format: str, seconds: float, memory: int
    ) -> tuple[Result, bytes]:
        outcome = self._executor.start(program, formula, format, seconds, memory, makes="output")
        output = self._executor.made("output") if outcome.status in (Status.UNKNOWN, Status.SOLVED) else None
        return Result.of(outcome), output.read_bytes() if output else b""

    def judge(self, result: Result, output: bytes, format: str) -> tuple[Result, Reading | None]:
        """The call's status in the light of its output, and the formula to go on with if there is one."""
        if result.status not in (Status.UNKNOWN, Status.SOLVED):
            return result, None
        try:
            reading = parse(output, f"output.{format}")
        except FormulaError as error:
            cause = f"its output is unusable: {error.reason}" if output else "it wrote no formula"
            return result if result.answer else _noted(result, Status.ERROR, cause), None
        answer = evident_answer(reading.formula)
        if result.answer and answer not in (None, result.answer):
            return _noted(result, Status.ERROR, f"it answered {result.answer}, but its output is {answer}"), None
        if result.answer or answer:
            return _noted(result, Status.SOLVED)._replace(answer=result.answer or str(answer)), None
        if reading.format != format:
            return _noted(result, Status.ERROR, f"it wrote {reading.format} for {format}"), None
        return _noted(result, Status.SIMPLIFIED), reading

    def convert(self, call: Call) -> Result:
        objects, recipe = (
            self._executor.objects,
            {"format": call.format, "target": call.format, **call.program.settings},
        )
        result, output = remade(objects.get(call.input), call.input, recipe)
        if result.status == Status.ERROR:
            return result
        if recipe["target"] == "smt2":
            facts = {"input": objects.put(output), "format": "smt2"}
        else:
            facts = remember(parse(output, f"formula.{recipe['target']}"), objects)
        return result._replace(made=facts | {"recipe": recipe})


def remade(data: bytes, digest: str, recipe: dict[str, Any]) -> tuple[Result, bytes]:
    """A formula converted, negated or scrambled. The same recipe always gives the same bytes."""
    format = recipe["format"]
    if recipe.get("negate"):
        return _timed(lambda: to_bytes(negation(parse(data, f"formula.{format}").formula)), format)
    if "seed" not in recipe:
        return converted(data, format, recipe["target"])
    seed = int(fingerprint(recipe["seed"], digest)[:15], 16)
    return _timed(lambda: to_bytes(scramble(parse(data, f"formula.{format}").formula, seed)), format)


def converted(data: bytes, format: str, target: str) -> tuple[Result, bytes]:
    return _timed(lambda: convert(parse(data, f"formula.{format}").formula, target), target)


def _timed(work: Callable[[], bytes], target: str) -> tuple[Result, bytes]:
    """An entry pays for this time. So a slow first try, which may have compiled our code, is repeated."""
    times: list[float] = []
    while not times or (len(times) == 1 and times[0] > 0.02):
        began = time.process_time()
        try:
            output = work()
        except FormulaError as error:
            return _noted(Result(Status.ERROR), Status.ERROR, f"conversion to {target} failed: {error.reason}"), b""
        times.append(time.process_time() - began)
    return Result(
        Status.CONVERTED, wall_s=min(times), cpu_s=min(times), log=f"[converted to {target}]\n".encode()
    ), output


def _noted(result: Result, status: Status, cause: str = "") -> Result:
    log = result.log.removesuffix(b"[unknown]\n")
    log += f"[{cause or status}]\n".encode() if cause or status != result.status else b""
    return result._replace(status=status, answer="", cause=cause, log=log)
