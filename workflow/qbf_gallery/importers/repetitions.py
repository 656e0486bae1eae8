"""Several rows for one solver and formula: whether they are repetitions, and of which number."""

import re
import shlex

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis.scores import SETTINGS

_PAIR = ["formula", "solver"]
# Repetitions of one run may well differ in columns with these headings.
_OF_A_REPETITION = re.compile(
    r"(run|seed|iter|iteration|attempt|round|sample|rep|repeat|replicate|replication|trial|try|job|batch|random(seed)?"
    r"|(start|end)?(date|day|timestamp)|started|host|node|machine|i|n|)(id|no|nr|num|number|index|name)?"
)


def tell_namesakes_apart(runs: pd.DataFrame, notes: list[str]) -> None:
    """If a solver ran on formulas of one name in several families, put the family before each formula's name."""
    if "family" not in runs or not runs.duplicated(_PAIR).any():
        return
    families = runs["family"].mask(runs["family"] == "")
    if (families.groupby([runs["formula"], runs["solver"]]).nunique() > 1).any():
        runs["formula"] = (families + "/" + runs["formula"]).fillna(runs["formula"])
        notes.append("Formulas of different families have the same name, so each name starts with its family.")


def number(table: tables.Table, runs: pd.DataFrame, notes: list[str]) -> pd.Series:
    """Each row's repetition."""
    if "repetition" in table.columns:
        numbers = pd.Series(table.numbers("repetition"), dtype=float)
        refuse(table, ~((numbers % 1 == 0) & numbers.between(0, 10**9)), "the repetition is not a whole number")
        doubled = runs.filter([*_PAIR, *SETTINGS]).assign(repetition=numbers).duplicated()
        refuse(table, doubled, "a second run with this formula, solver and repetition")
        return numbers.astype(int)
    pairs = runs.groupby(_PAIR, sort=False)
    counted, sizes = pairs.cumcount() + 1, pairs.size()
    if counted.max() > 1:
        _refuse_variants(table, runs, counted)
        cause = "a second run of this solver on this formula; delete one, or add a column named repetition"
        refuse(table, counted > sizes.min(), cause)
        notes.append(f"Each solver has {counted.max()} rows for each formula; they are taken as repetitions.")
    return counted


def refuse(table: tables.Table, faulty: pd.Series, cause: str) -> None:
    """Raise an error that names the first faulty row, if there is one."""
    if faulty.any():
        raise table.error(int(faulty.argmax()), cause)


def _refuse_variants(table: tables.Table, runs: pd.DataFrame, counted: pd.Series) -> None:
    """A column such as `version` or `track` makes different runs of the rows, which must not be averaged.

    Such a column tells the rows of each pair apart, and unlike a measurement it has the same values for all formulas.
    """
    for name in table.others:
        heading, cells = table.headings[name], pd.Series(table.columns[name], dtype=str)
        if _OF_A_REPETITION.fullmatch(tables.heading_key(heading)):
            continue
        if runs["formula"].nunique() == 1 and cells.str.fullmatch(r"[\d.,]*").all():
            continue  # One formula does not show whether a number is a setting or a measurement.
        tells_apart = not runs[_PAIR].assign(cell=cells).duplicated().any()
        if tells_apart and (cells.groupby(runs["solver"]).nunique() == counted.groupby(runs["solver"]).max()).all():
            as_entries, as_formulas, as_repetitions = (
                shlex.quote(f"{heading}={meaning}") for meaning in ("configuration", "family", "ignore")
            )
            refuse(
                table,
                counted > 1,
                f"a second run of this solver on this formula, with another {heading!r}. Say --column {as_entries} if "
                f"that makes another solver, --column {as_formulas} if it makes another formula, or "
                f"--column {as_repetitions} if the runs are repetitions",
            )
