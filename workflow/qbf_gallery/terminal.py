"""Tables as plain text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from qbf_gallery.statuses import PODIUM, RankBy, Reliance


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
    ranking = list(ranking)
    counts = ["solved", "sat", "unsat", "unique"]
    if ranking and "certified" in ranking[0]:
        counts.insert(0, "certified")
    header = ["rank", "solver", *counts, "PAR-2", ""]
    rows = [
        [
            row["rank"],
            row["solver"],
            *(_number(row.get(name, ""), "g") for name in counts),
            _number(row.get("par2", ""), ".3f"),
            _remarks(row),
        ]
        for row in ranking
    ]
    lines = [printable(title), table_text(header, rows, left=(1, len(header) - 1))]
    if ranking and ranking[0].get("rank_by") == RankBy.CPU:
        lines.append("Equal counts are placed by CPU time.")
    return "\n".join([*lines, ""])


def podium_doubts(ranking: Sequence[Mapping[str, Any]]) -> list[str]:
    """From the rows of a ranking.csv as text, a sentence for each unchecked thing that the podium rests on."""
    podium = [row for row in ranking if row["rank"] and int(row["rank"]) <= PODIUM]
    sentences = []
    for reliance in Reliance:
        places = sorted({row["rank"] for row in podium if reliance in row.get("rests_on", "")})
        if not places:
            continue
        subject = f"Places {', '.join(places[:-1])} and {places[-1]} rest" if places[1:] else f"Place {places[0]} rests"
        lone = [f"{row['lone']} of {row['solver']}" for row in podium if row["lone"] not in ("", "0")]
        which = f": {', '.join(lone)}" if reliance == Reliance.LONE and lone else ""
        sentences.append(f"{subject} on {reliance} that nothing has checked{which}.")
    return sentences


def _number(text: str, form: str) -> str:
    return format(float(text), form) if text else ""


def _remarks(row: Mapping[str, Any]) -> str:
    remarks = [name for name in ("disqualified", "provisional") if row[name] == "True"]
    if row["competing"] == "False" and row["solver"] != "VBS":
        remarks.append("outside the competition")
    remarks += [f"{row[name]} {name}" for name in ("disputed", "lone", "refuted") if row.get(name, "") not in ("", "0")]
    if row.get("certified") and row["solver"] != "VBS":
        unproved = float(row["solved"]) - float(row["certified"]) - float(row.get("refuted") or 0)
        if unproved > 0:
            remarks.append(f"{unproved:g} not certified")
    return ", ".join(remarks)
