"""`kind: preprocessor`: each solver runs without a preprocessor, and after each one."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import pydantic

from qbf_gallery.demand.requests import Run, RunRequests, Trial
from qbf_gallery.models import Names
from qbf_gallery.statuses import FAILURES, Verdict
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Record
from qbf_gallery.tracks.judged import SIZE_COLUMNS, JudgedTrack, Table, sizes_before_and_after, table_of
from qbf_gallery.tracks.results import ChainRun, TrackResults
from qbf_gallery.tracks.track import Contest, Entry, ToolList
from qbf_gallery.values import Limits

_CALL_COLUMNS = [
    *("formula", "family", "tool", "status", "answer", "verdict", "wall_s", "removed"),
    *(*SIZE_COLUMNS, "cause", "log"),
]


class PreprocessorTrack(Contest):
    preprocessors: Names = []
    preprocess: Limits = Limits()

    @pydantic.model_validator(mode="after")
    def _has_preprocessors(self) -> Self:
        if not self.preprocessors:
            raise ValueError("`preprocessors` is missing")
        return self

    def tool_lists(self) -> list[ToolList]:
        return [*super().tool_lists(), ToolList("preprocessors", self.preprocessors, "preprocessor")]

    def entrants(self) -> list[str]:
        return [*self.preprocessors, *self.solvers]

    def entries(self) -> list[Entry]:
        return [Entry(solver, preprocessor) for solver in self.solvers for preprocessor in ("", *self.preprocessors)]

    def most_runs(self) -> int:
        return len(self.entries()) + len(self.preprocessors)

    def ask(self, formulas: Sequence[Formula], outer: Limits, requests: RunRequests) -> TrackResults:
        results, trials = TrackResults(), self.trials(outer)
        time, memory = self.preprocess.within(self.limits[0], self, outer)
        for formula in formulas:
            chains = [
                ChainRun(formula, tool, result)
                for tool in self.preprocessors
                if (result := requests.preprocess([tool], 1, formula, time, memory))
            ]
            if len(chains) < len(self.preprocessors):
                entries = len(self.entries())
                requests.tally.add(entries * len(trials), entries * sum(trial.time for trial in trials), bound=True)
                results.complete = False
                continue
            for chain in chains:
                results.add_chain(chain, requests)
            # A formula on which any preprocessor fails is removed for all, and from the runs without one too.
            if any(_record(chain).status in FAILURES for chain in chains):
                continue
            for trial in trials:
                for solver in self.solvers:
                    results.add(requests.solve(solver, formula, trial), requests)
                    for chain in chains:
                        _solve_after(chain, solver, trial, requests, results)
        return results

    def tables(self, judged: JudgedTrack, runs: list[Run]) -> dict[str, Table]:
        table = judged.runs_table(runs)
        entries = {entry.name: entry for entry in self.entries()}
        seconds = {(chain.formula.name, chain.name): chain.result.wall_s for chain in judged.chains}
        table["base_solver"] = [entries[run.solver].solver for run in runs]
        table["preprocessor"] = [entries[run.solver].preprocessor for run in runs]
        table["by_preprocessor"] = [run.call.program.kind == "preprocessor" for run in runs]
        table["preprocess_s"] = [seconds.get((run.formula.name, entries[run.solver].preprocessor)) for run in runs]
        # A right answer on a formula whose value has changed counts for nobody, and is not held against the solver.
        for place, broken in enumerate(table.get("broken", ())):
            if broken and table["verdict"][place] in (Verdict.CONFIRMED, Verdict.UNCHECKED):
                table["verdict"][place] = Verdict.DISPUTED
                table["evidence"][place] = "the preprocessor changed the formula's value"
        return {"runs": table, "calls": table_of(_CALL_COLUMNS, list(_call_rows(judged)))}


def _record(chain: ChainRun) -> Record:
    """In this kind of track, a chain is a single call."""
    return chain.result.progress.calls[0].record


def _solve_after(chain: ChainRun, solver: str, trial: Trial, requests: RunRequests, results: TrackResults) -> None:
    name, progress = Entry(solver, chain.name).name, chain.result.progress
    if progress.answer:
        # A formula that the preprocessor solves counts for every solver behind it, in no time.
        call = progress.calls[0].call._replace(time=trial.time, memory=trial.memory, repetition=trial.repetition)
        results.runs.append(Run(chain.formula, name, call, _record(chain)._replace(wall_s=0.0, cpu_s=0.0)))
        return
    formula = chain.result.descendant(chain.formula)
    run = requests.solve(solver, formula, trial)
    if run is None and formula.input not in requests.objects:
        requests.demand.restore(chain.result.chain)
    results.add(run._replace(solver=name) if run else None, requests)


def _call_rows(judged: JudgedTrack) -> Iterator[tuple[Any, ...]]:
    removed = {chain.formula.name for chain in judged.chains if _record(chain).status in FAILURES}
    for chain in judged.chains:
        formula, record = chain.formula, _record(chain)
        yield (
            *(formula.name, formula.family, chain.name, record.status, record.answer),
            *(judged.verdict(formula, chain.name, record.answer), chain.result.wall_s, formula.name in removed),
            *(*sizes_before_and_after(chain), record.cause, record.log),
        )
