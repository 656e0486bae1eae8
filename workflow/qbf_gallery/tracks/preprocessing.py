"""`kind: preprocessing`: each formula passes through each order of preprocessors, round after round."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

import pydantic
from pydantic import BeforeValidator, Field

from qbf_gallery.demand.requests import Run, RunRequests
from qbf_gallery.models import listed
from qbf_gallery.statuses import Stage, Status
from qbf_gallery.store.formulas import SIZES, Formula
from qbf_gallery.tools.model import Tool
from qbf_gallery.tracks.judged import SIZE_COLUMNS, JudgedTrack, Table, sizes_before_and_after, table_of
from qbf_gallery.tracks.results import ChainRun, TrackResults
from qbf_gallery.tracks.track import ToolList, Track
from qbf_gallery.values import Letter, Limits, Order, Place, Rounds, check_letters

_CHAIN_COLUMNS = [
    *("formula", "family", "order", "outcome", "answer", "verdict", "rounds", "calls", "wall_s", "cpu_s"),
    *SIZE_COLUMNS,
]
_CALL_COLUMNS = [
    *("formula", "family", "order", "round", "step", "tool", "status", "answer", "wall_s"),
    *(*SIZES, "cause", "log"),
]


class PreprocessingTrack(Track):
    stage = Stage.PREPROCESS

    tools: dict[Letter, str] = {}
    orders: Annotated[list[Order], BeforeValidator(listed)] = []
    permutations: Annotated[str, Field(max_length=6)] = ""
    rounds: Rounds = 1

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.tools or not self.all_orders():
            raise ValueError("a preprocessing track needs `tools`, and `orders` or `permutations`")
        if len(self.limits) > 1:
            raise ValueError("a preprocessing track takes one setting of the limits")
        return self

    def all_orders(self) -> list[str]:
        permuted = map("".join, itertools.permutations(self.permutations)) if self.permutations else ()
        return list(dict.fromkeys([*permuted, *self.orders]))

    def tool_lists(self) -> list[ToolList]:
        return [ToolList("tools", self.entrants(), "preprocessor")]

    def entrants(self) -> list[str]:
        return list(self.tools.values())

    def check(self, place: Place, tools: Mapping[str, Tool]) -> None:
        check_letters((*place, "orders"), self.all_orders(), self.tools)

    def ask(self, formulas: Sequence[Formula], outer: Limits, requests: RunRequests) -> TrackResults:
        results = TrackResults()
        time, memory = self.settings(outer)[0]
        orders = {order: [self.tools[letter] for letter in order] for order in self.all_orders()}
        for formula in formulas:
            for order, tools in orders.items():
                if result := requests.preprocess(tools, self.rounds, formula, time, memory):
                    results.add_chain(ChainRun(formula, order, result), requests)
                else:
                    results.complete = False
        return results

    def most_runs(self) -> int:
        return self.rounds * sum(map(len, self.all_orders()))

    def runs(self, judged: JudgedTrack) -> list[Run]:
        """A whole chain is one run. All orders share one limit, which no chain can pass, so that PAR-2 is fair."""
        most_calls = self.rounds * max(map(len, self.all_orders()))
        runs = map(_as_run, judged.chains)
        return [run._replace(call=run.call._replace(time=most_calls * run.call.time)) for run in runs]

    def tables(self, judged: JudgedTrack, runs: list[Run]) -> dict[str, Table]:
        return {
            "runs": judged.runs_table(runs, claimants=[run.solver for run in runs]),
            "chains": table_of(_CHAIN_COLUMNS, [_chain_row(chain, judged) for chain in judged.chains]),
            "calls": table_of(_CALL_COLUMNS, list(_call_rows(judged.chains))),
        }

    def described(self) -> dict[str, Any]:
        return {"letters": self.tools}


def _as_run(chain: ChainRun) -> Run:
    """A whole chain, charged with all its calls."""
    calls, conversion = chain.result.progress.calls, chain.result.conversion
    conversion_s = conversion.wall_s if conversion else None
    total = calls[-1].record._replace(
        status=Status.SOLVED if chain.result.progress.answer else Status.UNKNOWN,
        cause="",
        wall_s=chain.result.wall_s,
        cpu_s=sum(made.record.cpu_s for made in calls) + (conversion_s or 0),
        memory_mib=max(made.record.memory_mib for made in calls),
        not_final=max(made.record.not_final for made in calls),
    )
    return Run(chain.formula, chain.name, calls[-1].call, total, conversion_s)


def _chain_row(chain: ChainRun, judged: JudgedTrack) -> tuple[Any, ...]:
    formula, progress = chain.formula, chain.result.progress
    return (
        *(formula.name, formula.family, chain.name, progress.outcome, progress.answer),
        judged.verdict(formula, chain.name, progress.answer),
        *(progress.calls[-1].round, len(progress.calls), chain.result.wall_s, _as_run(chain).record.cpu_s),
        *sizes_before_and_after(chain),
    )


def _call_rows(chains: list[ChainRun]) -> Iterator[tuple[Any, ...]]:
    for chain in chains:
        for made in chain.result.progress.calls:
            record = made.record
            yield (
                *(chain.formula.name, chain.formula.family, chain.name, made.round, made.step, made.call.program.name),
                *(record.status, record.answer, record.wall_s),
                *(None if record.answer else made.after[size] for size in SIZES),
                *(record.cause, record.log),
            )
