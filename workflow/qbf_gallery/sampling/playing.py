"""Playing a race or a budget from its start to its verdicts. Tracks and rehearsals both go through here."""

from typing import NamedTuple

import numpy as np

from qbf_gallery.sampling.budget import Budget
from qbf_gallery.sampling.goals import RaceGoal, budget_seconds
from qbf_gallery.sampling.history import History
from qbf_gallery.sampling.known import Ask, Known, Mask, RunsPending, Wave
from qbf_gallery.sampling.race import Race


class Played(NamedTuple):
    """How far a race or a budget has come."""

    goal: RaceGoal | float
    """A race's, or the seconds of a budget."""
    seed: int
    known: Known
    history: History
    competing: Mask
    disqualified: Mask
    finished: bool = False
    podium: list[int] = []
    """The entries whose places a finished race has decided, best first."""

    @property
    def ranked(self) -> Mask:
        return self.competing & ~self.disqualified


def play(known: Known, goal: RaceGoal | str, competing: Mask, seed: int, most_cost: float = 1) -> Played:
    """Go on until the goal is reached, or runs are missing. `known` holds the runs that were there at the start.

    `most_cost` is the CPU time that a run can take for each second of its limit.
    """
    history, nobody = History(known), np.zeros_like(competing)
    rng = np.random.default_rng([seed, 0])
    if isinstance(goal, RaceGoal):
        return _race(Played(goal, seed, known, history, competing, nobody), goal, rng)
    seconds = budget_seconds(goal, known.open.sum() * known.limit * most_cost)
    try:
        Budget(known, history, seconds, rng, most_cost).play()
    except RunsPending:
        return Played(seconds, seed, known, history, competing, nobody)
    return Played(seconds, seed, known, history, competing, nobody, finished=True)


def judged(played: Played, struck: Mask, disqualified: Mask, ask: Ask) -> Played:
    """The same under the verdicts. A race is reopened if they can change its podium, and may then lack runs again.

    The reopened race keeps the runs, and nothing of the bets, which were on other totals and for other places. It draws
    with new random numbers, so that its confidence holds whatever the first race has seen.
    """
    known = played.known.without(struck, ask)
    played = played._replace(known=known, disqualified=disqualified, history=played.history.continued(known))
    changed = disqualified[played.podium].any() or struck[:, played.ranked].any()
    if isinstance(played.goal, RaceGoal) and played.finished and changed:
        return _race(played, played.goal, np.random.default_rng([played.seed, 1]))
    return played


def with_further_runs(played: Played, stored: Mask) -> Played:
    """Runs that another track has made had no part in the decisions, but the estimates may as well use them.

    If they prove a race's podium wrong, the race runs to the end. No new bets could be fair on runs of unknown choice.
    """
    known = played.known
    known.take(stored & known.open)
    if _is_refuted(played):
        try:
            known.run(Wave.of(known.open & played.ranked, known.limit))
            order = known.order(known.scores().sum(axis=0))
            played = played._replace(podium=order[played.ranked[order]][: len(played.podium)].tolist())
        except RunsPending:
            played = played._replace(finished=False, podium=[])
    played.history.note_moment()
    return played


def _is_refuted(played: Played) -> bool:
    """Whether an entry is certainly ahead of one that the podium puts before it."""
    known, behind = played.known, played.ranked.copy()
    least = known.scores().sum(axis=0)
    most, exact, places = least + known.open.sum(axis=0), known.exact(), np.argsort(known.order(least))
    for entry in played.podium:
        behind[entry] = False
        ahead = (least > most[entry] + 1e-9) | (exact[entry] & (places < places[entry]) & exact)
        if (ahead & behind).any():
            return True
    return False


def _race(played: Played, goal: RaceGoal, rng: np.random.Generator) -> Played:
    try:
        podium = Race(played.known, played.history, played.ranked, goal, rng).play()
    except RunsPending:
        return played._replace(finished=False, podium=[])
    return played._replace(finished=True, podium=podium)
