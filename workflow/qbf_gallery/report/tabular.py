"""Tables as readers see them: headings, rounded numbers, and LaTeX."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qbf_gallery.report.model import Table

MOST_ROWS = 300  # on a page and in LaTeX; the CSV has all
LONG_TEXT = 36
WIDE_COLUMNS = 8
TICK = "✓"

_HEADINGS = {
    "par2": "PAR-2 (s)",
    "par10": "PAR-10 (s)",
    "wall_s": "Wall (s)",
    "cpu_s": "CPU (s)",
    "cpu_model": "CPU model",
    "solved_cpu_s": "CPU on solved (s)",
    "mean_solved_s": "Mean solved (s)",
    "marginal_par2": "Marginal PAR-2 (s)",
    "shapley_par2": "Shapley PAR-2 (s)",
    "time_limit": "Time limit (s)",
    "win_chance": "Chance of winning",
    "level_with": "Cannot be told apart from",
    "k": "k",
}
_DECIDING = {"par2", "solved_cpu_s"}
_SHARES = {"win_chance", "trivially_sat", "trivially_unsat", "propositionally_unsat"}


def heading(column: str) -> str:
    if column in _HEADINGS:
        return _HEADINGS[column]
    for ending, unit in (("_s", "s"), ("_mib", "MiB")):
        if column.endswith(ending):
            return f"{heading(column.removesuffix(ending))} ({unit})"
    return column[:1].upper() + column[1:].replace("_", " ")


def percent(share: float) -> str:
    """A share that is neither nothing nor everything never looks like it."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def number(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def plain(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame for a CSV file: lists joined, and floats cut to the digits on which all machines agree."""
    columns = [
        values.map(lambda cell: "; ".join(cell) if isinstance(cell, list) else cell)
        if values.dtype == object
        else values
        for _, values in frame.round(8).items()
    ]
    return pd.concat(columns, axis=1)


@dataclass
class Column:
    heading: str
    cells: list[str]
    numeric: bool
    marked: list[bool]
    links: list[str]

    @property
    def long(self) -> bool:
        return max(map(len, self.cells), default=0) > LONG_TEXT


def columns(table: Table) -> list[Column]:
    frame = (table.frame if table.shown is None else table.shown).iloc[:MOST_ROWS]
    marked = np.zeros(frame.shape, dtype=bool)
    if table.marked is not None and table.marked.size:
        marked[:, -table.marked.shape[1] :] = table.marked.to_numpy(dtype=bool, na_value=False)[:MOST_ROWS]
    result = []
    for place, (label, values) in enumerate(frame.items()):
        name, ours = str(label), table.labels is None or place < table.labels
        numeric = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
        share = ours and (name in _SHARES or name.endswith("_share"))
        cells = _numbers(values, share, ours and name in _DECIDING) if numeric else [_text(cell) for cell in values]
        links = table.links.get(name, [""] * len(cells))
        result.append(
            Column(
                table.headings.get(name) or (heading(name) if ours else name),
                cells,
                numeric or not ours,
                marked[:, place].tolist(),
                links,
            )
        )
    return result


def _numbers(column: pd.Series, share: bool, deciding: bool) -> list[str]:
    """A column that is `deciding` places gets the digits that it takes to tell its values apart."""
    values = column.to_numpy(dtype=float, na_value=np.nan)
    known = np.abs(values[np.isfinite(values)])
    typical = np.median(known[known > 0]) if known.any() else 0
    digits = 0 if (known % 1 == 0).all() else 1 if typical >= 10 else 2 if typical >= 1 else 3
    if digits and (known * 2 % 1 == 0).all():
        digits = 1
    while deciding and digits < 4 and len(set(known.round(digits))) < len(set(known.round(4))):
        digits += 1
    return ["" if np.isnan(value) else percent(value) if share else f"{value:,.{digits}f}" for value in values]


def _text(cell: Any) -> str:
    if isinstance(cell, list):
        return ", ".join(cell)
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    return "" if pd.isna(cell) else str(cell)


