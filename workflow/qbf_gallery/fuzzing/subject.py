"""The tool under test, made ready to run."""

from pathlib import Path
from typing import NamedTuple

from qbf_gallery.admission.proofs import PROOF_KEYS, proof_program
from qbf_gallery.admission.trial import accepts
from qbf_gallery.edition.references import nearest
from qbf_gallery.edition.submissions import build_submissions
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.reading import FormulaError
from qbf_gallery.tools import environments
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver


class Subject(NamedTuple):
    programs: dict[str, Program]
    """By key: its `command` first, and then those that write proofs."""
    base: str
    variables: dict[str, dict[str, str]]
    """Those that the edition sets, for the tool or for each of its stages."""

    @classmethod
    def named(cls, name: str, resolver: Resolver) -> "Subject":
        tools = resolver.tools
        if name not in tools:
            raise InputError(f"there is no tool '{name}'{nearest(name, tools)}")
        tool = tools[name]
        if tool.role == "certifier":
            raise InputError(f"{name} is a certifier, and only solvers and preprocessors can be tried on formulas")
        build_submissions(resolver, [name])
        programs = {"command": resolver.program(name)}
        for key in PROOF_KEYS:
            if getattr(tool, key) and not tool.stages:
                programs[key] = proof_program(key, lambda use: resolver.program(name, use))
        environments.build(Path(leaf.environment) for leaf in programs["command"].leaves() if leaf.environment)
        variables = {leaf.name: tools[leaf.name].variables for leaf in programs["command"].leaves()}
        return cls(programs, tool.base or name, variables)

    @property
    def program(self) -> Program:
        return self.programs["command"]

    def formats(self) -> list[str]:
        """Those that it reads. A tool that reads only SMT-LIB gets all three, encoded."""
        read = [format for format in self.program.formats if format != "smt2"] or ["qdimacs", "qcir", "dqdimacs"]
        wanted = self.program.fragment.format if self.program.fragment else []
        return [format for format in read if format in wanted] or read

    def accepts(self, data: bytes, format: str) -> bool:
        try:
            return accepts(self.program, data, format)
        except FormulaError:
            return False
