"""Take over a tool's runs from store format 1, whose manifests list the files that a tool's scripts seemed to name.

Two builds may have shared a key there. So runs are taken over only if the manifest lists every file that the tool
opens, and all that it lists are unchanged.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.files import read_json
from qbf_gallery.store.store import Store
from qbf_gallery.tools.builds import Builds
from qbf_gallery.tools.contents import FILE, Contents
from qbf_gallery.tools.facts import Facts
from qbf_gallery.tools.places import Zone, is_system, is_within
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import is_runtime, listed_identity


class Predecessors:
    """The manifests of format 1 that were written for a program's command, and that no build has taken over."""

    def __init__(self, resolved: Resolved, store: Store, program: Program) -> None:
        self._resolved, self._program = resolved, program
        self._contents = Contents(store.folder / "builds")
        manifests = map(read_json, sorted((store.folder / "manifests").glob("[!.]*.json")))
        self._manifests = [m for m in manifests if "command" not in m and self._was_for(m, program)]

    def identities(self) -> list[str]:
        return [manifest["identity"] for manifest in self._manifests]

    def inherit(self, facts: Facts, builds: Builds) -> tuple[str, str]:
        """The identity that the tried build may take over, or else the reason why it may not."""
        reason = ""
        for manifest in sorted(self._manifests, key=lambda manifest: -len(manifest["files"])):
            reason, unopened = self._objection(manifest, facts)
            entries = [(path, builds.contents.at(path)) for path in unopened]
            if not reason and all(builds.contents.keep(path, entry) for path, entry in entries):
                facts.add(("entry", path, entry) for path, entry in entries)
                facts.add([("inherited", "", [digest for _, digest in manifest["files"]])])
                return manifest["identity"], ""
        return "", reason

    def _objection(self, manifest: dict[str, Any], facts: Facts) -> tuple[str, list[str]]:
        """If there is none, the files that the manifest lists and the trial has not opened."""
        listed = {digest for _, digest in manifest["files"]}
        opened = {path: entry.content for path, entry in facts.parts().items() if entry.kind == FILE}
        for path in sorted(opened, key=lambda path: not is_within(path, facts.anchor)):
            if opened[path] not in listed:
                return f"it opens {os.path.basename(path)}, which their manifest does not list as it is now", []
        for other in self._resolved.leaves(self._resolved.programs).values():
            is_another = other.build and other.build.key != self._program.tracked().key
            if is_another and self._was_for(manifest, other) and self._rest(manifest, other, set()) is not None:
                return f"they share their key with those of {other.name}", []
        unopened = self._rest(manifest, self._program, set(opened.values()))
        if unopened is None:
            return "a file that their manifest lists has changed, or is not in the tool's folder", []
        return "", unopened

    def _rest(self, manifest: dict[str, Any], program: Program, known: set[str]) -> list[str] | None:
        """Where the program has the listed files whose hashes are not `known`, if it has them all unchanged."""
        listed = {digest for _, digest in manifest["files"]}
        missing = {name for name, digest in manifest["files"] if digest not in known}
        found = {path: self._hash(path) for path in self._files_called(missing, program)}
        on_path = {self._hash(path) for path in map(shutil.which, missing) if path and is_system(path)}
        return sorted(found) if set(found.values()) <= listed <= {*known, *found.values(), *on_path} else None

    def _files_called(self, names: set[str], program: Program) -> Iterator[str]:
        zones = program.zones()
        homes = {os.path.dirname(os.path.realpath(path)) for path in program.files if not is_runtime(path)}
        for home in homes if names else ():
            for folder, below, files in os.walk(home) if zones.of(home) is Zone.OPEN else ():
                below[:] = [name for name in below if zones.of(f"{folder}/{name}") is Zone.OPEN]
                yield from (os.path.realpath(f"{folder}/{name}") for name in names.intersection(files))

    def _hash(self, path: str) -> str:
        return self._contents.at(os.path.realpath(path)).content

    def _was_for(self, manifest: dict[str, Any], program: Program) -> bool:
        """Whether the program has the manifest's identity, if it consists of the manifest's files."""
        variables = self._resolved.edition.all_tools[program.name].variables
        executable, *arguments = program.argv
        started = [path for path in program.files if path != executable or not is_runtime(path)]
        for folder in filter(os.path.isabs, variables.get("PYTHONPATH", "").split(":")):
            started += map(str, sorted(Path(folder).glob("[!.]*.py")) + sorted(Path(folder).glob("[!.]*/**/*.py")))
        if is_runtime(executable):
            launched = filter(None, (shutil.which(word) for word in arguments if "/" not in word))
            started += [path for path in launched if not is_runtime(path)]
        identity = listed_identity(program, variables, manifest["files"], list(map(self._hash, started)))
        return bool(identity == manifest["identity"])
