"""raw.csv: what a part has come to before any verdict is given."""

from collections.abc import Iterator
from typing import Any

from qbf_gallery import tables
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call, Record
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.verdicts.case import Case

_RUN_COLUMNS = [
    *("formula", "solver", "repetition", "time_limit", "memory_limit_mib"),
    *("status", "answer", "wall_s", "cpu_s", "memory_mib", "log"),
]


def runs_bytes(results: TrackResults) -> bytes:
    """A track's runs, and the calls of its chains."""

    def row(formula: Formula, name: str, call: Call, record: Record) -> list[Any]:
        measured = [record.status, record.answer, record.wall_s, record.cpu_s, record.memory_mib, record.log]
        return [formula.name, name, call.repetition, call.time, call.memory, *measured]

    def rows() -> Iterator[list[Any]]:
        for run in results.runs:
            yield row(run.formula, run.solver, run.call, run.record)
        for chain in results.chains:
            for made in chain.result.progress.calls:
                yield row(chain.formula, f"{made.call.program.name} in {chain.name}", made.call, made.record)

    return tables.rows_bytes([_RUN_COLUMNS, *rows()])


def certificates_bytes(case: Case) -> bytes:
    """The edition's formulas that have a validated certificate, with the stored files' hashes."""
    rows = [
        [case.nodes[formula].name, formula, certificate.answer, certificate.file]
        for formula, certificate in case.certificates.items()
        if formula in case.nodes
    ]
    return tables.rows_bytes([["formula", "input", "answer", "certificate"], *sorted(rows)])
