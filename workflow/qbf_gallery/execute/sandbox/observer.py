"""Follow each path that a run names, as the kernel is about to, and note in the build what is found there.

There are two kinds of observer. `Snapshot` (snapshot.py) is for runs in a sandbox, and `Live` (live.py) for the others.
"""

import os
import re
import struct
import time
from typing import NoReturn

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.sandbox import syscalls
from qbf_gallery.execute.sandbox.syscalls import CHANGE, CREATE, LIST, MOVE, MOVE_ONTO, OPEN, REMOVE, REPLACE, START
from qbf_gallery.tools.builds import Builds, listing_of
from qbf_gallery.tools.contents import ABSENT, FILE, FOLDER, LINK, Entry, kind_at
from qbf_gallery.tools.facts import READ, is_derived
from qbf_gallery.tools.places import Zone, ancestors, first_found
from qbf_gallery.tools.programs import Program

TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
WRITING = (CREATE, REPLACE, CHANGE, syscalls.APPEND, REMOVE, MOVE, MOVE_ONTO, syscalls.SET_MODE)
_ON_THE_LINK_ITSELF = (syscalls.LOOK_AT_LINK, CREATE, REMOVE, MOVE, MOVE_ONTO)
_READING = (OPEN, START, CHANGE, MOVE)
_THROUGH_PROC = re.compile(r"/proc/(?:self|thread-self)/(cwd|root|fd/\d+)(/.*)", re.DOTALL)
_MOST_LINKS, _MOST_INTERPRETERS = 40, 5


class ToolChanged(GalleryError):
    def __init__(self, program: Program, path: str) -> None:
        super().__init__(
            f"tool {program.name}: {path} changed while the edition ran, and the run in flight was dropped. "
            "Run the edition again to measure the new version."
        )


