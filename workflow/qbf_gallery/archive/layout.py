"""Which files of a tool an archive holds, and under which names."""

import os
from pathlib import Path

from qbf_gallery.errors import GalleryError
from qbf_gallery.files import file_hash
from qbf_gallery.tools.builds import Builds
from qbf_gallery.tools.contents import FILE, FOLDER, LINK
from qbf_gallery.tools.facts import READ, is_derived
from qbf_gallery.tools.places import ancestors, is_system, is_within
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import is_runtime

ROOT_MARK = "/@TOOL@"
"""In scripts, commands and links, this stands for the folder that holds a tool's files."""
PATH_MARK = "/@PATH@"
"""In links, this stands for the folder on the reader's PATH that has the interpreter."""


class Layout:
    def __init__(self, program: Program, edition_folder: Path) -> None:
        self.files: dict[str, str] = {}
        """The hash of each file that runs have read, by its original path."""
        self.sources: dict[str, Path] = {}
        """Where the same files can be read as they were measured."""
        self._unread: dict[str, bool] = {}
        self._links: dict[str, str] = {}
        self._folders: list[str] = []
        self._edition = str(edition_folder)
        self._real_edition = os.path.realpath(edition_folder)
        if program.build:
            self._take_build(program)
        self._take_others(program)
        self._roots = self._choose_roots(program)

    def _as_written(self, path: str) -> str:
        """Commands name the edition's folder by the path that the user took, which may pass through a link."""
        return self._edition + path[len(self._real_edition) :] if is_within(path, self._real_edition) else path

    def _take_build(self, program: Program) -> None:
        builds = Builds(Path(program.tracked().store))
        facts = builds.facts(program.identity, program.tracked().anchor)
        for real, entry in facts.parts().items():
            path = self._as_written(real)
            if entry.kind == LINK:
                target = os.path.normpath(os.path.join(os.path.dirname(real), entry.content))
                self._links[path] = self._as_written(target)
            elif entry.kind == FILE and real in facts.marks[READ]:
                self.files[path], self.sources[path] = entry.content, builds.contents.copy_of(entry)
            else:
                self._unread[path] = entry.executable
        self._links = {path: to for path, to in self._links.items() if not is_within(self._edition, path)}
        folders = (path for path, entry in facts.entries.items() if entry.kind == FOLDER and not is_derived(path))
        self._folders = [self._as_written(path) for path in folders]

    def _take_others(self, program: Program) -> None:
        """The executable may be the system's or an environment's, of which the store keeps no copy."""
        others = {path: digest for path, digest in program.files.items() if is_system(path)}
        if program.environment and program.argv[0] not in program.files:
            if not os.path.exists(program.argv[0]):
                raise GalleryError(f"the environment of {program.name} is gone; `qbf-gallery tools check` builds it")
            others[program.argv[0]] = file_hash(Path(program.argv[0]))
        for path, digest in others.items():
            self._links.pop(path, None)
            self.files[path], self.sources[path] = digest, Path(path)

    def _choose_roots(self, program: Program) -> dict[str, str]:
        """The folders below which files keep their places, each with its name in the archive.

        One root is enough, unless that would spell out the organiser's own folders.
        """
        private = (os.getcwd(), os.path.expanduser("~"), self._edition)

        def tells_too_much(folder: str) -> bool:
            return any(place != folder and is_within(place, folder) for place in private)

        paths = [*self.files, *self._links, *self._unread]
        if not paths:
            return {}
        common = os.path.commonpath([os.path.dirname(path) for path in paths])
        if not tells_too_much(common):
            return {common: ""}
        roots = {self._edition: ""}
        for named in (path for path in program.files if not is_runtime(path) and not is_system(path)):
            top = next((folder for folder in ancestors(named) if not tells_too_much(folder)), "")
            within = [os.path.dirname(path) for path in paths if top and is_within(path, top)]
            if within and top not in private and not any(is_within(named, root) for root in roots):
                roots[os.path.commonpath(within)] = f"outside-{len(roots)}/"
        return {root: name for root, name in roots.items() if any(is_within(path, root) for path in paths)}

    def _below_root(self, path: str) -> str:
        root = next((root for root in self._roots if path != root and is_within(path, root)), "")
        return self._roots[root] + os.path.relpath(path, root) if root else ""

    def name(self, path: str) -> str:
        return self._below_root(path) or f"{self.files[path][:8]}/{os.path.basename(path)}"

    def moves(self) -> dict[str, str]:
        """The marks that replace paths. An interpreter that is installed elsewhere is looked for on PATH instead."""
        apart = [path for path in self.files if not self._below_root(path) and not is_runtime(path)]
        moves = {path: f"{ROOT_MARK}/{self.name(path)}" for path in apart}
        return moves | {root: f"{ROOT_MARK}/{name}".rstrip("/") for root, name in self._roots.items()}

    def surroundings(self) -> dict[str, object]:
        """What runs have found besides files that they read. Of a file that they only looked for, the name will do."""
        links = {name: self._target(path) for path in sorted(self._links) if (name := self._below_root(path))}
        unread = {name: self._unread[path] for path in sorted(self._unread) if (name := self._below_root(path))}
        return {
            "links": {name: target for name, target in links.items() if target},
            "unread": unread,
            "folders": sorted(filter(None, map(self._below_root, self._folders))),
        }

    def _target(self, link: str) -> str:
        target = self._links[link]
        for _ in self._links:
            if self._below_root(target) or target not in self._links:
                break
            target = self._links[target]
        if target in self._roots:
            return self.moves()[target]
        if is_runtime(target) and not self._below_root(target) and not is_system(target):
            return f"{PATH_MARK}/{os.path.basename(target)}"
        if self._below_root(target) or target in self.files:
            return f"{ROOT_MARK}/{self.name(target)}"
        return target if is_system(target) else ""
