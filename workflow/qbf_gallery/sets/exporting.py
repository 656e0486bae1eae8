"""Pack a set as the Gallery publishes its sets, and read such a pack back: the submitted files, and their table."""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from qbf_gallery import tables, tarballs
from qbf_gallery.errors import GalleryError
from qbf_gallery.sets.layout import DOCUMENT
from qbf_gallery.sets.members import COLUMNS, newest_table
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.store import Store

TABLE = "formulas.csv"
_TEXT = ["input", "derived", "truth", "prefix", "author", "licence", "setting"]
_KEPT_COLUMNS = ("size", "ratio", "setting", "trivially_sat", "trivially_unsat", "propositionally_unsat")
"""What a generator knows about a formula, and the formula itself does not show."""


def export(results: Path, name: str, sources: Iterable[str], target: Path) -> int:
    """A preprocessed or scrambled formula is packed as the solvers got it. Returns the number of formulas.

    `sources` are the sets that have read its formulas.
    """
    path = newest_table(results / "sets" / name)
    if not path.exists():
        raise GalleryError(f"the set '{name}' has not been derived yet; run the edition first")
    objects = Store(results / "store").objects
    table = tables.read_csv(path, _TEXT)
    table = table[table["included"]].copy()
    if table.empty:
        raise GalleryError(f"the set '{name}' has no formula; {path} says why")
    if "derived" in table:
        derived = table["derived"].fillna("") != ""
        table.loc[derived, "sha256"] = table["input"]
        table.loc[derived, "formula"] = [re.sub(r"\.(gz|bz2|xz|zst)$", "", f) for f in table.loc[derived, "formula"]]
    files = dict(zip(table["formula"], table["sha256"], strict=True))
    for source in sources:
        for row in tables.read_csv(newest_table(results / "sets" / source), _TEXT).to_dict("records"):
            if row["reason"] == DOCUMENT and files.setdefault(row["formula"], row["sha256"]) != row["sha256"]:
                files[f"{source}/{row['formula']}"] = row["sha256"]
    with tarballs.writing(target) as add:
        add(TABLE, tables.csv_bytes(table.drop(columns=["included", "set_aside", "input"])))
        for file, digest in files.items():
            add(file, objects.get(digest))
    return len(table)


def is_exported_table(name: str, data: bytes) -> bool:
    return name == TABLE and data.startswith(",".join(COLUMNS[:3]).encode())


def as_exported(rows: list[Formula], table: bytes) -> list[Formula]:
    """With the families, credits and answers of the export's table. A file that has changed since loses its answer."""
    with tempfile.NamedTemporaryFile(suffix=f"-{TABLE}") as file:
        file.write(table)
        file.flush()
        frame = tables.read_csv(Path(file.name), _TEXT)
    frame = frame.astype(object).where(frame.notna(), "")
    listed = {entry["formula"]: entry for entry in frame.to_dict("records")}
    return [_described(row, listed[row.name]) if row.included and row.name in listed else row for row in rows]


def _described(row: Formula, entry: dict[Any, Any]) -> Formula:
    row = replace(row, **{key: entry.get(key, "") for key in ("family", "author", "licence")})
    if entry["sha256"] != row.sha256:
        return row
    if entry.get("answer") in ("sat", "unsat"):
        row = replace(row, answer=entry["answer"], answer_source="label")
    columns = {key: entry[key] for key in _KEPT_COLUMNS if entry.get(key, "") != ""}
    if "size" in columns:
        columns["size"] = int(columns["size"])
    return row.updated(columns)
