"""Solver against solver: scatter plots, paired tests and similarity."""

from collections.abc import Sequence
from functools import partial

from qbf_gallery.analysis import comparison, performance
from qbf_gallery.report.figures import solvers as plots
from qbf_gallery.report.findings import findings
from qbf_gallery.report.model import Figure, Section, Table, slug
from qbf_gallery.report.sections.solving import Contest
from qbf_gallery.report.tabular import matrix

MOST_VARIANT_PAIRS = 3


def variant_pairs(contest: Contest) -> list[tuple[str, str]]:
    """The first two variants of each solver, in the order in which the tools are declared."""
    variants: dict[str, list[str]] = {}
    for name, tool in contest.tools.items():
        if name in contest.solvers:
            variants.setdefault(tool.get("base") or name, []).append(name)
    return [(names[0], names[1]) for names in variants.values() if len(names) > 1][:MOST_VARIANT_PAIRS]


def comparisons(contest: Contest, asked: Sequence[tuple[str, str]], by: str = comparison.WALL) -> Section:
    """The (old, new) pairs asked for, the winner against the runner-up, and the similarity of all."""
    section = Section("comparisons", "Solver against solver", [], "The runs explorer compares any other pair.")
    first = (contest.ranked if len(contest.ranked) > 1 else contest.solvers)[:2]
    if len(first) < 2 or not contest.anything_solved:
        return section
    pairs = [pair for pair in dict.fromkeys(asked) if set(pair) <= set(contest.solvers)]
    for old, new in pairs:
        section.blocks += _pair(contest, old, new, f"-{slug(old)}--{slug(new)}", by)
    if set(first) not in map(set, pairs):
        section.blocks += _pair(contest, first[1], first[0], "", comparison.WALL)
    correlations = performance.similarity(contest.runs).loc[contest.solvers, contest.solvers]
    note = "Spearman's rank correlation of run times, with unsolved runs at the limit. Blank where all times are equal."
    if len(contest.solvers) > 2 and correlations.count().sum() > len(correlations):
        draw = partial(plots.heat_map, correlations=correlations)
        section.blocks.append(Figure("heat-map", "Similarity", draw, note))
    table = matrix("similarity", "Correlations", correlations.rename_axis(index="solver"), note, folded=True)
    section.blocks.append(table)
    return section


def _pair(contest: Contest, old: str, new: str, suffix: str, by: str) -> list[Table | Figure]:
    changes = comparison.changes(contest.runs, old, new, by)
    if changes["ratio"].isna().all():
        return []
    if by in comparison.TIMES:
        reading = f"{new} is faster; dotted lines mark a factor of 10, and unsolved runs lie at the limit"
        floor = f"In a ratio, times under {comparison.SHORTEST_S} s are raised to that."
    else:
        reading = f"{new} has the lower {by}; dotted lines mark a factor of 10"
        floor = "In a ratio, 0 is raised to the smallest positive value, or to 1 if that is less."
    test = comparison.paired_test(contest.runs, old, new, by)
    note = " ".join([f"Below the diagonal, {reading}.", *findings(test, contest.disqualified)])
    draw = partial(plots.scatter, changes=changes, old=old, new=new, limit=contest.limit, by=by)
    changed = changes[~changes["change"].isin(["same", "unsolved"])]
    what = "what changed" if by == comparison.WALL else f"what changed in {by}"
    return [
        Figure(f"scatter{suffix}", f"{new} against {old}", draw, note, narrow=True),
        Table(f"changes{suffix}", f"From {old} to {new}: {what}, worst first", changed, floor, folded=True),
    ]
