"""Runs from a table with a row for each formula, and a column of times for each solver."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.errors import InputError
from qbf_gallery.importers import spreadsheet
from qbf_gallery.importers.imported import Imported, Meanings, title
from qbf_gallery.importers.statuses import parse_checked, parse_status
from qbf_gallery.statuses import Status

_COLUMNS = {
    "formula": spreadsheet.COLUMNS["formula"],
    "family": spreadsheet.COLUMNS["family"],
    "answer": [*spreadsheet.COLUMNS["known_answer"], "answer", "result", "aresult", "vresult", "solution"],
    "time_limit": spreadsheet.COLUMNS["time_limit"],
}
# A table with one of these headings has a row for each run, and lacks only a heading that we know.
_OF_ONE_RUN = {
    tables.heading_key(heading)
    for name, headings in spreadsheet.COLUMNS.items()
    for heading in headings
    if name not in (*_COLUMNS, "known_answer")
} | {"memory", "mem", "score"}
_ABOUT_THE_FORMULA = re.compile(
    r"(n|num|no)?(vars|variables|clauses|literals|gates|blocks|alternations)|size|id|index|year|author|track|format"
    r"|(note|comment|remark)s?|description|virtualbest(solver)?|vbs|best|min|max|mean|median|average|total|sum"
    + "".join(f"|{tables.heading_key(heading)}" for heading in _COLUMNS["formula"])
)
# The last word of a heading such as "caqe memory" or "speedup" says that its column holds no times.
_NOT_A_TIME = re.compile(
    r"(.*[\s(\[])?(mem|memory|rss|[kmg]i?b|speed-?up|ratio|rank|conflicts|decisions|propagations|nodes|%)[)\]]?",
    re.IGNORECASE,
)
_UNIT = re.compile(r".*[(\[](?P<unit>ms|min|h)[)\]]")
_SECONDS_IN = {"ms": 0.001, "min": 60, "h": 3600}
_SUMMARY = re.compile(
    r"(n|num|no|number)?(of)?(total|sum|mean|geomean|geometricmean|median|average|avg|min|max|count|par\d+"
    r"|(un)?solved|timeouts|memouts)(solved|instances|formulas|benchmarks|(run)?time(s|sec|seconds)?|score)?"
)


def read_wide(path: Path, content: str, meanings: Meanings) -> Imported | None:
    """None if the table has another shape."""
    wanted = spreadsheet.with_meanings(_COLUMNS, meanings)
    try:
        table = tables.read_table(
            path, wanted, [["formula"]], text=content, delimiters=spreadsheet.DELIMITERS, others=True
        )
    except tables.HeaderError:
        return None
    keys = {name: tables.heading_key(table.headings[name]) for name in table.others}
    solvers = [
        name
        for name in table.others
        if not _ABOUT_THE_FORMULA.fullmatch(keys[name]) and not _NOT_A_TIME.fullmatch(table.headings[name])
    ]
    for name in table.columns.keys() & {*solvers, "answer"}:
        table.columns[name] = meanings.translated(table.columns[name])
    explained = wanted.keys() & spreadsheet.COLUMNS.keys() - _COLUMNS.keys()
    if explained or _OF_ONE_RUN.intersection(keys.values()):
        return None
    if not solvers or not all(_holds_times(table.columns[name]) for name in solvers):
        return None
    spreadsheet.check_meanings(table, meanings)
    table, summaries = _without_summaries(table)
    _check_names(table, solvers)

    formulas = pd.DataFrame({name: table.columns[name] for name in ("formula", "family") if name in table.columns})
    if "answer" in table.columns:
        formulas["answer"] = spreadsheet.known_answers(table, "answer")
    if "time_limit" in table.columns:
        formulas["time_limit"] = spreadsheet.seconds(table, "time_limit")
    runs = pd.concat([_runs(table, name, formulas) for name in solvers], ignore_index=True)
    notes = [
        f"The table has a column of times for each of {len(solvers):,} solvers. A time below the limit counts as "
        "solved, and an empty cell as no run."
    ]
    if left_out := [table.headings[name] for name in table.others if name not in solvers]:
        notes.append(f"These columns are not taken for solvers: {', '.join(left_out)}.")
    if summaries:
        notes.append(f"These rows are not taken for formulas: {', '.join(summaries)}.")
    if "answer" in runs:
        runs.loc[runs["status"] != Status.SOLVED, "answer"] = ""
        notes.append("The table gives one answer for each formula, so the solvers' own answers could not be compared.")
    return Imported(title(path), runs, notes, times_only=True)


def _without_summaries(table: tables.Table) -> tuple[tables.Table, list[str]]:
    """The table without first and last rows such as "Total" or "PAR-2", and their names."""
    names = table.columns["formula"]
    start, end = 0, len(names)
    while end and _SUMMARY.fullmatch(tables.heading_key(names[end - 1])):
        end -= 1
    while start < end and _SUMMARY.fullmatch(key := tables.heading_key(names[start])):
        if key in ("sum", "min", "max", "count"):  # At the top of a table, these are more likely formulas.
            break
        start += 1
    columns = {name: cells[start:end] for name, cells in table.columns.items()}
    return replace(table, columns=columns, lines=table.lines[start:end]), names[:start] + names[end:]


def _holds_times(cells: list[str]) -> bool:
    return any(cell.lstrip(">= ")[:1].isdigit() for cell in cells) or all(
        parse_status(cell) or tables.is_blank(cell) for cell in cells
    )


def _check_names(table: tables.Table, solvers: list[str]) -> None:
    headings = [table.headings[name] for name in solvers]
    for heading in headings:
        if headings.count(heading) > 1:
            raise InputError(f"{table.path}: two columns are headed {heading!r}")
    first_rows: dict[str, int] = {}
    for row, formula in enumerate(table.columns["formula"]):
        if not formula:
            raise table.error(row, f"the {table.headings['formula']} is missing")
        if first_rows.setdefault(formula, row) != row:
            raise table.error(
                row,
                f"{formula} is also on line {table.lines[first_rows[formula]]}. If each row is one run, say what "
                f"{', '.join(map(repr, headings[:20]))} mean with --column HEADING=MEANING",
            )


def _runs(table: tables.Table, name: str, formulas: pd.DataFrame) -> pd.DataFrame:
    cells = table.columns[name]
    runs = formulas.assign(solver=table.headings[name], repetition=1, wall_s=spreadsheet.seconds(table, name))
    if unit := _UNIT.fullmatch(table.headings[name]):
        runs["wall_s"] *= _SECONDS_IN[unit["unit"]]
    runs["status"] = [_status(cell) for cell in cells]
    runs["verdict"] = [parse_checked(cell)[0] if cell[:1].isalpha() else "" for cell in cells]
    untimed = (runs["status"] == Status.SOLVED) & runs["wall_s"].isna()
    if untimed.any():
        raise table.error(int(untimed.argmax()), f"a solved run of {table.headings[name]} has no time")
    return runs[[cell != "" for cell in cells]]


def _status(cell: str) -> str:
    if cell.startswith(">"):
        return Status.TIMEOUT
    if tables.is_blank(cell):  # Papers print a dash where a solver has failed.
        return Status.UNKNOWN
    if cell[:1].isalpha():
        return parse_status(cell) or Status.UNKNOWN
    return Status.SOLVED
