"""The rows of estimates.csv in words, for the terminal and the report. An estimate never looks like a measurement."""

from collections.abc import Iterable, Mapping
from typing import Any

from qbf_gallery.terminal import printable, table_text

COLUMNS = ["place", "solver", "solved", "PAR-2", "runs made", "remark"]


def estimate_cells(row: Mapping[Any, str]) -> dict[str, str]:
    """`row` has the cells as the file has them."""
    exact, decided = row["exact"] == "True", row["decided"] == "True"

    def figure(names: tuple[str, str, str], form: str, is_certain: bool) -> str:
        if not row[names[0]]:
            return ""
        value, low, high = (format(float(row[name]), form) for name in names)
        return value if is_certain else f"≈ {value} ({low} to {high})"

    has_its_place = decided or (exact and row["best_place"] == row["worst_place"])
    made = int(row["runs"])
    remarks = {
        "decided": decided,
        "disqualified": row["disqualified"] == "True",
        "outside the competition": row["competing"] == "False",
    }
    return {
        "place": figure(("place", "best_place", "worst_place"), ".0f", has_its_place),
        "solver": row["solver"],
        "solved": figure(("solved", "solved_low", "solved_high"), "g" if exact else ".0f", exact),
        "PAR-2": figure(("par2", "par2_low", "par2_high"), ".0f" if float(row["par2_high"]) >= 100 else ".2f", exact),
        "runs made": "all" if exact else f"{made:,} of {made + int(row['runs_not_made']):,}",
        "remark": ", ".join(text for text, holds in remarks.items() if holds),
    }


def estimates_text(title: str, rows: Iterable[Mapping[Any, str]]) -> str:
    cells = [[own[name] for name in COLUMNS] for own in map(estimate_cells, rows)]
    table = table_text([*COLUMNS[:-1], ""], cells, left=(0, 1, 5))
    return f"{printable(title)}: ESTIMATES are marked ≈, with their 95% intervals\n{table}\n"
