"""An edition: tools, sets and tracks. config/README.md explains each key."""

import functools
from collections.abc import Iterable
from typing import Annotated

import pydantic
from pydantic import Field

from qbf_gallery.edition.sets import SetDefinition
from qbf_gallery.files import fingerprint
from qbf_gallery.models import Model, Names
from qbf_gallery.tools import grids
from qbf_gallery.tools.model import Tool, catalogue, catalogue_entries
from qbf_gallery.tracks.kinds import AnyTrack
from qbf_gallery.values import Answer, Limits, Mebibytes, Name

_KEYS_OF_A_BUILD = ("path", "environment", "variables", "files", "version", "redistributable", "sandbox")


class Disputes(Limits):
    formulas: Annotated[int, Field(ge=0)] = 100


class Ruling(Model):
    """It gives a formula its `answer`, makes a formula `void`, or disqualifies a `solver`."""

    formula: str = ""
    set: str | None = None
    answer: Answer | None = None
    void: bool = False
    solver: str = ""
    track: str | None = None
    disqualify: bool = False
    reason: Annotated[str, Field(min_length=1)]

    @pydantic.model_validator(mode="after")
    def _one_decision(self) -> "Ruling":
        on_formula = self.formula and bool(self.answer) != self.void and not (self.solver or self.track)
        on_solver = self.solver and not (self.formula or self.set or self.answer or self.void)
        if not (on_solver if self.disqualify else on_formula):
            raise ValueError("give `formula` with `answer` or with `void: true`, or `solver` with `disqualify: true`")
        return self

    def key(self) -> str:
        """With another answer or reason, it is a new ruling."""
        return fingerprint(self.model_dump(exclude_defaults=True))


class Citation(Model):
    title: str = ""
    authors: Names = []
    doi: str = ""
    url: str = ""


class Words(Model):
    title: str = ""
    intro: str = ""


class Edition(Model):
    name: Name
    seed: int = 1
    limits: Limits = Limits()
    scratch: Mebibytes = 10240
    mixed_hardware: bool = False
    sandbox: bool = True
    tools: dict[str, Tool] = {}
    sets: Annotated[dict[Name, SetDefinition], Field(min_length=1)]
    tracks: dict[Name, AnyTrack] = {}
    disputes: Disputes = Disputes()
    rulings: list[Ruling] = []
    citation: Citation = Citation()
    report: Words = Words()

    @functools.cached_property
    def all_tools(self) -> dict[str, Tool]:
        """The catalogue, and the edition's own tools with what they inherit."""
        # A variant in the catalogue changes with the tool that it is from, if the edition gives that one a `path`.
        variants = [name for name, tool in catalogue_entries().items() if tool.parent]
        tools = {**catalogue(), **{name: self._inherited(name) for name in (*variants, *self.tools)}}
        entries = {name: grids.tool_for(entry, tools[entry.grid]) for name, entry in self.grid_entries.items()}
        return entries | tools

    @functools.cached_property
    def grid_entries(self) -> dict[str, grids.GridEntry]:
        """By name, the entries that the tools with a `grid` stand for."""
        return {entry.name: entry for name in self.tools for entry in grids.entries_of(name, self._inherited(name))}

    def entries_of(self, name: str) -> list[str]:
        """The entries of the tool's grid, or else the tool itself."""
        return [entry.name for entry in self.grid_entries.values() if entry.grid == name] or [name]

    def _inherited(self, name: str) -> Tool:
        tool = self.tools.get(name)
        if tool is None:
            return self._from_catalogue(name)
        if tool.parent and tool.parent != name:
            return tool.inheriting(self._inherited(tool.parent), tool.parent)
        amends = name in catalogue() and (tool.parent or not (tool.command or tool.stages))
        return tool.inheriting(self._from_catalogue(name), name) if amends else tool

    def _from_catalogue(self, name: str) -> Tool:
        """With the user's build in place of the catalogue's, if there is one of the tool that it is a variant of."""
        tool, parent = catalogue()[name], catalogue_entries()[name].parent
        while parent and not (parent in self.tools and self.tools[parent].path):
            parent = catalogue_entries()[parent].parent
        if not parent:
            return tool
        build = self.tools[parent]
        keys = {key: getattr(build, key) for key in _KEYS_OF_A_BUILD if key in build.model_fields_set}
        return tool.model_copy(update={"environment": None, "version": "", **keys})

    def disqualified_in(self, ruling: Ruling) -> list[str]:
        """The tracks in which the ruling disqualifies its solver."""
        return [
            name
            for name, track in self.tracks.items()
            if ruling.disqualify
            and ruling.track in (None, name)
            and any(ruling.solver in entry for entry in track.entries())
        ]

    def ancestry(self, sets: Iterable[str]) -> list[str]:
        """These sets and all that they come from, parents first."""
        found: dict[str, None] = {}
        for name in sets:
            found |= dict.fromkeys([*self.ancestry(self.sets[name].parents), name])
        return list(found)

    def sources(self, tracks: list[str] | None) -> list[str]:
        """The sets that are read or generated for these tracks, or for the whole edition."""
        sets = self.sets if tracks is None else self.ancestry(self.tracks[name].set for name in tracks)
        return [name for name in sets if not self.sets[name].parents]

    def commands(self, tracks: list[str] | None) -> list[tuple[str, str]]:
        """Each tool that these tracks start, or the whole edition, with the key of its command."""
        chosen = [self.tracks[name] for name in (self.tracks if tracks is None else tracks)]
        sets = self.sets if tracks is None else self.ancestry(track.set for track in chosen)
        commands = [(tool, "command") for name in sets for tool in self.sets[name].tools()]
        commands += [command for track in chosen for command in track.commands(self.all_tools)]
        # A tool's plain command comes before those that write proofs, since the roster shows the first.
        return sorted(dict.fromkeys(commands), key=lambda command: command[1] != "command")
