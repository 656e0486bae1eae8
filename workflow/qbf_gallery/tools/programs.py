"""A tool made ready to start: absolute paths, and the identity under which its runs are stored."""

import dataclasses
import functools
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from qbf_gallery.files import fingerprint
from qbf_gallery.tools.places import Zones

if TYPE_CHECKING:
    from qbf_gallery.filters import Filter

# The formats that a formula can be converted to, best first.
CONVERSIONS = {"qdimacs": ("qcir", "dqdimacs", "smt2"), "qcir": ("qdimacs", "dqdimacs", "smt2"), "dqdimacs": ("smt2",)}
OUR_CERTIFIER = "qbf-gallery"


@dataclass(frozen=True)
class Build:
    """Where the files of a user's tool are, and where they are kept as its runs open them."""

    key: str
    """The fingerprint of the command, which all of its builds share."""
    anchor: str
    """The folder that moves when the edition moves with its tools."""
    named: list[str]
    """The files and folders that the edition names. They belong to the tool whether or not a run opens them."""
    since: float
    """When the tool was last seen to be this build."""
    store: str = ""
    """The store's folder. Without one, the copies last only for as long as the supervisor."""
    hidden: list[str] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)
    """The folders of the other entries."""
    use: str = ""
    """Which of the tool's commands it is: command, trace, certificate or partial. It is empty for an archive's tool."""
    ticket: str = ""
    """While this is set, the identity is provisional. `builds.settled` gives the final one after a trial."""


@dataclass(frozen=True)
class Program:
    name: str
    identity: str
    kind: str
    """solver, preprocessor, certifier, stages, converter or certification."""
    formats: list[str]
    argv: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    exit_codes: dict[str, int] = field(default_factory=dict)
    lines: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The hash of each file that the command names."""
    environment: str = ""
    sees_time_limit: bool = False
    """Whether the time limit can change what it does, and so belongs to a run's key."""
    parts: list["Program"] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    statistics: dict[str, str] = field(default_factory=dict)
    """The pattern for each of its own columns. They cannot change a run, so they are no part of the identity."""
    accepts: dict[str, Any] | None = None
    """The keys of a `Filter`, for a solver of a fragment. They choose its runs, and change none."""
    sandbox: bool = False
    build: Build | None = None
    """Catalogue tools have none, since their recipes say what they are."""

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Program":
        # Archives of format 1 have another name for one field.
        value = {"sees_time_limit" if key == "told" else key: item for key, item in value.items()}
        build = Build(**value["build"]) if value.get("build") else None
        return cls(**{**value, "parts": [cls.from_json(part) for part in value["parts"]], "build": build})

    def tracked(self) -> Build:
        assert self.build
        return self.build

    def fixed_folders(self) -> list[str]:
        """The folder of the conda environments, if it has one. Its recipe stands for what is in there."""
        return [os.path.dirname(self.variables["CONDA_PREFIX"])] if self.environment else []

    def zones(self) -> Zones:
        build = self.tracked()
        return Zones(self.fixed_folders(), build.named, build.hidden, build.rivals)

    def search(self) -> str:
        """The fingerprint of what may lead the same command to other files.

        That is the search paths, which it may inherit from the shell, and the edition's place: after a folder has been
        copied, an absolute path in a script still leads to the original.
        """
        return fingerprint(self.variables.get("PATH"), self.variables.get("LD_LIBRARY_PATH"), self.tracked().anchor)

    def search_folders(self) -> list[str]:
        """The folders of both search paths, in turn and without links."""
        folders = [folder for name in ("PATH", "LD_LIBRARY_PATH") for folder in self.variables.get(name, "").split(":")]
        return [os.path.realpath(folder) for folder in folders if os.path.isabs(folder)]

    @functools.cached_property
    def fragment(self) -> "Filter | None":
        """The formulas that it accepts, if that is not all."""
        from qbf_gallery.filters import Filter

        return Filter.model_validate(self.accepts) if self.accepts else None

    def activated(self, activation: dict[str, dict[str, str]]) -> "Program":
        """With the variables that activating its conda environment sets."""
        variables = {**activation.get(self.environment, {}), **self.variables}
        return dataclasses.replace(self, variables=variables, parts=[part.activated(activation) for part in self.parts])

    def mentions(self, placeholder: str) -> bool:
        return any(f"{{{placeholder}}}" in word for word in self.argv)

    def format_for(self, given: str) -> str | None:
        """The format in which it gets a formula of the given one, if there is any."""
        return next((name for name in (given, *CONVERSIONS.get(given, ())) if name in self.formats), None)

    def leaves(self) -> list["Program"]:
        return [leaf for part in self.parts for leaf in part.leaves()] if self.parts else [self]


def stages_identity(parts: list[Program], shares: list[float]) -> str:
    return fingerprint("stages", [(part.identity, part.formats) for part in parts], shares)


@functools.cache
def converter(**settings: Any) -> Program:
    """Converts to a `target` format, or scrambles with a `seed`. The number is raised when an encoding changes."""
    return Program("conversion", fingerprint("converter", settings, 1), "converter", [], settings=settings)


def certification(parts: list[Program], mode: str, seconds: float, memory: int, trace_mib: int, keep: bool) -> Program:
    """The first part solves. The rest are outside certifiers or, for partial certificates, the solver that checks."""
    settings = {"mode": mode, "time": seconds, "memory": memory, "trace_mib": trace_mib, "keep_traces": keep}
    identity = fingerprint("certification", [part.identity for part in parts], settings, 1)
    solver = parts[0]
    # Traces and V lines speak of clauses and their variables.
    formats = ["qdimacs"] if mode != "certificate" and "qdimacs" in solver.formats else solver.formats
    return Program(
        solver.name,
        identity,
        "certification",
        formats,
        sees_time_limit=solver.sees_time_limit,
        parts=parts,
        settings=settings,
        statistics=solver.statistics,
        accepts=solver.accepts,
    )
