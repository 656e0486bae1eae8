"""Seeking evidence for a formula along many routes, in growing slices of time.

A *position* is the formula, or what some steps leave of it. A *route* is one way to go on from a position: a solver
that writes a proof, an expansion for the SAT solver, or a preprocessor or a first move that leads to a new position.
No tool is trusted. What a route finds counts only once the checker has accepted it for the formula itself.
"""

import functools
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.certificates import jobs, moves
from qbf_gallery.certificates.bundles import Rule
from qbf_gallery.certificates.jobs import Finding, Form, Job, Piece
from qbf_gallery.certificates.outcome import Answer, Outcome
from qbf_gallery.execute.checker import OUT_OF_TIME, Checker
from qbf_gallery.execute.executor import RunExecutor
from qbf_gallery.execute.outcomes import NotStarted
from qbf_gallery.execute.supervision import Measurement
from qbf_gallery.statuses import Status
from qbf_gallery.tools.programs import Program

_FIRST_SLICE_S = 0.2
_GROWTH = 3
_EXPANDED_LITERALS_PER_S = 2_000_000
_LEAST_S = 0.01
_DISK = "out of disk space"
_SOLVING = Outcome("undecided", stage="solving")


class Budget(NamedTuple):
    seconds: float
    """For all routes and all checking together. It may be infinite."""
    memory_mib: int
    disk_mib: int


@dataclass
class Position:
    subject: Path
    """The formula that functions speak of."""
    given: Path
    """The same in clauses, for solvers."""
    prefix: str
    pieces: tuple[Piece, ...] = ()
    name: str = ""
    winner: Answer | None = None
    """After a move, only this answer says something about the formula."""


@dataclass
class Route:
    name: str
    position: Position
    go: Callable[["Route"], bool]
    """Takes one slice, and tells whether a longer one could help."""
    weight: float = 1.0
    """Its slices are so many times as long as those of other routes in the same round."""
    round: int = 0

    @property
    def seconds(self) -> float:
        return _FIRST_SLICE_S * self.weight * _GROWTH**self.round


