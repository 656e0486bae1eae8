"""A formula as a row of a set: its name, its statistics, its known answer, and where it came from."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Facts = Mapping[str, Any]
"""What a record says about a formula that it made: `input` (its hash), `format`, `clause_set` and the statistics."""

SIZES = ("variables", "clauses", "alternations")
"""The statistics that tables give before and after preprocessing."""


class Derivation(NamedTuple):
    """One call on the way from an original formula to a descendant."""

    tool: str
    output: str
    format: str
    log: str


class Unscrambled(NamedTuple):
    """The formula of which another is a scrambled copy, and the log of the scrambling."""

    input: str
    log: str


class SolvedBy(NamedTuple):
    """The call of a set's preprocessing that solved a formula."""

    tool: str
    log: str


@dataclass(frozen=True, slots=True)
class Formula:
    name: str
    family: str = ""
    sha256: str = ""
    """The hash of the file as it was submitted."""
    included: bool = True
    reason: str = ""
    """Why the set keeps or drops it."""
    set_aside: bool = False
    """Whether the file could not be read. It then has no `input` and no statistics."""

    input: str = ""
    """The hash of the stored file that tools are given."""
    format: str = ""
    repairs: str = ""
    content: str = ""
    """A hash that ignores comments, compression, and the order of clauses and literals."""
    clause_set: str = ""
    """A hash that also ignores the prefix and tautologies. Chains tell a fixpoint by it."""

    variables: int | None = None
    clauses: int | None = None
    gates: int | None = None
    literals: int = 0
    blocks: int | None = None
    alternations: int | None = None
    universals: int | None = None
    existentials: int | None = None
    prefix: str = ""

    answer: str = ""
    answer_source: str = ""
    author: str = ""
    licence: str = ""

    origin: str = ""
    """For a preprocessed formula, the hash of the original, which is what the known answer is about."""
    origin_format: str = ""
    path: tuple[Derivation, ...] = ()
    """The calls that lead from `origin` to `input`."""
    unscrambled: Unscrambled | None = None
    solved_by: SolvedBy | None = None

    columns: Mapping[str, Any] = field(default_factory=dict)
    """Further columns of the set's table, which a generator or a step of the set has added."""

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "Formula":
        return cls(**_as_fields(row, {}))

    def to_json(self) -> dict[str, Any]:
        """The row as it is stored, and as the set's table names its columns."""
        row = {key: getattr(self, key) for key in _FIELDS}
        return {"formula": row.pop("name"), **row, **self.columns}

    def updated(self, changes: Mapping[str, Any]) -> "Formula":
        """With the changes that a record or a frozen set holds. Keys that are no field become further columns."""
        return dataclasses.replace(self, **_as_fields(changes, self.columns))

    def dropped(self, reason: str) -> "Formula":
        return dataclasses.replace(self, included=False, reason=reason)

    @property
    def original(self) -> str:
        """The hash of the formula as it was before any preprocessing."""
        return self.origin or self.input

    @property
    def original_format(self) -> str:
        return self.origin_format or self.format

    @property
    def preprocess_answer(self) -> str:
        return self.columns.get("preprocess_answer", "")

    @property
    def facts(self) -> Facts:
        return {key: getattr(self, key) for key in ("input", "format", "clause_set", "literals", *SIZES)}


_FIELDS = dict.fromkeys(own.name for own in dataclasses.fields(Formula) if own.name != "columns")


def _as_fields(row: Mapping[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {"columns": dict(columns)}
    for key, value in row.items():
        if key in _FIELDS:
            fields[key] = value
        elif key == "formula":
            fields["name"] = value
        elif key != "recipe":  # A conversion's recipe stays in its record.
            fields["columns"][key] = value
    # JSON holds tuples as lists.
    if "path" in fields:
        fields["path"] = tuple(Derivation(*step) for step in fields["path"])
    if fields.get("unscrambled"):
        fields["unscrambled"] = Unscrambled(*fields["unscrambled"])
    if fields.get("solved_by"):
        fields["solved_by"] = SolvedBy(*fields["solved_by"])
    return fields
