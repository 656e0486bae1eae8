"""The runs of one track or derived set: which rerun they belong to, and what conversions add to their times."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.errors import InputError
from qbf_gallery.execute.tasks import longest
from qbf_gallery.statuses import Status
from qbf_gallery.store.chains import Chain, ChainProgress, follow
from qbf_gallery.store.formulas import Derivation, Formula
from qbf_gallery.store.objects import Objects
from qbf_gallery.store.records import Call, Record
from qbf_gallery.tools.programs import Program, converter


class Trial(NamedTuple):
    """One pass over a set: a repetition under one setting of the limits."""

    time: float
    memory: int
    repetition: int = 1


class Run(NamedTuple):
    formula: Formula
    solver: str
    """The entry's name in the track's tables."""
    call: Call
    record: Record
    """Its times include those of the conversion."""
    conversion_s: float | None = None

    @property
    def tool(self) -> str:
        """Who gave the answer. An entry such as `caqe after bloqqer` has two tools that can."""
        return self.call.program.name


class Prepared(NamedTuple):
    """A call on a formula in a format that the tool reads."""

    call: Call
    conversion: Record | None = None
    objection: str = ""
    """Why the formula lies outside the fragment that the solver accepts, if it does."""

    @property
    def failed(self) -> bool:
        """Whether the call cannot be made."""
        return bool(self.objection) or (self.conversion is not None and not self.conversion.made)


class ChainResult(NamedTuple):
    """A chain that has come to its end."""

    chain: Chain
    progress: ChainProgress
    conversion: Record | None

    @property
    def wall_s(self) -> float:
        return self.progress.wall_s + (self.conversion.wall_s if self.conversion else 0)

    def changes(self, formula: Formula) -> dict[str, Any]:
        """What makes the row of the chain's first formula describe its last one, and how that came about."""
        start, end = self.chain.start, self.progress.end
        changes: dict[str, Any] = {}
        if end["input"] != formula.input:
            changes = {**end, "content": end["input"], "derived": "preprocessed"}
        path = list(formula.path)
        if self.conversion:
            path.append(Derivation("conversion", start["input"], start["format"], self.conversion.log))
        path += self.progress.path()
        return changes | {"origin": formula.original, "origin_format": formula.original_format, "path": path}

    def descendant(self, formula: Formula) -> Formula:
        return formula.updated(self.changes(formula))