_SPECIAL = {char: f"\\{char}" for char in "#$%&_"} | {
    char: f"\\{command}{{}}"
    for char, command in zip(
        "\\^~<>|{}–—…ßøØłŁæÆœŒ",
        "textbackslash textasciicircum textasciitilde textless textgreater textbar textbraceleft textbraceright "  # noqa: SIM905
        "textendash textemdash dots ss o O l L ae AE oe OE".split(),
        strict=True,
    )
}
# Braces keep these from forming ligatures, or from being read as an argument of the line before.
_SPECIAL |= {char: f"{{{char}}}" for char in "[]*`'-"} | {'"': r"\texttt{\char34}", TICK: r"$\surd$", "×": r"$\times$"}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def latex_text(text: str) -> str:
    """Text that any LaTeX engine sets without packages. A character that its standard fonts lack becomes U+XXXX."""
    pieces = []
    for char in unicodedata.normalize("NFC", text):
        letter, *accents = list(unicodedata.normalize("NFD", char))
        if char in _SPECIAL:
            pieces.append(_SPECIAL[char])
        elif char.isspace():
            pieces.append(" ")
        elif char.isascii() and char.isprintable():
            pieces.append(char)
        elif letter.isalpha() and letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
            pieces.append(f"\\{_ACCENTS[accents[0]]}{{{letter}}}")
        else:
            pieces.append(f"U+{ord(char):04X}")
    return "".join(pieces)


def latex(table: Table, cols: list[Column]) -> str:
    """A booktabs `tabular`, to be `\\input` into a table environment."""

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    def typeset(text: str) -> str:
        return text if text in table.verbatim else latex_text(text)

    def cell(column: Column, row: int) -> str:
        remark = table.remarks[row] if table.remarks and column is cols[0] else ""
        text = typeset(column.cells[row]) + (f" \\emph{{({latex_text(remark)})}}" if remark else "")
        return f"\\textbf{{{text}}}" if column.marked[row] else text

    heads = [typeset(column.heading) for column in cols]
    note = ""
    if table.labels is not None and len(cols) > WIDE_COLUMNS:
        heads[table.labels :] = [f"\\qbfhead{{{head}}}" for head in heads[table.labels :]]
        note = r"\providecommand{\qbfhead}[1]{\ifdefined\rotatebox\rotatebox{90}{#1}\else#1\fi}%" + "\n"
    elif len(cols) > WIDE_COLUMNS:
        heads = [
            "\\shortstack[r]{" + head.replace(" ", r"\\", 1) + "}"
            if " " in head and head not in table.verbatim
            else head
            for head in heads
        ]
    body = [line([cell(column, row) for column in cols]) for row in range(len(cols[0].cells))]
    if hidden_rows(table):
        body.append(line([f"\\multicolumn{{{len(cols)}}}{{l}}{{and {hidden_rows(table)} more rows}}"]))
    elif table.total and len(body) > 1:
        body.insert(-1, r"\midrule")
    layout = "".join(
        "r" if column.numeric else "p{5cm}" if column.long and not table.verbatim else "l" for column in cols
    )
    lines = [
        f"\\begin{{tabular}}{{{layout}}}",
        r"\toprule",
        line(heads),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return f"% {latex_text(table.title)}. Needs \\usepackage{{booktabs}}.\n{note}" + "\n".join(lines) + "%\n"


def hidden_rows(table: Table) -> int:
    return max(0, len(table.frame if table.shown is None else table.shown) - MOST_ROWS)


def side_by_side(labels: pd.DataFrame, named: pd.DataFrame) -> pd.DataFrame:
    """Our columns, then columns headed by users' names, which may equal ours."""
    return pd.concat([labels.reset_index(drop=True), named.reset_index(drop=True).rename_axis(columns=None)], axis=1)


def matrix(name: str, title: str, cells: pd.DataFrame, note: str = "", **options: Any) -> Table:
    """A table whose row labels are the index of `cells`, and whose other columns are headed by names."""
    labels = cells.index.to_frame(index=False)
    return Table(name, title, side_by_side(labels, cells), note, labels=labels.shape[1], **options)


def best_in_row(cells: pd.DataFrame) -> pd.DataFrame:
    """The largest cells of each row, unless all are equal."""
    top = cells.max(axis=1)
    return cells.eq(top.where(top > cells.min(axis=1)), axis=0)
