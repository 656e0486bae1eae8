"""A tool as data, and the catalogue of known tools."""

import functools
import re
import shlex
from typing import Annotated, Any, Literal

import pydantic
import yaml

from qbf_gallery.locations import ENVS, RESOURCES

PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_]+)\}")
PLACEHOLDERS = ("input", "output", "time", "memory", "cores", "trace", "certificate")

RESERVED_COLUMNS = {
    *("formula", "family", "solver", "repetition", "status", "answer", "verdict", "evidence", "wall_s", "cpu_s"),
    *("memory_mib", "exit_code", "cause", "time_limit", "memory_limit_mib", "conversion_s", "remeasured", "cpu_model"),
    *("log", "not_final", "broken", "size", "base_solver", "preprocessor", "by_preprocessor", "preprocess_s", "seed"),
}


class Model(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, defer_build=True, validate_by_name=True)


def lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def listed(value: Any) -> Any:
    """One item may be written without brackets."""
    return [value] if isinstance(value, str | dict) else value


def _words(value: Any) -> Any:
    if isinstance(value, str):
        if shell := {"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}.intersection(shlex.split(value, posix=False)):
            raise ValueError(f"no shell reads this command, so '{min(shell)}' cannot work; put it in a script")
        value = shlex.split(value)
    if isinstance(value, list):
        for name in (name for word in value for name in PLACEHOLDER.findall(str(word))):
            if name not in PLACEHOLDERS:
                raise ValueError(f"{{{name}}} is not one of {', '.join(f'{{{known}}}' for known in PLACEHOLDERS)}")
    return value


def check_column_name(name: str) -> None:
    """For a column that a tool adds to runs.csv."""
    if not re.fullmatch(r"[^\W\d][\w-]*", name):
        raise ValueError(f"'{name}' cannot name a column; use letters, digits, '_' and '-', and start with a letter")
    if name in RESERVED_COLUMNS or name in PLACEHOLDERS:
        raise ValueError(f"'{name}' is a column of runs.csv or a placeholder already; choose another name")


def _checked_statistics(statistics: dict[str, str]) -> dict[str, str]:
    for name, pattern in statistics.items():
        check_column_name(name)
        try:
            groups = re.compile(pattern.encode()).groups
        except re.error as error:
            raise ValueError(f"the pattern of '{name}' is no regular expression: {error}") from None
        if groups != 1:
            raise ValueError(f"the pattern of '{name}' needs one group around the value, as in 'conflicts: (\\d+)'")
    return statistics


def _reason(text: str) -> str:
    if text.strip().lower() in ("", "true", "false", "yes", "no"):
        raise ValueError("give the reason here, which the report shows")
    return text


Reason = Annotated[str, pydantic.AfterValidator(_reason)]
Command = Annotated[list[str], pydantic.BeforeValidator(_words)]
Names = Annotated[list[str], pydantic.BeforeValidator(listed)]
Format = Annotated[Literal["qdimacs", "qcir", "dqdimacs", "smt2"], pydantic.BeforeValidator(lower)]
Role = Annotated[Literal["solver", "preprocessor", "certifier"], pydantic.BeforeValidator(lower)]


class ExitCodes(Model):
    sat: int = 10
    unsat: int = 20
    unknown: int | None = None

    @pydantic.model_validator(mode="after")
    def _unknown_is_no_answer(self) -> "ExitCodes":
        if self.unknown in (self.sat, self.unsat):
            raise ValueError(f"{self.unknown} cannot mean both an answer and `unknown`")
        return self


class Lines(Model):
    sat: Annotated[str, pydantic.Field(min_length=1)]
    unsat: Annotated[str, pydantic.Field(min_length=1)]


class Stage(Model):
    tool: str
    share: Annotated[float, pydantic.Field(gt=0, le=1)] | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"tool": value} if isinstance(value, str) else value


class Tool(Model):
    """A solver, preprocessor or certifier. config/README.md explains each key."""

    command: Command = []
    stages: list[Stage] = []
    parent: str | None = pydantic.Field(None, alias="from")
    path: str | None = None
    archive: str | None = None
    build: str = ""
    args: Command = []
    formats: Annotated[list[Format], pydantic.BeforeValidator(listed), pydantic.Field(min_length=1)] = ["qdimacs"]
    role: Role = "solver"
    exit_codes: ExitCodes = ExitCodes()
    lines: Lines | None = None
    statistics: Annotated[dict[str, str], pydantic.AfterValidator(_checked_statistics)] = {}
    environment: str | None = None
    variables: dict[str, str] = {}
    files: Names = []
    trace: Command = []
    certificate: Command = []
    partial: Command = []
    base: str = ""
    author: str | list[str] = pydantic.Field("", validation_alias=pydantic.AliasChoices("author", "authors"))
    technique: str = ""
    reference: str = ""
    version: str = ""
    source: str = ""
    tried: bool = True
    submitted: bool = True
    competing: bool = True
    redistributable: bool = True
    sandbox: bool = True
    withdrawn: Reason = ""

    def author_line(self) -> str:
        return self.author if isinstance(self.author, str) else "; ".join(self.author)

    def authors(self) -> list[str]:
        """In a text, semicolons part the names or, if it has none, commas and "and"."""
        if isinstance(self.author, list):
            return self.author
        names = self.author.split(";") if ";" in self.author else re.split(r",|&|\band\b", self.author)
        return [" ".join(name.split()) for name in names if name.strip()]

    def inheriting(self, parent: "Tool", parent_name: str) -> "Tool":
        """This tool's own keys over its parent's. Both sets of `args` apply."""
        own = {key: getattr(self, key) for key in self.model_fields_set}
        if self.command:
            own = {"trace": [], "certificate": [], "partial": [], "stages": [], "path": None, "args": [], **own}
        else:
            own["args"] = [*parent.args, *self.args]
        own["withdrawn"] = self.withdrawn  # A variant is an entry of its own.
        own["statistics"] = parent.statistics | self.statistics
        if self.archive:  # The executable is the archive's, and neither the parent's nor its environment's.
            own = {"environment": None, "version": "", "path": None, "build": "", **own}
        if self.path and not parent.archive:
            own = {"environment": None, "version": "", **own}
        return parent.model_copy(update={"base": parent.base or parent_name, **own, "parent": None})


@functools.cache
def catalogue_entries() -> dict[str, Tool]:
    """As they are written, before variants inherit anything."""
    tools: dict[str, Tool] = {}
    for name, keys in yaml.load((RESOURCES / "catalogue.yaml").read_bytes(), yaml.CBaseLoader).items():
        if "environment" in keys:
            keys["environment"] = str(ENVS / keys["environment"])
        tools[name] = Tool.model_validate({"submitted": False, **keys})
    return tools


@functools.cache
def catalogue() -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for name, tool in catalogue_entries().items():
        tools[name] = tool.inheriting(tools[tool.parent], tool.parent) if tool.parent else tool
    return tools
