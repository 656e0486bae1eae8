"""The keys `race` and `budget`, with which a track makes only some of its runs."""

from typing import Self

import pydantic

from qbf_gallery.sampling.goals import BudgetText, RaceGoal
from qbf_gallery.tracks.track import Contest


class SampleableContest(Contest):
    race: RaceGoal | None = None
    budget: BudgetText | None = None

    @pydantic.model_validator(mode="after")
    def _can_be_sampled(self) -> Self:
        if self.race and self.budget:
            raise ValueError("a track takes `race` or `budget`: a race goes on until its places are decided")
        if self.goal() and len(self.limits) > 1:
            raise ValueError(f"`{'race' if self.race else 'budget'}` needs one setting of the limits")
        return self

    def goal(self) -> RaceGoal | str | None:
        return self.race or self.budget
