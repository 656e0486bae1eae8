"""The section on a race or a budget."""

from functools import partial

import pandas as pd

from qbf_gallery.report.figures import estimates as plots
from qbf_gallery.report.figures.style import Styles
from qbf_gallery.report.model import Explorer, Figure, Section, Table, Track, listing
from qbf_gallery.sampling.wording import estimate_cells
from qbf_gallery.statuses import RankBy

MOST_IN_FIGURE = 6
_NOTE = (
    "A figure after ≈ is an estimate, and its 95% interval follows in brackets. A run that was not made counts neither "
    "as solved nor as a timeout."
)


def with_estimates(
    track: Track,
    runs: pd.DataFrame,
    ranking: pd.DataFrame,
    estimates: pd.DataFrame,
    narrowing: pd.DataFrame,
    text: str,
    styles: Styles,
) -> Track:
    """`track` is of the entries that have all their runs. This puts the estimates first, and lists every run."""
    section = _section(estimates, narrowing, text, styles)
    if estimates["exact"].all():
        track.sections.append(section)
        return track
    lacking = listing(estimates.loc[~estimates["exact"], "solver"])
    for other in track.sections[:-1]:  # The last one is the roster.
        other.intro = f"Without {lacking}, for lack of runs. {other.intro}".strip()
    track.sections.insert(0, section)
    track.runs, track.ranking, track.remark = runs, _podium_ranking(ranking, estimates), text
    if not estimates["decided"].any():
        track.remark = f"These places are without {lacking}, whose results are estimates. {text}"
    disqualified = estimates.loc[estimates["disqualified"], "solver"].tolist()
    # Solvers have met different formulas, so the explorer does not compare them.
    listed = [Explorer(f"runs-{track.slug}", "Runs", runs, False, disqualified)] if len(runs) else []
    track.explorers = listed + [other for other in track.explorers if other.title != "Runs"]
    return track


def _section(estimates: pd.DataFrame, narrowing: pd.DataFrame, text: str, styles: Styles) -> Section:
    """`text` says what the race or the budget has cost and saved."""
    rows = estimates.astype(object).where(estimates.notna(), "").astype(str).to_dict("records")
    shown = pd.DataFrame(map(estimate_cells, rows))[["solver", "place", "solved", "PAR-2", "runs made"]]
    remarks = [estimate_cells(row)["remark"] for row in rows]
    blocks: list[Table | Figure] = [
        Table("estimates", "Estimates", estimates, _NOTE, shown=shown, remarks=remarks, headline=True)
    ]
    at_start = narrowing.drop_duplicates("solver").set_index("solver")
    was_open = set(at_start.index[at_start["solved_low"] < at_start["solved_high"]])
    names = [name for name in estimates["solver"] if name in was_open and name in styles]
    if names and narrowing["wave"].nunique() > 1:
        intervals = narrowing.set_index("solver").loc[names[:MOST_IN_FIGURE]].reset_index()
        draw = partial(plots.narrowing, intervals=intervals, styles={name: styles[name] for name in names})
        note = "Each band is a solver's interval, and each mark a wave."
        if len(names) > MOST_IN_FIGURE:
            note += f" The best {MOST_IN_FIGURE} are shown."
        blocks.append(Figure("narrowing", "How the intervals narrowed", draw, note, headline=True))
    return Section("estimates", "Estimates", blocks, text)


def with_all_runs(runs: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """The runs of the entries that lack none. Only these may go into counts and plots."""
    return runs[runs["solver"].isin(estimates.loc[estimates["exact"], "solver"])] if len(runs) else runs


def _podium_ranking(ranking: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """ranking.csv, with the words that a podium shows for an entry that lacks runs."""
    found = estimates[~estimates["exact"]].set_index("solver")
    words = found["solved"].map("≈ {:,.0f} solved".format)
    if (ranking["rank_by"] == RankBy.PAR2).any():
        words = found["par2"].map("PAR-2 ≈ {:,.4g} s".format)
    return ranking.astype({"rank": "Int64", "lone": "Int64"}).assign(estimate=ranking["solver"].map(words).fillna(""))
