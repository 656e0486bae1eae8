"""The tool under test, made ready to run."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.admission.proofs import PROOF_KEYS, proof_program
from qbf_gallery.edition.references import nearest
from qbf_gallery.errors import InputError
from qbf_gallery.tools import environments
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver


class Subject(NamedTuple):
    programs: dict[str, Program]
    """By key: its `command` first, and then those that write proofs."""
    base: str

    @classmethod
    def named(cls, name: str, tools: Mapping[str, Tool], folder: Path, sandbox: bool = True) -> "Subject":
        if name not in tools:
            raise InputError(f"there is no tool '{name}'{nearest(name, tools)}")
        tool, resolver = tools[name], Resolver(tools, folder, sandbox=sandbox)
        if tool.role == "certifier":
            raise InputError(f"{name} is a certifier, and only solvers and preprocessors can be tried on formulas")
        programs = {"command": resolver.program(name)}
        for key in PROOF_KEYS:
            if getattr(tool, key) and not tool.stages:
                programs[key] = proof_program(key, lambda use: resolver.program(name, use))
        environments.build(Path(leaf.environment) for leaf in programs["command"].leaves() if leaf.environment)
        return cls(programs, tool.base or name)

    @property
    def program(self) -> Program:
        return self.programs["command"]

    def formats(self) -> list[str]:
        """Those that it reads. A tool that reads only SMT-LIB gets all three, encoded."""
        return [format for format in self.program.formats if format != "smt2"] or ["qdimacs", "qcir", "dqdimacs"]

    def accepts(self, data: bytes, format: str) -> bool:
        return True
