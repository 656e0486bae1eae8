"""A track's tables, with a verdict on every answer."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from qbf_gallery.analysis.verdicts import Claim, Judgement
from qbf_gallery.demand.requests import Formula, Run, origin_of
from qbf_gallery.edition.tracks import TrackDefinition
from qbf_gallery.sets.timed import SIZES
from qbf_gallery.statuses import FAILURES, Status, Verdict
from qbf_gallery.store.records import Record
from qbf_gallery.tools.programs import OUR_CERTIFIER
from qbf_gallery.tracks.results import ChainRun, Column, TrackResults
from qbf_gallery.tracks.solving import size_of

RUN_COLUMNS = [
    *("formula", "family", "solver", "repetition", "status", "answer", "verdict", "evidence", "wall_s", "cpu_s"),
    *("memory_mib", "exit_code", "cause", "time_limit", "memory_limit_mib", "conversion_s", "remeasured", "cpu_model"),
    "log",
]
_CHANGES = [f"{size}_{when}" for when in ("before", "after") for size in SIZES]
_CHAIN_COLUMNS = ["formula", "family", "order", "outcome", "answer", "verdict", "rounds", "calls", "wall_s", "cpu_s"]
_CALL_COLUMNS = ["formula", "family", "order", "round", "step", "tool", "status", "answer", "wall_s", *SIZES]
_SINGLE_COLUMNS = ["formula", "family", "tool", "status", "answer", "verdict", "wall_s", "removed", *_CHANGES]
_CERTIFICATE_COLUMNS = [
    *("formula", "family", "solver", "certifier", "repetition", "status", "answer", "extracted", "certified"),
    *("partial", "failure", "reason", "proof_steps", "needed_steps", "trace_bytes", "certificate_bytes"),
    *("certificate_gates", "certify_s", "certificate", "trace", "log"),
]


class TrackTables:
    def __init__(self, name: str, track: TrackDefinition, results: TrackResults, judgement: Judgement) -> None:
        self._name, self._track, self._results, self._judgement = name, track, results, judgement
        self._chains = list(results.chains)
        for place, earlier in results.earlier_chains.items():
            for chain in (
                c for c in earlier if self._verdict(c.member, c.name, c.passage.progress.answer)[0] == Verdict.WRONG
            ):
                self._chains[place] = chain

    def all(self) -> dict[str, pd.DataFrame]:
        """By file name, without the ranking."""
        results, kind = self._results, self._track.kind
        runs = self._standing_runs()
        tables = {"runs": self._runs(runs)}
        if kind == "preprocessing":
            tables["chains"] = pd.DataFrame(map(self._chain, self._chains), columns=[*_CHAIN_COLUMNS, *_CHANGES])
            tables["calls"] = pd.DataFrame(self._calls(), columns=[*_CALL_COLUMNS, "cause", "log"])
        elif kind == "preprocessor":
            tables["calls"] = pd.DataFrame(self._single_calls(), columns=[*_SINGLE_COLUMNS, "cause", "log"])
            tables["runs"] = self._with_columns(tables["runs"], runs)
        elif kind == "certification":
            tables["certificates"] = pd.DataFrame(self._certificates(runs), columns=_CERTIFICATE_COLUMNS)
        elif kind == "crafted":
            tables["runs"]["size"] = [size_of(run.member) for run in runs]
        if results.presolved or any("preprocessed" in run.member for run in runs):
            rows = map(self._presolved, results.presolved)
            tables["preprocessed"] = pd.DataFrame(rows, columns=["formula", "family", "answer", "verdict"])
        return tables

    def runs(self) -> pd.DataFrame:
        return self._runs(self._standing_runs())

    def _verdict(self, member: Formula, tool: str, answer: str) -> tuple[str, str]:
        return self._judgement.of(Claim(member["input"], self._name, tool, answer)) if answer else ("", "")

    def _standing_runs(self) -> list[Run]:
        """A wrong answer stands for as long as the build is the same, whatever a rerun or another limit gives."""
        if self._track.kind == "preprocessing":
            chains = self._chains
            # All orders share one limit, which no chain can pass, so that PAR-2 compares like with like.
            calls = self._track.rounds * max(map(len, self._track.all_orders()))
            return [run._replace(call=run.call._replace(time=calls * run.call.time)) for run in map(_as_run, chains)]
        runs = list(self._results.runs)
        shown = (
            {(run.solver, run.member["formula"], run.record.log) for run in runs if run.record.answer}
            if self._results.earlier
            else set()
        )
        for place, earlier in self._results.earlier.items():
            for run in earlier:
                key = run.solver, run.member["formula"], run.record.log
                if key not in shown and self._verdict(run.member, run.tool, run.record.answer)[0] == Verdict.WRONG:
                    shown.add(key)
                    runs[place] = run._replace(
                        record=run.record._replace(cause="a wrong answer of another measurement")
                    )
        return runs

    def _claimant(self, run: Run) -> str:
        return run.solver if self._track.kind == "preprocessing" else run.tool

    def _runs(self, runs: list[Run]) -> pd.DataFrame:
        def row(run: Run) -> tuple[Any, ...]:
            member, solver, call, record, conversion_s = run
            measures = (
                (None,) * 3 if record.status == Status.SKIPPED else (record.wall_s, record.cpu_s, record.memory_mib)
            )
            return (
                *(member["formula"], member["family"], solver, call.repetition, record.status, record.answer),
                *self._verdict(member, self._claimant(run), record.answer),
                *(*measures, record.exit_code, record.cause, call.time, call.memory, conversion_s),
                *(record.remeasured, record.cpu_model, record.log),
            )

        frame = pd.DataFrame(map(row, runs), columns=RUN_COLUMNS)
        frame = frame.astype(dict.fromkeys(("wall_s", "cpu_s", "memory_mib", "exit_code", "conversion_s"), float))
        if any("origin" in run.member for run in runs):
            frame["broken"] = [self._broken(run.member, self._claimant(run), run.record.answer) for run in runs]
        return frame

    def _broken(self, member: Formula, tool: str, answer: str) -> bool:
        """Whether preprocessing has changed the value, so that a right answer here is no answer to the original."""
        original, own = (self._judgement.truths.get(formula) for formula in (origin_of(member)[0], member["input"]))
        if original is None or own is not None:
            return bool(original and own and original.answer != own.answer)
        return answer not in ("", original.answer) and self._verdict(member, tool, answer)[0] != Verdict.DISPUTED

    def _presolved(self, member: Formula) -> tuple[str, ...]:
        tool, answer = member["solved_by"][0], member["preprocess_answer"]
        verdict = "wrong" if self._broken(member, tool, answer) else self._verdict(member, tool, answer)[0]
        return member["formula"], member["family"], answer, verdict

    def _chain(self, chain: ChainRun) -> tuple[Any, ...]:
        member, order, passage = chain
        progress = passage.progress
        return (
            *(member["formula"], member["family"], order, progress.outcome, progress.answer),
            *(self._verdict(member, order, progress.answer)[0], progress.calls[-1].round, len(progress.calls)),
            *(passage.wall_s, _as_run(chain).record.cpu_s, *_sizes(chain)),
        )

    def _calls(self) -> Iterator[tuple[Any, ...]]:
        for member, order, passage in self._chains:
            for turn, step, call, record, after in passage.progress.calls:
                sizes = [None if record.answer else after[size] for size in SIZES]
                place = member["formula"], member["family"], order, turn, step, call.program.name
                yield *place, record.status, record.answer, record.wall_s, *sizes, record.cause, record.log

    def _single_calls(self) -> Iterator[tuple[Any, ...]]:
        records = [chain.passage.progress.calls[0].record for chain in self._chains]
        pairs = list(zip(self._chains, records, strict=True))
        removed = {chain.member["formula"] for chain, record in pairs if record.status in FAILURES}
        for chain, record in pairs:
            member, tool, passage = chain
            yield (
                *(member["formula"], member["family"], tool, record.status, record.answer),
                *(self._verdict(member, tool, record.answer)[0], passage.wall_s, member["formula"] in removed),
                *(*_sizes(chain), record.cause, record.log),
            )

    def _with_columns(self, frame: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
        track = self._track
        columns = {c.name: c for s in track.solvers for c in (Column(s, p) for p in ("", *track.preprocessors))}
        seconds = {(chain.member["formula"], chain.name): chain.passage.wall_s for chain in self._chains}
        frame["base_solver"] = [columns[run.solver].solver for run in runs]
        frame["preprocessor"] = [columns[run.solver].preprocessor for run in runs]
        frame["by_preprocessor"] = [run.call.program.kind == "preprocessor" for run in runs]
        frame["preprocess_s"] = [
            seconds.get(pair) for pair in zip(frame["formula"], frame["preprocessor"], strict=True)
        ]
        if "broken" in frame:  # it counts for nobody, and is not held against the solver
            right = frame["broken"] & frame["verdict"].isin([Verdict.CONFIRMED, Verdict.UNCHECKED])
            frame.loc[right, ["verdict", "evidence"]] = Verdict.DISPUTED, "the preprocessor changed the formula's value"
        return frame

    def _certificates(self, runs: list[Run]) -> Iterator[dict[str, Any]]:
        for member, solver, call, record, _ in runs:
            made = record.made or {}
            others, mode = [part.name for part in call.program.parts[1:]], call.program.settings["mode"]
            names = others if mode == "partial" else [OUR_CERTIFIER, *others]
            attempts = {attempt["certifier"]: attempt for attempt in made.get("attempts", ())}
            row = {"formula": member["formula"], "family": member["family"], "solver": solver, "log": record.log}
            row |= {"repetition": call.repetition, "status": record.status, "answer": record.answer}
            row |= {"extracted": False, "certified": False, "partial": mode == "partial", "reason": record.cause}
            row |= {key: made.get(key) for key in ("trace_bytes", "trace")}
            for name in names:
                unwritten = {"failure": "no proof was written"} if made else {}
                yield row | {"certifier": name} | attempts.get(name, unwritten)


def _sizes(chain: ChainRun) -> list[int | None]:
    progress = chain.passage.progress
    return [
        *(chain.member[size] for size in SIZES),
        *(None if progress.answer else progress.end[size] for size in SIZES),
    ]


def _as_run(chain: ChainRun) -> Run:
    """A whole chain, charged with all its calls."""
    member, order, passage = chain
    records = [link.record for link in passage.progress.calls]
    call = passage.progress.calls[-1].call
    conversion_s = passage.conversion.wall_s if passage.conversion else None
    total: Record = records[-1]._replace(
        status=Status.SOLVED if records[-1].answer else Status.UNKNOWN,
        cause="",
        wall_s=passage.wall_s,
        cpu_s=sum(record.cpu_s for record in records) + (conversion_s or 0),
        memory_mib=max(record.memory_mib for record in records),
    )
    return Run(member, order, call, total, conversion_s)
