"""Without a sandbox, runs see the user's own files. We check that these are still the build's, and keep copies."""

import os

from qbf_gallery.execute.sandbox import syscalls
from qbf_gallery.execute.sandbox.observer import TEMPORARY_FOLDERS, Observer, ToolChanged
from qbf_gallery.tools.contents import ABSENT, Entry, kind_at
from qbf_gallery.tools.facts import MAY_WRITE, MODE_SET, SPARED, WRITTEN, is_derived
from qbf_gallery.tools.places import Zone


class Live(Observer):
    def begin(self) -> None:
        super().begin()
        self._found: dict[str, Entry] = {}
        self._writing: set[str] = set()

    def finish(self, answered: bool) -> None:
        for path in self._writing.difference(self.facts.entries):
            if kind_at(path) != ABSENT:
                self.facts.mark(path, WRITTEN)
        for path in {*self._found, *self._writing}.intersection(self.facts.entries):
            self._check(path, self.contents.at(path))
        for path in self._writing.intersection(self.facts.entries) - self.facts.marks[WRITTEN]:
            self.facts.mark(path, SPARED)
        super().finish(answered)

    def check_all(self) -> None:
        """For runs that cannot be watched, and so may have opened any file of the build."""
        for path in self.facts.parts():
            self._check(path, self.contents.at(path))

    def is_own(self, path: str) -> bool:
        return super().is_own(path) or path in self.facts.marks[WRITTEN]

    def is_concealed(self, path: str, zone: Zone) -> bool:
        return (zone is Zone.HIDDEN and path not in self.facts.entries) or is_derived(path)

    def find(self, path: str) -> Entry:
        self.only_for_this_run()
        if path not in self._found:
            found = self._found[path] = self.look_at(path)
            if path not in self.facts.entries:
                if found.kind == ABSENT and os.path.dirname(path) in TEMPORARY_FOLDERS:
                    return found
                self.join(path, found)
            self._check(path, found)
        return self._found[path]

    def will_write(self, path: str, action: str) -> None:
        if action == syscalls.SET_MODE:
            self.facts.mark(path, MODE_SET)
            return
        self._writing.add(path)
        # Other batches must learn of it before they can see the change.
        if path in self.facts.entries or action == syscalls.CHANGE or kind_at(path) != ABSENT:
            self.facts.mark(path, MAY_WRITE)

    def _check(self, path: str, found: Entry) -> None:
        if self.facts.allows(path, found):
            return
        self.facts.refresh()
        # Were the command's own program taken for an output, no new build of it would ever be noticed.
        is_program = self.facts.entries[path].executable and path in map(os.path.realpath, self.program.files)
        if not is_program and (path in self.facts.marks[MAY_WRITE] or path in self._writing):
            self.facts.mark(path, WRITTEN)
        if not self.facts.allows(path, found):
            raise ToolChanged(self.program, path)
