"""Read or generate a set's formulas into the store. A file that was read before is not parsed again."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.edition.sources import files_below, located, stamp
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute.facts import remember
from qbf_gallery.files import read_json, write_json
from qbf_gallery.formulas.canonical import content_hash
from qbf_gallery.formulas.compression import check_size
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.generators import registry
from qbf_gallery.locations import cache_folder
from qbf_gallery.sets import archives
from qbf_gallery.sets.answers import match_answers, read_answers
from qbf_gallery.sets.members import included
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
        family = whole_set.families.get(formula.family, whole_set)
        return replace(formula, author=family.author or whole_set.author, licence=family.licence or whole_set.licence)

    def _generated(self) -> Iterator[Formula]:
        definition = self._definition
        seed = self._resolved.edition.seed if definition.seed is None else definition.seed
        for name in definition.generate:
            for made in registry.generate(name, definition.sizes or [], definition.parameters, definition.count, seed):
                known = {"answer": made.answer, "answer_source": "generator"} if made.answer else {}
                member = self._member(f"{made.family}/{made.name}", made.data)
                yield member.updated({"family": made.family, "size": made.size, **known, **made.columns})

    def _read(self) -> list[Formula]:
        path = self._download() if self._definition.url else located(self._resolved.folder, str(self._definition.path))
        if path.is_dir():
            table = [self._file(name, path / name, mark) for name, mark in files_below(path).items()]
        elif archives.is_archive(path):
            table = self._unpacked(path)
        else:
            table = [self._file(path.name, path, stamp(path))]
        return [replace(formula, family=self._family(formula)) for formula in sorted(table, key=lambda own: own.name)]

    def _family(self, formula: Formula) -> str:
        """Each top-level folder is a family, and the files beside those folders form one with the set's name."""
        parts = PurePosixPath(formula.name).parts
        return parts[0] if len(parts) > 1 else self._name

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
        for entry in archives.entries(path):
            member = _set_aside(entry.name, entry.refusal) if entry.refusal else self._member(entry.name, entry.data)
            if table.setdefault(entry.name, member) != member:
                table[entry.name] = _set_aside(entry.name, "the archive has two different files of this name")
        # A folder that merely wraps the families is no family.
        formulas = list(table.values())
        names = [formula.name.split("/") for formula in included(formulas)]
        while names and len({name[0] for name in names}) == 1 and max(map(len, names)) > 2:
            formulas = [replace(formula, name=formula.name.removeprefix(f"{names[0][0]}/")) for formula in formulas]
            names = [name[1:] for name in names]
        return formulas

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
        if facts is None or (objects and facts["included"] and not (sha256 in objects and facts["input"] in objects)):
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


def _printable(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _without_quotations(formula: Formula) -> Formula:
    """Why a file is unreadable may quote from it, and a set's table is published even where its files are not."""
    if not formula.set_aside or not formula.sha256:
        return formula
    return replace(formula, reason="it cannot be read as a formula; `qbf-gallery stats` on the file says why")


def _set_aside(name: str, reason: str) -> Formula:
    return Formula(_printable(name), included=False, set_aside=True, reason=reason)
