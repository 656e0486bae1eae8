"""What a generator is asked for, and what it makes."""

from collections.abc import Mapping
from random import Random
from types import MappingProxyType
from typing import Literal, NamedTuple

Answer = Literal["sat", "unsat"]


class Request(NamedTuple):
    size: int
    number: int
    """Counts the formulas of one size, from 1."""
    rng: Random
    format: str


class Instance(NamedTuple):
    data: bytes
    answer: Answer | None
    """Given only if it is certain."""
    columns: Mapping[str, int | float | bool] = MappingProxyType({})
