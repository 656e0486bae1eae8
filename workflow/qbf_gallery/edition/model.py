"""An edition: tools, sets and tracks. config/README.md explains each key."""

import functools
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from qbf_gallery.edition.sets import SetDefinition
from qbf_gallery.tools.model import Model, Names, Tool, catalogue
from qbf_gallery.tracks.kinds import AnyTrack
from qbf_gallery.values import Answer, Limits, Mebibytes, Name


class Disputes(Limits):
    formulas: Annotated[int, Field(ge=0)] = 100


class Ruling(Model):
    formula: str
    set: str | None = None
    answer: Answer
    reason: Annotated[str, Field(min_length=1)]


class Citation(Model):
    title: str = ""
    authors: Names = []
    doi: str = ""
    url: str = ""


class Edition(Model):
    name: Name
    seed: int = 1
    limits: Limits = Limits()
    scratch: Mebibytes = 10240
    mixed_hardware: bool = False
    tools: dict[str, Tool] = {}
    sets: Annotated[dict[Name, SetDefinition], Field(min_length=1)]
    tracks: dict[Name, AnyTrack] = {}
    disputes: Disputes = Disputes()
    rulings: list[Ruling] = []
    citation: Citation = Citation()

    @functools.cached_property
    def all_tools(self) -> dict[str, Tool]:
        """The catalogue, and the edition's own tools with what they inherit."""
        return {**catalogue(), **{name: self._inherited(name) for name in self.tools}}

    def _inherited(self, name: str) -> Tool:
        tool = self.tools.get(name)
        if tool is None:
            return catalogue()[name]
        if tool.parent and tool.parent != name:
            return tool.inheriting(self._inherited(tool.parent), tool.parent)
        amends = name in catalogue() and (tool.parent or not (tool.command or tool.stages))
        return tool.inheriting(catalogue()[name], name) if amends else tool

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
