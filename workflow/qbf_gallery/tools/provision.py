"""Catalogue tools for use outside an edition."""

from pathlib import Path

from qbf_gallery.errors import InputError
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
