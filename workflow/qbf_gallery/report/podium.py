"""A track's podium as a page shows it, with the figure that the places go by."""

from dataclasses import dataclass
from typing import Any

from qbf_gallery.analysis.order import DESCRIPTIONS
from qbf_gallery.analysis.reliance import SEPARATOR
from qbf_gallery.report.model import Track, listing
from qbf_gallery.report.tabular import number
from qbf_gallery.statuses import RankBy

MOST_STEPS = 5


@dataclass
class Podium:
    steps: list[dict[Any, Any]]  # rows of the ranking, each with its `score` in words
    notes: list[str]


def podium(track: Track) -> Podium:
    ranked = track.ranking.dropna(subset=["rank"])
    steps = ranked.query("rank <= 3 and solved != 0").head(MOST_STEPS).to_dict("records")
    if not steps:
        return Podium([], [])
    rank_by = RankBy(steps[0]["rank_by"])
    for step in steps:
        step["score"] = _score(step, rank_by)
    notes = [track.key]
    if rank_by != RankBy.SOLVED:
        notes.append(f"Places go by {DESCRIPTIONS[rank_by]}.")
    elif len({step["solved"] for step in steps}) < len({step["rank"] for step in steps}):
        notes.append("Equal counts are placed by PAR-2.")
    resting: dict[str, list[str]] = {}
    for step in steps:
        if step.get("rests_on"):
            resting.setdefault(step["rests_on"], []).append(step["solver"])
    for grounds, names in resting.items():
        places = f"The place of {names[0]} rests" if len(names) == 1 else f"The places of {listing(names)} rest"
        notes.append(f"{places} on {listing(grounds.split(SEPARATOR))}, without proof.")
    notes.append(track.remark or ("Only one solver is ranked." if len(ranked) == 1 else ""))
    return Podium(steps, [note for note in notes if note])


def _score(step: dict[Any, Any], rank_by: RankBy) -> str:
    if step.get("estimate"):
        return step["estimate"]
    if rank_by == RankBy.PAR2:
        return f"PAR-2 {step['par2']:,.4g} s" if step["par2"] < 1000 else f"PAR-2 {step['par2']:,.0f} s"
    if rank_by == RankBy.CERTIFIED:
        return f"{number(step['certified'])} of {number(step['formulas'])} certified"
    return f"{number(step['solved'])} of {number(step['formulas'])}"
