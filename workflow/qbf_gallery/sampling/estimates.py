"""The tables of a race or a budget: each entry's estimates, and how their intervals narrowed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qbf_gallery.analysis.scores import places
from qbf_gallery.sampling.known import Floats, Indices, Known, Mask
from qbf_gallery.sampling.playing import Played
from qbf_gallery.sampling.prediction import predict

RISK = 0.05
"""The chance that an interval fails, at most."""
MOST_MOMENTS = 16


def estimates(played: Played, names: Sequence[str], repetitions: int = 1) -> pd.DataFrame:
    """One row for each entry, best first, and those without a place after them."""
    known, ranked = played.known, played.ranked
    exact, runs = known.exact(), len(known.open)
    solved, solved_low, solved_high = _totals(played, by_time=False, risk=RISK)
    score, score_low, score_high = _totals(played, by_time=True, risk=RISK)

    def par2(total: Floats) -> Floats:
        return known.slowest * known.limit * (1 - total / max(runs, 1))

    gain = np.zeros(len(names)) if known.by_time else solved
    measured = known.penalised().sum(axis=0) / max(runs, 1)
    cost, cost_low, cost_high = (np.where(exact, measured, par2(own)) for own in (score, score_high, score_low))
    place = _places(gain, cost, ranked, played.podium, exact)
    best, worst = _place_intervals(played, place, exact)

    def if_ranked(values: Indices) -> pd.Series:
        return pd.Series(values, dtype="Int64").where(ranked)

    table = pd.DataFrame(
        {
            "solver": pd.Series(names, dtype=str),
            # An estimate to more digits would claim what it cannot know.
            "solved": np.where(exact, (solved / repetitions).round(8), (solved / repetitions).round(1)),
            "solved_low": (solved_low / repetitions).round(8),
            "solved_high": (solved_high / repetitions).round(8),
            "place": if_ranked(place),
            "best_place": if_ranked(best),
            "worst_place": if_ranked(worst),
            "par2": cost.round(3),
            "par2_low": cost_low.round(3),
            "par2_high": cost_high.round(3),
            "exact": exact,
            "decided": ranked & (place <= len(played.podium)),
            "disqualified": played.disqualified,
            "competing": played.competing,
            "runs": runs - known.open.sum(axis=0),
            "runs_not_made": known.open.sum(axis=0),
        }
    )
    table["solved"] = table["solved"].clip(table["solved_low"], table["solved_high"])
    return table.sort_values(["place", "solved"], ascending=[True, False], kind="stable", ignore_index=True)


def narrowing(played: Played, names: Sequence[str], repetitions: int = 1) -> pd.DataFrame:
    """The interval of each entry's solved count after each wave, or after some of them if there were very many."""
    moments = list({moment.wave: moment for moment in played.history.moments}.values())
    chosen = np.unique(np.linspace(0, len(moments) - 1, MOST_MOMENTS).round().astype(int))
    rows = []
    for moment in (moments[place] for place in chosen):
        low, high = _whole(played.history.bounds(played.known.scores(by_time=False), RISK, moment)) / repetitions
        rows += [(moment.wave, round(moment.spent, 3), *row) for row in zip(names, low, high, strict=True)]
    return pd.DataFrame(rows, columns=["wave", "cpu_s", "solver", "solved_low", "solved_high"])


def saved_seconds(known: Known) -> float:
    """About how long the runs that were not made would have taken, going by the full runs that were."""
    full = ~known.open & ~known.ended_early
    if_solved, if_not = (
        known.cost[runs].mean() if runs.any() else known.limit for runs in (full & known.solved, full & ~known.solved)
    )
    chances = predict(known, by_time=False)[known.open]
    return float((chances * if_solved + (1 - chances) * if_not).sum())


def _whole(bounds: Floats) -> Floats:
    return np.array([np.ceil(bounds[0] - 1e-9), np.floor(bounds[1] + 1e-9)]).clip(0) + 0.0


def _bounds(played: Played, by_time: bool, risk: float) -> Floats:
    bounds = played.history.bounds(played.known.scores(by_time), risk, played.history.moments[-1])
    return bounds if by_time else np.sort(_whole(bounds), axis=0)


def _totals(played: Played, by_time: bool, risk: float) -> tuple[Floats, Floats, Floats]:
    """The expected totals, and the ends of their intervals."""
    low, high = _bounds(played, by_time, risk)
    return predict(played.known, by_time).sum(axis=0).clip(low, high), low, high


def _places(gain: Floats, cost: Floats, ranked: Mask, podium: list[int], exact: Mask) -> Indices:
    """A race's podium comes first, whatever mere estimates say. An exact tie shares a place there as anywhere."""
    tier = np.full(len(gain), len(podium))
    tier[podium] = range(len(podium))
    if exact[ranked].all():
        tier[:] = 0
    for entry in podium:
        tied = exact & exact[entry] & (gain == gain[entry]) & (cost.round(8) == cost[entry].round(8))
        tier[tied] = tier[tied].min(initial=tier[entry])
    found = np.zeros(len(gain), dtype=np.intp)
    found[ranked] = places((gain - tier * (gain.max(initial=0) + 1))[ranked], cost[ranked])
    return found


def _place_intervals(played: Played, place: Indices, exact: Mask) -> tuple[Indices, Indices]:
    """A place depends on all totals at once, so the entries that are estimated share the risk."""
    ranked = played.ranked
    low, high = _bounds(played, played.known.by_time, RISK / max((ranked & ~exact).sum(), 1))
    # The arrays have a row for each rival, and a column for each entry.
    decided = ranked & (place <= len(played.podium))
    order_is_known = (exact[:, None] & exact) | decided[:, None] | decided
    ahead = np.where(order_is_known, place[:, None] < place, low[:, None] > high + 1e-9)
    perhaps_ahead = np.where(order_is_known, place[:, None] < place, high[:, None] >= low - 1e-9)
    rivals = ranked[:, None] & ~np.eye(len(place), dtype=bool)
    best, worst = 1 + (ahead & rivals).sum(axis=0), 1 + (perhaps_ahead & rivals).sum(axis=0)
    return np.minimum(best, place), np.maximum(worst, place)
