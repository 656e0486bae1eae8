"""The sections for a solver's author: the parameters of each grid, and sets that hold the same problems."""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from qbf_gallery.analysis import grids, pairs
from qbf_gallery.analysis.comparison import SHORTEST_S
from qbf_gallery.report.figures import authors as plots
from qbf_gallery.report.model import Figure, Notice, Report, Section, Table, listing, slug
from qbf_gallery.report.sections.solving import Contest

MOST_PAIRS = 12


def grid_sections(contest: Contest, tools: Mapping[str, Mapping[str, Any]]) -> list[Section]:
    """`tools` is the edition's summary of them."""
    by_grid: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for name, tool in tools.items():
        if tool.get("grid") and name in contest.solvers:
            by_grid[tool["grid"]][name] = tool["parameters"]
    sections = []
    for grid, settings in by_grid.items():
        intro = "Each value is shown over all settings of the other parameters. Repetitions and seeds are averaged."
        section = Section(f"grid-{slug(grid)}", f"The parameters of {grid}", [], intro)
        entries = contest.ranking.set_index("solver").loc[list(settings)]
        entries = entries.loc[~entries["disqualified"], ["solved", "par2"]].reset_index()
        for parameter in next(iter(settings.values())):
            name = f"grid-{slug(grid)}-{slug(parameter)}"
            table = grids.by_value(contest.ranking, settings, parameter)
            headings = {"value": parameter, "mean_par2": "Mean PAR-2"}
            section.blocks.append(Table(name, f"By {parameter}", table, headings=headings))
            if len(entries):
                own = entries.assign(value=[settings[entry][parameter] for entry in entries["solver"]])
                note = "A point for each entry, and a line through the means."
                draw = partial(plots.parameter, entries=own, name=parameter)
                section.blocks.append(Figure(f"{name}-plot", f"The effect of {parameter}", draw, note))
        sections.append(section)
    return sections


def add_paired_sets(report: Report, tracks: Mapping[str, tuple[Contest, pd.DataFrame]]) -> None:
    """Compare two tracks if at least half of the smaller one's formulas have a namesake in the other.

    `tracks` gives the runs of each, and the table of its set.
    """
    intro = (
        "These tracks hold the same problems in another encoding or order, going by the formulas' names. Times are cut "
        f"to the lower limit. A time ratio is the second over the first where both are solved, from {SHORTEST_S} s up."
    )
    section = Section("paired", "Paired sets", [], intro)
    found = 0
    conflicts: list[str] = []
    concerned: list[str] = []
    for (one, (first, first_set)), (other, (second, second_set)) in itertools.combinations(tracks.items(), 2):
        if first_set is second_set or found == MOST_PAIRS:
            continue
        matched = pairs.matched(first_set, second_set)
        if matched.empty or 2 * len(matched) < min(first_set["included"].sum(), second_set["included"].sum()):
            continue
        found += 1
        instances = pairs.with_answers(matched, first.runs, second.runs)
        section.blocks += _pair_blocks(first, second, instances, pairs.paired_runs(matched, first.runs, second.runs))
        if opposite := instances.loc[instances["opposite"], "instance"].tolist():
            conflicts.append(f"{one} and {other} ({listing(opposite, 2)})")
            concerned += [one, other]
    if conflicts:
        text = f"Problems of the same name got opposite answers in {listing(conflicts, 3)}."
        report.notices.append(Notice(text, "#paired", tracks=concerned))
    if section.blocks:
        report.appendix.append(section)


def _pair_blocks(first: Contest, second: Contest, instances: pd.DataFrame, runs: pd.DataFrame) -> list[Table | Figure]:
    name, title = f"paired-{slug(first.name)}--{slug(second.name)}", f"{first.name} and {second.name}"
    words = {
        "solved": "Solved",
        "variables": "Variables",
        "size": "Clauses or gates",
        "answer": "Answer",
        "wall_s": "Time (s)",
    }
    headings = {
        f"{key}_{side}": f"{word} in {contest.name}"
        for key, word in words.items()
        for side, contest in zip(pairs.SIDES, (first, second), strict=True)
    }
    blocks: list[Table | Figure] = []
    if len(runs):  # The tracks may have no solver in common.
        styles = {solver: first.all_styles[solver] for solver in sorted(set(runs["solver"]))}
        draw = partial(plots.paired, instances=instances, runs=runs, names=(first.name, second.name), styles=styles)
        blocks.append(Table(f"{name}-solvers", f"{title}, by solver", pairs.by_solver(runs), headings=headings))
        blocks.append(Figure(name, f"{title}, instance by instance", draw, "Unsolved runs lie at the limit."))
    blocks.append(Table(f"{name}-instances", f"{title}: sizes and answers", instances, headings=headings, folded=True))
    return blocks
