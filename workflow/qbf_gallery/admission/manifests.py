"""A tool's manifest: what it is made of, what its environment sets, and how it did on two tiny formulas."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from qbf_gallery.admission.identifying import Identified, identify
from qbf_gallery.admission.inheriting import Predecessors
from qbf_gallery.admission.trial import admit
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.execute.single import single_runs
from qbf_gallery.files import file_hash, read_json, write_json
from qbf_gallery.store.store import Store
from qbf_gallery.tools import builds, environments
from qbf_gallery.tools.contents import FILE
from qbf_gallery.tools.facts import READ
from qbf_gallery.tools.programs import Program


def _path(store: Store, identity: str) -> Path:
    return store.folder / "manifests" / f"{identity}.json"


def read_manifest(store: Store, program: Program) -> dict[str, Any]:
    path = _path(store, program.identity)
    return read_json(path) if path.exists() else {}


def is_ready(store: Store, program: Program) -> bool:
    """If it is not, `write_manifest` must be called before its runs are planned."""
    return _is_tried(store, program) and (not _has_history(program) or builds.is_latest(store.folder, program))


def _is_tried(store: Store, program: Program) -> bool:
    if program.build and program.build.ticket:
        return False
    if program.environment and not environments.is_built(Path(program.environment)):
        return False
    return _path(store, program.identity).exists()


def _has_history(program: Program) -> bool:
    return bool(program.build and program.build.use == "command")


def activation(store: Store, programs: list[Program]) -> dict[str, dict[str, str]]:
    """The variables that each conda environment sets, for where it is now."""
    return {
        program.environment: {
            name: value.replace("$CONDA_PREFIX", program.variables["CONDA_PREFIX"])
            for name, value in read_manifest(store, program).get("variables", {}).items()
        }
        for program in programs
        if program.environment and _path(store, program.identity).exists()
    }


def write_manifest(resolved: Resolved, store: Store, identity: str) -> None:
    """Try the tool, and settle its identity. It fails if the tool cannot be started at all, or fails its whole trial.

    If the tool's environment is not adopted yet, this must be called in a job that has it activated.
    """
    named = [leaf for whole in resolved.programs.values() for leaf in whole.leaves() if leaf.identity == identity]
    if not _is_tried(store, named[0]):
        _try(resolved, store, named[0])
    for program in filter(_has_history, named):
        builds.add_to_history(store.folder, builds.settled(program))


def _try(resolved: Resolved, store: Store, program: Program) -> None:
    prefix = program.variables.get("CONDA_PREFIX") if program.environment else None
    if prefix and not environments.is_built(Path(program.environment)):
        environments.adopt(Path(program.environment))
    own = environments.activation(Path(program.environment)) if prefix else {}
    activated = dataclasses.replace(program, variables=own | program.variables)
    build = program.build
    if build and build.ticket:
        found = identify(activated, store, Predecessors(resolved, store, program))
    else:
        with single_runs() as executor:
            findings = admit(executor, activated)
            found = Identified(program.identity, findings, executor.sandboxes.lacking.get(program.identity, {}))

    path = _path(store, found.identity)
    earlier = read_json(path) if path.exists() else {}
    packages = map(read_json, sorted(Path(prefix, "conda-meta").glob("*.json"))) if prefix else ()
    manifest = {
        "name": program.name,
        "identity": found.identity,
        "command": build.key if build else "",
        "executable": {"name": Path(program.argv[0]).name, "sha256": file_hash(Path(program.argv[0]))},
        "files": _files(store, program, found.identity),
        "packages": [f"{package['name']}={package['version']}={package['build']}" for package in packages],
        "variables": {name: value.replace(str(prefix), "$CONDA_PREFIX") for name, value in own.items()},
        "trial": found.findings,
        "lacking": found.lacking | earlier.get("lacking", {}),
        "measured_again": found.measured_again or earlier.get("measured_again", ""),
    }
    write_json(path, manifest, indent=1)
    if build and build.ticket:
        builds.Builds(store.folder).register(build, found.identity)


def _files(store: Store, program: Program, identity: str) -> list[list[str]]:
    """The name and hash of each file that the build has read so far."""
    if not program.build:
        return []
    facts = builds.Builds(store.folder).facts(identity, program.build.anchor)
    read = {path: entry for path, entry in facts.parts().items() if entry.kind == FILE and path in facts.marks[READ]}
    return sorted([os.path.basename(path), entry.content] for path, entry in read.items())
