"""The definition of a set. config/README.md explains each key."""

from pathlib import PurePath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import pydantic
from pydantic import BeforeValidator, Field

from qbf_gallery.filters import Filter
from qbf_gallery.models import Model, Names, listed, lower
from qbf_gallery.values import Bounds, Count, Letter, Limits, Order, Rounds, Seconds, Sizes

Solvers = Annotated[Names, Field(min_length=1)]
Paths = Annotated[Names, pydantic.PlainSerializer(lambda paths: paths[0] if len(paths) == 1 else paths)]


class Credit(Model):
    author: str = ""
    licence: str = Field("", validation_alias=pydantic.AliasChoices("licence", "license"))


class DropTrivial(Model):
    solvers: Solvers
    under: Seconds = 1.0


class Sample(Model):
    per_family: Count | None = None
    count: Count | None = None
    repeat: Annotated[int, Field(ge=1, le=1000)] = 1

    @pydantic.model_validator(mode="after")
    def _one_size(self) -> "Sample":
        if bool(self.per_family) == bool(self.count):
            raise ValueError("give either `per_family` or `count`")
        return self


Balance = Annotated[Literal["difficulty", "answer", "family", "telling"], BeforeValidator(lower)]


class Select(Limits):
    count: Count
    solvers: Solvers
    per_family: Bounds = Bounds()
    per_author: Bounds = Bounds()
    families: dict[str, Bounds] = {}
    authors: dict[str, Bounds] = {}
    balance: Annotated[list[Balance], BeforeValidator(listed)] = []


class Preprocess(Limits):
    tools: dict[Letter, str]
    order: Order
    rounds: Rounds = 1


class SetDefinition(Credit):
    path: Paths = []
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    sha256: Annotated[str, BeforeValidator(lower), Field(pattern=r"^[0-9a-f]{64}$")] | None = None
    generate: Names = []
    sizes: Sizes | None = None
    count: Count = 1
    parameters: dict[str, Any] = {}
    parents: Names = Field([], alias="from")
    answers: str | None = None
    families: dict[str, Credit] = {}
    redistributable: bool = True
    seed: int | None = None
    dedupe: bool = False
    filter: Filter | None = None
    drop_trivial: DropTrivial | None = None
    sample: Sample | None = None
    select: Select | None = None
    preprocess: Preprocess | None = None
    scramble: bool = False

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> "SetDefinition":
        if sum(map(bool, (self.path, self.url, self.generate, self.parents))) != 1:
            raise ValueError("give exactly one of `path`, `url`, `generate` and `from`")
        if not all(self.path):
            raise ValueError("a `path` is empty")
        if bool(self.url) != bool(self.sha256):
            raise ValueError("`url` and `sha256` go together")
        if self.generate and not self.sizes:
            raise ValueError("`generate` needs `sizes`, such as 5..75")
        for key in sorted(self.model_fields_set & {"sizes", "count", "parameters"} if not self.generate else ()):
            raise ValueError(f"`{key}` goes with `generate`")
        for key in sorted(self.model_fields_set & {"answers", "families", "author", "licence"} if self.parents else ()):
            raise ValueError(f"`{key}` belongs to the set that reads the formulas, not to one with `from`")
        if sum(map(bool, (self.drop_trivial, self.select, self.preprocess))) > 1:
            raise ValueError("a set takes one of `drop_trivial`, `select` and `preprocess`; derive one from the other")
        return self

    def without_places(self) -> "SetDefinition":
        """For publication: without folders, and without the parts of an address that may hold credentials."""
        places: dict[str, Any] = {}
        if self.path:
            places["path"] = [PurePath(path).name or "." for path in self.path]
        if self.answers:
            places["answers"] = PurePath(self.answers).name
        if self.url:
            address = urlsplit(self.url)
            places["url"] = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
        return self.model_copy(update=places)

    def probes(self) -> list[str]:
        step = self.drop_trivial or self.select
        return step.solvers if step else []

    def tools(self) -> list[str]:
        return [*self.probes(), *(self.preprocess.tools.values() if self.preprocess else ())]