@dataclass
class Search:
    """One search for one formula. Its files are in `folder`."""

    executor: RunExecutor
    checker: Checker
    portfolio: Program
    formula: Path
    format: str
    budget: Budget
    folder: Path
    form: Form = "any"
    tell: Callable[[float, str], None] = lambda _seconds, _line: None
    """Hears how each slice ended, and how much time is spent."""
    spent_s: float = 0.0
    cpu_s: float = 0.0
    memory_mib: float = 0.0
    evidence: Path | None = None
    route: str = ""
    """The one that found the evidence."""
    _routes: list[Route] = field(default_factory=list)
    _outcome: Outcome = _SOLVING
    _limits_met: set[str] = field(default_factory=set)
    _files: int = 0

    def run(self) -> Outcome:
        start = self._advance(self.formula, None, None)
        if not start.prefix:
            return start.outcome
        self._open(Position(self.formula, self._keep(self.checker.folder / "left"), start.prefix))
        while self._routes and not self.evidence and self._left() > _LEAST_S:
            route = min(self._routes, key=lambda route: route.round)
            self._routes.remove(route)
            if route.go(route):
                route.round += 1
                self._routes.append(route)
        if self.evidence or self._outcome.reason:
            return self._outcome
        if self._left() <= _LEAST_S:
            return replace(self._outcome, reason=OUT_OF_TIME)
        return replace(self._outcome, reason=", ".join(sorted(self._limits_met)) or "no route leads to a proof")

    def _open(self, position: Position, round: int = 0) -> None:
        """Add the routes from a position. They come before older ones, since its formula is likely to be easier."""
        rules = [piece.rule for piece in position.pieces]
        routes = [Route("expansion", position, self._expand)]
        for key, program in zip(self.portfolio.settings["keys"], self.portfolio.parts, strict=True):
            weight = 1.0
            if key == "certificate":
                go, useful = self._ask_for_certificate, self._format(position) in program.formats
            elif position.prefix == "d" or "qdimacs" not in program.formats:
                continue
            elif program.kind == "preprocessor":
                go, useful, weight = self._preprocess, Rule.QRAT not in rules[-1:], 5.0
            elif key == "partial":
                go, useful, weight = self._move, Rule.MOVE not in rules and position.prefix != "e", 2.0
            else:
                go, useful = self._trace, True
            if useful:
                routes.append(Route(program.name, position, functools.partial(go, program), weight))
        # Functions from a trace come with hints, so they are the quickest to check.
        routes.insert(0 if position.pieces else 1, routes.pop(0))
        for route in routes:
            route.name, route.round = position.name + route.name, round
        self._routes[:0] = routes

    def _format(self, position: Position) -> str:
        return "qdimacs" if position.pieces else self.format

    def _trace(self, program: Program, route: Route) -> bool:
        status, _, trace = self._start(program, route, route.position.given, "qdimacs", "trace")
        if status == Status.SOLVED and trace:
            binary = self.form != "aag" or bool(route.position.pieces)
            job = functools.partial(jobs.extract, route.position.subject, trace, binary, self.checker.folder)
            self._found(route, self._do(job))
        if trace:
            trace.unlink()
        return status == Status.TIMEOUT

    def _ask_for_certificate(self, program: Program, route: Route) -> bool:
        position = route.position
        status, _, file = self._start(program, route, position.subject, self._format(position), "certificate")
        if status == Status.SOLVED and file:
            job = functools.partial(jobs.adopt, position.subject, file, self.checker.folder)
            finding = self._do(job, _GROWTH * route.seconds)
            self._found(route, finding)
            status = Status.TIMEOUT if finding.outcome.reason == OUT_OF_TIME else status
        if file:
            file.unlink()
        return status == Status.TIMEOUT

    def _expand(self, route: Route) -> bool:
        most = int(_EXPANDED_LITERALS_PER_S * route.seconds)
        finding = self._do(
            functools.partial(jobs.expand, route.position.subject, most, self.checker.folder), route.seconds
        )
        self._found(route, finding)
        return finding.literals > 0 or finding.outcome.reason == OUT_OF_TIME

    def _preprocess(self, program: Program, route: Route) -> bool:
        status, _, proof = self._start(program, route, route.position.given, "qdimacs", "trace")
        if status in (Status.SOLVED, Status.UNKNOWN) and proof:
            self._step(route, Piece(Rule.QRAT, self._keep(proof)), route.position.winner)
        elif proof:
            proof.unlink()
        return status == Status.TIMEOUT

    def _move(self, program: Program, route: Route) -> bool:
        status, answer, output = self._start(program, route, route.position.given, "qdimacs", "output")
        moves_first = status == Status.SOLVED and (answer == "sat") == route.position.prefix.startswith("e")
        if moves_first and output and (literals := moves.in_output(output.read_bytes())):
            output.write_bytes(moves.to_text(literals))
            self._step(route, Piece(Rule.MOVE, self._keep(output)), "sat" if answer == "sat" else "unsat")
        return status == Status.TIMEOUT

    def _step(self, route: Route, piece: Piece, winner: Answer | None) -> None:
        finding = self._advance(route.position.given, piece, winner)
        if not finding.prefix:
            self.tell(self.spent_s, f"{route.name}: {finding.outcome.reason}")
            return
        left, pieces = self._keep(self.checker.folder / "left"), (*route.position.pieces, piece)
        position = Position(left, left, finding.prefix, pieces, f"{route.name}, then ", winner)
        if finding.answer:
            self._found(replace(route, position=position), finding)
        else:
            self._open(position)

    def _advance(self, formula: Path, piece: Piece | None, winner: Answer | None) -> Finding:
        return self._do(functools.partial(jobs.advance, formula, piece, winner, self.checker.folder / "left"))

    def _found(self, route: Route, finding: Finding) -> None:
        """Have a route's last steps checked, together with those that led to its position."""
        position = route.position
        if finding.answer is None:
            self.tell(self.spent_s, f"{route.name}: {finding.outcome.reason}")
        elif position.winner not in (None, finding.answer):
            self._close(position, "the move does not win")
        else:
            pieces = [*position.pieces, *(Piece(rule, file and self._keep(file)) for rule, file in finding.pieces)]
            is_search = self.form in ("aig", "aag") and [piece.rule for piece in pieces] != [Rule.FUNCTIONS]
            output = self.checker.folder / "evidence"
            job = functools.partial(
                jobs.conclude, self.formula, pieces, finding.answer, finding.outcome, self.form, output
            )
            self._routes.insert(0, Route(route.name, position, functools.partial(self._conclude, job, is_search), 15.0))

    def _conclude(self, job: Job, is_search: bool, route: Route) -> bool:
        """Checking a bundle or hints takes linear time. Joined functions need a search, which gets only a slice."""
        outcome = self._do(job, route.seconds if is_search else self._left()).outcome
        self.tell(self.spent_s, f"{route.name}: {outcome.status}: {outcome.reason}")
        if outcome.status == "valid":
            self.evidence, self.route, self._outcome = self._keep(self.checker.folder / "evidence"), route.name, outcome
        elif outcome.reason == jobs.NO_FUNCTIONS:
            self._outcome = outcome
            self._routes = [other for other in self._routes if _may_give_herbrand(other)]
        elif outcome.status == "invalid" and route.position.pieces and outcome.stage == "proof":
            self._close(route.position, "its steps cannot be checked")
        return outcome.reason == OUT_OF_TIME

    def _close(self, position: Position, why: str) -> None:
        self.tell(self.spent_s, f"{position.name.removesuffix(', then ')}: {why}")
        count = len(position.pieces)
        self._routes = [route for route in self._routes if route.position.pieces[:count] != position.pieces]

    def _start(
        self, program: Program, route: Route, formula: Path, format: str, makes: str
    ) -> tuple[Status, str, Path | None]:
        seconds, memory = min(route.seconds, self._left()), self.budget.memory_mib
        try:
            outcome = self.executor.start(
                program, formula.read_bytes(), format, seconds, memory, makes, quota_mib=self._disk_left()
            )
        except NotStarted as error:
            self.tell(self.spent_s, f"{route.name}: {error}")
            return Status.ERROR, "", None
        self._charge(outcome.measurement)
        status = Status.TIMEOUT if outcome.measurement.stopped == "starved" else outcome.status
        said = outcome.answer or outcome.cause or ("no answer" if status != Status.UNKNOWN else "done")
        self.tell(self.spent_s, f"{route.name}: {said} after {outcome.measurement.wall_s:.1f} s")
        return status, outcome.answer, self.executor.made(makes)

    def _do(self, job: Job, seconds: float = float("inf")) -> Finding:
        seconds = max(min(seconds, self._left()), _LEAST_S)
        finding, measurement = self.checker.do(job, seconds, self.budget.memory_mib, self._disk_left())
        self._charge(measurement)
        return finding

    def _charge(self, measurement: Measurement) -> None:
        self.spent_s += measurement.wall_s + measurement.grace_s
        self.cpu_s += measurement.cpu_s
        self.memory_mib = max(self.memory_mib, measurement.memory_mib)
        if measurement.stopped in ("memout", "quota"):
            self._limits_met.add("out of memory" if measurement.stopped == "memout" else _DISK)

    def _left(self) -> float:
        return self.budget.seconds - self.spent_s

    def _disk_left(self) -> int:
        kept = sum(file.stat().st_size for file in self.folder.iterdir())
        return max(self.budget.disk_mib - (kept >> 20), 1)

    def _keep(self, file: Path) -> Path:
        self._files += 1
        return Path(shutil.move(file, self.folder / f"file-{self._files}"))


def _may_give_herbrand(route: Route) -> bool:
    return all(piece.rule == Rule.MOVE for piece in route.position.pieces)
