"""The sections of any track on which solvers ran."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from qbf_gallery.analysis import performance
from qbf_gallery.analysis.order import DESCRIPTIONS, rank_by_of
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.scores import VBS, Tools, column
from qbf_gallery.report.figures import solvers as plots
from qbf_gallery.report.figures.style import Styles, label
from qbf_gallery.report.model import Explorer, Figure, Section, Table, Track, listing
from qbf_gallery.report.tabular import best_in_row, heading, matrix, number
from qbf_gallery.statuses import RankBy

SPIDERS_PER_FIGURE = 20
MOST_SPIDERS = 60
_DOUBTS = ("disputed", "lone", "refuted")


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
    def disqualified(self) -> list[str]:
        return self.ranking.loc[self.ranking["disqualified"], "solver"].tolist()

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
            explorer = Explorer(f"runs-{track.slug}", "Runs", self.runs, len(self.solvers) > 1, self.disqualified)
            track.explorers.append(explorer)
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
    flags = {
        "disqualified": table["disqualified"],
        "outside the competition": ~table["competing"] & (table["solver"] != VBS),
        "provisional": table["provisional"],
        "converted input": table["solver"].isin(contest.converted),
    }
    remarks = [", ".join(text for text, rows in flags.items() if rows[row]) for row in table.index]
    rank_by = rank_by_of(contest.tools)
    # The columns that decide the places come first, so that a narrow screen shows them.
    deciding = {
        RankBy.PAR2: ["par2", "solved"],
        RankBy.CPU: ["solved", "solved_cpu_s"],
        RankBy.CERTIFIED: ["certified", "solved"],
    }
    wanted = ["solver", "rank", *deciding.get(rank_by, ["solved", "par2"]), "sat", "unsat"]
    wanted += ["unique", "unique_sat", "unique_unsat", *(name for name in _DOUBTS if column(table, name, 0).any())]
    wanted += [name for name in ("par2", "par10", "mean_solved_s", "total_s") if name not in wanted]
    note = (
        f"Places go by {DESCRIPTIONS[rank_by]}. PAR-k: the mean time, with unsolved runs at k times the limit. Unique: "
        "solved by no other ranked solver. The total counts unsolved runs at the limit. The virtual best solver (VBS) "
        "takes the fastest ranked solver on each formula."
    )
    if "lone" in wanted:
        note += " Lone: answers that no solver of another base gives, and that nothing has confirmed."
    if contest.converted:
        note += " The time of a solver with converted input includes the conversion."
    if len(contest.runs) > contest.ranking["formulas"].iloc[:-1].sum():
        note += " All figures are means over the repetitions and limit settings."
    shown = table[[name for name in wanted if name in table]]
    return Table("solvers", "Solvers", table, note, shown=shown, remarks=remarks, total=True, headline=True)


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
    return [Figure("cactus", "Cactus plot", draw, note, headline=True, narrow=True)]


def _unique_podium(contest: Contest) -> list[Table]:
    table = contest.ranking[contest.ranking["unique_rank"].notna()]
    if len(table) == len(contest.ranked):
        return []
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


def disqualified_note(contest: Contest) -> str:
    return f"Disqualified: {listing(contest.disqualified, 20)}." if contest.disqualified else ""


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
    note = f"Formulas solved. The best ranked solver of each family is in bold. {disqualified_note(contest)}"
    return matrix("families", "Families", cells, note, marked=marked, total=True, headline=True)


def webs(contest: Contest) -> pd.DataFrame:
    """The rows of the spider plots: each family's solvers in the order of their names."""
    rows = contest.families[contest.families["solver"].isin(contest.solvers)]
    titles = [f"{label(family)} ({size:,})" for family, size in zip(rows["family"], rows["formulas"], strict=True)]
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
