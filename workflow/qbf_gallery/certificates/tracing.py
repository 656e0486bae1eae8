"""The catalogue's tools that write proofs, as one program of the kind `portfolio`."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from qbf_gallery.errors import GalleryError
from qbf_gallery.files import fingerprint
from qbf_gallery.tools import environments
from qbf_gallery.tools.model import Tool, catalogue
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver

Member = tuple[str, Program]
"""A tool's command for a portfolio, after its key: trace, certificate or partial."""

_MEMBERS = {"depqbf-ldq": "trace", "bloqqer": "trace", "depqbf": "trace", "qute": "trace", "caqe": "partial"}


def depqbf_trace_options(executable: Path) -> list[str]:
    """The options with which this DepQBF prints a binary trace on standard output.

    They are the catalogue's. An older DepQBF lacks some of the techniques that they switch off, and so those options.
    """
    version = re.search(r"DepQBF (\d+)\.", _printed(executable, "--version"))
    if version is None or int(version[1]) < 5:
        raise GalleryError(f"{executable}: traces need DepQBF 5 or newer, and `--version` does not say that this is")
    known = _printed(executable, "-h")
    return [option for option in catalogue()["depqbf"].trace[1:-1] if not option.startswith("--no-") or option in known]


def portfolio(members: Iterable[Member]) -> Program:
    """It needs no tool at all for a formula that can be expanded."""
    distinct = list({program.identity: (key, program) for key, program in members}.values())
    keys, parts = [key for key, _ in distinct], [program for _, program in distinct]
    settings = {"keys": keys, "tools": [part.name for part in parts if part.name in _MEMBERS]}
    identity = fingerprint("portfolio", keys, [part.identity for part in parts], 1)
    return Program("portfolio", identity, "portfolio", ["qdimacs", "qcir", "dqdimacs"], parts=parts, settings=settings)


def lacking_members(program: Program | None) -> list[str]:
    """The executables of the catalogue that a portfolio has to do without."""
    present = program.settings.get("tools", []) if program else []
    return sorted({catalogue()[name].command[0] for name in _MEMBERS if name not in present})


def catalogue_members(may_build: bool = False, depqbf: Path | None = None) -> list[Member]:
    """Each is the catalogue's build if there is one, else the user's if we may not build, else the catalogue's to be.

    We also build if the user has conda, but no DepQBF. `depqbf` is the user's, if that is not on PATH.
    """
    may_build = may_build or (not depqbf and not shutil.which("depqbf") and environments.has_conda())
    members = []
    for name, key in _MEMBERS.items():
        tool: Tool | None = catalogue()[name]
        if not may_build and not environments.is_built(Path(str(catalogue()[name].environment))):
            tool = _users_own(catalogue()[name], key, depqbf)
        if tool:
            members.append((key, Resolver({name: tool}, Path.cwd()).program(name, key)))
    return members


def _users_own(tool: Tool, key: str, depqbf: Path | None) -> Tool | None:
    name, *words = getattr(tool, key)
    found = depqbf if name == "depqbf" and depqbf else shutil.which(name)
    if not found:
        return None
    if name == "depqbf":
        try:
            words = [*depqbf_trace_options(Path(found)), "{input}"]
        except (GalleryError, OSError):  # It is too old to write traces.
            return None
    return tool.model_copy(update={key: [os.path.abspath(found), *words], "environment": None})


def _printed(executable: Path, option: str) -> str:
    ended = subprocess.run([executable, option], capture_output=True, stdin=subprocess.DEVNULL, check=False)
    return (ended.stdout + ended.stderr).decode(errors="replace")
