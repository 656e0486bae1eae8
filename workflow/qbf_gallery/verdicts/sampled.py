"""What is published of races and budgets."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from qbf_gallery.analysis.reliance import SEPARATOR
from qbf_gallery.analysis.scores import column
from qbf_gallery.sampling.goals import NO_FURTHER_RUNS, RaceGoal
from qbf_gallery.statuses import Reliance
from qbf_gallery.units import duration
from qbf_gallery.verdicts.case import Case

_AMONG_ALL = ["unique", "unique_sat", "unique_unsat", "unique_rank", "lone"]
"""The columns of a ranking that depend on the other solvers' runs."""


def estimate_tables(case: Case, name: str) -> dict[str, pd.DataFrame]:
    """estimates.csv and narrowing.csv, if the track is a race or has a budget."""
    sampled = case.tracks[name].sampled
    played = sampled and sampled.judged(name, case.judgement)
    return sampled.tables(played) if sampled and played else {}


def ranking_without_estimates(
    runs: pd.DataFrame, estimates: pd.DataFrame, rank: Callable[[pd.DataFrame], pd.DataFrame], is_race: bool
) -> pd.DataFrame:
    """The ranking of a track that may lack runs. Nothing in it is estimated, or counted over missing runs."""
    of_all, found = rank(runs), estimates.set_index("solver")
    if found["exact"].all():
        return of_all
    among_exact = rank(runs[runs["solver"].isin(found.index[found["exact"]])])
    made = of_all.iloc[:-1].set_index("solver").reindex(found.index)
    table = among_exact.iloc[:-1].set_index("solver").reindex(found.index)
    table = table.assign(disqualified=found["disqualified"], competing=found["competing"], base=made["base"])
    table = table.assign(disputed=made["disputed"].fillna(0), rank_by=of_all["rank_by"].iloc[-1])
    virtual_best = among_exact.iloc[-1:]
    if is_race:
        # What could change one place could change the course of the race, and so any of them.
        grounds = SEPARATOR.join(ground for ground in Reliance if ground in set(column(runs, "rests_on", "")))
        table["rank"] = found["place"].where(found["decided"])
        table["provisional"] = found["decided"] & bool(made["provisional"].eq(True).any())
        table["rests_on"] = np.where(found["decided"], grounds, "")
        table[table.columns.intersection(_AMONG_ALL)] = None
    else:
        could_be_passed = (table["rank"] != found["worst_place"]).fillna(False)
        table["provisional"] = table["provisional"].eq(True) | could_be_passed
    if is_race or not found["exact"].any():
        virtual_best = virtual_best[["solver", "disqualified", "competing", "provisional", "rank_by"]].assign(
            disputed=0
        )
    return pd.concat([table.reset_index(), virtual_best], ignore_index=True).reindex(columns=of_all.columns)


def described(case: Case, name: str) -> dict[str, Any]:
    """What summary.json says of a race or a budget: its goal, and what it has cost and saved."""
    sampled = case.tracks[name].sampled if name in case.tracks else None
    played = sampled and sampled.judged(name, case.judgement)
    if not sampled or not played:
        return {}
    known, goal = played.known, played.goal
    not_made, saved = int(known.open.sum()), sampled.saved_seconds(played)
    facts: dict[str, Any] = {"waves": known.waves, "cpu_s": round(known.spent, 3), "runs_not_made": not_made}
    facts |= {"saved_s": round(saved), "finished": played.finished}
    if isinstance(goal, RaceGoal):
        facts |= {"places": goal.places, "confidence": goal.confidence}
        what = "first place" if len(played.podium) == 1 else f"the first {len(played.podium)} places"
        text = f"A race decided {what} with {100 * goal.confidence:g}% confidence."
        text = text if played.finished else "The verdicts have reopened the race, and no place is decided."
    else:
        facts["budget_s"] = round(goal, 3)
        text = f"The budget was {duration(goal)}." if goal > NO_FURTHER_RUNS else ""
    if known.waves:
        text += f" It took {duration(known.spent)} of CPU time in {known.waves} wave{'' if known.waves == 1 else 's'}."
    if not_made:
        text += f" {not_made:,} of {known.open.size:,} runs were not made"
        text += f", which saved about {duration(saved)}." if known.waves else "."
    else:
        text += " All runs were made, so the ranking is exact."
    return {"sampled": facts | {"text": text.strip()}}
