"""Statistics of a set of formulas, and of a sweep over the ratio of clauses to variables."""

import numpy as np
import pandas as pd

from qbf_gallery.analysis.scores import Scores, column, counts

ALL = "All"
SIZES = ("variables", "clauses", "gates", "universals", "existentials", "alternations")
TRIVIAL = ("trivially_sat", "trivially_unsat", "propositionally_unsat")


def answers(runs: pd.DataFrame) -> pd.Series:
    """Formula -> sat or unsat, from the runs that count; formulas with both answers are left out."""
    found = runs.assign(answer=column(runs, "answer", "")).loc[counts(runs), ["formula", "answer"]].drop_duplicates()
    return found[found["answer"] != ""].drop_duplicates("formula", keep=False).set_index("formula")["answer"]


def set_statistics(formulas: pd.DataFrame, runs: pd.DataFrame | None = None) -> pd.DataFrame:
    """Per family and, last, for all: `submitted`, `selected`, and the mean sizes of the selected formulas.

    With `runs`, also how many of those were found `sat` or `unsat` or stayed `unsolved`.
    """
    if {"set_aside", "format"} <= set(formulas):  # A README has a row, but is no submitted formula.
        formulas = formulas[formulas["set_aside"].astype(bool) | (formulas["format"].fillna("") != "")]
    included = column(formulas, "included", True).astype(bool)
    cells = pd.DataFrame({"family": column(formulas, "family", ""), "submitted": 1, "selected": included})
    if runs is not None:
        found = formulas["formula"].map(answers(runs))
        cells["sat"], cells["unsat"] = included & (found == "sat"), included & (found == "unsat")
        cells["unsolved"] = included & found.isna()
    how = {name: (name, "sum") for name in cells.columns[1:]}
    for name in SIZES:
        values = pd.to_numeric(column(formulas, name, np.nan)).astype(float).where(included)
        if values.notna().any() and (name not in ("clauses", "gates") or values.any()):
            cells[name], how[name] = values, (name, "mean")
    if "alternations" in cells:
        how |= {f"alternations_{end}": ("alternations", end) for end in ("min", "max")}
    families = cells.groupby("family").agg(**how)
    for name in ("author", "licence"):
        text = column(formulas, name, "").astype(str)
        if text.ne("").any():
            families[name] = text.groupby(cells["family"]).agg(lambda names: "; ".join(sorted(set(names) - {""})))
    total = cells.assign(family=ALL).groupby("family").agg(**how)
    return pd.concat([families, total]).reset_index()


def sweep(formulas: pd.DataFrame, runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables by `ratio`: the shares of sat, unsat, undecided and trivial formulas; each solver's median time.

    An answer comes from the runs, or else from the set. Unsolved runs count at the limit. If the formulas have several
    values of `setting`, the tables go by setting and ratio.
    """
    scores = Scores.of(runs)
    points = formulas.drop_duplicates("formula").set_index("formula").reindex(scores.formulas)
    keys = [points["ratio"].astype(float)]
    setting = column(points, "setting", "").rename("setting")
    if setting[keys[0].notna()].nunique() > 1:
        keys.insert(0, setting)
    found = answers(runs).reindex(points.index).fillna(column(points, "answer", ""))
    cells = pd.DataFrame({"sat": found == "sat", "unsat": found == "unsat", "undecided": ~found.isin(["sat", "unsat"])})
    for name in TRIVIAL:
        if name in points and points[name].notna().any():
            cells[name] = points[name].astype("Float64").astype(float)
    shares = cells.groupby(keys).mean()
    shares.insert(0, "formulas", cells.groupby(keys).size())
    times = scores.capped_times()
    return shares, pd.DataFrame(times, index=scores.formulas, columns=scores.solvers).groupby(keys).median()
