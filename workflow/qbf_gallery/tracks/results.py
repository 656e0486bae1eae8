"""What the store holds for a track, before anything is judged."""

from dataclasses import dataclass, field
from typing import NamedTuple

from qbf_gallery.demand.requests import ChainResult, Formula, Run


class ChainRun(NamedTuple):
    member: Formula
    name: str
    """The order, or the one preprocessor."""
    passage: ChainResult


class Column(NamedTuple):
    """An entry of the preprocessor track."""

    solver: str
    preprocessor: str = ""

    @property
    def name(self) -> str:
        return f"{self.solver} after {self.preprocessor}" if self.preprocessor else self.solver


@dataclass
class TrackResults:
    complete: bool = True
    runs: list[Run] = field(default_factory=list)
    earlier: dict[int, list[Run]] = field(default_factory=dict)
    """By place in `runs`: other answers of the same build."""
    chains: list[ChainRun] = field(default_factory=list)
    earlier_chains: dict[int, list[ChainRun]] = field(default_factory=dict)
    presolved: list[Formula] = field(default_factory=list)
    """The formulas that the set's own preprocessing has solved."""

    def add(self, run: Run | None, earlier: list[Run] | None = None) -> None:
        if run is None:
            self.complete = False
            return
        if earlier:
            self.earlier[len(self.runs)] = earlier
        self.runs.append(run)

    def add_chain(self, chain: ChainRun, earlier: list[ChainResult]) -> None:
        if earlier:
            self.earlier_chains[len(self.chains)] = [chain._replace(passage=passage) for passage in earlier]
        self.chains.append(chain)
