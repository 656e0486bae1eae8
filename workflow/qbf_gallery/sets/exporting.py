"""Pack a set as the Gallery publishes its sets: the files as they were submitted, and their table."""

import re
from pathlib import Path

from qbf_gallery import tables, tarballs
from qbf_gallery.errors import GalleryError
from qbf_gallery.sets.members import newest_table
from qbf_gallery.store.store import Store


def export(results: Path, name: str, target: Path) -> int:
    """A preprocessed or scrambled formula is packed as the solvers got it. Returns the number of formulas."""
    path = newest_table(results / "sets" / name)
    if not path.exists():
        raise GalleryError(f"the set '{name}' has not been derived yet; run the edition first")
    objects = Store(results / "store").objects
    table = tables.read_csv(path, ["input", "derived", "truth", "prefix", "author", "licence"])
    table = table[table["included"]].copy()
    if table.empty:
        raise GalleryError(f"the set '{name}' has no formula; {path} says why")
    if "derived" in table:
        derived = table["derived"].fillna("") != ""
        table.loc[derived, "sha256"] = table["input"]
        table.loc[derived, "formula"] = [re.sub(r"\.(gz|bz2|xz|zst)$", "", f) for f in table.loc[derived, "formula"]]
    with tarballs.writing(target) as add:
        add("formulas.csv", tables.csv_bytes(table.drop(columns=["included", "set_aside", "input"])))
        for formula, digest in zip(table["formula"], table["sha256"], strict=True):
            add(formula, objects.get(digest))
    return len(table)
