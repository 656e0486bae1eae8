"""The definition of a track. config/README.md explains each key."""

import itertools
from typing import Annotated, Literal

import pydantic
from pydantic import BeforeValidator, Field

from qbf_gallery.edition.sets import Letter, Order, Rounds
from qbf_gallery.edition.values import Count, Limits, Mebibytes
from qbf_gallery.tools.model import Names, listed, lower

Kind = Annotated[
    Literal["solving", "crafted", "preprocessing", "preprocessor", "certification"], BeforeValidator(lower)
]
_EVERY_KIND = {"kind", "set", "limits", "time", "memory"}
_CONTEST = {"solvers", "repetitions", "max_per_author", "pseudonyms"}
_KEYS = {
    "solving": _CONTEST,
    "crafted": _CONTEST,
    "preprocessing": {"tools", "orders", "permutations", "rounds"},
    "preprocessor": _CONTEST | {"preprocessors", "preprocess"},
    "certification": _CONTEST | {"certifiers", "certify", "trace_limit", "keep_traces", "checker"},
}


class TrackDefinition(Limits):
    kind: Kind = "solving"
    set: str
    limits: Annotated[list[Limits], BeforeValidator(listed), Field(min_length=1)] = [Limits()]
    solvers: Names = []
    repetitions: Annotated[int, Field(ge=1, le=100)] = 1
    max_per_author: Count | None = None
    pseudonyms: bool = False
    tools: dict[Letter, str] = {}
    orders: Annotated[list[Order], BeforeValidator(listed)] = []
    permutations: Annotated[str, Field(max_length=6)] = ""
    rounds: Rounds = 1
    preprocessors: Names = []
    preprocess: Limits = Limits()
    certifiers: Names = []
    certify: Limits = Limits()
    trace_limit: Mebibytes = 4096
    keep_traces: bool = False
    checker: str = "depqbf"

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> "TrackDefinition":
        for key in sorted(self.model_fields_set - _EVERY_KIND - _KEYS[self.kind]):
            kinds = " or ".join(kind for kind, keys in _KEYS.items() if key in keys)
            raise ValueError(f"`{key}` needs `kind: {kinds}`, and this track's kind is {self.kind}")
        if self.kind == "preprocessing":
            if not self.tools or not self.all_orders():
                raise ValueError("a preprocessing track needs `tools`, and `orders` or `permutations`")
            if len(self.limits) > 1:
                raise ValueError("a preprocessing track takes one setting of the limits")
        elif not self.solvers:
            raise ValueError("`solvers` is missing or empty")
        if self.kind == "preprocessor" and not self.preprocessors:
            raise ValueError("`preprocessors` is missing")
        return self

    def all_orders(self) -> list[str]:
        permuted = map("".join, itertools.permutations(self.permutations)) if self.permutations else ()
        return list(dict.fromkeys([*permuted, *self.orders]))

    def settings(self, outer: Limits) -> list[tuple[float, int]]:
        """Each time and memory limit under which the track runs."""
        return list(dict.fromkeys(limits.within(self, outer) for limits in self.limits))
