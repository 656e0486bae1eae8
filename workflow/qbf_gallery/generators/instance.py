"""What a generator makes for one size."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

Answer = Literal["sat", "unsat"]


class Instance(NamedTuple):
    data: bytes
    answer: Answer | None
    """Given only if it is certain."""
    columns: Mapping[str, int | float | bool] = MappingProxyType({})
