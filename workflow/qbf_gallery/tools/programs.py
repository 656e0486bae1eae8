"""A tool made ready to start: absolute paths, and the identity under which its runs are stored."""

import dataclasses
import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qbf_gallery.errors import GalleryError
from qbf_gallery.files import file_hash, fingerprint

# The formats that a formula can be converted to, best first.
CONVERSIONS = {"qdimacs": ("qcir", "dqdimacs", "smt2"), "qcir": ("qdimacs", "dqdimacs", "smt2"), "dqdimacs": ("smt2",)}
OUR_CERTIFIER = "qbf-gallery"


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
    """The hash of each of the user's files that it runs or reads."""
    environment: str = ""
    sees_time_limit: bool = False
    """Whether the time limit can change what it does, and so belongs to a run's key."""
    parts: list["Program"] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    statistics: dict[str, str] = field(default_factory=dict)
    """The pattern for each of its own columns. They cannot change a run, so they are no part of the identity."""

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Program":
        # Archives of format 1 have another name for one field.
        value = {"sees_time_limit" if key == "told" else key: item for key, item in value.items()}
        return cls(**{**value, "parts": [cls.from_json(part) for part in value["parts"]]})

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
    )


class ChangeWatch:
    """Notices a tool that is replaced or removed while its runs are made."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[int, ...]] = {}

    def check(self, program: Program) -> None:
        for name, expected in program.files.items():
            try:
                status = os.stat(name)
            except FileNotFoundError:
                raise GalleryError(f"tool {program.name}: {name} is gone; nothing was recorded") from None
            signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if self._seen.get(name) != signature and file_hash(Path(name)) != expected:
                raise GalleryError(
                    f"tool {program.name}: {name} changed while the edition ran, and the run in flight was dropped. "
                    "Run the edition again to measure the new version."
                )
            self._seen[name] = signature
