"""Read or generate a set's formulas into the store. A file that was read before is not parsed again."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.edition.sets import Credit
from qbf_gallery.edition.sources import files_below, located, stamp
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute.facts import remember
from qbf_gallery.files import read_json, write_json
from qbf_gallery.formulas.canonical import content_hash
from qbf_gallery.formulas.compression import check_size
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.generators import registry
from qbf_gallery.locations import cache_folder
from qbf_gallery.sets import archives, layout
from qbf_gallery.sets.answers import match_answers, read_answers
from qbf_gallery.sets.exporting import TABLE, as_exported, is_exported_table
from qbf_gallery.sourcecode import reader_hash
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.store import Store


class Source:
    def __init__(self, resolved: Resolved, name: str, store: Store, keep: bool = True) -> None:
        """Unless it is to `keep` them, it only looks at the formulas, and writes nothing."""
        self._resolved, self._name, self._store = resolved, name, store
        self._definition = resolved.edition.sets[name]
        self._objects = store.objects if keep else None
        self._facts: dict[str, dict[str, Any]] = {}
        self._hashes: dict[str, str] = {}
        self._seen: dict[str, Any] = {"version": reader_hash(), "facts": {}, "hashes": {}}
        for path in (store.folder / "facts").glob("[!.]*.json"):
            if (earlier := read_json(path))["version"] == reader_hash():
                self._facts |= earlier["facts"]
                self._hashes |= earlier["hashes"]

    def table(self) -> list[Formula]:
        definition = self._definition
        table = list(self._generated()) if definition.generate else self._read()
        if definition.answers:
            table = self._labelled(table, definition.answers)
        families = {formula.family for formula in table}
        for family in definition.families:
            if family not in families:
                raise InputError(f"sets.{self._name}.families: the set has no family '{family}'")
        table = list(map(self._credited, table))
        if not definition.redistributable:
            table = list(map(_without_quotations, table))
        if self._objects:
            write_json(self._store.folder / "facts" / f"{self._name}.json", self._seen)
        return table

    def _labelled(self, table: list[Formula], answers: str) -> list[Formula]:
        given = read_answers(located(self._resolved.folder, answers))
        labels = match_answers(given, [formula.name for formula in table])
        if given and not labels:
            raise InputError(f"{answers}: no row names a formula of the set '{self._name}'")
        return [
            replace(formula, answer=labels[formula.name], answer_source="label")
            if formula.included and formula.name in labels and not formula.answer
            else formula
            for formula in table
        ]

    def _credited(self, formula: Formula) -> Formula:
        whole_set = self._definition
        family = whole_set.families.get(formula.family, Credit(licence=""))
        author = family.author or formula.author or whole_set.author
        return replace(formula, author=author, licence=family.licence or formula.licence or whole_set.licence)

    def _generated(self) -> Iterator[Formula]:
        definition = self._definition
        seed = self._resolved.edition.seed if definition.seed is None else definition.seed
        for name in definition.generate:
            for made in registry.generate(name, definition.sizes or [], definition.parameters, definition.count, seed):
                known = {"answer": made.answer, "answer_source": "generator"} if made.answer else {}
                if "ratio" in made.columns:
                    known["setting"] = _setting(made.family, definition.parameters)
                member = self._member(f"{made.family}/{made.name}", made.data)
                yield member.updated({"family": made.family, "size": made.size, **known, **made.columns})

    def _read(self) -> list[Formula]:
        paths = [located(self._resolved.folder, path) for path in self._definition.path] or [self._download()]
        sources = [self._source(path) for path in paths]
        rows = layout.joined(sources) if len(sources) > 1 else sources[0].rows
        return sorted(layout.with_families(rows, self._name), key=lambda row: row.name)

    def _source(self, path: Path) -> layout.Source:
        name = _printable(layout.stem(os.path.basename(os.path.abspath(path))))
        if path.is_dir():
            return layout.Source(name, self._folder(path))
        if archives.is_archive(path):
            return layout.Source(name, self._unpacked(path), is_archive=True)
        return layout.Source("", [self._file(path.name, path, stamp(path))])

    def _folder(self, folder: Path) -> list[Formula]:
        """An archive at the top is a source of its own. One further down counts as a folder of its family."""
        files = {name: mark for name, mark in files_below(folder).items() if not layout.is_litter(name)}
        exported = (folder / TABLE).read_bytes() if files.get(TABLE) else b""
        if is_exported_table(TABLE, exported):
            del files[TABLE]
        sources = [layout.Source("", [])]
        for name, mark in files.items():
            stem = _printable(layout.stem(name))
            if not (mark and layout.has_archive_name(name) and archives.is_archive(folder / name)):
                sources[0].rows.append(self._file(name, folder / name, mark))
            elif "/" in name:
                sources.append(layout.Source("", layout.below(stem, self._unpacked(folder / name))))
            else:
                sources.append(layout.Source(stem, self._unpacked(folder / name), is_archive=True))
        if is_exported_table(TABLE, exported):
            sources[0] = layout.Source("", as_exported(sources[0].rows, exported))
        return layout.joined(sources)

    def _download(self) -> Path:
        import pooch

        url, sha256 = str(self._definition.url), self._definition.sha256
        name = url.rpartition("/")[2].partition("?")[0] or "download"
        try:
            return Path(pooch.retrieve(url, sha256, name, cache_folder() / "downloads" / str(sha256)))
        except ValueError:
            raise InputError(f"sets.{self._name}: the file at {url} does not have the SHA-256 {sha256}") from None
        except OSError as error:
            raise GalleryError(f"sets.{self._name}: {url} could not be fetched: {error}") from None

    def _unpacked(self, path: Path) -> list[Formula]:
        table: dict[str, Formula] = {}
        exported = b""
        for entry in archives.entries(path):
            if is_exported_table(entry.name, entry.data):
                exported = entry.data
            elif not layout.is_litter(entry.name):
                row = _set_aside(entry.name, entry.refusal) if entry.refusal else self._member(entry.name, entry.data)
                if table.setdefault(entry.name, row) != row:
                    table[entry.name] = _set_aside(entry.name, "the archive has two different files of this name")
        rows = list(table.values())
        return as_exported(rows, exported) if exported else layout.unwrapped(rows)

    def _file(self, name: str, path: Path, mark: str) -> Formula:
        answers = self._definition.answers
        if not mark:
            return _set_aside(name, "a broken link or a device, not a file")
        if answers and path.samefile(located(self._resolved.folder, answers)):
            return Formula(_printable(name)).dropped("the table of known answers")
        place = f"{name} {mark}"
        member = self._known(name, self._hashes.get(place, ""))
        if member is None:
            try:
                check_size(path.stat().st_size, path.stat().st_size)
                member = self._member(name, path.read_bytes())
            except FormulaError as error:
                return _set_aside(name, error.reason)
            if stamp(path) != mark:
                raise GalleryError(f"{path} changed while it was read; run the edition again")
        self._seen["hashes"][place] = member.sha256
        return member

    def _known(self, name: str, sha256: str) -> Formula | None:
        key = _key(name, sha256)
        facts = self._facts.get(key)
        objects = self._objects
        if facts is None or (not facts["included"] and layout.is_document(name)):
            return None
        if objects and facts["included"] and not (sha256 in objects and facts["input"] in objects):
            return None
        self._seen["facts"][key] = facts
        return Formula(_printable(name), sha256=sha256, **facts)

    def _member(self, name: str, data: bytes) -> Formula:
        sha256 = hashlib.sha256(data).hexdigest()
        if member := self._known(name, sha256):
            return member
        try:
            reading = parse(data, name)
        except FormulaError as error:
            if layout.is_document(name):
                if self._objects:
                    self._objects.put(data)
                return Formula(_printable(name), sha256=sha256).dropped(layout.DOCUMENT)
            facts: dict[str, Any] = {"included": False, "set_aside": True, "reason": error.reason}
        else:
            facts = {"included": True, "set_aside": False, "reason": "", **remember(reading, self._objects)}
            facts |= {"repairs": "; ".join(reading.repairs), "content": content_hash(reading.formula)[:32]}
            if self._objects:
                self._objects.put(data)
        self._facts[_key(name, sha256)] = self._seen["facts"][_key(name, sha256)] = facts
        return Formula(_printable(name), sha256=sha256, **facts)


def _key(name: str, sha256: str) -> str:
    """Of a file's name, only this extension bears on how it is read."""
    return sha256 + " dqdimacs" * (".dqdimacs" in name.lower())


def _setting(family: str, parameters: dict[str, Any]) -> str:
    """The name of a sweep's curve, such as `modal d=2 method=old`."""
    values = (f"{key}=" + re.sub(r"['\s]", "", str(value)) for key, value in sorted(parameters.items()))
    return " ".join([family, *values])


def _printable(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _without_quotations(formula: Formula) -> Formula:
    """Why a file is unreadable may quote from it, and a set's table is published even where its files are not."""
    if not formula.set_aside or not formula.sha256:
        return formula
    return replace(formula, reason="it cannot be read as a formula; `qbf-gallery stats` on the file says why")


def _set_aside(name: str, reason: str) -> Formula:
    return Formula(_printable(name), included=False, set_aside=True, reason=reason)
