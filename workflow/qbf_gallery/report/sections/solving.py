"""The sections of any track on which solvers ran."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from qbf_gallery.analysis import comparison, performance
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.scores import VBS, Tools, column
from qbf_gallery.report.figures import solvers as plots
from qbf_gallery.report.figures.style import Styles, label
from qbf_gallery.report.model import Explorer, Figure, Section, Table, Track, plural, slug
from qbf_gallery.report.tabular import best_in_row, heading, matrix, number

SPIDERS_PER_FIGURE = 20
MOST_SPIDERS = 60


@dataclass
class Contest:
    """A track's runs, and what several sections need of them."""

    name: str
    runs: pd.DataFrame
    tools: Tools
    all_styles: Styles
    seed: int
    converted: tuple[str, ...] = ()

    @cached_property
    def ranking(self) -> pd.DataFrame:
        return ranking(self.runs, self.tools)

    @cached_property
    def families(self) -> pd.DataFrame:
        return performance.by_family(self.runs, self.tools)

    @property
    def solvers(self) -> list[str]:
        """All that ran, in the order of the ranking."""
        return self.ranking["solver"].tolist()[:-1]

    @property
    def ranked(self) -> list[str]:
        return self.ranking.loc[self.ranking["rank"].notna(), "solver"].tolist()

    @property
    def styles(self) -> Styles:
        return {name: self.all_styles[name] for name in sorted(self.solvers)}

    @property
    def limit(self) -> float:
        return float(self.runs["time_limit"].max())

    @property
    def anything_solved(self) -> bool:
        return bool(self.ranking["solved"].any())

    @property
    def has_families(self) -> bool:
        return column(self.runs, "family", "").nunique() > 1

    def track(self, description: str) -> Track:
        """The track with its explorer, but no sections yet."""
        track = Track(self.name, description, self.runs, self.ranking)
        if len(self.runs):
            track.explorers.append(Explorer(f"runs-{track.slug}", "Runs", self.runs, compare=len(self.solvers) > 1))
        return track


def results(contest: Contest) -> Section:
    blocks: list[Table | Figure] = [
        solver_table(contest),
        *cactus(contest),
        *_unique_podium(contest),
        *_repeats(contest),
    ]
    return Section("results", "Results", blocks)


def solver_table(contest: Contest) -> Table:
    table = contest.ranking
    remarks = {
        "disqualified": table["disqualified"],
        "outside the competition": ~table["competing"] & (table.index < len(table) - 1),
        "provisional": table["provisional"],
        "converted input": table["solver"].isin(contest.converted),
    }
    shown = table.assign(remarks=[", ".join(text for text, rows in remarks.items() if rows[i]) for i in table.index])
    wanted = [
        "solver",
        "rank",
        "solved",
        "sat",
        "unsat",
        "unique",
        "unique_sat",
        "unique_unsat",
        "disputed",
        "par2",
        "par10",
    ]
    wanted += ["mean_solved_s", "total_s", "remarks"]
    optional = [name for name in ("disputed", "remarks") if not shown[name].any()]
    note = (
        "Places go by solved count, then PAR-2. Unique: solved by no other ranked solver. The total counts unsolved "
        "runs at the limit. The virtual best solver (VBS) takes the fastest ranked solver on each formula."
    )
    if contest.converted:
        note += " The time of a solver with converted input includes the conversion."
    if len(contest.runs) > contest.ranking["formulas"].iloc[:-1].sum():
        note += " All figures are means over the repetitions and limit settings."
    shown = shown[[name for name in wanted if name in shown and name not in optional]]
    return Table("solvers", "Solvers", table, note, shown=shown, total=True, headline=True)


def cactus(contest: Contest) -> list[Figure]:
    if not contest.anything_solved:
        return []
    table = contest.ranking.iloc[np.roll(np.arange(len(contest.ranking)), 1)]
    table = table.sort_values("solved", ascending=False, kind="stable")
    names = {
        name: f"{label(name)} ({number(solved)}{', disqualified' if out else ''})"
        for name, solved, out in zip(table["solver"], table["solved"], table["disqualified"], strict=True)
        if name != VBS or len(contest.ranked) > 1
    }
    curves = performance.cactus(contest.runs, contest.tools)
    draw = partial(plots.cactus, curves=curves, names=names, styles=contest.styles, limit=contest.limit)
    note = "A curve passes through (n, t) if n formulas took at most t seconds each. Further right is better."
    return [Figure("cactus", "Cactus plot", draw, note, headline=True)]


def _unique_podium(contest: Contest) -> list[Table]:
    table = contest.ranking[contest.ranking["unique_rank"].notna()]
    if len(table) == len(contest.ranked):
        return []
    table = table.assign(base=[contest.tools.get(name, {}).get("base") or name for name in table["solver"]])
    table = table[["solver", "unique_rank", "rank", "base", "solved", "par2"]].rename(columns={"rank": "overall_rank"})
    return [Table("unique-podium", "Unique podium", table, "Only the best variant of each solver stands.")]


def _repeats(contest: Contest) -> list[Table]:
    trials = performance.by_trial(contest.runs)
    if len(trials) <= len(contest.solvers):
        return []
    words = {"time_limit": "{:,g} s", "memory_limit_mib": "{:,g} MiB", "repetition": "run {}"}
    keys = [key for key in words if key in trials and trials[key].nunique(dropna=False) > 1]
    cells = trials.pivot(index="solver", columns=keys, values="solved").sort_index(axis=1).reindex(contest.solvers)
    settings = cells.columns.to_frame().itertuples(index=False)
    cells.columns = pd.Index(
        [", ".join(words[key].format(v) for key, v in zip(keys, own, strict=True)) for own in settings]
    )
    spread = cells.max(axis=1) - cells.min(axis=1)
    cells[heading("spread")] = spread
    marked = pd.DataFrame(dict.fromkeys(range(cells.shape[1] + 1), spread > 0))
    note = "Formulas solved in each repetition and under each setting. Solvers whose counts differ are in bold."
    return [matrix("repeats", "Repeats", cells, note, marked=marked)]