class RunRequests:
    """A track or set asks here for its runs. A method gives None for what is missing, and notes it in `demand`."""

    def __init__(
        self,
        demand: Demand,
        tally: Tally,
        program: Callable[[str], Program],
        reruns: Sequence[Mapping[str, Any]],
        objects: Objects,
        cores: int = 1,
    ) -> None:
        """`program` gives the program behind a tool's name, and `reruns` are those of this track or set."""
        self.demand, self.tally, self.program, self.objects = demand, tally, program, objects
        self._reruns, self._cores = reruns, cores

    def noting_in(self, demand: Demand) -> "RunRequests":
        """The same requests, with what is missing noted elsewhere, and counted nowhere."""
        return RunRequests(demand, Tally(), self.program, self._reruns, self.objects, self._cores)

    def generations(self, tool: str, formula: Formula | None = None) -> list[int]:
        """The first measurement is generation 0, and each rerun that includes the tool and the formula is another."""
        files = ("", formula.sha256) if formula else ("",)
        own = (r for r in self._reruns if r.get("solver", "") in ("", tool) and r.get("sha256", "") in files)
        return [0, *(rerun["generation"] for rerun in own)]

    def prepare(self, solver: str, formula: Formula, trial: Trial) -> Prepared | None:
        """The call that `solve` would ask for. This asks only for the formula's conversion, if it needs one."""
        program = self.program(solver)
        generation = self.generations(solver, formula)[-1] if self._reruns else 0
        call = Call(
            program, formula.input, formula.format, trial.time, trial.memory, trial.repetition, generation, self._cores
        )
        # A conversion changes the prefix and the sizes, and it is the converted formula that must lie in the fragment.
        fragment, target = program.fragment, program.format_for(formula.format)
        shape_changes = target not in (None, formula.format, "smt2")
        if fragment and (objection := (fragment.without_shape() if shape_changes else fragment).objection(formula)):
            return Prepared(call, objection=objection)
        if formula.format in program.formats:
            return Prepared(call)
        conversion = self._convert(program, formula)
        if conversion is None:
            return None
        if conversion.made:
            call = call._replace(input=conversion.made["input"], format=conversion.made["format"])
            if fragment and shape_changes:
                given = formula.updated({**conversion.made, "format": formula.format})
                if objection := fragment.objection(given):
                    return Prepared(call, objection=f"{objection} once converted")
        return Prepared(call, conversion)

    def _convert(self, program: Program, formula: Formula) -> Record | None:
        target = program.format_for(formula.format)
        if not target:
            raise InputError(
                f"{program.name} takes {' or '.join(program.formats)}, and {formula.name} is {formula.format}, which "
                "cannot be converted to that. Choose another tool, or narrow the set with `filter: {format: ...}`."
            )
        return self.demand.convert(formula, converter(target=target))

    def solve(self, solver: str, formula: Formula, trial: Trial) -> Run | None:
        prepared = self.prepare(solver, formula, trial)
        if prepared is None:
            self.tally.add(1, longest(Call(self.program(solver), "", "", trial.time, trial.memory)))
            return None
        call, conversion, objection = prepared
        if objection:
            return Run(formula, solver, call, Record.of(call, Status.SKIPPED, cause=f"not accepted: {objection}"))
        if conversion and prepared.failed:
            return Run(formula, solver, call, conversion, 0.0)
        record = self.demand.run(call, self.tally)
        if record is None:
            return None
        if conversion:
            return Run(formula, solver, call, charged(record, conversion.wall_s, trial.time), conversion.wall_s)
        return Run(formula, solver, call, record)

    def earlier(self, run: Run) -> list[Run]:
        """The same build's other answers on this formula: before a rerun, or under other limits."""
        records = self.demand.runs.by_pair.get((run.call.program.identity, run.call.input), ())
        return [
            run._replace(record=record)
            for record in records
            if record.answer not in ("", run.record.answer)
            and record.generation in self.generations(run.tool, run.formula)
        ]

    def earlier_chains(self, result: ChainResult, formula: Formula) -> list[ChainResult]:
        """The same chain's other answers before each rerun."""
        found = []
        for rerun in self._reruns:
            steps = []
            for step in result.chain.steps:
                before = [own for own in self.generations(step.program.name, formula) if own < rerun["generation"]]
                steps.append(step._replace(generation=max(before)))
            progress = follow(result.chain._replace(steps=tuple(steps)), self.demand.runs.find)
            if progress.answer not in ("", result.progress.answer):
                found.append(result._replace(progress=progress))
        return found

    def preprocess(
        self, tools: Sequence[str], rounds: int, formula: Formula, seconds: float, memory: int, keep: bool = False
    ) -> ChainResult | None:
        """Pass `keep` if the last formula is needed as a file. The chain then counts as missing until it is stored."""
        start, conversion = formula.facts, None
        first = self.program(tools[0])
        if formula.format not in first.formats:
            conversion = self._convert(first, formula)
            if conversion is None:
                self.tally.add(rounds * len(tools), rounds * len(tools) * seconds, bound=True)
                return None
            if not conversion.made:
                raise InputError(f"{formula.name}: {conversion.cause}; leave it out with `filter`")
            start = conversion.made
        steps = []
        for tool in tools:
            program = self.program(tool)
            if start["format"] not in program.formats:
                raise InputError(f"{tool} cannot read {start['format']}, in which {formula.name} enters the chain")
            generation = self.generations(tool, formula)[-1]
            steps.append(Call(program, "", "", seconds, memory, generation=generation, cores=self._cores))
        chain = Chain(start, tuple(steps), rounds, keep)
        progress = self.demand.chain(chain, self.tally)
        if progress is None:
            return None
        if keep and not progress.answer and progress.end["input"] not in self.objects:
            self.demand.restore(chain)
            return None
        return ChainResult(chain, progress, conversion)


def charged(record: Record, seconds: float, limit: float) -> Record:
    """An entry pays for the conversion of its formula, and that may turn a solved run into a timeout."""
    if record.status == Status.TIMEOUT:
        return record
    if record.wall_s + seconds > limit:
        return record.timed_out(limit)
    return record._replace(wall_s=record.wall_s + seconds, cpu_s=record.cpu_s + seconds)
