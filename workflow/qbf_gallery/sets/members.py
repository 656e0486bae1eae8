"""A set is a table with a row for every candidate. Each row says why it is kept or dropped."""

from collections.abc import Iterator
from pathlib import Path

from qbf_gallery import tables
from qbf_gallery.errors import InputError
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.store import Store

COLUMNS = [
    *("formula", "family", "sha256", "included", "reason", "set_aside", "format", "variables", "clauses", "gates"),
    *("blocks", "alternations", "universals", "existentials", "prefix", "repairs", "answer", "answer_source"),
    *("author", "licence", "input"),
]


def included(table: list[Formula]) -> list[Formula]:
    return [formula for formula in table if formula.included]


def table_bytes(table: list[Formula]) -> bytes:
    further = dict.fromkeys(column for formula in table for column in formula.columns)
    columns = [*COLUMNS, *further]
    rows = (formula.to_json() for formula in table)
    return tables.rows_bytes([columns, *([row.get(column, "") for column in columns] for row in rows)])


def newest_table(folder: Path) -> Path:
    """The table in results/<edition>/sets/<set>. While the tracks still run, there is only the one without verdicts."""
    judged, raw = folder / "formulas.csv", folder / "raw.csv"
    if raw.exists() and (not judged.exists() or raw.stat().st_mtime > judged.stat().st_mtime):
        return raw
    return judged


def published_members(folder: Path) -> Iterator[tuple[str, bytes, str]]:
    """The name, cleansed text and known or confirmed answer of each formula of results/<edition>/sets/<set>."""
    if not newest_table(folder).is_file():
        raise InputError(f"{folder} is not a set of an edition: it has no formulas.csv")
    results = folder.resolve().parents[1]
    objects = Store(results / "store").objects
    table = tables.read_csv(newest_table(folder), ["input", "truth"])
    for row in table[table["included"]].filter(["formula", "input", "truth"]).fillna("").to_dict("records"):
        yield row["formula"], objects.get(row["input"]), row.get("truth", "")