def family_cells(contest: Contest) -> pd.DataFrame:
    """Solved counts, with a row per family (and its size) and a column per solver and the VBS."""
    cells = contest.families.pivot(index="family", columns="solver", values="solved")
    sizes = contest.families.groupby("family")["formulas"].max()
    return cells.reindex(columns=[*contest.solvers, VBS]).set_index(sizes, append=True)


def family_table(contest: Contest) -> Table:
    cells = family_cells(contest)
    total = pd.MultiIndex.from_tuples([("All", contest.runs["formula"].nunique())], names=cells.index.names)
    cells = pd.concat([cells, cells.sum().round(8).to_frame().T.set_axis(total)])
    marked = best_in_row(cells[contest.ranked]).reindex(columns=cells.columns, fill_value=False)
    note = "Formulas solved. The best ranked solver of each family is in bold."
    return matrix("families", "Families", cells, note, marked=marked, total=True, headline=True)


def webs(contest: Contest) -> pd.DataFrame:
    """The rows of the spider plots: each family's solvers in the order of their names."""
    rows = contest.families[contest.families["solver"].isin(contest.solvers)]
    titles = [f"{label(family, 18)} ({size:,})" for family, size in zip(rows["family"], rows["formulas"], strict=True)]
    return rows.assign(panel=rows["family"], title=titles)


SPIDER_NOTE = (
    "An axis per solver, from 0 at the centre to 1 at the rim: solved count over the family's size (larger is better), "
    "and PAR-2 over twice the limit (smaller is better)."
)


def families(contest: Contest) -> Section:
    if "family" not in contest.runs:
        return Section("families", "By family", [])
    blocks: list[Table | Figure] = [family_table(contest)]
    if len(contest.solvers) > 2 and contest.anything_solved:
        rows = webs(contest)
        sizes = rows.groupby("family")["formulas"].max()
        drawn = sorted(sizes.nlargest(MOST_SPIDERS).index)
        note = SPIDER_NOTE + (
            f" Only the {MOST_SPIDERS} largest families are drawn." if len(drawn) < len(sizes) else ""
        )
        for part, start in enumerate(range(0, len(drawn), SPIDERS_PER_FIGURE), 1):
            own = rows[rows["family"].isin(drawn[start : start + SPIDERS_PER_FIGURE])]
            draw = partial(plots.spiders, webs=own, styles=contest.styles, across=4)
            blocks.append(Figure(f"spiders-{part}", "Spider plots" + ", continued" * (part > 1), draw, note))
    blocks.append(Table("family-scores", "Solved count and PAR-2 by family", contest.families, folded=True))
    return Section("families", "By family", blocks)


def comparisons(contest: Contest, asked: list[tuple[str, str]] | None = None) -> Section:
    """The scatter plot and paired test of the first two and of each pair asked for, and the similarity of all."""
    blocks: list[Table | Figure] = []
    first = (contest.ranked if len(contest.ranked) > 1 else contest.solvers)[:2]
    if len(first) < 2 or not contest.anything_solved:
        return Section("comparisons", "Solver against solver", blocks)
    pairs = dict.fromkeys([(first[1], first[0]), *(pair for pair in asked or [] if set(pair) <= set(contest.solvers))])
    for place, (old, new) in enumerate(pairs):
        runs = contest.runs[contest.runs["solver"].isin([old, new])]
        changes = comparison.changes(runs, old, new)
        if changes.empty:
            continue
        name = f"-{slug(f'{old}_{new}')}-{place}" if place else ""
        test = comparison.paired_tests(runs).set_index("old").loc[[old]].iloc[0]
        draw = partial(plots.scatter, changes=changes, old=old, new=new, limit=contest.limit)
        blocks.append(Figure(f"scatter{name}", f"{new} against {old}", draw, _paired_note(test, old, new)))
        if (old, new) in (asked or []):
            changed = changes[~changes["change"].isin(["same", "unsolved"])]
            blocks.append(Table(f"changes{name}", f"From {old} to {new}, worst first", changed, folded=True))
    correlations = performance.similarity(contest.runs).loc[contest.solvers, contest.solvers]
    note = "Spearman's rank correlation of run times, with unsolved runs at the limit. Blank where all times are equal."
    if len(contest.solvers) > 2 and correlations.count().sum() > len(correlations):
        blocks.append(Figure("heat-map", "Similarity", partial(plots.heat_map, correlations=correlations), note))
    blocks.append(matrix("similarity", "Correlations", correlations.rename_axis(index="solver"), note, folded=True))
    return Section("comparisons", "Solver against solver", blocks, "The runs explorer compares any other pair.")


def _paired_note(test: pd.Series, old: str, new: str) -> str:
    chance = "< 0.001" if test["p_value"] < 0.001 else f"= {test['p_value']:.2g}"
    note = (
        f"Below the diagonal, {new} is faster; dotted lines mark a factor of 10, and unsolved runs lie at the limit. "
        f"Against {old} it gains {plural(test['gained'], 'formula')} and loses {test['lost']:,} "
        f"(sign test: p {chance})."
    )
    if test["both"] > 1:
        note += (
            f" On the {test['both']:,} that both solve, it takes {test['time_ratio']:.2f} times as long "
            f"(geometric mean; 95% interval {test['ratio_low']:.2f} to {test['ratio_high']:.2f})."
        )
    return note
