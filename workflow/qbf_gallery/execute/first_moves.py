"""Partial certificates: the winner's first move is played, and a solver says whether the answer still holds."""

from qbf_gallery.certificates import moves
from qbf_gallery.execute.attempts import STOPPED, Attempt
from qbf_gallery.execute.executor import RunExecutor
from qbf_gallery.formulas.canonical import evident_answer
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.conversion import convert, to_cnf
from qbf_gallery.formulas.reading import parse
from qbf_gallery.formulas.substitution import assign
from qbf_gallery.statuses import NO_MOVE_IS_DUE
from qbf_gallery.store.records import Call
from qbf_gallery.tools.programs import Program

_INVALID = "invalid (V lines)"


def check_first_move(
    executor: RunExecutor, call: Call, output: bytes, answer: str, checker: Program
) -> tuple[Attempt, bytes]:
    """The attempt, and the log of the solver that checked it. If that was disturbed, `not_final` says how."""
    attempt: Attempt = {"certifier": checker.name, "partial": True}
    formula = parse(executor.objects.get(call.input), f"formula.{call.format}").formula
    cnf = to_cnf(formula) if isinstance(formula, Circuit) else formula
    block, literals = moves.first_block(cnf, answer), moves.in_output(output)
    if not block:
        return attempt | {"failure": "", "reason": NO_MOVE_IS_DUE}, b""
    if not literals:
        return attempt | {"failure": "no V lines"}, b""
    attempt["extracted"] = True
    if fault := _fault(literals, block):
        return attempt | {"failure": _INVALID, "reason": fault}, b""
    rest, log = assign(cnf, literals), b""
    found: str | None = evident_answer(rest)
    if not found:
        format = "dqdimacs" if rest.dependencies else "qdimacs"
        target, settings = checker.format_for(format), call.program.settings
        if not target:
            return attempt | {"failure": f"the checker cannot read {format}"}, b""
        outcome = executor.start(checker, convert(rest, target), target, settings["time"], settings["memory"])
        found, log, attempt["certify_s"] = outcome.answer, outcome.log, outcome.measurement.wall_s
        if not found:
            failure = STOPPED.get(outcome.status, "the checker failed")
            return attempt | {"failure": failure, "not_final": outcome.not_final}, log
    if found != answer:
        move = " ".join(map(str, literals[:50])) + (" and more" if len(literals) > 50 else "")
        return attempt | {"failure": _INVALID, "reason": f"after the move {move}, the formula is {found}"}, log
    return attempt | {"certified": True, "failure": ""}, log


def _fault(literals: list[int], block: set[int]) -> str:
    given = set(literals)
    for literal in literals:
        if abs(literal) not in block:
            return f"variable {abs(literal)} is not in the winner's first block"
        if -literal in given:
            return f"variable {abs(literal)} is given both values"
    return ""
