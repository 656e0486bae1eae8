"""Views of a track beyond its ranking: by family, by trial, by sample and by time limit."""

import itertools
import string
from dataclasses import replace

import numpy as np
import pandas as pd

from qbf_gallery import files
from qbf_gallery.analysis.order import Order
from qbf_gallery.analysis.ranking import ranking, standing
from qbf_gallery.analysis.scores import Scores, Tools, column, counts, trial_columns


def by_family(runs: pd.DataFrame, tools: Tools | None = None) -> pd.DataFrame:
    """Per family and solver (the VBS too): `formulas` given, `solved`, `par2`, and both scaled to 0..1."""
    scores = Scores.of(runs, tools)
    parts = []
    for part in (scores, scores.virtual_best()):
        cells = {
            "formulas": part.given,
            "solved": part.mean(part.solved),
            "par2": part.mean(part.penalised(2)),
            "worst": part.mean(2 * part.limit),
        }
        index = pd.MultiIndex.from_product([part.families, part.solvers], names=["family", "solver"])
        frame = pd.DataFrame({name: values.ravel() for name, values in cells.items()}, index=index)
        parts.append(frame.groupby(["family", "solver"]).sum())
    table = pd.concat(parts).query("formulas > 0")
    return (
        table.assign(
            solved=table["solved"].round(8),
            par2=table["par2"] / table["formulas"],
            solved_scaled=table["solved"] / table["formulas"],
            par2_scaled=table["par2"] / table["worst"].where(table["worst"] > 0),
        )
        .drop(columns="worst")
        .reset_index()
    )


def cactus(runs: pd.DataFrame, tools: Tools | None = None) -> pd.DataFrame:
    """Per solver and the VBS, each solved run by rising `wall_s`, with the mean number `solved` within that time."""
    scores = Scores.of(runs, tools)
    curves = []
    for part in (scores, scores.virtual_best()):
        weights = part.solved / np.maximum(part.ran.sum(axis=0), 1)
        for place, name in enumerate(part.solvers):
            solved = part.solved[..., place]
            times = part.wall[..., place][solved]
            order = np.argsort(times, kind="stable")
            total = weights[..., place][solved][order].cumsum().round(8)
            curves.append(pd.DataFrame({"solver": name, "solved": total, "wall_s": times[order]}))
    return pd.concat(curves, ignore_index=True)


def similarity(runs: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of run times, solver by solver, with unsolved runs at the limit."""
    scores = Scores.of(runs)
    times = scores.capped_times()
    return pd.DataFrame(times, columns=scores.solvers).corr(method="spearman")


def by_trial(runs: pd.DataFrame) -> pd.DataFrame:
    """`solved` per solver, limit setting and repetition. `differs` marks solvers whose counts are not all equal."""
    table = counts(runs).groupby([runs[name] for name in ("solver", *trial_columns(runs))], dropna=False).sum()
    differs = table.groupby("solver").transform("nunique") > 1
    return pd.DataFrame({"solved": table, "differs": differs}).reset_index()


def by_sample(runs: pd.DataFrame, formulas: pd.DataFrame, tools: Tools | None = None) -> pd.DataFrame:
    """Per sample and solver: `solved`, `par10`, `rank` and `par10_rank`. `formulas` has `samples` such as "1 3 4"."""
    members = column(formulas, "samples", "").astype(str).str.split().set_axis(formulas["formula"]).explode().dropna()
    # A wrong answer disqualifies in every sample, not only in those that hold the formula.
    tools = standing(ranking(runs, tools))
    columns = ["sample", "solver", "formulas", "solved", "par10", "rank", "par10_rank"]
    parts = []
    numbers = members.astype(int)
    for sample in sorted(set(numbers)):
        table = ranking(runs[runs["formula"].isin(numbers.index[numbers == sample])], tools).iloc[:-1]
        by_par = table["par10"].where(table["rank"].notna()).round(8).rank(method="min").astype("Int64")
        parts.append(table.assign(sample=sample, par10_rank=by_par)[columns])
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def pseudonyms(solvers: list[str], seed: int) -> dict[str, str]:
    """A different two-letter name for each solver, which says nothing of its real name or its place."""
    codes = ["".join(pair) for pair in itertools.product(string.ascii_uppercase, repeat=2)]
    codes.sort(key=lambda code: files.fingerprint(seed, code))
    return dict(zip(sorted(solvers, key=lambda name: files.fingerprint(seed, "solver", name)), codes, strict=False))


def by_time_limit(runs: pd.DataFrame, tools: Tools | None = None, limits: list[float] | None = None) -> pd.DataFrame:
    """`solved` and `rank` of the ranked solvers under lower limits: by default, round ones over three decades.

    Runs with a `size` are a crafted track's: a size counts only if the smaller ones of its family do.
    """
    slowest = runs
    if "size" in runs:
        ladders = runs.sort_values("size", ignore_index=True)
        waits = ladders.groupby(["family", "solver", *trial_columns(runs)], dropna=False)["wall_s"].cummax()
        slowest = ladders.assign(wall_s=waits)
    needed = Scores.of(slowest).wall
    order = Order.of(runs, tools)
    scores = order.scores
    if limits is None:
        top = float(np.fmax.reduce(scores.limit, axis=None, initial=0))
        steps = (float(f"{digit}e{power}") for power in range(-2, 7) for digit in (1, 2, 5))
        limits = [*(step for step in steps if top / 1000 <= step < 0.8 * top), top]
    ranked, parts = scores.ranked, []
    for limit in limits:
        within = scores.solved & ((needed <= limit) | (scores.limit <= limit))
        solved = scores.mean(within).sum(axis=0)[ranked].round(8)
        rank = order.places(replace(scores, solved=within, limit=np.fmin(scores.limit, limit)))
        parts.append(
            pd.DataFrame({"time_limit": limit, "solver": scores.solvers[ranked], "solved": solved, "rank": rank})
        )
    return pd.concat(parts, ignore_index=True)
