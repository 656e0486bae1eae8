"""A tool as data, and the catalogue of known tools."""

import functools
import math
import re
import shlex
from typing import Annotated, Any, Literal

import pydantic
import yaml

from qbf_gallery.filters import Filter
from qbf_gallery.locations import ENVS, RESOURCES
from qbf_gallery.models import Format, Model, Names, listed, lower

PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_][\w-]*)\}")
PLACEHOLDERS = ("input", "output", "time", "memory", "cores", "trace", "certificate", "seed")
COMMAND_KEYS = ("command", "args", "trace", "certificate", "partial")
MOST_GRID_ENTRIES = 1000

RESERVED_COLUMNS = {
    *("formula", "family", "solver", "repetition", "status", "answer", "verdict", "evidence", "wall_s", "cpu_s"),
    *("memory_mib", "exit_code", "cause", "time_limit", "memory_limit_mib", "conversion_s", "remeasured", "cpu_model"),
    *("log", "not_final", "broken", "size", "base_solver", "preprocessor", "by_preprocessor", "preprocess_s", "seed"),
    *("rests_on", "certified", "refuted", "known_answer"),
}


def _words(value: Any) -> Any:
    if isinstance(value, str):
        if shell := {"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}.intersection(shlex.split(value, posix=False)):
            raise ValueError(f"no shell reads this command, so '{min(shell)}' cannot work; put it in a script")
        value = shlex.split(value)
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


def _checked_grid(grid: dict[str, list[str]]) -> dict[str, list[str]]:
    for name, values in grid.items():
        check_column_name(name)
        if not values or len(set(values)) < len(values):
            raise ValueError(f"'{name}' needs one or more values, each of them once")
    if (count := math.prod(map(len, grid.values()))) > MOST_GRID_ENTRIES:
        raise ValueError(f"it has {count:,} combinations, and at most {MOST_GRID_ENTRIES:,} are allowed")
    return grid


Command = Annotated[list[str], pydantic.BeforeValidator(_words)]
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
    grid: Annotated[dict[str, Names], pydantic.AfterValidator(_checked_grid)] = {}
    accepts: Filter | None = None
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

    def placeholder_fault(self) -> str:
        """What is wrong with the placeholders in its commands, if anything. Ask only once it has inherited its keys."""
        words = [word for key in COMMAND_KEYS for word in getattr(self, key)]
        known = [*PLACEHOLDERS, *self.grid]
        # Braces around digits or hyphens are more likely part of the tool's own syntax.
        for name in PLACEHOLDER.findall(" ".join(words)):
            if name not in known and re.fullmatch("[A-Za-z_]+", name):
                return f"{{{name}}} is not one of {', '.join(f'{{{own}}}' for own in known)}"
        return ""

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
