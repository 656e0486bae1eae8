"""Which places of a ranking could still change, and which rest on something that nothing has checked."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qbf_gallery.analysis.order import Order
from qbf_gallery.analysis.scores import Scores, Tools, column, counts
from qbf_gallery.statuses import Reliance, Status, Verdict

SEPARATOR = "; "


def provisional(order: Order, runs: pd.DataFrame, tools: Tools) -> np.ndarray:
    """For each solver, whether an open dispute or an unfair measurement could change its place.

    A party to a dispute may be disqualified, which lifts everyone behind it, or be right and pass others. A run that
    was not measured fairly can only turn out better. So a place is safe if nobody's best case passes it.
    """
    scores = order.scores
    parties = scores.disputed.any(axis=(0, 1)) & scores.ranked
    best = replace(scores, solved=scores.solved | scores.disputed)
    unfair = column(runs, "not_final", "").astype(bool)
    if unfair.any():
        hindered = Scores.of(runs.assign(status=np.where(unfair, Status.SOLVED, ""), verdict="")).solved
        best = replace(best, solved=best.solved | hindered, wall=np.where(hindered, 0, scores.wall))
    rivals = scores.ranked[:, None] & scores.ranked & ~np.eye(len(parties), dtype=bool)
    could_be_ahead = order.ahead(best) & rivals
    passes = could_be_ahead & ~order.ahead()
    marked = np.array([bool(tools.get(name, {}).get("provisional")) for name in scores.solvers], dtype=bool)
    changing = parties | could_be_ahead[parties].any(axis=0) | passes.any(axis=0) | passes.any(axis=1)
    return scores.ranked & (changing | marked)


def reliances(runs: pd.DataFrame, scores: Scores, tools: Tools) -> pd.Series:
    """For each run, what its verdict rests on. An edition's runs say so; for others, only lone answers can be told."""
    if "rests_on" in runs:
        return column(runs, "rests_on", "")
    solvers = column(runs, "solver", "")
    bases = solvers.map({name: tools.get(name, {}).get("base") or name for name in scores.solvers})
    answers = pd.DataFrame(
        {"formula": column(runs, "formula", ""), "answer": column(runs, "answer", ""), "base": bases}
    )
    standing = counts(runs) & (answers["answer"] != "") & ~solvers.isin(scores.solvers[scores.disqualified])
    witnesses = answers[standing].groupby(["formula", "answer"])["base"].transform("nunique")
    lone = np.zeros(len(runs), dtype=bool)
    lone[standing.to_numpy()] = witnesses.to_numpy() == 1
    lone &= (column(runs, "verdict", "") != Verdict.CONFIRMED).to_numpy()
    return pd.Series(np.where(lone, Reliance.LONE, ""), index=runs.index)


def lone_counts(runs: pd.DataFrame, rests_on: pd.Series, solvers: pd.Index) -> np.ndarray:
    """For each solver, the formulas on which its answer is lone and unconfirmed."""
    lone = runs[rests_on == Reliance.LONE]
    formulas = column(lone, "formula", "").groupby(column(lone, "solver", "")).nunique()
    return formulas.reindex(solvers, fill_value=0).to_numpy()


def places_resting(order: Order, runs: pd.DataFrame, rests_on: pd.Series, tools: Tools) -> list[str]:
    """For each solver, what its place rests on, as text.

    One wrong answer disqualifies. So an unchecked answer bears on its solver's place and on all places behind that,
    however wide the lead is. A disqualification that is unchecked bears on the places that the solver could pass.
    """
    scores, solvers = order.scores, column(runs, "solver", "")
    wrong = column(runs, "verdict", "") == Verdict.WRONG
    proved_wrong = scores.solvers.isin(solvers[wrong & (rests_on == "")])
    at_or_ahead = order.ahead() | np.eye(len(scores.solvers), dtype=bool)
    found: list[list[str]] = [[] for _ in scores.solvers]
    for reliance in Reliance:
        relying = rests_on == reliance
        resting = at_or_ahead[scores.solvers.isin(solvers[relying]) & scores.ranked].any(axis=0)
        if (relying & wrong).any():
            reinstated = Order.of(runs.assign(verdict=""), rank_by=order.rank_by).scores
            resting |= order.ahead(reinstated)[scores.disqualified & scores.competing & ~proved_wrong].any(axis=0)
        for index, name in enumerate(scores.solvers):
            noted = str(tools.get(name, {}).get("rests_on", "")).split(SEPARATOR)
            if scores.ranked[index] and (resting[index] or reliance in noted):
                found[index].append(reliance)
    return [SEPARATOR.join(own) for own in found]


def decided_by(order: Order, runs: pd.DataFrame, chosen: pd.Series) -> np.ndarray:
    """For each solver, whether it would no longer be ahead of some rival if its own `chosen` runs did not count."""
    without = Order.of(runs.assign(status=runs["status"].mask(chosen, Status.UNKNOWN)), rank_by=order.rank_by)
    return (order.ahead() & ~order.ahead(without.scores) & order.scores.ranked).any(axis=1)
