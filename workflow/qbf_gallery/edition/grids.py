"""In a list of solvers, the name of a tool with a `grid` stands for all its entries."""

from typing import Any

from qbf_gallery.edition.model import Edition
from qbf_gallery.models import listed
from qbf_gallery.tools.model import COMMAND_KEYS, PLACEHOLDER, PLACEHOLDERS
from qbf_gallery.values import Mistake


def check_parameters_are_used(edition: Edition) -> None:
    """This is for users' files only, since an archive censors the variables in which a parameter may stand."""
    for name in edition.tools:
        tool = edition.all_tools[name]
        words = [word for key in COMMAND_KEYS for word in getattr(tool, key)]
        used = PLACEHOLDER.findall(" ".join([*words, *tool.variables.values()]))
        for unfilled in PLACEHOLDER.findall(" ".join(tool.variables.values())):
            if unfilled in PLACEHOLDERS:
                message = f"{{{unfilled}}} is filled in only in commands; pass it to a script that sets the variable"
                raise Mistake(("tools", name, "variables"), message)
        for parameter in tool.grid:
            if parameter not in used:
                message = f"{{{parameter}}} stands in no command and no variable, so all its values would be one"
                raise Mistake(("tools", name, "grid"), message)


def with_grids_spelt_out(values: dict[str, Any], edition: Edition) -> dict[str, Any]:
    """The edition's values, where each list of solvers or preprocessors names single entries."""

    def spelt_out(keys: dict[str, Any]) -> dict[str, Any]:
        lists = {key: listed(keys[key]) for key in ("solvers", "preprocessors") if key in keys}
        steps = {key: spelt_out(keys[key]) for key in ("drop_trivial", "select") if keys.get(key)}
        withdrawn = keys.get("withdrawn", {})
        reasons = {own: reason for name, reason in withdrawn.items() for own in edition.entries_of(name)}
        return (
            keys
            | steps
            | ({"withdrawn": reasons} if reasons else {})
            | {key: [own for name in names for own in edition.entries_of(name)] for key, names in lists.items()}
        )

    sections = [section for section in ("sets", "tracks") if section in values]
    return values | {section: {name: spelt_out(keys) for name, keys in values[section].items()} for section in sections}
