"""Unpack an archive and check its checksums. Nothing in it is run."""

import contextlib
import hashlib
import logging
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bagit

from qbf_gallery import tarballs
from qbf_gallery.archive.packing import FORMAT
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.edition.sources import files_below
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute.transforming import remade
from qbf_gallery.files import file_hash, read_json
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.sets import archives
from qbf_gallery.statuses import Status
from qbf_gallery.store.store import Store
from qbf_gallery.values import Mistake

MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError, FileNotFoundError, Mistake)


class Opened:
    def __init__(self, path: Path, data: Path) -> None:
        self.path, self.data = path, data
        self.index: dict[str, Any] = read_json(data / "archive.json")
        if (version := self.index["format"]) > FORMAT:
            raise InputError(f"{path} has archive format {version}; this qbf-gallery reads up to {FORMAT}. Upgrade it.")
        self.resolved = Resolved.from_json(read_json(data / "resolved.json"))
        self.results = data / "results"
        self.store = Store(self.results / "store")
        self.supplied: dict[str, Path] = {}
        names = [name for tool in self.index["tools"].values() for name in tool["files"]]
        names += [leaf.environment for leaf in self.resolved.leaves(self.resolved.programs).values()]
        keys = [*self.index["tools"], *self.resolved.leaves(self.resolved.programs), *self.resolved.sources.values()]
        if any(map(tarballs.leads_outside, names)) or not all(re.fullmatch(r"\w+", key) for key in keys):
            raise GalleryError(f"{path} names a file outside its folder")

    def missing(self) -> list[str]:
        return [digest for digest in self.index["withheld"] if digest not in self.store.objects]

    def supply(self, source: Path) -> None:
        """Take withheld files from a file, folder or archive. They are recognised by their hashes."""
        paths = [source / name for name, mark in files_below(source).items() if mark] if source.is_dir() else [source]
        for path in paths:
            self.supplied[digest := file_hash(path)] = path
            if digest in self.index["withheld"]:
                self._take(path.name, path.read_bytes())
            elif archives.is_archive(path):
                for entry in archives.entries(path):
                    if hashlib.sha256(entry.data).hexdigest() in self.index["withheld"]:
                        self._take(entry.name, entry.data)
        objects, missing = self.store.objects, set(self.missing())
        for record in sorted(self.store.runs(), key=lambda record: record.at):
            if (
                record.status == Status.CONVERTED
                and record.made
                and record.made["input"] in missing
                and record.input in objects
            ):
                objects.put(remade(objects.get(record.input), record.input, record.made["recipe"])[1])

    def _take(self, name: str, data: bytes) -> None:
        self.store.objects.put(data)
        with contextlib.suppress(FormulaError):
            self.store.objects.put(parse(data, name).for_solvers())


@contextlib.contextmanager
def opened(path: Path, supplies: list[Path]) -> Iterator[Opened]:
    with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as folder:
        tarballs.unpack(path, Path(folder))
        tops = list(Path(folder).iterdir())
        if len(tops) != 1 or not (tops[0] / "data" / "archive.json").is_file():
            raise InputError(f"{path} is not the archive of an edition")
        _validate(path, tops[0])
        try:
            archive = Opened(path, tops[0] / "data")
        except MALFORMED as error:
            raise GalleryError(f"{path}: its description is malformed: {error!r}") from None
        for source in supplies:
            archive.supply(source)
        yield archive


def _validate(path: Path, bag: Path) -> None:
    logging.getLogger("bagit").addHandler(logging.NullHandler())
    try:
        if not (bag / "tagmanifest-sha256.txt").exists():
            raise bagit.BagError("its tag manifest is missing")
        bagit.Bag(str(bag)).validate()
    except bagit.BagValidationError as error:
        found = [str(detail) for detail in error.details[:5]] or [str(error)]
        raise GalleryError("\n  ".join([f"{path} fails its checksums:", *found])) from None
    except (bagit.BagError, ValueError) as error:
        raise GalleryError(f"{path} is not a valid bag: {error}") from None
