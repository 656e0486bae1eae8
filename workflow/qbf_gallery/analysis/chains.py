"""Incremental preprocessing: what each order solves, round by round, and the sets that it leaves."""

from collections.abc import Hashable, Mapping

import pandas as pd

from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.scores import Tools, column, stands
from qbf_gallery.statuses import Status, Verdict

UNION = "Union"
SIZES = ("variables", "clauses", "alternations")


def solved_chains(chains: pd.DataFrame) -> pd.Series:
    return (chains["outcome"] == "solved") & stands(chains)


def answer_counts(frame: pd.DataFrame, solved: pd.Series) -> pd.DataFrame:
    """Row by row, the flags `solved`, `sat` and `unsat`."""
    answer = column(frame, "answer", "")
    return pd.DataFrame({"solved": solved, "sat": solved & (answer == "sat"), "unsat": solved & (answer == "unsat")})


def _trusted(chains: pd.DataFrame) -> pd.Series:
    """Rows of orders that never gave a wrong answer; the others add nothing to a union."""
    return ~(column(chains, "verdict", "") == Verdict.WRONG).groupby(chains["order"]).transform("any")


def _union(chains: pd.DataFrame) -> pd.Series:
    return answer_counts(chains, solved_chains(chains) & _trusted(chains)).groupby(chains["formula"]).any().sum()


def by_order(chains: pd.DataFrame) -> pd.DataFrame:
    """Per order, best first: `solved`, `sat`, `unsat`, `unique`, `fixpoint`, `open`, `mean_s`; last, the union."""
    solved = solved_chains(chains)
    trusted = solved & _trusted(chains)
    cells = answer_counts(chains, solved).assign(
        unique=solved & (trusted.groupby(chains["formula"]).transform("sum") == trusted),
        fixpoint=chains["outcome"] == "fixpoint",
        open=chains["outcome"] == "open",
    )
    table = cells.groupby(chains["order"]).sum().assign(mean_s=chains.groupby("order")["wall_s"].mean())
    table = table.sort_values(["solved", "mean_s"], ascending=[False, True]).reset_index()
    return pd.concat([table, pd.DataFrame([{"order": UNION, **_union(chains).to_dict()}])], ignore_index=True)


def individually(chains: pd.DataFrame) -> pd.DataFrame:
    """The chains of one-letter orders, as they stood after their first call."""
    single = chains[chains["order"].str.len() == 1]
    return single.assign(outcome=single["outcome"].mask(single["rounds"] > 1, "open"))


def pairwise(chains: pd.DataFrame) -> pd.DataFrame:
    """Order by order: the formulas that the row solves and the column does not."""
    solved = pd.crosstab(chains["formula"], chains["order"], solved_chains(chains), aggfunc="max").eq(True).astype(int)
    return solved.T @ (1 - solved)


def by_round(chains: pd.DataFrame) -> pd.DataFrame:
    """Per order and round: the chains that ended in it as `solved` or at a `fixpoint`."""
    cells = pd.DataFrame({"solved": solved_chains(chains), "fixpoint": chains["outcome"] == "fixpoint"})
    rounds = range(min(1, int(chains["rounds"].min())), int(chains["rounds"].max()) + 1)
    every = pd.MultiIndex.from_product([sorted(set(chains["order"])), rounds], names=["order", "round"])
    return cells.groupby([chains["order"], chains["rounds"]]).sum().reindex(every, fill_value=0).reset_index()


def mean_sizes(frame: pd.DataFrame, key: str, used: pd.Series) -> pd.DataFrame:
    """Per `key`, the mean of each size before and after, over the used rows that have both."""
    cells: dict[Hashable, pd.Series] = {}
    for name in SIZES:
        pair = frame[[f"{name}_before", f"{name}_after"]].apply(pd.to_numeric).astype(float)
        cells |= dict(pair.where(used & pair.notna().all(axis=1), axis=0).items())
    return pd.DataFrame(cells).groupby(frame[key]).mean()


def sizes(chains: pd.DataFrame) -> pd.DataFrame:
    """Per order, the `formulas` that it left unsolved, and their mean sizes before and after."""
    left = chains["outcome"] != "solved"
    return pd.concat(
        [left.groupby(chains["order"]).sum().rename("formulas"), mean_sizes(chains, "order", left)], axis=1
    ).reset_index()


def along_chain(chains: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    """Per order and `call` (0 is the input), each size as a mean share of the input's.

    A solved formula has size 0 from then on, and a chain that has ended keeps its last size.
    """
    calls = calls.sort_values(["round", "step"], kind="stable")
    calls = calls.assign(call=calls.groupby(["order", "formula"]).cumcount() + 1)
    parts = []
    for order, own in calls.groupby("order"):
        inputs = chains[chains["order"] == order].set_index("formula")
        shares = {}
        for name in SIZES:
            size = pd.to_numeric(own[name]).astype(float).mask(own["status"] == Status.SOLVED, 0)
            steps = own.assign(size=size).pivot(index="formula", columns="call", values="size").reindex(inputs.index)
            before = pd.to_numeric(inputs[f"{name}_before"]).astype(float)
            steps.insert(0, 0, before)
            shares[name] = steps.ffill(axis=1).div(before.where(before > 0), axis=0).mean()
        parts.append(pd.DataFrame(shares).rename_axis("call").reset_index().assign(order=order))
    columns = ["order", "call", *SIZES]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def across_sets(chains: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Per `set` and order: `formulas`, `solved`, `sat`, `unsat`; with the union of the one-letter orders, if any."""
    parts = []
    for name, own in chains.items():
        table = by_order(own).iloc[:-1][["order", "solved", "sat", "unsat"]]
        single = individually(own)
        if len(single):
            table = pd.concat(
                [table, pd.DataFrame([{"order": f"{UNION} of single tools", **_union(single).to_dict()}])]
            )
        parts.append(table.assign(set=name, formulas=own["formula"].nunique()))
    return pd.concat(parts, ignore_index=True)[["set", "formulas", "order", "solved", "sat", "unsat"]]


def combined(runs: pd.DataFrame, preprocessed: pd.DataFrame, tools: Tools | None = None) -> pd.DataFrame:
    """Per solver, best first, and the VBS: solved `by_preprocessing`, `by_solver`, and the `total` on the original set.

    Runs on formulas whose truth value the preprocessing changed (`broken`) count for nothing.
    """
    broken = column(runs, "broken", False).astype(bool)
    table = ranking(runs.assign(status=column(runs, "status", "").mask(broken, Status.UNKNOWN)), tools)
    before = stands(preprocessed).sum()
    return table[["solver"]].assign(
        by_preprocessing=before, by_solver=table["solved"], total=before + table["solved"], ranked=table["rank"].notna()
    )