class Observer:
    def __init__(self, program: Program, builds: Builds, scratch: str) -> None:
        self.program, self.contents, self.zones = program, builds.contents, program.zones()
        self.facts = builds.facts(program.identity, program.tracked().anchor)
        self.scratch = scratch
        self.version = 0
        """It grows whenever the next run needs a new sandbox."""
        self._above = {"/", *ancestors(self.facts.anchor), self.facts.anchor, *TEMPORARY_FOLDERS}
        self._dealt_with: set[tuple[str, str]] = set()
        self._lasting = True
        self._search_folders = program.search_folders()
        self.begin()

    def begin(self) -> None:
        """Forget what held only for the last run."""
        self.made: set[str] = set()
        """What the run has made itself."""
        self.denied = ""
        """A path that exists, and that the run was not shown. It is a file, if any of them was."""
        self.held_s = 0.0
        """How long the run has waited while we hashed and copied."""
        self.misled = False
        """Whether the run may have missed a file, because its sandbox remembered that it had not been there."""
        self.interrupted = False
        """Whether a signal has made a call fail while it waited for us."""

    def finish(self, answered: bool) -> None:
        """It raises if the run cannot be recorded."""
        self.facts.sync()

    def renew(self) -> None:
        self.version += 1

    def find(self, path: str) -> Entry:
        """What the run finds at a path without links. It joins the build if it is new."""
        raise NotImplementedError

    def source(self, path: str) -> str:
        """Where we can read a file that the run has found."""
        return path

    def pass_through(self, path: str, zone: Zone) -> None:
        """The kernel is about to look for something below this path, which is no link."""

    def show_listing(self, folder: str) -> None:
        """The run is about to list the folder."""

    def will_write(self, path: str, action: str) -> None:
        """The run is about to make, change or remove the path."""

    def spares_appended(self, path: str) -> bool:
        """Whether a file that the run is about to append to can stay out of the build, until a run reads it."""
        return False

    def is_concealed(self, path: str, zone: Zone) -> bool:
        """Whether a path that is neither the system's nor the run's own stays out of the build."""
        raise NotImplementedError

    def is_own(self, path: str) -> bool:
        return path == self.scratch or path in self.made

    def only_for_this_run(self) -> None:
        """The next run that names the present path must be followed again."""
        self._lasting = False

    def take_named(self) -> None:
        """Make all that the edition names part of the build, whether or not a run opens it."""
        for path in self.program.tracked().named:
            self._take(path, set())
        self.facts.sync()

    def _take(self, path: str, seen: set[str]) -> None:
        real = os.path.realpath(path)
        if real in seen or real in self.facts.listings or real in self.facts.marks[READ]:
            return
        seen.add(real)
        self.see(os.getpid(), OPEN, path)
        if os.path.isdir(real) and self.zones.of(real) is Zone.OPEN:
            self.see(os.getpid(), LIST, path)
            for name in listing_of(real, self.zones):
                if not name.startswith("."):
                    self._take(os.path.join(real, name), seen)

    def see(self, thread: int, action: str, path: str) -> None:
        # Once a run has made or removed something, a path may lead elsewhere than it did before.
        if not self.made and (action, path) in self._dealt_with:
            return
        self._lasting = action not in WRITING and not self.made
        self._follow(thread, action, path, 0)
        if self._lasting:
            self._dealt_with.add((action, path))

    def _follow(self, thread: int, action: str, named: str, depth: int) -> None:
        """`depth` counts the interpreters that have led here."""
        follow_last = action not in _ON_THE_LINK_ITSELF or (action == syscalls.LOOK_AT_LINK and named.endswith("/"))
        path, zone = self._resolve(thread, named, follow_last or named.endswith("/."))
        if zone is Zone.PASSING and action == START:
            self._start(thread, f"/proc/{thread}/root{path}", depth)
        if zone in (Zone.SYSTEM, Zone.PASSING) or self.is_concealed(path, zone):
            return
        if action in WRITING:
            self._find(os.path.dirname(path))
            if action == syscalls.APPEND:
                if self.spares_appended(path):
                    return
                action = CHANGE
            self.will_write(path, action)
            # What a run overwrites without reading has no bearing on it.
            kind = self.kind_of(path)
            overwrites = action == REPLACE and kind == FILE and not named.endswith("/")
            if overwrites or (action in (CREATE, REPLACE, MOVE_ONTO) and kind == ABSENT):
                self.made.add(path)
                return
        entry = self._find(path)
        if entry.kind == ABSENT and action in (CREATE, CHANGE):
            self.made.add(path)
        elif entry.kind == FOLDER and action in (LIST, REMOVE, MOVE, MOVE_ONTO):  # Only an empty one can go.
            if path not in self.facts.listings:
                self.facts.add([("listing", path, listing_of(path, self.zones))])
            self.show_listing(path)
        # Python only looks at a source whose compiled form it reads.
        elif entry.kind == FILE and (action in _READING or path.endswith(".py")):
            self.facts.mark(path, READ)
            if action == START:
                self._start(thread, self.source(path), depth)
        if entry.kind in (FILE, LINK) and action in (REMOVE, MOVE, MOVE_ONTO):
            self.made.add(path)  # Whatever is there from now on is the run's own.

    def kind_of(self, path: str) -> str:
        """As the build knows it, or else as it is now."""
        if path in self.facts.folders:
            return FOLDER
        return self.facts.entries[path].kind if path in self.facts.entries else kind_at(path)

    def _start(self, thread: int, program: str, depth: int) -> None:
        if depth < _MOST_INTERPRETERS and (interpreter := _interpreter(program)):
            self._follow(thread, START, interpreter, depth + 1)

    def _find(self, path: str) -> Entry:
        """The folders above the edition are no part of a tool, so that the edition can move."""
        return self.place_folder(path) if path in self._above else self.find(path)

    def place_folder(self, path: str) -> Entry:
        return Entry(FOLDER)

    def _resolve(self, thread: int, path: str, follow_last: bool) -> tuple[str, Zone]:
        """The path without its links, each of which is noted on the way, and its zone."""
        if path.startswith("/proc/"):
            self.only_for_this_run()
            if not (through := _THROUGH_PROC.fullmatch(path)):
                return path, Zone.SYSTEM
            path = _link(f"/proc/{thread}/{through[1]}") + through[2]
        pending, links = _names(path), 0
        trail = [("", Zone.OPEN)]
        while pending:
            name = pending.pop()
            folder, outer = trail[-1]
            if name == "..":
                if folder and outer is Zone.OPEN:  # The kernel passes through it, so it must be there.
                    self._find(folder)
                trail = trail[:-1] or trail
                continue
            place = f"{folder}/{name}"
            zone = Zone.PASSING if self.is_own(place) else self.zones.below(outer, place, name)
            target = self._target(thread, place, zone) if pending or follow_last else ""
            if target and links < _MOST_LINKS:
                links += 1
                pending += _names(target)
                trail = trail[:1] if target.startswith("/") else trail
            else:
                trail.append((place, zone))
                if pending and zone is not Zone.PASSING:
                    self.pass_through(place, zone)
        return trail[-1][0] or "/", trail[-1][1]

    def _target(self, thread: int, path: str, zone: Zone) -> str:
        """Where the path leads, if it is a link."""
        if zone is Zone.PASSING:
            self.only_for_this_run()
            return _link(f"/proc/{thread}/root{path}")
        if zone is Zone.SYSTEM:
            return "" if path.startswith("/proc/") else _link(path)
        if self.kind_of(path) != LINK or self.is_concealed(path, zone):
            return ""
        entry = self.find(path)
        return entry.content if entry.kind == LINK else ""

    def join(self, path: str, found: Entry) -> Entry:
        """Add what is at the path now to the build. Another batch may have been quicker, and its entry is returned."""
        if found.kind in (FILE, LINK):
            self._check_search(path)
        if found.kind == FILE:
            began = time.monotonic()
            self._check_listed(path, found)
            if not self.contents.keep(path, found):
                raise ToolChanged(self.program, path)
            self.held_s += time.monotonic() - began
        self.facts.add([("entry", path, found)])
        return self.facts.entries[path]

    def look_at(self, path: str) -> Entry:
        """What is at the path now. The time that a file's hash takes is not the run's."""
        began = time.monotonic()
        found = self.contents.at(path)
        if found.kind == FILE and path not in self.facts.entries:
            self.held_s += time.monotonic() - began
        return found

    def _check_search(self, path: str) -> None:
        """A file cannot join if earlier runs, under another PATH, would have found another in its place."""
        name = os.path.basename(path)
        if path != first_found(name, self._search_folders):
            return
        for folders in self.facts.search_folders:
            earlier = first_found(name, folders)
            if earlier and os.path.realpath(earlier) != os.path.realpath(path):
                self._give_up(f"it now finds {path}, but the search path of its earlier runs led to {earlier}")

    def _check_listed(self, path: str, found: Entry) -> None:
        """A file can join a build only if the earlier runs would have been the same with it."""
        if self.facts.was_not_listed(path, only_if_listed_later=True):
            self._give_up(f"it now opens {path}, which was not there when its earlier runs listed that folder")
        if self.facts.inherited is not None and found.content not in self.facts.inherited and not is_derived(path):
            self._give_up(f"it opens {path}, which the manifest of its runs of store format 1 does not list")

    def _give_up(self, reason: str) -> NoReturn:
        """None of the build's runs will be used again."""
        self.facts.add([("void", "", reason)])
        raise GalleryError(f"tool {self.program.name}: {reason}. Run the edition again to measure it anew.")


