"""What the runs of one build have found in the file system.

The facts are lines of one file, to which every batch appends under a lock. The first fact about a path stands for
good, so all runs of a build have found the same there.
"""

import fcntl
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qbf_gallery.tools.contents import ABSENT, FILE, LINK, Contents, Entry
from qbf_gallery.tools.places import ancestors, is_within

# The marks that a path can have.
READ = "read"
"""A run has opened or started the file, and not merely asked whether it is there."""
TRIED = "tried"
"""The first trial met it."""
MAY_WRITE = "may write"
"""A run without a sandbox has asked to change it."""
WRITTEN = "written"
"""A run without a sandbox has changed it. So it is the tool's output, and tells nothing about the build."""
SPARED = "spared"
"""Such a run has ended, and left it as it was."""
MODE_SET = "mode set"
"""A run without a sandbox has set its permissions."""

Listing = dict[str, str]
"""The kind of each entry of a folder."""


def is_derived(path: str) -> bool:
    """Python's compiled modules come and go, and Python itself checks them against their sources."""
    return "/__pycache__" in path


class Facts:
    def __init__(self, folder: Path, anchor: str) -> None:
        """Paths below `anchor` are stored relative to it, so that an edition can move with its tools."""
        self.folder, self.anchor = folder, anchor.rstrip("/")
        self.entries: dict[str, Entry] = {}
        self.listings: dict[str, list[Listing]] = defaultdict(list)
        """For each folder that a run has listed: what it held then, and at each later trial if that differed."""
        self.marks: dict[str, set[str]] = defaultdict(set)
        self.searches: list[str] = []
        """`Program.search` at each of the build's trials."""
        self.search_folders: list[list[str]] = []
        """`Program.search_folders` at each of them."""
        self.inherited: list[str] | None = None
        """If the build has taken over runs of store format 1: the hash of each file in their manifest."""
        self.void = ""
        """Why the build's runs may not be used any more."""
        self.folders: set[str] = set()
        """The folders that must have been there, since something was found in them."""
        self._offset = 0
        self._unsynced = False
        self.refresh()

    def name(self, path: str) -> str:
        return (path[len(self.anchor) + 1 :] or ".") if is_within(path, self.anchor or "/") else path

    def _path(self, name: str) -> str:
        if name == ".":
            return self.anchor or "/"
        return name if name.startswith("/") else f"{self.anchor}/{name}"

    def refresh(self) -> None:
        """Take in what other batches have added."""
        try:
            with open(self.folder / "facts", "rb") as file:
                file.seek(self._offset)
                self._take(file.read())
        except FileNotFoundError:
            pass

    def _take(self, data: bytes) -> None:
        *lines, unfinished = data.split(b"\n")
        self._offset += len(data) - len(unfinished)
        for line in lines:
            checksum, _, text = line.partition(b" ")
            if checksum == b"%08x" % zlib.crc32(text):
                self._apply(*json.loads(text))
            else:
                self.void = f"{self.folder / 'facts'} is damaged"

    def _apply(self, kind: str, name: str, value: Any) -> None:
        path = self._path(name)
        if kind == "entry" and path not in self.entries:
            self.entries[path] = Entry(*value)
            if value[0] != ABSENT and os.path.dirname(path) not in self.folders:
                self.folders.update(ancestors(path))
        elif kind == "listing" and value not in self.listings[path][-1:]:
            self.listings[path].append(value)
            self.folders.update([*ancestors(path), path])
        elif kind == "mark":
            self.marks[value].add(path)
        elif kind == "search":
            self.searches.append(value)
        elif kind == "search folders":
            self.search_folders.append([self._path(name) for name in value])
        elif kind == "inherited":
            self.inherited = value
        elif kind == "void":
            self.void = value

    def add(self, facts: Iterable[tuple[str, str, Any]]) -> None:
        """Each is a kind, a path (or nothing, for the whole build) and a value."""
        lines = []
        for kind, path, value in facts:
            plain = list(vars(value).values()) if isinstance(value, Entry) else value
            text = json.dumps([kind, self.name(path) if path else "", plain]).encode()
            lines.append(b"%08x %b\n" % (zlib.crc32(text), text))
        if not lines:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self.folder / "facts", "a+b") as file:
            fcntl.lockf(file, fcntl.LOCK_EX)
            file.seek(self._offset)
            unseen = file.read()
            self._take(unseen)
            if unseen and not unseen.endswith(b"\n"):  # A crash has torn the last line, before any run relied on it.
                file.truncate(self._offset)
            file.write(b"".join(lines))
            file.flush()
            file.seek(self._offset)
            self._take(file.read())
        self._unsynced = True

    def mark(self, path: str, mark: str) -> None:
        if path not in self.marks[mark]:
            self.add([("mark", path, mark)])

    def add_search(self, search: str, folders: list[str]) -> None:
        self.add([("search folders", "", [self.name(folder) for folder in folders]), ("search", "", search)])

    def sync(self) -> None:
        """Facts must be on the disk before the record of a run that rests on them."""
        if self._unsynced:
            with open(self.folder / "facts", "rb") as file:
                os.fsync(file.fileno())
            self._unsynced = False

    def parts(self) -> dict[str, Entry]:
        """The files and links that make up the tool."""
        return {
            path: entry
            for path, entry in self.entries.items()
            if entry.kind in (FILE, LINK) and path not in self.marks[WRITTEN] and not is_derived(path)
        }

    def allows(self, path: str, found: Entry) -> bool:
        """Whether finding this at the path is in keeping with the build."""
        known = self.entries.get(path, found)
        if known == found or path in self.marks[WRITTEN] or is_derived(path):
            return True
        return path in self.marks[MODE_SET] and (known.kind, known.content) == (found.kind, found.content)

    def first_change(self, contents: Contents) -> str:
        """A path that no longer holds what the build's runs found there, or nothing if all do."""
        for path in self.entries:
            if not self._may_be_output(path) and not is_derived(path) and not self.allows(path, contents.at(path)):
                return path
        return ""

    def _may_be_output(self, path: str) -> bool:
        """The run that has asked to write a file may be under way still, or may have been killed."""
        known = self.entries[path]
        if path in self.marks[MAY_WRITE] and not known.executable:
            return known.kind == ABSENT or path in self.marks[WRITTEN] or path not in self.marks[SPARED]
        return path in self.marks[WRITTEN]

    def was_not_listed(self, path: str, only_if_listed_later: bool = False) -> bool:
        """Whether an early run has listed a folder above the path, and so knew that it was not there.

        With `only_if_listed_later`, a later trial must also have found it in that folder.
        """
        for place in () if is_derived(path) else (*ancestors(path), path):
            folder, name = os.path.split(place)
            if folder not in self.listings or place in self.marks[WRITTEN]:
                continue
            first, *later = self.listings[folder]
            if name not in first and (not only_if_listed_later or any(name in listing for listing in later)):
                return True
        return False
