"""A set is a table with a row for every candidate. Each row is a dictionary, and says why it is kept or dropped."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qbf_gallery import tables
from qbf_gallery.errors import InputError
from qbf_gallery.store.store import Store

Member = dict[str, Any]

COLUMNS = [
    *("formula", "family", "sha256", "included", "reason", "set_aside", "format", "variables", "clauses", "gates"),
    *("blocks", "alternations", "universals", "existentials", "prefix", "repairs", "answer", "answer_source"),
    *("author", "licence", "input"),
]
# `origin` is the stored formula that the known answer is about, and `path` leads from there to `input`.
_INTERNAL = {
    "clause_set",
    "content",
    "literals",
    "origin",
    "origin_format",
    "path",
    "recipe",
    "solved_by",
    "unscrambled",
}


def included(table: list[Member]) -> list[Member]:
    return [member for member in table if member["included"]]


def dropped(member: Member, reason: str) -> Member:
    return {**member, "included": False, "reason": reason}


def table_bytes(table: list[Member]) -> bytes:
    columns = [*dict.fromkeys([*COLUMNS, *(key for member in table for key in member if key not in _INTERNAL)])]
    return tables.rows_bytes([columns, *([member.get(column, "") for column in columns] for member in table)])


def published_members(folder: Path) -> Iterator[tuple[str, bytes, str]]:
    """The name, cleansed text and known or confirmed answer of each formula of results/<edition>/sets/<set>."""
    if not (folder / "formulas.csv").is_file():
        raise InputError(f"{folder} is not a set of an edition: it has no formulas.csv")
    results = folder.resolve().parents[1]
    objects = Store(results / "store").objects
    table = tables.read_csv(folder / "formulas.csv", ["input", "truth"])
    for row in table[table["included"]].filter(["formula", "input", "truth"]).fillna("").to_dict("records"):
        yield row["formula"], objects.get(row["input"]), row.get("truth", "")
