"""The portfolio that seeks evidence for an edition's disputes and audits."""

import contextlib
from pathlib import Path

from qbf_gallery.certificates.tracing import Member, catalogue_members, portfolio
from qbf_gallery.edition.model import Edition
from qbf_gallery.errors import InputError
from qbf_gallery.locations import ENVS
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver


def find_settler(edition: Edition, folder: Path, uses_conda: bool, resolver: Resolver | None = None) -> Program:
    """The catalogue's tools that write proofs and, with a `resolver` for them, the edition's own.

    None of them is trusted, so none needs a trial.
    """
    depqbf = edition.all_tools["depqbf"].path
    members = catalogue_members(uses_conda, folder / depqbf if depqbf else None)
    return portfolio([*members, *_own_members(edition, resolver)] if resolver else members)


def _own_members(edition: Edition, resolver: Resolver) -> list[Member]:
    members = []
    for name in dict.fromkeys(name for name, _ in edition.commands(None)):
        tool = edition.all_tools[name]
        from_catalogue = tool.environment and Path(tool.environment).parent == ENVS
        key = next((key for key in ("trace", "certificate") if getattr(tool, key)), None)
        if key and not from_catalogue and not tool.stages and tool.role != "certifier":
            with contextlib.suppress(InputError):  # A missing tool holds up only its own tracks.
                members.append((key, resolver.program(name, key)))
    return members
