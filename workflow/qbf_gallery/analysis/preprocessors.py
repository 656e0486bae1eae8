"""The preprocessor track, and best foot forward."""

import numpy as np
import pandas as pd

from qbf_gallery.analysis.chains import SIZES, answer_counts, mean_sizes
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.scores import column, counts
from qbf_gallery.statuses import Status


def preprocessor_table(calls: pd.DataFrame) -> pd.DataFrame:
    """Per preprocessor: its failures on all formulas; on those not removed, what it solved, and mean time and sizes.

    The sizes are over the same formulas for all preprocessors. One that is solved has the size 0 afterwards.
    """
    kept = ~column(calls, "removed", False).astype(bool)
    failures = pd.DataFrame(
        {f"{status}s": calls["status"] == status for status in (Status.TIMEOUT, Status.MEMOUT, Status.ERROR)}
    )
    table = pd.concat([failures, answer_counts(calls, kept & counts(calls))], axis=1).groupby(calls["tool"]).sum()
    table["mean_s"] = calls["wall_s"].where(kept).groupby(calls["tool"]).mean()
    solved = calls["status"] == Status.SOLVED
    after = {f"{size}_after": pd.to_numeric(calls[f"{size}_after"]).mask(solved, 0) for size in SIZES}
    table = table.join(mean_sizes(calls.assign(**after), "tool", kept))
    return table.sort_values("solved", ascending=False, kind="stable").rename_axis("preprocessor").reset_index()


def with_and_without(runs: pd.DataFrame) -> pd.DataFrame:
    """Per solver and preprocessor ("" is without): `solved`, and `mean_solved_s`."""
    entries = runs.assign(preprocessor=column(runs, "preprocessor", ""))[["solver", "base_solver", "preprocessor"]]
    table = ranking(runs).iloc[:-1].merge(entries.drop_duplicates(), on="solver")
    table = table[["base_solver", "preprocessor", "solved", "mean_solved_s", "disqualified"]]
    return table.rename(columns={"base_solver": "solver"}).sort_values(["solver", "preprocessor"], ignore_index=True)


def best_foot_forward(runs: pd.DataFrame) -> pd.DataFrame:
    """Per preprocessor and solver, on the `formulas` that the preprocessor left unsolved: counts without and with it.

    `wants` is yes, no or tie; `best_foot` and `worst_foot` are the larger and the smaller count.
    """
    preprocessor = column(runs, "preprocessor", "")
    parts = []
    for name in sorted(set(preprocessor) - {""}):
        left = runs.loc[(preprocessor == name) & ~runs["by_preprocessor"].astype(bool), "formula"].unique()
        used = runs[runs["formula"].isin(left)]
        solved = counts(used).groupby([preprocessor, used["base_solver"], used["formula"]]).mean()
        if len(left) and {"", name} <= set(solved.index.get_level_values(0)):
            totals = solved.groupby(level=[0, 1]).sum().round(8)
            pair = pd.DataFrame({"original": totals[""], "preprocessed": totals[name]}).dropna()
            parts.append(pair.rename_axis("solver").reset_index().assign(preprocessor=name, formulas=len(left)))
    columns = ["preprocessor", "solver", "formulas", "original", "preprocessed"]
    table = pd.concat(parts)[columns] if parts else pd.DataFrame(columns=columns)
    without, after = table["original"].to_numpy(float), table["preprocessed"].to_numpy(float)
    table["wants"] = np.select([after > without, after < without], ["yes", "no"], "tie")
    table["best_foot"], table["worst_foot"] = np.maximum(without, after), np.minimum(without, after)
    return table.sort_values(["preprocessor", "best_foot"], ascending=[True, False], ignore_index=True)
