"""What every kind of track has. config/README.md explains each key."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import pydantic
from pydantic import BeforeValidator, Field

from qbf_gallery.demand.requests import Run, RunRequests, Trial
from qbf_gallery.models import Names, listed, lower
from qbf_gallery.statuses import RankBy, Stage
from qbf_gallery.store.formulas import Formula
from qbf_gallery.tools.model import Reason, Tool
from qbf_gallery.tools.programs import Program
from qbf_gallery.tracks.judged import JudgedTrack, Table
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.values import Count, Limits, Mistake, Place

RankOrder = Annotated[Literal["solved", "par2", "cpu", "certified"], BeforeValidator(lower)]


class ToolList(NamedTuple):
    """A key of a track that names tools, and the role that they must have."""

    key: str
    names: list[str]
    role: str


class Entry(NamedTuple):
    """A row of the ranking. A wrong answer of the solver, or of its preprocessor, disqualifies it."""

    solver: str
    preprocessor: str = ""

    @property
    def name(self) -> str:
        return f"{self.solver} after {self.preprocessor}" if self.preprocessor else self.solver


class Track(Limits):
    stage: ClassVar[Stage] = Stage.SOLVE
    """The rule that makes this kind's runs."""
    solves_its_set: ClassVar[bool] = False
    """Whether plain solvers meet the set's own formulas. Only then can a newcomer be entered later."""

    kind: str = "solving"
    set: str
    limits: Annotated[list[Limits], BeforeValidator(listed), Field(min_length=1)] = [Limits()]
    cores: Annotated[int, Field(ge=1, le=1024)] = 1
    intro: str = ""
    withdrawn: dict[str, Reason] = {}
    rank_by: RankOrder = "solved"

    @pydantic.model_validator(mode="after")
    def _can_be_ranked(self) -> Self:
        if self.rank_by == RankBy.CERTIFIED and self.stage != Stage.CERTIFY:
            raise ValueError("`rank_by: certified` needs `kind: certification`")
        return self

    # The edition file

    @abstractmethod
    def tool_lists(self) -> list[ToolList]:
        """Every key that names tools."""

    @abstractmethod
    def entrants(self) -> list[str]:
        """The tools that are measured, as opposed to those that check their results."""

    def check(self, place: Place, tools: Mapping[str, Tool]) -> None:
        """Raise a `Mistake` if the keys do not fit the tools that they name. All of those exist."""

    def commands(self, tools: Mapping[str, Tool]) -> list[tuple[str, str]]:
        """Each tool that the track starts, with the key of its command."""
        return [(name, "command") for name in self.entrants()]

    # Runs

    def settings(self, outer: Limits) -> list[tuple[float, int]]:
        """Each time and memory limit under which the track runs. `outer` holds the edition's limits."""
        return list(dict.fromkeys(limits.within(self, outer) for limits in self.limits))

    def trials(self, outer: Limits) -> list[Trial]:
        return [Trial(time, memory) for time, memory in self.settings(outer)]

    def program(
        self, name: str, tools: Mapping[str, Tool], find: Callable[[str, str], Program], outer: Limits
    ) -> Program:
        """What a run of the named tool starts. `find` gives the program behind each of `commands`."""
        return find(name, "command")

    @abstractmethod
    def ask(self, formulas: Sequence[Formula], outer: Limits, requests: RunRequests) -> TrackResults:
        """Ask for the runs that can be made now. This is called again after each wave, until nothing is missing."""

    @abstractmethod
    def most_runs(self) -> int:
        """The most runs for one formula in one trial, for estimates while the set is still to be derived."""

    # Tables

    def entries(self) -> list[Entry]:
        """The rows of the ranking that are tools."""
        return []

    def runs(self, judged: JudgedTrack) -> list[Run]:
        """The rows of runs.csv."""
        return judged.standing_runs()

    def tables(self, judged: JudgedTrack, runs: list[Run]) -> dict[str, Table]:
        """The tables by file name. The one named `runs` is ranked."""
        return {"runs": judged.runs_table(runs)}

    def described(self) -> dict[str, Any]:
        """What summary.json says of the keys of this kind."""
        return {}


class Contest(Track):
    """A track that ranks solvers."""

    solvers: Names = []
    repetitions: Annotated[int, Field(ge=1, le=100)] = 1
    max_per_author: Count | None = None
    pseudonyms: bool = False

    @pydantic.model_validator(mode="after")
    def _has_solvers(self) -> Self:
        if not self.solvers:
            raise ValueError("`solvers` is missing or empty")
        return self

    def tool_lists(self) -> list[ToolList]:
        return [ToolList("solvers", self.solvers, "solver")]

    def entrants(self) -> list[str]:
        return self.solvers

    def check(self, place: Place, tools: Mapping[str, Tool]) -> None:
        entries: dict[str, set[str]] = defaultdict(set)
        spelling: dict[str, str] = {}
        for name in self.solvers:
            for author in tools[name].authors() if tools[name].competing else ():
                entries[spelling.setdefault(author.casefold(), author)].add(name)
        for author, names in entries.items():
            if self.max_per_author and len(names) > self.max_per_author:
                message = f"{author} has {len(names)} entries, and `max_per_author` is {self.max_per_author}"
                raise Mistake((*place, "solvers"), message)

    def trials(self, outer: Limits) -> list[Trial]:
        repetitions = range(1, self.repetitions + 1)
        return [Trial(time, memory, number) for time, memory in self.settings(outer) for number in repetitions]

    def ask(self, formulas: Sequence[Formula], outer: Limits, requests: RunRequests) -> TrackResults:
        """Unless a kind says otherwise, every solver meets every formula."""
        results = TrackResults()
        for trial in self.trials(outer):
            for formula in formulas:
                for solver in self.solvers:
                    results.add(requests.solve(solver, formula, trial), requests)
        return results

    def most_runs(self) -> int:
        return len(self.solvers)

    def entries(self) -> list[Entry]:
        return [Entry(solver) for solver in self.solvers]

    def described(self) -> dict[str, Any]:
        return {"solvers": self.solvers, "repetitions": self.repetitions, "pseudonyms": self.pseudonyms}
