"""The runs of one track or derived set: which generation they belong to, and what conversions add to their times."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from qbf_gallery.demand.missing import Demand, Prepared, Tally
from qbf_gallery.errors import InputError
from qbf_gallery.execute.tasks import longest
from qbf_gallery.statuses import Status
from qbf_gallery.store.chains import Chain, ChainProgress, follow
from qbf_gallery.store.objects import Objects
from qbf_gallery.store.records import Call, Record
from qbf_gallery.tools.programs import Program

Formula = Mapping[str, Any]
"""A row of a set."""


class Run(NamedTuple):
    member: Formula
    solver: str
    call: Call
    record: Record
    """With the conversion's time added."""
    conversion_s: float | None = None

    @property
    def tool(self) -> str:
        """Who gave the answer. An entry such as `caqe after bloqqer` has two that can."""
        return self.call.program.name


class ChainResult(NamedTuple):
    """A formula's way through a chain."""

    chain: Chain
    progress: ChainProgress
    conversion: Record | None

    @property
    def wall_s(self) -> float:
        return self.progress.wall_s + (self.conversion.wall_s if self.conversion else 0)

    def descendant(self, member: Formula) -> dict[str, Any]:
        """The changes that make the row describe the chain's last formula, and how it came about."""
        start, end = self.chain.start, self.progress.end
        converted = [["conversion", start["input"], start["format"], self.conversion.log]] if self.conversion else []
        facts = {} if end["input"] == member["input"] else {**end, "content": end["input"], "derived": "preprocessed"}
        origin = {"origin": origin_of(member)[0], "origin_format": origin_of(member)[1]}
        return {**facts, **origin, "path": [*member.get("path", ()), *converted, *self.progress.path()]}


def origin_of(member: Formula) -> tuple[str, str]:
    """The hash and format of the formula as it was before any preprocessing."""
    return member.get("origin", member["input"]), member.get("origin_format", member["format"])


class RunRequests:
    def __init__(
        self,
        demand: Demand,
        tally: Tally,
        stage: str,
        program: Callable[[str], Program],
        reruns: Sequence[Mapping[str, Any]],
        objects: Objects,
    ) -> None:
        """`reruns` are those of this track or set."""
        self.demand, self.tally, self.program, self.objects = demand, tally, program, objects
        self._stage, self._reruns = stage, reruns

    def generations(self, tool: str) -> list[int]:
        return [0, *(rerun["generation"] for rerun in self._reruns if rerun.get("solver", "") in ("", tool))]

    def call(
        self, solver: str, member: Formula, seconds: float, memory: int, repetition: int = 1
    ) -> tuple[Call, Prepared | None]:
        program = self.program(solver)
        prepared = self.demand.prepare(program, member, member["formula"])
        facts = prepared.facts if prepared else member
        generation = self.generations(solver)[-1] if self._reruns else 0
        return Call(program, facts["input"], facts["format"], seconds, memory, repetition, generation), prepared

    def solve(self, solver: str, member: Formula, seconds: float, memory: int, repetition: int = 1) -> Run | None:
        call, prepared = self.call(solver, member, seconds, memory, repetition)
        if prepared is None:
            self.tally.add(1, longest(call))
            return None
        conversion = prepared.conversion
        if conversion and prepared.failed:
            return Run(member, solver, call, conversion, 0.0)
        record = self.demand.run(call, self._stage, self.tally)
        if record and conversion:
            return Run(member, solver, call, _charged(record, conversion.wall_s, seconds), conversion.wall_s)
        return record and Run(member, solver, call, record)

    def earlier(self, run: Run) -> list[Run]:
        """The same build's other answers on this formula: before a rerun, or under other limits."""
        records = self.demand.runs.by_pair.get((run.call.program.identity, run.call.input), ())
        return [
            run._replace(record=record)
            for record in records
            if record.answer not in ("", run.record.answer) and record.generation in self.generations(run.tool)
        ]

    def earlier_passages(self, passage: ChainResult) -> list[ChainResult]:
        """The same chain's other answers before each rerun."""
        found = []
        for limit in (rerun["generation"] for rerun in self._reruns):
            steps = tuple(
                step._replace(generation=max(own for own in self.generations(step.program.name) if own < limit))
                for step in passage.chain.steps
            )
            progress = follow(passage.chain._replace(steps=steps), self.demand.runs.find)
            if progress.answer not in ("", passage.progress.answer):
                found.append(passage._replace(progress=progress))
        return found

    def preprocess(
        self, tools: Sequence[str], rounds: int, member: Formula, seconds: float, memory: int, keep: bool = False
    ) -> ChainResult | None:
        """With `keep`, the last formula is at hand."""
        prepared = self.demand.prepare(self.program(tools[0]), member, member["formula"])
        if prepared is None:
            self.tally.add(rounds * len(tools), rounds * len(tools) * seconds, bound=True)
            return None
        if prepared.conversion and prepared.failed:
            raise InputError(f"{member['formula']}: {prepared.conversion.cause}; leave it out with `filter`")
        steps = tuple(Call(self.program(t), "", "", seconds, memory, 1, self.generations(t)[-1]) for t in tools)
        format = prepared.facts["format"]
        for program in (step.program for step in steps if format not in step.program.formats):
            raise InputError(f"{program.name} cannot read {format}, in which {member['formula']} enters the chain")
        chain = Chain(prepared.facts, steps, rounds, keep)
        progress = self.demand.chain(chain, self.tally)
        if progress and keep and not progress.answer and progress.end["input"] not in self.objects:
            self.demand.restore(chain)
            return None
        return progress and ChainResult(chain, progress, prepared.conversion)


def _charged(record: Record, seconds: float, limit: float) -> Record:
    if record.status == Status.TIMEOUT:
        return record
    if record.wall_s + seconds > limit:
        return record.timed_out(limit)
    return record._replace(wall_s=record.wall_s + seconds, cpu_s=record.cpu_s + seconds)
