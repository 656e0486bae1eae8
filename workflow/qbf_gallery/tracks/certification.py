"""`kind: certification`: each solver solves with a proof, and its answer is then certified."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from qbf_gallery.demand.requests import Run
from qbf_gallery.statuses import Stage
from qbf_gallery.tools.model import Names, Tool
from qbf_gallery.tools.programs import OUR_CERTIFIER, Program, certification
from qbf_gallery.tracks.judged import JudgedTrack, Table
from qbf_gallery.tracks.track import Contest, ToolList
from qbf_gallery.values import Limits, Mebibytes, Mistake, Place

PROOF_COMMANDS = ("trace", "certificate", "partial")
# Our checker's limits, unless the edition says otherwise. The time does not follow the solvers' limit, since it is part
# of a certification's identity.
CERTIFY_SECONDS, LEAST_CERTIFY_MIB = 600.0, 2048

_COLUMNS = [
    *("formula", "family", "solver", "certifier", "repetition", "status", "answer", "extracted", "certified"),
    *("partial", "failure", "reason", "proof_steps", "needed_steps", "trace_bytes", "certificate_bytes"),
    *("certificate_gates", "certify_s", "certificate", "trace", "log"),
]


def proof_command(tool: Tool) -> str:
    """The key of the command with which a solver enters certification tracks."""
    return next((key for key in PROOF_COMMANDS if getattr(tool, key)), "")


class CertificationTrack(Contest):
    stage = Stage.CERTIFY

    certifiers: Names = []
    certify: Limits = Limits()
    trace_limit: Mebibytes = 4096
    keep_traces: bool = False
    checker: str = "depqbf"

    def tool_lists(self) -> list[ToolList]:
        certifiers = ToolList("certifiers", self.certifiers, "certifier")
        return [*super().tool_lists(), certifiers, ToolList("checker", [self.checker], "solver")]

    def check(self, place: Place, tools: Mapping[str, Tool]) -> None:
        for name in self.solvers:
            if not proof_command(tools[name]):
                raise Mistake((*place, "solvers"), f"'{name}' has no `trace`, `certificate` or `partial` command")
        super().check(place, tools)

    def commands(self, tools: Mapping[str, Tool]) -> list[tuple[str, str]]:
        commands = [(name, "command") for name in self.certifiers]
        if any(proof_command(tools[name]) == "partial" for name in self.solvers):
            commands.append((self.checker, "command"))
        return commands + [(name, proof_command(tools[name])) for name in self.solvers]

    def program(
        self, name: str, tools: Mapping[str, Tool], find: Callable[[str, str], Program], outer: Limits
    ) -> Program:
        mode = proof_command(tools[name])
        others = {"trace": self.certifiers, "partial": [self.checker]}.get(mode, [])
        parts = [find(name, mode), *(find(other, "command") for other in others)]
        seconds = self.certify.time or CERTIFY_SECONDS
        _, solving_memory = self.settings(outer)[0]
        memory = self.certify.memory or max(solving_memory, LEAST_CERTIFY_MIB)
        return certification(parts, mode, seconds, memory, self.trace_limit, self.keep_traces)

    def tables(self, judged: JudgedTrack, runs: list[Run]) -> dict[str, Table]:
        rows = list(_certificate_rows(runs))
        certificates = {column: [row.get(column) for row in rows] for column in _COLUMNS}
        return {"runs": judged.runs_table(runs), "certificates": certificates}


def _certificate_rows(runs: list[Run]) -> Iterator[dict[str, Any]]:
    """A row for each run and certifier."""
    for run in runs:
        record, program = run.record, run.call.program
        made = record.made or {}
        partial = program.settings["mode"] == "partial"
        certifiers = [part.name for part in program.parts[1:]]
        if not partial:
            certifiers.insert(0, OUR_CERTIFIER)
        row = {
            "formula": run.formula.name,
            "family": run.formula.family,
            "solver": run.solver,
            "repetition": run.call.repetition,
            "status": record.status,
            "answer": record.answer,
            "extracted": False,
            "certified": False,
            "partial": partial,
            "reason": record.cause,
            "trace_bytes": made.get("trace_bytes"),
            "trace": made.get("trace"),
            "log": record.log,
        }
        attempts = {attempt["certifier"]: attempt for attempt in made.get("attempts", ())}
        not_attempted = {"failure": "no proof was written"} if made else {}
        for certifier in certifiers:
            yield row | {"certifier": certifier} | attempts.get(certifier, not_attempted)
