"""Budgets and races in archives: dividing a newcomer's budget, and reading runs as those of the archive's hardware."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis.reproduction import Ratio
from qbf_gallery.archive.opening import Opened
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.files import read_json
from qbf_gallery.replay import Replay
from qbf_gallery.sampling.estimates import estimates
from qbf_gallery.sampling.goals import budget_seconds, is_percentage
from qbf_gallery.statuses import RankBy
from qbf_gallery.store.store import Store
from qbf_gallery.tracks.sampled import SampledRuns


def budgets_by_track(archive: Opened, tracks: list[str], budget: str) -> dict[str, str]:
    """A percentage holds for each track. A time is divided in proportion to their worst cases."""
    if is_percentage(budget):
        return dict.fromkeys(tracks, budget)
    edition, worst = archive.resolved.edition, {}
    for name in tracks:
        track = edition.tracks[name]
        formulas = tables.read_csv(archive.results / "sets" / track.set / "formulas.csv")["included"].sum()
        worst[name] = max(formulas, 1) * track.cores * sum(trial.time for trial in track.trials(edition.limits))
    total = budget_seconds(budget, sum(worst.values()))
    return {name: f"{max(total * own / sum(worst.values()), 0.001):.4f}" for name, own in worst.items()}


def lacking_runs(results: Path, tracks: list[str]) -> set[str]:
    """The solvers whose runs a race or a budget has not all made."""
    found: set[str] = set()
    for name in tracks:
        if (path := results / "tracks" / name / "estimates.csv").exists():
            table = tables.read_csv(path)
            found.update(table.loc[~table["exact"], "solver"])
    return found


def with_published_places(table: pd.DataFrame, old: Path, new: Path, track: str, comparable: bool) -> pd.DataFrame:
    """A reproduction's comparison, with estimates and decided places instead of counts over the runs made."""
    table = table.copy()
    for side, results in (("old", old), ("new", new)):
        for column, file in (("solved", "estimates"), ("rank", "ranking")):
            published = tables.read_csv(results / "tracks" / track / f"{file}.csv").set_index("solver")[column]
            table[f"{column}_{side}"] = table["solver"].map(published).astype(float) if comparable else float("nan")
    return table


def played_alone(results: Path, tracks: list[str]) -> dict[str, SampledRuns]:
    """The budgets of the edition that has just been run."""
    replay = Replay(Resolved.from_json(read_json(results / "work" / "judged.json")), Store(results / "store"))
    found = {}
    for name in tracks:
        sampled = replay.track(name).sampled
        assert sampled
        found[name] = sampled
    return found


def scaled_estimate(
    sampled: SampledRuns, doubted: Collection[str], limit: float, ratio: Ratio, ranking: pd.DataFrame
) -> dict[str, Any]:
    """The newcomer's place in the field's `ranking`, if its runs took `ratio` times as long as they would have there.

    `limit` is the field's. Each end of an interval takes the end of the ratio's interval that pushes it outwards.
    The answers on the `doubted` formulas do not count.
    """
    played, struck = sampled.played, sampled.runs_on(doubted)
    assert played

    def at(factor: float) -> pd.Series:
        known = played.known.without(struck | (played.known.seconds > limit * factor), played.known.ask)
        known.limit = limit * factor
        row = estimates(played._replace(known=known), sampled.solvers, sampled.repetitions).iloc[0]
        row[["par2", "par2_low", "par2_high"]] /= factor
        return row

    expected, slow, fast = at(ratio.mean), at(ratio.low), at(ratio.high)
    field = ranking[ranking["rank"].notna()]

    def place(solved: float, par2: float) -> int:
        faster = field["par2"] < par2
        if ranking["rank_by"].iloc[0] == RankBy.PAR2:
            return 1 + int(faster.sum())
        return 1 + int(((field["solved"] > solved) | ((field["solved"] == solved) & faster)).sum())

    return {
        "place": place(expected["solved"], expected["par2"]),
        "best_place": place(fast["solved_high"], fast["par2_low"]),
        "worst_place": place(slow["solved_low"], slow["par2_high"]),
        "solved": float(expected["solved"]),
        "solved_low": float(slow["solved_low"]),
        "solved_high": float(fast["solved_high"]),
    }
