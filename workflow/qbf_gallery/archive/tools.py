"""Tools in an archive: their files without the organiser's folders, and how they are made to run elsewhere."""

import dataclasses
import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qbf_gallery import tarballs
from qbf_gallery.admission.trial import samples_for, try_out
from qbf_gallery.archive.layout import ROOT_MARK, Layout
from qbf_gallery.edition.resolved import Resolved, results_folder
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute import privacy
from qbf_gallery.execute.single import single_runs
from qbf_gallery.files import file_hash, read_json, write_bytes
from qbf_gallery.locations import cache_folder
from qbf_gallery.tools import environments, recipes
from qbf_gallery.tools.places import is_system
from qbf_gallery.tools.programs import Build, Program
from qbf_gallery.tools.resolving import is_runtime

# A setting of a tool that came with an archive and is not run, so that its files are still as they were packed.
DORMANT = "dormant"
_RECIPE_PARTS = (".yaml", ".post-deploy.sh", ".linux-64.pin.txt")


class ToolPacker:
    def __init__(self, resolved: Resolved, folder: Path) -> None:
        self._resolved, self._folder = resolved, folder
        tools = resolved.edition.all_tools
        closed = [
            leaf
            for whole in resolved.programs.values()
            for leaf in whole.leaves()
            if not (tools[whole.name].redistributable and tools[leaf.name].redistributable)
        ]
        self._closed = {leaf.identity for leaf in closed}
        # Another tool's wrapper may name the same files.
        self._closed_files = {
            digest
            for leaf in closed
            if DORMANT not in leaf.settings
            for digest in Layout(leaf, resolved.folder).files.values()
        } - {hashlib.sha256().hexdigest()}
        self.index: dict[str, dict[str, Any]] = {}
        """By identity: each file's SHA-256 as measured, which files packing altered, and whether any is withheld."""

    def packed(self, program: Program) -> Program:
        """Copy its files, and describe it without any place or variable of this machine."""
        settings = {key: value for key, value in program.settings.items() if key != DORMANT}
        if program.parts:
            return dataclasses.replace(program, parts=[self.packed(part) for part in program.parts], settings=settings)
        if DORMANT in program.settings:
            return dataclasses.replace(self._passed_on(program), settings=settings)
        layout = Layout(program, self._resolved.folder)
        files, moves = layout.files, layout.moves()
        names = {file: layout.name(file) for file in files}
        private = privacy.private_folders(program) | {str(self._resolved.folder), str(cache_folder()), sys.prefix}
        private.add(str(environments.environments_folder()))
        private |= {str(folder) for folder in self._resolved.folder.parents if len(folder.parts) > 2}
        private |= {os.path.dirname(file) for file in files} - {"/"}
        withheld = program.identity in self._closed
        home = self._folder / program.identity
        open_files = [file for file in files if files[file] not in self._closed_files]
        altered = []
        for file in sorted(open_files):
            if not layout.sources[file].exists() or file_hash(layout.sources[file]) != files[file]:
                raise GalleryError(f"{layout.sources[file]} is not the file of {program.name} that was measured")
            if _copy(layout.sources[file], home / "files" / names[file], moves, private):
                altered.append(names[file])
        for suffix in _RECIPE_PARTS if program.environment and not withheld else ():
            source = Path(program.environment) if suffix == ".yaml" else Path(program.environment).with_suffix(suffix)
            if source.exists():
                _copy(source, home / f"environment{suffix}", {}, private)
        self.index[program.identity] = {
            "withheld": withheld or len(open_files) < len(files),
            "files": {names[file]: files[file] for file in sorted(files)},
            "altered": altered,
            **layout.surroundings(),
        }
        return dataclasses.replace(
            program,
            argv=[_word(word, moves) for word in program.argv],
            files={},
            build=None,
            environment="environment.yaml" * bool(program.environment),
            variables=privacy.public_variables(self._resolved.edition.all_tools[program.name].variables),
        )

    def _passed_on(self, program: Program) -> Program:
        earlier = results_folder(self._resolved.edition.name) / "tools"
        self.index[program.identity] = read_json(earlier / "index.json")[program.identity]
        if (earlier / program.identity).exists():
            shutil.copytree(earlier / program.identity, self._folder / program.identity, dirs_exist_ok=True)
        recipe = earlier / program.identity / "environment.yaml"
        return dataclasses.replace(program, environment=recipe.name * recipe.exists())


def _word(word: str, moves: Mapping[str, str]) -> str:
    for place, mark in moves.items():
        word = re.sub(rf"{re.escape(place)}(?=/|$|[\s\"'])", mark, word)
    return word if ROOT_MARK in word else privacy.short_word(word)


