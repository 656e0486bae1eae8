"""A results folder belongs to one edition file. Another file with the same `name` must not share or replace it."""

import os
from pathlib import Path

from qbf_gallery.edition.loading import load
from qbf_gallery.errors import InputError
from qbf_gallery.files import write_bytes
from qbf_gallery.locations import DEMO

_NOTE = "work/edition-file"
_THE_DEMO = b"(the demo)"
"""The demo lies wherever the package is installed, and every installation's is the same edition."""


def _owner(results: Path) -> Path | None:
    note = results / _NOTE
    if not note.exists():
        return None
    return DEMO if note.read_bytes() == _THE_DEMO else Path(os.fsdecode(note.read_bytes()))


def check_owner(results: Path, path: Path) -> None:
    """A file that has been moved, deleted or given another `name` has given up its results to whichever comes next."""
    owner = _owner(results)
    if owner is None or not owner.is_file() or owner.samefile(path):
        return
    try:
        if load(owner).name != results.name:
            return
    except InputError:  # It may be in the middle of being edited, so it keeps its results.
        pass
    raise InputError(
        f"{results} holds the results of {owner}, and {path} has the same name, '{results.name}'. Give one of them "
        f"another `name`. To hand the results over to {path} instead, delete {results / _NOTE}."
    )


def claim(results: Path, path: Path) -> None:
    """A file below the working folder is noted by its relative path, so that the whole folder can be copied."""
    check_owner(results, path)
    absolute = Path(os.path.abspath(path))
    noted = absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute
    write_bytes(results / _NOTE, _THE_DEMO if path.samefile(DEMO) else os.fsencode(noted))
