"""Results on parts of a set: its true and its false formulas, and by the number of quantifier alternations."""

import math

import pandas as pd

from qbf_gallery.analysis import performance
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.scores import VBS, Tools, column
from qbf_gallery.analysis.sets import answers
from qbf_gallery.statuses import Verdict

_MOST_ROWS = 12


def by_answer(runs: pd.DataFrame, tools: Tools | None = None) -> dict[str, pd.DataFrame]:
    """For `sat` and `unsat`, the ranking on the formulas that were solved with that answer.

    A solver that is disqualified on the whole set is so on both parts, and its answers put no formula in either.
    """
    tools = dict(tools or {})
    for name in runs.loc[column(runs, "verdict", "") == Verdict.WRONG, "solver"].unique():
        tools[name] = {**tools.get(name, {}), "disqualified": True}
    out = [name for name, tool in tools.items() if tool.get("disqualified")]
    values = runs["formula"].map(answers(runs[~runs["solver"].isin(out)]))
    return {answer: ranking(runs[values == answer], tools) for answer in ("sat", "unsat") if (values == answer).any()}


def by_alternations(runs: pd.DataFrame, formulas: pd.DataFrame, tools: Tools | None = None) -> pd.DataFrame:
    """Solved counts, with a column per solver and the VBS, and a row per number of alternations and its `formulas`.

    If there are more than twelve different numbers, those from 5 on are grouped by powers of two.
    """
    counts = formulas.drop_duplicates("formula").set_index("formula")["alternations"]
    numbers = pd.to_numeric(runs["formula"].map(counts), errors="coerce").dropna().astype(int)
    distinct = sorted(numbers.unique())
    if not distinct:
        return pd.DataFrame()
    labels = {number: str(number) if len(distinct) <= _MOST_ROWS else _range_of(number) for number in distinct}
    table = performance.by_family(runs.loc[numbers.index].assign(family=numbers.map(labels)), tools)
    order = pd.Index(dict.fromkeys(labels.values()), name="alternations")
    cells = table.pivot(index="family", columns="solver", values="solved").reindex(order)
    cells = cells[[*cells.columns.drop(VBS), VBS]]
    return cells.set_index(table.groupby("family")["formulas"].max().reindex(order), append=True)


def _range_of(number: int) -> str:
    if number <= 4:
        return str(number)
    high = 2 ** math.ceil(math.log2(number))
    return f"{high // 2 + 1}–{high}"