def _names(path: str) -> list[str]:
    """Last first."""
    return [name for name in reversed(path.split("/")) if name not in ("", ".")]


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def _interpreter(program: str) -> str:
    """The program or loader that the kernel itself opens in order to start this one, if there is any."""
    if not os.path.isfile(program) or not os.access(program, os.R_OK):
        return ""
    with open(program, "rb") as file:
        head = file.read(256)
        if head.startswith(b"#!"):
            words = re.split(rb"[ \t\n]+", head[2:].lstrip(b" \t"))
            return os.fsdecode(words[0]) if words[0].startswith(b"/") and b"\0" not in words[0] else ""
        if not head.startswith(b"\x7fELF") or len(head) < 64:
            return ""
        is_64_bit, interpreter_segment = head[4] == 2, 3
        table, size, count = struct.unpack_from("<32xQ14xHH" if is_64_bit else "<28xI10xHH", head)
        segment = struct.Struct("<I4xQ16xQ" if is_64_bit else "<II8xI")
        try:
            for index in range(count):
                kind, offset, length = segment.unpack(os.pread(file.fileno(), segment.size, table + index * size))
                if kind == interpreter_segment:
                    name = os.pread(file.fileno(), min(length, 4096), offset).partition(b"\0")[0]
                    return os.fsdecode(name) if name.startswith(b"/") else ""
        except (struct.error, OverflowError, OSError):  # The kernel will refuse this file too.
            pass
    return ""