def _copy(source: Path, target: Path, moves: Mapping[str, str], private: set[str]) -> bool:
    """In a script, the tool's folder becomes a mark. Other private folders are blanked, keeping every offset.

    Returns whether anything was altered.
    """
    data = original = source.read_bytes()
    for place, mark in moves.items() if b"\0" not in data else ():
        data = re.sub(re.escape(os.fsencode(place)) + rb"(?![\w.-])", mark.encode(), data)
    system = ("/bin", "/sbin", "/usr", "/lib", "/opt/", "/tmp")
    for folder in sorted(map(os.fsencode, private), key=len, reverse=True):
        is_common = is_system(os.fsdecode(folder)) if folder in data else True
        if not is_common and (folder.count(b"/") > 2 or not os.fsdecode(folder).startswith(system)):
            data = re.sub(re.escape(folder) + rb"(?![\w.-])", b"/" + b"_" * (len(folder) - 1), data)
    write_bytes(target, data)
    target.chmod(0o755 if os.access(source, os.X_OK) else 0o644)
    return data != original


def revived(
    program: Program, folder: Path, index: Mapping[str, Any], supplied: Mapping[str, Path], sandbox: bool = True
) -> Program:
    """The archived program, ready to run from `folder`. This starts it, to see whether it needs its environment."""
    if program.parts:
        parts = [revived(part, folder, index, supplied, sandbox) for part in program.parts]
        return dataclasses.replace(program, parts=parts)
    home, entry = folder.resolve() / program.identity, index[program.identity]
    _lay_out_surroundings(home / "files", entry)
    for name, digest in entry["files"].items():
        path = home / "files" / name
        if not path.exists():
            if digest not in supplied:
                raise InputError(f"the archive withholds {name} of {program.name}; give its folder with --supply")
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(supplied[digest], path)
        elif b"\0" not in (data := path.read_bytes()):
            path.write_bytes(data.replace(ROOT_MARK.encode(), os.fsencode(home / "files")))
    variables = {"PATH": os.environ.get("PATH", os.defpath), **program.variables}
    for name in (name for name, value in program.variables.items() if value == f"${name}"):
        if name not in os.environ:
            raise InputError(f"{program.name} needs the variable {name}, whose value the archive withholds; set it")
        variables[name] = os.environ[name]
    first, *rest = (word.replace(ROOT_MARK, str(home / "files")) for word in program.argv)
    files = {str(path): file_hash(path) for path in (home / "files" / name for name in entry["files"])}
    on_trial = Build(
        "", str(home / "files"), [str(home / "files")], time.time(), hidden=[str(folder.resolve().parents[1])]
    )
    local = dataclasses.replace(
        program,
        argv=[shutil.which(first) or first, *rest],
        variables=variables,
        files=files,
        environment="",
        sandbox=sandbox,
        build=on_trial,
    )
    needs_environment = program.environment and not _works(local)
    local = dataclasses.replace(
        local, build=dataclasses.replace(on_trial, store=str(folder.resolve().parent / "store"))
    )
    if not needs_environment:
        return local
    environment = recipes.revive(home / program.environment)
    prefix = environments.prefix(environment)
    inside = len(entry["files"]) == 1 or os.path.basename(os.path.dirname(first)) == "bin"
    argv = [str(prefix / "bin" / os.path.basename(first)) if inside else first, *rest]
    variables |= {"PATH": f"{prefix / 'bin'}:/usr/local/bin:/usr/bin:/bin", "CONDA_PREFIX": str(prefix)}
    return dataclasses.replace(local, argv=argv, variables=variables, environment=str(environment))


def _lay_out_surroundings(root: Path, entry: Mapping[str, Any]) -> None:
    """Make the links, folders and unread files that the tool's runs found. Archives of format 1 name none."""
    links, unread, folders = entry.get("links", {}), entry.get("unread", {}), entry.get("folders", [])
    for name in (*links, *unread, *folders, *entry["files"]):
        below_link = any(str(above) in links for above in Path(name).parents)
        if tarballs.leads_outside(name) or os.path.normpath(name) != name or below_link:
            raise GalleryError(f"the archive names a tool's file outside its folder: {name}")
    if not links.keys().isdisjoint((*unread, *folders, *entry["files"])):
        raise GalleryError("the archive gives a tool a link and a file of the same name")
    for name in ("", *folders):
        (root / name).mkdir(parents=True, exist_ok=True)
    for name, executable in unread.items():
        write_bytes(root / name, b"\n")
        (root / name).chmod(0o755 if executable else 0o644)
    for name, target in links.items():
        elsewhere = is_runtime(target) and not target.startswith(ROOT_MARK) and not os.path.exists(target)
        interpreter = shutil.which(os.path.basename(target)) if elsewhere else None
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).unlink(missing_ok=True)
        (root / name).symlink_to(interpreter or target.replace(ROOT_MARK, str(root)))


def _works(program: Program) -> bool:
    try:
        with single_runs() as bench:
            return not any(fault for _, _, fault in try_out(bench, program, samples_for(program)[:2], 10))
    except GalleryError:
        return False
