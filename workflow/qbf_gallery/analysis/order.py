"""The order of a ranking. Tables, resamples and what-if questions all take their places from here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qbf_gallery.analysis.scores import Scores, Tools, column, places
from qbf_gallery.errors import InputError
from qbf_gallery.statuses import RankBy, Status

DESCRIPTIONS = {
    RankBy.SOLVED: "solved count, then PAR-2",
    RankBy.PAR2: "PAR-2",
    RankBy.CPU: "solved count, then CPU time",
    RankBy.CERTIFIED: "certified count, then PAR-2 of the certified runs",
}
_NEEDED_COLUMN = {RankBy.CPU: "cpu_s", RankBy.CERTIFIED: "certified"}


def rank_by_of(tools: Tools | None) -> RankBy:
    """The order that `ranking.standing` has noted in the entries of a ranking."""
    noted = (entry["rank_by"] for entry in (tools or {}).values() if entry.get("rank_by"))
    return RankBy(next(noted, RankBy.SOLVED))


@dataclass(frozen=True)
class Order:
    """Each solver has a gain and a cost on each formula. More gain comes first, and then the lower mean cost."""

    rank_by: RankBy
    scores: Scores
    """The runs as this order sees them: `solved` holds those that count, and `wall` the time that they cost."""

    @classmethod
    def of(cls, runs: pd.DataFrame, tools: Tools | None = None, rank_by: str | None = None) -> Order:
        rank_by = RankBy(rank_by) if rank_by else rank_by_of(tools)
        needed = _NEEDED_COLUMN.get(rank_by)
        if needed and needed not in runs:
            raise InputError(f"ranking by {rank_by} needs the column `{needed}`")
        if rank_by == RankBy.CPU:
            runs = runs.assign(wall_s=runs["cpu_s"])
        elif rank_by == RankBy.CERTIFIED:
            certified = column(runs, "certified", False).astype(bool)
            runs = runs.assign(status=runs["status"].where(certified, Status.UNKNOWN))
        return cls(rank_by, Scores.of(runs, tools))

    def cells(self, scores: Scores | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The gains and the costs, each by formula and solver. Other `scores` ask what would have been."""
        scores = scores or self.scores
        solved = scores.mean(scores.solved)
        gain = np.zeros_like(solved) if self.rank_by == RankBy.PAR2 else solved
        return gain, scores.mean(scores.penalised(2))

    def totals(self, scores: Scores | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each solver's gain, and its mean cost."""
        gain, cost = self.cells(scores)
        given = np.maximum(self.scores.given.sum(axis=0), 1)
        return gain.sum(axis=0).round(8), (cost.sum(axis=0) / given).round(8)

    def places(self, scores: Scores | None = None) -> np.ndarray:
        """The places of the ranked solvers, in the order in which `scores.solvers` has them."""
        gain, cost = self.totals(scores)
        return places(gain[self.scores.ranked], cost[self.scores.ranked])

    def ahead(self, scores: Scores | None = None) -> np.ndarray:
        """At `[a, b]`, whether solver `a` with the given scores is ahead of solver `b` as it stands."""
        gain, cost = (values[:, None] for values in self.totals(scores))
        other_gain, other_cost = self.totals()
        return (gain > other_gain) | ((gain == other_gain) & (cost < other_cost))
