"""The kinds of value that an edition's keys take."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BeforeValidator, Field

from qbf_gallery import units
from qbf_gallery.models import Model, lower


def checked_name(text: str) -> str:
    if not text.strip() or text.startswith((".", "-")) or re.search(r"[/{}\x00-\x1f]", text) or len(text) > 100:
        raise ValueError("it names a folder, so it has 1 to 100 characters, no / { or }, and no . or - at its start")
    return text


def _sizes(value: Any) -> Any:
    return units.sizes(",".join(map(str, value)) if isinstance(value, list) else str(value))


def _answer(value: Any) -> Any:
    return {"true": "sat", "false": "unsat"}.get(str(value).lower(), lower(value))


Name = Annotated[str, pydantic.AfterValidator(checked_name)]
Seconds = Annotated[float, BeforeValidator(units.seconds), pydantic.PlainSerializer(lambda value: f"{value:f}")]
Mebibytes = Annotated[int, BeforeValidator(units.mebibytes), pydantic.PlainSerializer(lambda value: f"{value}M")]
Sizes = Annotated[list[int], BeforeValidator(_sizes)]
Answer = Annotated[Literal["sat", "unsat"], BeforeValidator(_answer)]
Letter = Annotated[str, Field(pattern=r"^[A-Za-z0-9]$")]
Order = Annotated[str, Field(min_length=1, max_length=100)]
Rounds = Annotated[int, Field(ge=1, le=1000)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]


class Bounds(Model):
    """Written `{min: 2, max: 9}`, `2..9`, `..9`, `2..` or `2`."""

    min: Annotated[int, Field(ge=0)] | None = None
    max: Annotated[int, Field(ge=0)] | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        low, dots, high = (part.strip() or None for part in value.partition(".."))
        return {"min": low, "max": high if dots else low}

    @pydantic.model_validator(mode="after")
    def _ordered(self) -> "Bounds":
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"the minimum {self.min} is above the maximum {self.max}")
        return self

    def __contains__(self, number: float) -> bool:
        return (self.min is None or self.min <= number) and (self.max is None or number <= self.max)


class Limits(Model):
    """Each limit that is left out comes from further out."""

    time: Seconds | None = None
    memory: Mebibytes | None = None

    def within(self, *outer: "Limits") -> tuple[float, int]:
        layers = (self, *outer)
        seconds = next((layer.time for layer in layers if layer.time), 900.0)
        return seconds, next((layer.memory for layer in layers if layer.memory), 8192)


Place = tuple[str | int, ...]
"""The keys that lead to a value of the edition file."""


class Mistake(Exception):
    """A fault in an edition file. Loading adds the file and the line to the message."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place


def check_letters(place: Place, orders: list[str], letters: Collection[str]) -> None:
    for order in orders:
        for letter in order:
            if letter not in letters:
                raise Mistake(place, f"'{letter}' of {order} is not among the letters of `tools`")
        if order == "VBS":
            raise Mistake(place, "VBS stands for the virtual best solver; use other letters")
