"""Tables as plain text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def printable(text: str) -> str:
    """Users' names and solvers' output must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)


def table_text(header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """The columns in `left` are aligned to the left, and the others to the right."""
    lines = [[printable(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def padded(place: int, cell: str) -> str:
        return cell.ljust(widths[place]) if place in left else cell.rjust(widths[place])

    return "\n".join("  ".join(padded(*pair) for pair in enumerate(line)).rstrip() for line in lines)


def ranking_text(title: str, ranking: Iterable[Mapping[str, Any]]) -> str:
    """The rows of a ranking.csv, as its text."""

    def number(text: str, form: str) -> str:
        return format(float(text), form) if text else ""

    def note(row: Mapping[str, Any]) -> str:
        notes = {"disqualified": row["disqualified"] == "True", "provisional": row["provisional"] == "True"}
        notes["outside the competition"] = row["competing"] == "False" and row["solver"] != "VBS"
        notes[f"{row['disputed']} disputed"] = row["disputed"] not in ("", "0")
        return ", ".join(text for text, holds in notes.items() if holds)

    counts = ("solved", "sat", "unsat", "unique")
    rows = [
        [
            row["rank"],
            row["solver"],
            *(number(row.get(n, ""), "g") for n in counts),
            number(row.get("par2", ""), ".3f"),
            note(row),
        ]
        for row in ranking
    ]
    return f"{printable(title)}\n{table_text(['rank', 'solver', *counts, 'PAR-2', ''], rows, left=(1, 7))}\n"
