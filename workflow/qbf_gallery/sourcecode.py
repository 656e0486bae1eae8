"""The files of our own code, and their hashes, so that a file is made again when the code that makes it has changed."""

import functools
from pathlib import Path

from qbf_gallery.files import file_hash, fingerprint
from qbf_gallery.locations import PACKAGE, RESOURCES


def modules(folder: str = "") -> dict[Path, Path]:
    """The Python files of the package or of one of its folders, by their places in a checkout."""
    paths = (path for path in (PACKAGE / folder).rglob("*.py") if not path.is_relative_to(PACKAGE / "bundled"))
    return {"workflow/qbf_gallery" / path.relative_to(PACKAGE): path for path in paths}


def publishing_code() -> dict[Path, Path]:
    """The whole package and the report's templates, by their places in a checkout."""
    templates = (path for path in (RESOURCES / "report").iterdir() if path.is_file())
    return modules() | {Path("resources/report", path.name): path for path in templates}


@functools.cache
def code_hash(*folders: str) -> str:
    """Of these folders of the package, or else of the whole package and the report's templates."""
    parts = [modules(folder) for folder in folders] or [publishing_code()]
    return fingerprint(sorted(file_hash(path) for part in parts for path in part.values()))


def reader_hash() -> str:
    """Of the code that reads and generates formulas."""
    return code_hash("formulas", "generators", "sets")
