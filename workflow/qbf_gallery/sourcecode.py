"""Hashes of our own code, so that a file is made again when the code that makes it has changed."""

import functools

from qbf_gallery.files import file_hash, fingerprint
from qbf_gallery.locations import PACKAGE, RESOURCES


@functools.cache
def code_hash(*folders: str) -> str:
    """Of these folders of the package, or else of the whole package and the report's templates."""
    paths = [path for folder in folders or ("",) for path in (PACKAGE / folder).rglob("*.py")]
    if not folders:
        paths += [path for path in (RESOURCES / "report").iterdir() if path.is_file()]
    return fingerprint(sorted(map(file_hash, paths)))


def reader_hash() -> str:
    """Of the code that reads and generates formulas."""
    return code_hash("formulas", "generators", "sets")
