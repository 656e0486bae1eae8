"""A track's results with a verdict on every answer, and the columns that all kinds of track share."""

from collections.abc import Sequence
from typing import Any

from qbf_gallery.analysis.verdicts import Claim, Judgement
from qbf_gallery.demand.requests import Run
from qbf_gallery.statuses import Status, Verdict
from qbf_gallery.store.formulas import SIZES, Formula
from qbf_gallery.tracks.results import ChainRun, TrackResults

Table = dict[str, list[Any]]
"""The cells of each column."""

RUN_COLUMNS = [
    *("formula", "family", "solver", "repetition", "status", "answer", "verdict", "evidence", "wall_s", "cpu_s"),
    *("memory_mib", "exit_code", "cause", "time_limit", "memory_limit_mib", "conversion_s", "remeasured", "cpu_model"),
    "log",
]
SIZE_COLUMNS = [f"{size}_{when}" for when in ("before", "after") for size in SIZES]


def table_of(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    return {column: [row[place] for row in rows] for place, column in enumerate(columns)}


def sizes_before_and_after(chain: ChainRun) -> list[int | None]:
    """The cells of `SIZE_COLUMNS`. A formula that is solved has no size afterwards."""
    progress = chain.result.progress
    before = [getattr(chain.formula, size) for size in SIZES]
    return before + [None if progress.answer else progress.end[size] for size in SIZES]


class JudgedTrack:
    """A wrong answer stands for as long as the build is the same, whatever a rerun or another limit gives."""

    def __init__(self, name: str, results: TrackResults, judgement: Judgement) -> None:
        self.name, self.results, self.judgement = name, results, judgement
        self.chains = list(results.chains)
        for place, earlier in results.earlier_chains.items():
            for chain in earlier:
                if self.verdict(chain.formula, chain.name, chain.result.progress.answer) == Verdict.WRONG:
                    self.chains[place] = chain

    def verdict(self, formula: Formula, claimant: str, answer: str) -> str:
        return self._verdict_and_evidence(formula, claimant, answer)[0]

    def _verdict_and_evidence(self, formula: Formula, claimant: str, answer: str) -> tuple[str, str]:
        return self.judgement.of(Claim(formula.input, self.name, claimant, answer)) if answer else ("", "")

    def _rests_on(self, formula: Formula, claimant: str, answer: str) -> str:
        if not answer:
            return ""
        original = formula.original if formula.original != formula.input else ""
        return str(self.judgement.rests_on(Claim(formula.input, self.name, claimant, answer), original))

    def standing_runs(self) -> list[Run]:
        """The track's runs, where a wrong answer of another measurement takes the place of its formula's run."""
        runs = list(self.results.runs)
        if not self.results.earlier:
            return runs
        shown = {(run.solver, run.formula.name, run.record.log) for run in runs if run.record.answer}
        for place, earlier in self.results.earlier.items():
            for run in earlier:
                key = run.solver, run.formula.name, run.record.log
                if key not in shown and self.verdict(run.formula, run.tool, run.record.answer) == Verdict.WRONG:
                    shown.add(key)
                    record = run.record._replace(cause="a wrong answer of another measurement")
                    runs[place] = run._replace(record=record)
        return runs

    def runs_table(self, runs: list[Run], claimants: list[str] | None = None) -> Table:
        """`claimants` says for each run who answers for it, if that is not the tool that gave the answer."""
        pairs = list(zip(runs, claimants or [run.tool for run in runs], strict=True))
        table = table_of(RUN_COLUMNS, [self._run_row(run, claimant) for run, claimant in pairs])
        table["rests_on"] = [self._rests_on(run.formula, claimant, run.record.answer) for run, claimant in pairs]
        if any(run.record.not_final for run in runs):
            table["not_final"] = [run.record.not_final for run in runs]
        if any(run.formula.origin for run in runs):
            table["broken"] = [self._is_broken(run.formula, claimant, run.record.answer) for run, claimant in pairs]
        return table

    def _run_row(self, run: Run, claimant: str) -> tuple[Any, ...]:
        formula, call, record = run.formula, run.call, run.record
        measures = (record.wall_s, record.cpu_s, record.memory_mib)
        return (
            *(formula.name, formula.family, run.solver, call.repetition, record.status, record.answer),
            *self._verdict_and_evidence(formula, claimant, record.answer),
            *((None, None, None) if record.status == Status.SKIPPED else measures),
            *(record.exit_code, record.cause, call.time, call.memory, run.conversion_s),
            *(record.remeasured, record.cpu_model, record.log),
        )

    def _is_broken(self, formula: Formula, claimant: str, answer: str) -> bool:
        """Whether preprocessing has changed the value, so that a right answer here is no answer to the original."""
        original, own = self.judgement.truths.get(formula.original), self.judgement.truths.get(formula.input)
        if original is None:
            return False
        if own is not None:
            return original.answer != own.answer
        return answer not in ("", original.answer) and self.verdict(formula, claimant, answer) != Verdict.DISPUTED

    def presolved_table(self) -> Table:
        """The formulas that the set's own preprocessing has solved."""
        rows = []
        for formula in self.results.presolved:
            assert formula.solved_by
            tool, answer = formula.solved_by.tool, formula.preprocess_answer
            verdict = Verdict.WRONG if self._is_broken(formula, tool, answer) else self.verdict(formula, tool, answer)
            rows.append((formula.name, formula.family, answer, verdict))
        return table_of(["formula", "family", "answer", "verdict"], rows)
