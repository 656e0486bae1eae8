"""Show runs the store's copies of a build's files, at their original paths.

The view is a folder in the store that a sandbox has for its root. Whatever a run is about to look up is put there
first, so it holds nothing but what runs of the build have asked for.
"""

import contextlib
import os
import shutil
import stat
import time

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.sandbox.observer import TEMPORARY_FOLDERS, Observer, ToolChanged
from qbf_gallery.files import fingerprint
from qbf_gallery.tools.builds import Builds
from qbf_gallery.tools.contents import ABSENT, FILE, FOLDER, LINK, NOTHING, Entry, kind_at
from qbf_gallery.tools.facts import is_derived
from qbf_gallery.tools.places import Zone, ancestors, system_folders
from qbf_gallery.tools.programs import Program

# A listed file stands in the view as an empty one with this mode, until a run looks it up.
_STAND_IN_MODE = 0o600
_STAND_IN_TARGET = "/nonexistent"


class Snapshot(Observer):
    def __init__(self, program: Program, builds: Builds, scratch: str) -> None:
        super().__init__(program, builds, scratch)
        # Each trial may have brought newer listings, so it gets a view of its own.
        self.view = str(self.facts.folder / f"view-{fingerprint(self.facts.anchor, len(self.facts.searches))}")
        self._placed: dict[str, Entry] = {}
        self._passed: set[str] = set()
        self._missed: set[str] = set()
        """Paths that were not in the view when the kernel looked. An overlay does not look a second time."""
        # An overlay shows a folder of the view only if that was there when something was first mounted below it.
        for path in (*system_folders(), *program.fixed_folders(), os.path.dirname(scratch)):
            os.makedirs(self.view + os.path.dirname(path), exist_ok=True)
        for path in TEMPORARY_FOLDERS:
            os.makedirs(self.view + path, exist_ok=True)

    def begin(self) -> None:
        super().begin()
        self._absent: set[str] = set()
        self._change: str | None = None

    def finish(self, answered: bool) -> None:
        # A file may be missing only because `make clean` has just removed it, and that is not the solver's failure.
        for path in () if answered else self._absent:
            self._check_same_build(path)
        self.facts.add(("entry", path, NOTHING) for path in sorted(self._absent))
        for path in self._absent:
            if not self.facts.allows(path, NOTHING):
                raise ToolChanged(self.program, path)
        super().finish(answered)

    def is_concealed(self, path: str, zone: Zone) -> bool:
        if zone is Zone.OPEN or path in self.facts.entries or path in self.facts.folders:
            return False
        self.only_for_this_run()
        self._missed.add(path)
        if kind_at(path) != ABSENT and (not self.denied or os.path.isdir(self.denied)):
            self.denied = path
        return True

    def spares_appended(self, path: str) -> bool:
        if path in self.facts.entries or self.kind_of(path) not in (FILE, ABSENT):
            return False
        # The run begins an empty file. If it goes on to read that, the real one is placed and the run is repeated.
        self._missed.add(path)
        return True

    def pass_through(self, path: str, zone: Zone) -> None:
        if zone is Zone.SYSTEM or path in self._passed:
            return
        self._passed.add(path)
        kind = self.kind_of(path)
        if kind == FOLDER and (zone is Zone.OPEN or path in self.facts.folders):
            self._place(path, Entry(FOLDER))
        elif kind == FILE and zone is Zone.OPEN:
            self.find(path)
        else:
            self._missed.add(path)

    def source(self, path: str) -> str:
        return self.view + path

    def find(self, path: str) -> Entry:
        if path not in self._placed:
            entry = self.facts.entries.get(path) or self._first_found(path)
            began = time.monotonic()
            self._place(path, entry)
            if entry.kind == FILE:
                self.held_s += time.monotonic() - began
            self._placed[path] = entry
        return self._placed[path]

    def _first_found(self, path: str) -> Entry:
        self.facts.refresh()
        if path in self.facts.entries:
            return self.facts.entries[path]
        if path in self.facts.folders:
            return Entry(FOLDER)
        found = self.look_at(path)
        if found.kind == ABSENT:
            if os.path.dirname(path) not in TEMPORARY_FOLDERS:  # Those are names that a run tries out for itself.
                self._absent.add(path)
            return NOTHING
        if found.kind != FOLDER:
            self._check_same_build(path)
        return self.join(path, found)

    def _check_same_build(self, path: str) -> None:
        """What is at a new path belongs to this build if it is old enough, or if the rest has not changed either."""
        if is_derived(path):
            return
        nearest = next(place for place in (path, *reversed(ancestors(path)), "/") if os.path.lexists(place))
        if os.lstat(nearest).st_ctime < self.program.tracked().since:
            return
        if self._change is None:
            self._change = self.facts.first_change(self.contents)
        if self._change:
            raise GalleryError(
                f"tool {self.program.name}: a run needs {path} for the first time, but the tool has been changed since "
                f"({self._change}), so that file may belong to another build. The run was dropped. "
                "Run the edition again to measure the new version."
            )

    def place_folder(self, path: str) -> Entry:
        os.makedirs(self.view + path, exist_ok=True)
        return Entry(FOLDER)

    def _place(self, path: str, entry: Entry) -> None:
        """Other batches may be placing the same, so it appears in one step."""
        target = self.view + path
        if entry.kind == ABSENT:
            self._missed.add(path)
        elif overlooked := self._missed.intersection([*ancestors(path), path]):
            self._missed -= overlooked
            self.misled = True
            self.renew()
        if _shows(target, entry):
            return
        if entry.kind != FILE or kind_at(target) == FOLDER:  # A stand-in of another kind is in the way.
            with contextlib.suppress(OSError):
                (os.rmdir if kind_at(target) == FOLDER else os.unlink)(target)
        if entry.kind == ABSENT:
            return
        os.makedirs(target if entry.kind == FOLDER else os.path.dirname(target), exist_ok=True)
        if entry.kind == LINK:
            with contextlib.suppress(FileExistsError):
                os.symlink(entry.content, target)
        elif entry.kind == FILE:
            copy, partial = self.contents.copy_of(entry), self.facts.folder / f".partial-{os.urandom(6).hex()}"
            if not self.contents.keep(path, entry):
                raise GalleryError(f"tool {self.program.name}: the store has lost {copy}, its copy of {path}")
            try:
                os.link(copy, partial)
            except OSError:  # The file system has no hard links, or the file has too many.
                shutil.copy2(copy, partial)
            os.replace(partial, target)
            partial.unlink(missing_ok=True)

    def show_listing(self, folder: str) -> None:
        there = set(os.listdir(self.view + folder))
        for name, kind in self.facts.listings[folder][-1].items():
            path = os.path.join(folder, name)
            if name in there or path in self._placed:
                continue
            with contextlib.suppress(FileExistsError):
                if kind == FOLDER:
                    os.mkdir(self.view + path)
                elif kind == LINK:
                    os.symlink(_STAND_IN_TARGET, self.view + path)
                else:
                    os.close(os.open(self.view + path, os.O_CREAT | os.O_EXCL, _STAND_IN_MODE))


def _shows(target: str, entry: Entry) -> bool:
    if kind_at(target) != entry.kind:
        return False
    if entry.kind == FILE:
        return stat.S_IMODE(os.lstat(target).st_mode) != _STAND_IN_MODE
    return entry.kind != LINK or os.readlink(target) == entry.content
