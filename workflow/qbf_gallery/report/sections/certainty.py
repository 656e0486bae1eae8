"""How sure a ranking is, and what each solver adds."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import pandas as pd

from qbf_gallery.analysis import confidence, contribution, performance, portfolios
from qbf_gallery.analysis.comparison import WALL
from qbf_gallery.report.figures import solvers as plots
from qbf_gallery.report.model import Figure, Section, Table, Track, listing
from qbf_gallery.report.sections import solving
from qbf_gallery.report.sections.comparisons import comparisons
from qbf_gallery.report.sections.solving import Contest
from qbf_gallery.report.tabular import matrix, number, percent

_UNITS: dict[Literal["formula", "family"], str] = {"formula": "formulas", "family": "families"}


def full_track(
    contest: Contest,
    description: str,
    special: Sequence[Section] = (),
    pairs: Sequence[tuple[str, str]] = (),
    by: str = WALL,
) -> Track:
    """Every analysis of solvers that the runs allow, with the `special` sections of the track after its results."""
    track = contest.track(description)
    if contest.runs.empty:
        track.sections = list(special)
        return track
    track.sections = [solving.results(contest), *special, solving.families(contest)]
    if len(contest.ranked) > 1 and contest.ranking["solved"].iloc[-1]:
        section, track.remark = _certainty(contest)
        track.sections += [section, _contributions(contest)]
    track.sections.append(comparisons(contest, pairs, by))
    return track


def resampled(contest: Contest) -> dict[str, pd.DataFrame]:
    """The bootstrap over "formulas" and, if there are several, over "families"."""
    return {
        units: confidence.bootstrap(contest.runs, contest.tools, unit, contest.seed)
        for unit, units in _UNITS.items()
        if unit == "formula" or contest.has_families
    }


def _certainty(contest: Contest) -> tuple[Section, str]:
    results = resampled(contest)
    intervals = pd.concat(results, names=["resampled"]).reset_index(level=0).drop(columns="level_with")
    draw = partial(plots.rank_intervals, intervals=intervals, styles=contest.styles)
    blocks: list[Table | Figure] = [Figure("rank-intervals", "Rank intervals", draw)]
    for unit, units in list(_UNITS.items())[: len(results)]:
        table = results[units]
        spans = [
            f"{low}–{high}" if low < high else str(low) for low, high in table[["rank_low", "rank_high"]].to_numpy()
        ]
        shown = table.assign(rank_low=spans).rename(columns={"rank_low": "interval"}).drop(columns="rank_high")
        note = "Two solvers are told apart if one is ahead in at least 97.5% of the resamples."
        if contest.runs[unit].nunique() < confidence.FEWEST_UNITS:
            note = f"Fewer than {confidence.FEWEST_UNITS} {units} tell no solvers apart; the intervals are too narrow."
        blocks.append(Table(f"bootstrap-{units}", f"Resampling {units}", table, note, shown=shown))

    limits = performance.by_time_limit(contest.runs, contest.tools)
    ranks, solved = (
        limits.pivot(index="solver", columns="time_limit", values=name).loc[contest.ranked]
        for name in ("rank", "solved")
    )
    ranks = ranks.loc[:, solved.any()]
    if ranks.shape[1] > 1:
        draw = partial(plots.rank_by_limit, ranks=ranks, styles=contest.styles)
        blocks.append(Figure("rank-by-limit", "The ranking under lower time limits", draw))
    shown = matrix("", "", solved.rename(columns="{:,g} s".format)).frame
    blocks.append(Table("time-limits", "Solved under lower time limits", limits, shown=shown, labels=1, folded=True))
    intro = (
        f"The solvers are ranked again on {confidence.RESAMPLES:,} sets drawn with replacement (seed {contest.seed}). "
        "Formulas of one family tend to be alike, so drawing whole families is the stricter test."
    )
    return Section("certainty", "How sure is the podium?", blocks, intro), first_place(contest, results)


def first_place(contest: Contest, results: dict[str, pd.DataFrame]) -> str:
    first = results["formulas"].iloc[0]
    if contest.runs["formula"].nunique() < confidence.FEWEST_UNITS:
        return "Too few formulas to tell the solvers apart."
    text = f"{first['solver']} wins {percent(first['win_chance'])} of resamples"
    if "families" in results and contest.runs["family"].nunique() >= confidence.FEWEST_UNITS:
        text += f" ({percent(results['families'].iloc[0]['win_chance'])} by family)"
    return text + (
        f", and cannot be told apart from {listing(first['level_with'], 3)}." if first["level_with"] else "."
    )


def _contributions(contest: Contest) -> Section:
    shares = contribution.contributions(contest.runs, contest.tools)
    best = portfolios.portfolios(contest.runs, contest.tools)
    plan = portfolios.schedule(contest.runs, contest.tools)
    note = (
        "Marginal: what the VBS loses without the solver. Shapley: what it adds, averaged over all orders of joining; "
        "unlike the marginal value, this does not vanish for a solver that has a twin. PAR-2 is in seconds saved."
    )
    blocks: list[Table | Figure] = [Table("contributions", "Contributions to the VBS", shares, note)]
    if len(best) > 1 and len(shares) > 2:
        draw = partial(plots.contributions, shares=shares, portfolios=best)
        blocks.append(Figure("portfolio-growth", "Contributions and portfolios", draw))

    smallest = len(best) == 1 or best["optimal"].iloc[-2]
    note = "The k solvers that solve most when run side by side. The last row matches the VBS"
    note += " with the fewest solvers possible." if smallest else "; that no smaller portfolio does is not proven."
    if not best["optimal"].all():
        note += " Rows marked no are the best found within the search bound, and not proven optimal."
    blocks.append(
        Table("portfolios", "Best portfolios", best, note, shown=best.rename(columns={"optimal": "proven_optimal"}))
    )

    if len(plan):
        note = (
            f"Run one after another within {contest.runs['time_limit'].min():,g} s, these solve "
            f"{number(plan['solved'].iloc[-1])}; the winner alone solves {number(contest.ranking['solved'].iloc[0])}. "
            + (
                "This is proven optimal."
                if plan["optimal"].all()
                else "This is the best found, and not proven optimal."
            )
            + " It is fitted to these very formulas, and will do less well on others."
        )
        shown = plan.drop(columns="optimal").rename(columns={"solved": "solved_so_far"})
        blocks.append(Table("schedule", "Best sequential schedule", plan, note, shown=shown))
    return Section("contributions", "What does each solver add?", blocks)
