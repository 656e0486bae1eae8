"""Notice cheaply whether the files behind a set have changed."""

import os
from pathlib import Path

from qbf_gallery.edition.sets import SetDefinition
from qbf_gallery.errors import InputError
from qbf_gallery.files import file_hash, fingerprint
from qbf_gallery.sourcecode import reader_hash

MOST_FILES = 1_000_000
_SOURCE_KEYS = {"url", "sha256", "generate", "sizes", "count", "parameters", "author", "licence", "families", "seed"}


def located(folder: Path, written: str) -> Path:
    return folder / os.path.expanduser(written)


def files_below(root: Path) -> dict[str, str]:
    """Each file's path within the folder, with a stamp that changes when the file does."""
    found: dict[str, str] = {}
    pending: list[tuple[str, str, tuple[str, ...]]] = [(str(root), "", (os.path.realpath(root),))]
    while pending:
        folder, prefix, above = pending.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    found[prefix + entry.name] = stamp(entry.path) if entry.is_file() else ""
                elif not _is_bookkeeping(entry) and (real := os.path.realpath(entry.path)) not in above:
                    pending.append((entry.path, f"{prefix}{entry.name}/", (*above, real)))
        if len(found) > MOST_FILES:
            raise InputError(f"{root}: a set has at most {MOST_FILES:,} files")
    return dict(sorted(found.items()))


def _is_bookkeeping(folder: os.DirEntry[str]) -> bool:
    return folder.name in (".git", ".snakemake") or os.path.exists(f"{folder.path}/store/format.json")


def stamp(path: Path | str) -> str:
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def source_signature(name: str, definition: SetDefinition, seed: int, folder: Path) -> str:
    parts: list[object] = [reader_hash(), name, definition.model_dump(include=_SOURCE_KEYS)]
    if not definition.redistributable:
        parts.append("its table quotes nothing")
    if definition.generate:
        parts.append(seed)
    for written in definition.path:
        path = located(folder, written)
        if not path.exists():
            raise InputError(f"sets.{name}.path: there is no file or folder {path}")
        parts.append(files_below(path) if path.is_dir() else [path.name, stamp(path)])
        if len(definition.path) > 1:  # A folder's name may then be that of a family.
            parts.append(os.path.basename(os.path.abspath(path)))
    if definition.answers:
        path = located(folder, definition.answers)
        if not path.is_file():
            raise InputError(f"sets.{name}.answers: there is no file {path}")
        parts.append(file_hash(path))
    return fingerprint(*parts)
