"""Seeking evidence for one formula: on request, or as a call of an edition."""

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.certificates.jobs import Form
from qbf_gallery.certificates.outcome import Outcome
from qbf_gallery.certificates.tracing import catalogue_members, portfolio
from qbf_gallery.execute import machine
from qbf_gallery.execute.attempts import attempt_of, log_line
from qbf_gallery.execute.checker import OUT_OF_TIME, Checker
from qbf_gallery.execute.executor import Result, RunExecutor
from qbf_gallery.execute.portfolio import Budget, Search
from qbf_gallery.execute.supervision import Supervisor
from qbf_gallery.statuses import Status
from qbf_gallery.store.objects import Objects
from qbf_gallery.store.records import Call
from qbf_gallery.tools import environments
from qbf_gallery.tools.programs import OUR_CERTIFIER

DISK_MIB = 4096


class Sought(NamedTuple):
    outcome: Outcome
    evidence: bytes | None = None
    """Given only if the outcome is valid. `check_evidence` has accepted these very bytes."""
    route: str = ""


def seek_evidence(
    formula: Path | bytes,
    seconds: float,
    memory_mib: int | None = None,
    disk_mib: int = DISK_MIB,
    form: Form = "any",
    tell: Callable[[float, str], None] = lambda _seconds, _line: None,
) -> Sought:
    """Run the portfolio on a formula of any format. All the work is done in other processes, and no file is left.

    It never takes more than half of the free space in `TMPDIR`. `tell` hears how each slice of time ended.
    """
    program = portfolio(catalogue_members())
    environments.build(Path(part.environment) for part in program.parts if part.environment)
    with Checker() as checker, contextlib.ExitStack() as stack:
        # All files lie in the checker's home, which its process deletes even if this one is killed.
        folder, tools_home = checker.folder.with_name("search"), checker.folder.with_name("tools")
        folder.mkdir()
        tools_home.mkdir()
        if isinstance(formula, bytes):
            (folder / "formula").write_bytes(formula)
            formula = folder / "formula"
        disk_mib = min(disk_mib, shutil.disk_usage(folder).free // 2**20 // 2)
        budget = Budget(seconds, memory_mib or machine.memory_mib(), disk_mib)
        executor = RunExecutor(stack.enter_context(Supervisor(tools_home)), Objects(folder), disk_mib)
        search = Search(executor, checker, program, formula, "", budget, folder, form, tell)
        outcome = search.run()
        return Sought(outcome, search.evidence.read_bytes() if search.evidence else None, search.route)


def run_portfolio(executor: RunExecutor, checker: Checker, call: Call, formula: Path) -> Result:
    """The search is no solver, so its record has no answer. What it proves is in its attempt.

    The formula lies in a folder that the search may use.
    """
    lines: list[str] = []

    def tell(seconds: float, line: str) -> None:
        lines.append(f"{seconds:.1f} s: {line}\n")

    budget = Budget(call.time, call.memory, min(DISK_MIB, executor.starter.quota_mib))
    search = Search(executor, checker, call.program, formula, call.format, budget, formula.parent, tell=tell)
    outcome = search.run()
    attempt = attempt_of(outcome, search.evidence, outcome.proves or "", executor.objects)
    attempt |= {"certifier": OUR_CERTIFIER, "certify_s": search.spent_s}
    status = Status.UNKNOWN
    if outcome.reason == OUT_OF_TIME:
        status = Status.TIMEOUT
    elif "out of memory" in outcome.reason:
        status = Status.MEMOUT
    return Result(
        status,
        wall_s=search.spent_s,
        cpu_s=search.cpu_s,
        memory_mib=search.memory_mib,
        log="".join(lines).replace(f"{formula.parent}/", "").encode() + log_line(attempt),
        made={"attempts": [attempt]},
    )
