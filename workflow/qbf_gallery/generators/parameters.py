"""Generators' parameters, parsed from the text of an edition or a command line."""

import difflib
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from qbf_gallery.errors import InputError

MOST_LITERALS = 10_000_000


def listed(value: Any) -> Any:
    """Read text such as `[[1,8,1]]` or `2,3` as the list that it spells."""
    if not isinstance(value, str) or not re.search(r"[\[,]", value):
        return value
    if value.count("[") > 10_000 or re.search(r"[^\w\s,./\[\]+-]|\[[\s\[]{40}", value):
        raise ValueError("should be a list of numbers")
    try:
        return yaml.load(value if value.lstrip().startswith("[") else f"[{value}]", yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        raise ValueError("should be a list of numbers, with every bracket closed") from None


def lower_case(value: Any) -> Any:
    return str(value).strip().lower()


class Parameters(BaseModel, frozen=True):
    """No parameters. Subclasses declare theirs as fields."""

    symbols: ClassVar[dict[str, str]] = {}
    """Other names for the fields, in lower case."""

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {}
        for key, value in given.items():
            name = cls.symbols.get(key.lower(), key.lower())
            if name not in cls.model_fields:
                near = difflib.get_close_matches(name[:100], cls.model_fields, n=1)
                hint = f"did you mean {near[0]}?" if near else f"it has {', '.join(cls.model_fields) or 'none'}"
                raise InputError(f"there is no parameter {key!r}; {hint}")
            if name in values:
                raise InputError(f"{name} is given twice")
            values[name] = value
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            cause = re.sub(r"^(Value error,|Input|Tuple) ", "", first["msg"])
            raise InputError(f"{first['loc'][0]} {cause} (got {first['input']!r:.60})") from None

    def identity(self) -> str:
        """The same text for every spelling of the same values."""
        return repr([value for _, value in self])

    def check_sizes(self, smallest: int, largest: int) -> None:
        """Raise InputError if no formula of these sizes can be made."""


def _per_block(value: Any) -> Any:
    value = listed(value)
    return value if isinstance(value, list | tuple) else [value]


PerBlock = Annotated[
    tuple[Annotated[int, Field(ge=1, le=100_000)], ...],
    Field(min_length=1, max_length=100),
    BeforeValidator(_per_block),
]


class RandomParameters(Parameters, frozen=True):
    variables: PerBlock = Field((40,), description="variables in each block, outermost first, or one number for all")
    literals: PerBlock = Field((1, 1, 3), description="literals that a clause takes from each block")

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """The variables and the literals per clause of each block."""
        widths = self.variables * len(self.literals) if len(self.variables) == 1 else self.variables
        return list(zip(widths, self.literals, strict=True))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if len(self.variables) not in (1, len(self.literals)):
            raise InputError(f"variables lists {len(self.variables)} blocks, but literals lists {len(self.literals)}")
        for number, (width, taken) in enumerate(self.blocks, 1):
            if taken > width:
                raise InputError(f"a clause cannot take {taken} literals from the {width} variables of block {number}")
        return self

    def identity(self) -> str:
        return repr(self.blocks)

    def check_sizes(self, smallest: int, largest: int) -> None:
        if (total := largest * sum(self.literals)) > MOST_LITERALS:
            raise InputError(f"{largest} clauses would hold {total:,} literals, and the limit is {MOST_LITERALS:,}")


class TwoBlockParameters(RandomParameters, frozen=True):
    variables: PerBlock = Field((40,), description="universal and existential variables, or one number for both")
    literals: PerBlock = Field((2, 3), description="universal and existential literals in a clause")

    @model_validator(mode="after")
    def _two_blocks(self) -> Self:
        if len(self.literals) != 2:
            raise InputError("literals must be two numbers: the universal and the existential literals in a clause")
        return self


def _truth(value: Any) -> str:
    word = lower_case(value)
    return {"yes": "true", "1": "true", "no": "false", "0": "false"}.get(word, word)


class AdderParameters(Parameters, frozen=True):
    boxes: int | None = Field(None, ge=1, description="cells that are black boxes (default: 2, or 1 at size 2)")
    faulty: Annotated[Literal["true", "false", "alternate"], BeforeValidator(_truth)] = Field(
        "alternate", description="true, false or alternate: does a visible cell hold a wrong gate?"
    )

    def check_sizes(self, smallest: int, largest: int) -> None:
        if self.boxes is not None and self.boxes >= smallest:
            raise InputError(f"{self.boxes} boxes need a size of at least {self.boxes + 1}, not {smallest}")
