"""The formulas from which matches are drawn: a folder, or an edition's set."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from qbf_gallery import files
from qbf_gallery.errors import InputError

EXTENSIONS = {".cnf": "dimacs", ".dimacs": "dimacs", ".qdimacs": "qdimacs", ".dqdimacs": "dqdimacs", ".qcir": "qcir"}


@dataclass
class Pool:
    folder: Path
    is_set: bool
    formulas: dict[str, str] = field(default_factory=dict)  # name -> SHA-256
    answers: dict[str, str] = field(default_factory=dict)

    def content(self, name: str) -> bytes:
        if self.is_set:
            content = next((text for member, text, _ in _members(self.folder) if member == name), b"")
        else:
            content = (self.folder / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != self.formulas[name]:
            raise InputError("it has changed since the server started")
        return content

    def likely_formats(self) -> list[str]:
        """The formats that the names of the formulas suggest."""
        suffixes = {suffix.lower() for name in list(self.formulas) for suffix in Path(name).suffixes[-2:]}
        return sorted({format for extension, format in EXTENSIONS.items() if extension in suffixes})


def read_pool(folder: Path) -> Pool:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = {
        name: path
        for path in sorted(folder.rglob("*"))
        if "/." not in f"/{(name := path.relative_to(folder).as_posix())}"
        and any(suffix.lower() in EXTENSIONS for suffix in path.suffixes[-2:])
        and path.is_file()
    }
    # An exported set has a formulas.csv too, but beside its formulas.
    pool = Pool(folder, is_set=not paths and (folder / "formulas.csv").is_file())
    pool.formulas = {name: files.file_hash(path) for name, path in paths.items()}
    for name, content, answer in _members(folder) if pool.is_set else ():
        pool.formulas[name] = hashlib.sha256(content).hexdigest()
        if answer:
            pool.answers[name] = answer
    if not pool.formulas:
        raise InputError(f"{folder}: is not an edition's set, and has no file named *{', *'.join(EXTENSIONS)}")
    return pool


def _members(folder: Path) -> Iterator[tuple[str, bytes, str]]:
    from qbf_gallery.sets.members import published_members  # slow to import, and a folder of formulas does without

    return published_members(folder)
