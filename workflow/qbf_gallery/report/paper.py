"""Tables and figures for a paper, on the solvers that its author has chosen."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from qbf_gallery.analysis import comparison, performance
from qbf_gallery.analysis.scores import VBS, Tools, counts
from qbf_gallery.edition.loading import load_as
from qbf_gallery.errors import InputError
from qbf_gallery.report import tabular
from qbf_gallery.report.figures import paper as plots
from qbf_gallery.report.figures import style
from qbf_gallery.report.model import Figure, Notice, Section, Table, listing, slug
from qbf_gallery.report.paper_file import Paper, Scatter
from qbf_gallery.report.sections import solving
from qbf_gallery.report.sections.solving import Contest

_USUAL_COLUMNS = ("solved", "sat", "unsat", "unique", "par2")


def paper_section(path: Path, runs: pd.DataFrame, tools: Tools) -> tuple[Section, list[Notice]]:
    """What the file at `path` asks for. Places, unique counts and the VBS are among the chosen solvers."""
    paper = load_as(path, Paper)
    everyone = sorted(set(runs["solver"]))
    names = [name for name in paper.solvers if name != VBS] or everyone
    for name in names:
        if name not in everyone:
            raise InputError(f"{path}: solvers: none is named {name!r}; there are {listing(everyone, 40)}")
    chosen = runs[runs["solver"].isin(names)]
    common = chosen[chosen.groupby("formula")["solver"].transform("nunique") == len(names)]
    if common.empty:
        raise InputError(f"{path}: solvers: {listing(names)} have no formula in common; choose fewer")
    # Among many solvers some must share a colour, but the chosen few need not.
    contest = Contest("paper", common, tools, style.assign([names]), seed=1)
    if paper.order == "rank" or not paper.solvers:
        names = contest.solvers
    parts = _Parts(path, paper, contest, [*names, VBS] if paper.vbs else names)

    blocks: list[Table | Figure] = [parts.solver_table()]
    if contest.has_families:
        blocks.append(parts.family_table())
    if contest.anything_solved:
        blocks.append(parts.cactus())
    blocks += [parts.scatter(keys) for keys in paper.scatter]
    if len({block.name for block in blocks}) < len(blocks):
        raise InputError(f"{path}: scatter: two plots have the same x, y and by")
    notices = []
    if (kept := common["formula"].nunique()) < (given := chosen["formula"].nunique()):
        text = f"The paper's tables and figures use the {kept:,} of {given:,} formulas that all its solvers ran on."
        notices.append(Notice(text, "#paper", grave=False))
    intro = f"As {path.name} asks. Places, unique counts and the VBS are among these solvers alone."
    return Section("paper", "For the paper", blocks, intro, folder="paper"), notices


def figure_text(latex: str) -> str:
    """LaTeX as a figure can show it: mathematics stays, and commands in the text give way to their arguments."""
    pieces = re.split(r"((?<!\\)\$.*?(?<!\\)\$)", latex)
    for place in range(0, len(pieces), 2):
        words = re.sub(r"\\[a-zA-Z]+\s*|(?<!\\)[{}]", "", pieces[place]).replace("~", " ")
        pieces[place] = re.sub(r"\\([#%&_{} ])", r"\1", words)
    return "".join(pieces)


@dataclass
class _Parts:
    path: Path
    paper: Paper
    contest: Contest
    names: list[str]  # in their order, with the VBS if it is wanted

    def label(self, name: str) -> str:
        return self.paper.solvers.get(name) or name

    def drawn(self, name: str) -> str:
        """A solver's label in a figure."""
        if label := self.paper.solvers.get(name):
            return figure_text(label) if self.paper.latex else label
        return name.replace("$", r"\$") if self.paper.latex else name

    @property
    def verbatim(self) -> frozenset[str]:
        labels = [*self.paper.solvers.values(), *self.paper.columns.values()]
        return frozenset(labels if self.paper.latex else ())

    def solver_table(self) -> Table:
        ranking = self.contest.ranking.set_index("solver").loc[self.names]
        wanted = self.paper.columns or {name: "" for name in _USUAL_COLUMNS if name in ranking}
        runs = self.contest.runs
        measures = comparison.measures(runs)
        table = pd.DataFrame({"solver": [self.label(name) for name in self.names]}, index=ranking.index)
        for name in wanted:
            if name in ranking:
                table[name] = ranking[name]
            elif name in measures:
                table[name] = runs[counts(runs)].groupby("solver")[name].mean()
            elif name != "solver":
                offered = ", ".join(dict.fromkeys([*ranking.columns, *measures]))
                raise InputError(f"{self.path}: columns: there is no {name!r}; choose from {offered}")
        means = [name for name in wanted if name not in ranking and name != "solver"]
        headings = {name: f"Mean {tabular.heading(name)}" for name in means}
        return Table(
            "solvers",
            "Solvers",
            table.reset_index(drop=True),
            "Means are over each solver's own solved runs." if means else "",
            total=self.paper.vbs,
            remarks=["disqualified" if out else "" for out in ranking["disqualified"]],
            headings=headings | {name: label for name, label in wanted.items() if label},
            verbatim=self.verbatim,
        )

    def family_table(self) -> Table:
        cells = solving.family_cells(self.contest)[self.names]
        ranked = [name for name in self.names if name in self.contest.ranked]
        marked = tabular.best_in_row(cells[ranked]).reindex(columns=cells.columns, fill_value=False)
        note = f"Formulas solved. {solving.disqualified_note(self.contest)}"
        labelled = cells.rename(columns=self.label)
        return tabular.matrix("families", "Families", labelled, note, marked=marked, verbatim=self.verbatim)

    def cactus(self) -> Figure:
        keys, contest = self.paper.cactus, self.contest
        if keys.time and keys.scale == "log" and keys.time[0] == 0:
            raise InputError(f"{self.path}: cactus.time: a logarithmic axis cannot start at 0")
        curves = performance.cactus(contest.runs, contest.tools)
        names = {name: self.drawn(name) for name in self.names}
        for name in set(contest.disqualified):
            names[name] += " (disqualified)"
        draw = partial(
            plots.cactus,
            curves=curves[curves["solver"].isin(self.names)].reset_index(drop=True),
            names=names,
            styles=contest.styles,
            limit=contest.limit,
            keys=keys,
            latex=self.paper.latex,
        )
        return Figure("cactus", "Cactus plot", draw)

    def scatter(self, keys: Scatter) -> Figure:
        if keys.range and keys.range[0] == 0:
            raise InputError(f"{self.path}: scatter.range: a logarithmic axis cannot start at 0")
        try:
            changes = comparison.changes(self.contest.runs, keys.x, keys.y, keys.by)
        except InputError as error:
            raise InputError(f"{self.path}: scatter: {error}") from None
        if changes["ratio"].isna().all():
            raise InputError(f"{self.path}: scatter: {keys.x} and {keys.y} have no formula with {keys.by} for both")
        old, new = self.drawn(keys.x), self.drawn(keys.y)
        limit, latex = self.contest.limit, self.paper.latex
        draw = partial(plots.scatter, changes=changes, old=old, new=new, limit=limit, keys=keys, latex=latex)
        name = f"scatter-{slug(keys.x)}--{slug(keys.y)}"
        if keys.by != comparison.WALL:
            name += f"-{slug(keys.by)}"
        return Figure(name, f"{keys.y} against {keys.x}", draw)
