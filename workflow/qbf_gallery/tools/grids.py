"""A tool with a `grid` stands for an entry for each combination of its parameters' values."""

import itertools
import re
from collections.abc import Mapping
from typing import NamedTuple

from qbf_gallery.tools.model import COMMAND_KEYS, PLACEHOLDER, Tool


class GridEntry(NamedTuple):
    grid: str
    """The name of the tool that has the grid."""
    parameters: dict[str, str]

    @property
    def name(self) -> str:
        return " ".join([self.grid, *(f"{key}={value}" for key, value in self.parameters.items())])


def entries_of(name: str, tool: Tool) -> list[GridEntry]:
    """None if it has no grid."""
    combinations = itertools.product(*tool.grid.values()) if tool.grid else ()
    return [GridEntry(name, dict(zip(tool.grid, values, strict=True))) for values in combinations]


def tool_for(entry: GridEntry, tool: Tool) -> Tool:
    """The entries of one grid are variants of one solver."""
    commands = {key: [_filled(word, entry.parameters) for word in getattr(tool, key)] for key in COMMAND_KEYS}
    # An empty value leaves its word out, so that a grid can switch an option on and off.
    for key, words in commands.items():
        commands[key] = [word for word, before in zip(words, getattr(tool, key), strict=True) if word or not before]
    variables = {name: _filled(value, entry.parameters) for name, value in tool.variables.items()}
    return tool.model_copy(update={**commands, "variables": variables, "grid": {}, "base": tool.base or entry.grid})


def _filled(word: str, parameters: Mapping[str, str]) -> str:
    def value(placeholder: re.Match[str]) -> str:
        return parameters.get(placeholder[1], placeholder[0])

    return PLACEHOLDER.sub(value, word)
