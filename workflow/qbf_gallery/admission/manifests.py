"""A tool's manifest: what it is made of, what its environment sets, and how it did on two tiny formulas."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from qbf_gallery.admission.trial import admit
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import GalleryError
from qbf_gallery.files import file_hash, read_json, write_json
from qbf_gallery.store.store import Store
from qbf_gallery.tools import environments
from qbf_gallery.tools.dependencies import is_code
from qbf_gallery.tools.programs import Program


def _path(store: Store, program: Program) -> Path:
    return store.folder / "manifests" / f"{program.identity}.json"


def read_manifest(store: Store, program: Program) -> dict[str, Any]:
    return read_json(_path(store, program)) if _path(store, program).exists() else {}


def is_ready(store: Store, program: Program) -> bool:
    return _path(store, program).exists() and (
        not program.environment or environments.is_built(Path(program.environment))
    )


def activation(store: Store, programs: list[Program]) -> dict[str, dict[str, str]]:
    """The variables that each conda environment sets, for where it is now."""
    return {
        program.environment: {
            name: value.replace("$CONDA_PREFIX", program.variables["CONDA_PREFIX"])
            for name, value in read_manifest(store, program).get("variables", {}).items()
        }
        for program in programs
        if program.environment
    }


def write_manifest(resolved: Resolved, store: Store, identity: str) -> None:
    """It fails only if the tool cannot be started at all, or fails its whole trial.

    If the tool's environment is not adopted yet, this must be called in a job that has it activated.
    """
    use, place, program = next(
        (use, place, leaf)
        for use, whole in resolved.programs.items()
        for place, leaf in enumerate(whole.leaves())
        if leaf.identity == identity
    )
    prefix = program.variables.get("CONDA_PREFIX") if program.environment else None
    if prefix and not environments.is_built(Path(program.environment)):
        environments.adopt(Path(program.environment))
    own = environments.activation(Path(program.environment)) if prefix else {}

    def as_it_is() -> Program:
        return resolved.found_again(store, [use]).programs[use].leaves()[place]

    before = as_it_is().files
    trial = admit(dataclasses.replace(program, files={}, variables=own | program.variables))

    if written := [name for name, digest in as_it_is().files.items() if before.get(name) != digest]:
        for name in (name for name in written if is_code(Path(name))):
            raise GalleryError(f"tool {program.name}: {name} changed while it was tried; run the edition again")
        store.add_note("written", [os.path.relpath(name, resolved.folder) for name in written])
        program = as_it_is()

    packages = map(read_json, sorted(Path(prefix, "conda-meta").glob("*.json"))) if prefix else ()
    manifest = {
        "name": program.name,
        "identity": program.identity,
        "executable": {"name": Path(program.argv[0]).name, "sha256": file_hash(Path(program.argv[0]))},
        "files": sorted([Path(name).name, digest] for name, digest in program.files.items()),
        "packages": [f"{package['name']}={package['version']}={package['build']}" for package in packages],
        "variables": {name: value.replace(str(prefix), "$CONDA_PREFIX") for name, value in own.items()},
        "trial": trial,
    }
    write_json(_path(store, program), manifest, indent=1)
