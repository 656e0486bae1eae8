"""What the store holds for a track, before anything is judged."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from qbf_gallery.demand.requests import ChainResult, Run, RunRequests
from qbf_gallery.store.formulas import Formula

if TYPE_CHECKING:
    from qbf_gallery.tracks.sampled import SampledRuns


class ChainRun(NamedTuple):
    formula: Formula
    name: str
    """The order, or the one preprocessor."""
    result: ChainResult


@dataclass
class TrackResults:
    complete: bool = True
    runs: list[Run] = field(default_factory=list)
    earlier: dict[int, list[Run]] = field(default_factory=dict)
    """By place in `runs`: other answers of the same build."""
    chains: list[ChainRun] = field(default_factory=list)
    earlier_chains: dict[int, list[ChainRun]] = field(default_factory=dict)
    """The same, by place in `chains`."""
    presolved: list[Formula] = field(default_factory=list)
    """The formulas that the set's own preprocessing has solved."""
    sampled: "SampledRuns | None" = None
    """For a race or a budget. `runs` then lacks those that were not made."""

    def add(self, run: Run | None, requests: RunRequests) -> None:
        """A run that is missing leaves the track incomplete."""
        if run is None:
            self.complete = False
            return
        if earlier := requests.earlier(run):
            self.earlier[len(self.runs)] = earlier
        self.runs.append(run)

    def add_chain(self, chain: ChainRun, requests: RunRequests) -> None:
        if earlier := requests.earlier_chains(chain.result, chain.formula):
            self.earlier_chains[len(self.chains)] = [chain._replace(result=result) for result in earlier]
        self.chains.append(chain)
