"""`kind: certification`: each solver solves with a proof, and its answer is then certified."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from qbf_gallery.demand.requests import Run
from qbf_gallery.files import fingerprint
from qbf_gallery.models import Names
from qbf_gallery.statuses import Stage
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.programs import OUR_CERTIFIER, Program, certification
from qbf_gallery.tracks.judged import JudgedTrack, Table
from qbf_gallery.tracks.sampleable import SampleableContest
from qbf_gallery.tracks.track import RankOrder, ToolList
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


def proof_uses(name: str, tools: Mapping[str, Tool]) -> list[tuple[str, str]]:
    """The tools and commands that solve for an entry of a certification track. A missing command's key is empty."""
    tool = tools[name]
    if not tool.stages:
        both = proof_command(tool) == "certificate" and tool.partial
        return [(name, "certificate"), (name, "partial")] if both else [(name, proof_command(tool))]
    uses = []
    for stage in tool.stages:
        own, key = tools[stage.tool], proof_command(tools[stage.tool])
        usable = ("trace",) if own.role == "preprocessor" else ("trace", "certificate")
        uses.append((stage.tool, key if key in usable and "qdimacs" in own.formats else ""))
    if proof_command(tool) in ("trace", "certificate"):  # The entry's own command takes its last stage's place.
        uses[-1] = (name, proof_command(tool))
    return uses


def proving_program(
    name: str,
    tools: Mapping[str, Tool],
    find: Callable[[str, str], Program],
    track: "CertificationTrack",
    memory: int,
) -> Program:
    """Its parts are those of `proof_uses`, and then the outside certifiers or the solver that checks a first move."""
    uses = proof_uses(name, tools)
    keys = [key for _, key in uses]
    parts = [find(*use) for use in uses]
    limits = (track.certify.time or CERTIFY_SECONDS, memory, track.trace_limit, track.keep_traces)
    if tools[name].stages:
        program = certification(parts, "stages", *limits)
        settings = program.settings | {"keys": keys, "shares": find(name, "command").settings["shares"]}
        identity = fingerprint(program.identity, settings)
        return replace(program, name=name, identity=identity, sees_time_limit=True, settings=settings)
    others = [track.checker] if "partial" in keys else track.certifiers if keys == ["trace"] else []
    return certification([*parts, *(find(other, "command") for other in others)], keys[0], *limits)


class CertificationTrack(SampleableContest):
    stage = Stage.CERTIFY

    rank_by: RankOrder = "certified"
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
            lacking = next((tool for tool, key in proof_uses(name, tools) if not key), None)
            if lacking == name:
                raise Mistake((*place, "solvers"), f"'{name}' has no `trace`, `certificate` or `partial` command")
            if lacking:
                needed = "`trace`" if tools[lacking].role == "preprocessor" else "`trace` or `certificate`"
                raise Mistake((*place, "solvers"), f"'{lacking}', a stage of '{name}', has no {needed} for QDIMACS")
        super().check(place, tools)

    def commands(self, tools: Mapping[str, Tool]) -> list[tuple[str, str]]:
        uses = [use for name in self.solvers for use in proof_uses(name, tools)]
        plain = [*self.certifiers, *(name for name in self.solvers if tools[name].stages)]
        if any(key == "partial" for _, key in uses):
            plain.append(self.checker)
        return [(name, "command") for name in plain] + uses

    def program(
        self, name: str, tools: Mapping[str, Tool], find: Callable[[str, str], Program], outer: Limits
    ) -> Program:
        _, solving_memory = self.settings(outer)[0]
        return proving_program(name, tools, find, self, self.certify.memory or max(solving_memory, LEAST_CERTIFY_MIB))

    def tables(self, judged: JudgedTrack, runs: list[Run]) -> dict[str, Table]:
        rows = list(_certificate_rows(runs))
        certificates = {column: [row.get(column) for row in rows] for column in _COLUMNS}
        attempts = [(run.record.made or {}).get("attempts", ()) for run in runs]
        outcomes = {key: [any(one.get(key) for one in own) for own in attempts] for key in ("certified", "refuted")}
        return {"runs": judged.runs_table(runs) | outcomes, "certificates": certificates}


def _certificate_rows(runs: list[Run]) -> Iterator[dict[str, Any]]:
    """A row for each run and certifier."""
    for run in runs:
        record, program = run.record, run.call.program
        made = record.made or {}
        mode = program.settings["mode"]
        partial = mode == "partial"
        certifiers = [] if partial else [OUR_CERTIFIER]
        if mode in ("trace", "partial"):
            certifiers += [part.name for part in program.parts[1:]]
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
        for certifier in dict.fromkeys([*certifiers, *attempts]):
            yield row | {"certifier": certifier} | attempts.get(certifier, not_attempted)
