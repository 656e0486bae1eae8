"""The steps that derive a set from runs. Each gives the changes to every candidate's row, once all runs are there."""

from typing import Any

from qbf_gallery.demand.requests import RunRequests, Trial
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.edition.sets import DropTrivial, Preprocess, Select
from qbf_gallery.statuses import Status
from qbf_gallery.store.formulas import SIZES, Formula
from qbf_gallery.store.records import Record
from qbf_gallery.values import Bounds

Changes = list[dict[str, Any]]


def _probe(
    candidates: list[Formula], solvers: list[str], seconds: float, memory: int, requests: RunRequests
) -> list[list[Record]] | None:
    runs = [[requests.solve(solver, member, Trial(seconds, memory)) for solver in solvers] for member in candidates]
    return [[run.record for run in row if run] for row in runs] if all(map(all, runs)) else None


def drop_trivial(
    candidates: list[Formula], step: DropTrivial, resolved: Resolved, requests: RunRequests
) -> Changes | None:
    """A formula on which the probes disagree is anything but trivial, and so is any if all probes are refuted."""
    rows = _probe(candidates, step.solvers, step.under, resolved.edition.limits.within()[1], requests)
    if rows is None:
        return None
    changes: Changes = []
    for member, row in zip(candidates, rows, strict=True):
        answers = {record.answer for record in row} | ({member.answer} if member.answer else set())
        if row and len(answers) == 1 and all(record.status == Status.SOLVED for record in row):
            changes.append({"included": False, "reason": f"trivial: every probe solved it in under {step.under:g} s"})
        else:
            changes.append({"reason": "not trivial"})
    return changes


def select(
    candidates: list[Formula], step: Select, resolved: Resolved, requests: RunRequests, seed: int
) -> Changes | None:
    seconds, memory = step.within(resolved.edition.limits)
    rows = _probe(candidates, step.solvers, seconds, memory, requests)
    if rows is None:
        return None
    import pandas as pd

    from qbf_gallery.sets import selection

    def quota(bounds: Bounds) -> tuple[int | None, int | None]:
        return bounds.min, bounds.max

    probes = [
        (member.name, solver, record.status == Status.SOLVED, record.answer, record.wall_s)
        for member, row in zip(candidates, rows, strict=True)
        for solver, record in zip(step.solvers, row, strict=True)
    ]
    chosen = selection.select(
        pd.DataFrame([formula.to_json() for formula in candidates], columns=["formula", "family", "author", "answer"]),
        pd.DataFrame(probes, columns=["formula", "solver", "solved", "answer", "wall_s"]),
        count=step.count,
        time_limit=seconds,
        seed=seed,
        per_family=quota(step.per_family),
        per_author=quota(step.per_author),
        families={name: quota(bounds) for name, bounds in step.families.items()},
        authors={name: quota(bounds) for name, bounds in step.authors.items()},
        balance=step.balance,
    )
    return [
        {"included": bool(kept), "reason": why} for kept, why in zip(chosen["included"], chosen["reason"], strict=True)
    ]


def preprocess(
    candidates: list[Formula], step: Preprocess, resolved: Resolved, requests: RunRequests
) -> Changes | None:
    tools, limits = [step.tools[letter] for letter in step.order], step.within(resolved.edition.limits)
    chains = [requests.preprocess(tools, step.rounds, member, *limits, keep=True) for member in candidates]
    changes: Changes = []
    for member, chain in zip(candidates, chains, strict=True):
        if chain is None:
            return None
        progress = chain.progress
        change = {f"{size}_before": getattr(member, size) for size in SIZES} | chain.changes(member)
        change |= {
            "preprocessed": progress.outcome,
            "preprocess_answer": progress.answer,
            "preprocess_s": chain.wall_s,
        }
        change["reason"] = f"left {'at a fixpoint' if progress.outcome == 'fixpoint' else 'open'} by {step.order}"
        if progress.answer:
            last = progress.calls[-1]
            change |= {"included": False, "reason": f"solved by {step.order}"}
            change["solved_by"] = [last.call.program.name, last.record.log]
        changes.append(change)
    return changes
