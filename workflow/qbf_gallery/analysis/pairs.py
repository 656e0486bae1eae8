"""Two encodings of the same problems, or a set and its scrambled copy, compared instance by instance."""

import numpy as np
import pandas as pd

from qbf_gallery.analysis.comparison import SHORTEST_S
from qbf_gallery.analysis.scores import column, counts
from qbf_gallery.statuses import Status

SIDES = ("first", "second")
_EXTENSIONS = r"(?i)(\.(qdimacs|qcnf|cnf|qcir|dqdimacs))?(\.(gz|bz2|xz|zst))?$"


def instance_names(formulas: pd.Series) -> pd.Series:
    """A formula's name without the extensions of its format and compression."""
    return formulas.astype(str).str.replace(_EXTENSIONS, "", regex=True, n=1)


def matched(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The formulas of two sets' tables that have the same name but other bytes, with the size of each.

    A size counts clauses or gates. If one set has a single family, its folder says nothing, and is left out of the
    names where that matches more.
    """
    best = pd.DataFrame()
    one_family = min(first["family"].nunique(), second["family"].nunique()) == 1
    for with_folders in (True, False) if one_family else (True,):
        sides = [_instances(table, with_folders) for table in (first, second)]
        pairs = sides[0].merge(sides[1], on="instance", suffixes=[f"_{side}" for side in SIDES])
        pairs = pairs[pairs["input_first"] != pairs["input_second"]]
        if with_folders or len(pairs) > len(best):
            best = pairs
    return best.drop(columns=["input_first", "input_second"])


def _instances(table: pd.DataFrame, with_folders: bool) -> pd.DataFrame:
    table = table[table["included"].astype(bool)]
    names = instance_names(table["formula"])
    own = table[["formula", "input", "variables"]].assign(
        instance=names if with_folders else names.str.rpartition("/")[2],
        size=pd.to_numeric(table["clauses"]).fillna(pd.to_numeric(table["gates"])),
    )
    # A name that several formulas of one set share matches nothing.
    return own.drop_duplicates("instance", keep=False)


def paired_runs(pairs: pd.DataFrame, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """For each instance and each solver of both tracks, whether it was solved and the mean time on each side.

    Both sides are cut to the lower of their time limits, and an unsolved run counts at that limit.
    """
    limit = min(first["time_limit"].min(), second["time_limit"].min())
    sides = []
    for side, runs in zip(SIDES, (first, second), strict=True):
        runs = runs[runs["status"] != Status.SKIPPED]
        solved = counts(runs) & (runs["wall_s"] <= limit)
        own = runs[["formula", "solver"]].assign(solved=solved, wall_s=runs["wall_s"].where(solved, limit))
        own = own.groupby(["formula", "solver"], as_index=False).mean()
        names = pairs[["instance", f"formula_{side}"]].rename(columns={f"formula_{side}": "formula"})
        sides.append(names.merge(own, on="formula").drop(columns="formula"))
    return sides[0].merge(sides[1], on=["instance", "solver"], suffixes=[f"_{side}" for side in SIDES])


def by_solver(runs: pd.DataFrame) -> pd.DataFrame:
    """From `paired_runs`: solved counts, and the geometric mean of second time over first where both are solved."""
    both = (runs["solved_first"] == 1) & (runs["solved_second"] == 1)
    ratio = runs["wall_s_second"].clip(lower=SHORTEST_S) / runs["wall_s_first"].clip(lower=SHORTEST_S)
    groups = runs.assign(log_ratio=np.log(ratio).where(both)).groupby("solver")
    table = groups[["solved_first", "solved_second"]].sum().round(8)
    table.insert(0, "instances", groups.size())
    return table.assign(time_ratio=np.exp(groups["log_ratio"].mean())).reset_index()


def with_answers(pairs: pd.DataFrame, first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The pairs with the answer that stands on each side, and whether the two are opposite. Those come first."""
    table = pairs.copy()
    for side, runs in zip(SIDES, (first, second), strict=True):
        standing = runs[counts(runs)]
        answers = dict(zip(standing["formula"], column(standing, "answer", ""), strict=True))
        table[f"answer_{side}"] = [answers.get(formula, "") for formula in table[f"formula_{side}"]]
    answered = (table["answer_first"] != "") & (table["answer_second"] != "")
    table["opposite"] = answered & (table["answer_first"] != table["answer_second"])
    columns = [f"{name}_{side}" for name in ("variables", "size", "answer") for side in SIDES]
    table = table.sort_values(["opposite", "instance"], ascending=[False, True], ignore_index=True)
    return table[["instance", *columns, "opposite"]]
