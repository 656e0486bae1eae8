"""Catalogue tools for use outside an edition."""

import os
import shutil
from pathlib import Path

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.tools import environments
from qbf_gallery.tools.model import catalogue
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver


def provide(name: str) -> Program:
    """The catalogue's tool, built if need be."""
    if name not in catalogue():
        raise InputError(f"the catalogue has no tool '{name}'; `qbf-gallery tools` lists them")
    program = Resolver(catalogue(), Path.cwd()).program(name)
    environments.build(Path(leaf.environment) for leaf in program.leaves() if leaf.environment)
    return program


def find_depqbf() -> Path:
    """The catalogue's DepQBF if it is built, else the one on PATH, else a new build if conda is there."""
    if not environments.is_built(Path(str(catalogue()["depqbf"].environment))):
        if on_path := shutil.which("depqbf"):
            return Path(os.path.abspath(on_path))
        if not environments.has_conda():
            raise GalleryError(
                "there is no DepQBF: put `depqbf` on PATH, or build it with `qbf-gallery tools check depqbf`"
            )
    return Path(provide("depqbf").argv[0])
