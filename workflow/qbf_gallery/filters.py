"""Conditions on formulas: a set's `filter`, and what a solver of a fragment `accepts`."""

import fnmatch
from typing import Annotated, Protocol

from pydantic import BeforeValidator

from qbf_gallery.models import Format, Model, Names, listed, lower
from qbf_gallery.values import Answer, Bounds


class Described(Protocol):
    """A formula's row. It also has an attribute for each key of `Filter`."""

    @property
    def name(self) -> str: ...

    @property
    def family(self) -> str: ...


class Filter(Model):
    formula: Names = []
    family: Names = []
    exclude: Names = []
    format: Annotated[list[Format], BeforeValidator(listed)] = []
    prefix: Annotated[list[Annotated[str, BeforeValidator(lower)]], BeforeValidator(listed)] = []
    answer: Answer | None = None
    variables: Bounds | None = None
    clauses: Bounds | None = None
    gates: Bounds | None = None
    blocks: Bounds | None = None
    alternations: Bounds | None = None
    universals: Bounds | None = None
    existentials: Bounds | None = None

    def objection(self, formula: Described) -> str:
        """Why the formula does not pass, or nothing if it does."""
        if _matches(formula.name, self.exclude) or _matches(formula.family, self.exclude):
            return "excluded by name"
        for key, condition in self:
            if not condition or key == "exclude":
                continue
            value = getattr(formula, "name" if key == "formula" else key)
            if isinstance(condition, Bounds):
                passes = value is not None and value in condition
            else:
                passes = _matches(value, [condition] if isinstance(condition, str) else condition)
            if not passes:
                return f"{key} is {'unknown' if value in (None, '') else value}"
        return ""

    def without_shape(self) -> "Filter":
        """Only the conditions that no conversion can change."""
        return Filter(**self.model_dump(include={"formula", "family", "exclude", "format", "answer"}))

    def on_shape_alone(self) -> "Filter":
        """For formulas that belong to no set, and so have no name, family or known answer."""
        return self.model_copy(update={"formula": [], "family": [], "exclude": [], "answer": None})


def _matches(text: str, patterns: list[str]) -> bool:
    return text in patterns or any(fnmatch.fnmatchcase(text, pattern) for pattern in patterns)
