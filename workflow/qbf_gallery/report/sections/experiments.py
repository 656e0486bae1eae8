"""Sections that particular sets and tracks call for: samples, sweeps, crafted families and certificates."""

from functools import partial

import pandas as pd

from qbf_gallery.analysis import certificates, performance, sets
from qbf_gallery.analysis.scores import VBS, column, counts
from qbf_gallery.report.figures import experiments as plots
from qbf_gallery.report.figures import sweeps
from qbf_gallery.report.model import Figure, Section, Table
from qbf_gallery.report.sections.solving import Contest, family_cells
from qbf_gallery.report.tabular import TICK, matrix, number, side_by_side


def samples(contest: Contest, formulas: pd.DataFrame, pseudonyms: bool) -> list[Section]:
    table = performance.by_sample(contest.runs, formulas, contest.tools)
    if table["sample"].nunique() < 2:
        return []
    intro = "The solvers are ranked on each sample of the set, to see whether the ranking holds."
    if pseudonyms:
        table["solver"] = table["solver"].map(performance.pseudonyms(contest.solvers, contest.seed))
        intro += " In this section they go by pseudonyms."
    blocks: list[Table | Figure] = []
    for value, rank, title in (("solved", "rank", "solved count"), ("par10", "par10_rank", "PAR-10")):
        places = table.astype({rank: float}).pivot(index="solver", columns="sample", values=rank)
        places = places.loc[places.mean(axis=1).sort_values(kind="stable").index]
        cells = [
            (f"{place:.0f}" if pd.notna(place) else "–") + f" ({number(score)})"
            for place, score in zip(table[rank], table[value], strict=True)
        ]
        texts = table.assign(cell=cells).pivot(index="solver", columns="sample", values="cell").loc[places.index]
        shown = matrix("", "", texts.rename(columns="Sample {}".format)).frame
        frame, note = table[["sample", "solver", "formulas", value, rank]], f"Rank, and in brackets the {title}."
        blocks.append(Table(f"samples-{value}", f"Ranks by {title}", frame, note, shown, labels=1, marked=places == 1))
    return [Section("samples", "Repeated samples", blocks, intro)]


def sweep(contest: Contest, formulas: pd.DataFrame) -> list[Section]:
    if (
        "ratio" not in formulas
        or formulas.loc[formulas["formula"].isin(contest.runs["formula"]), "ratio"].nunique() < 2
    ):
        return []
    shares, medians = sets.sweep(formulas, contest.runs)
    medians = medians[contest.solvers]
    draw = partial(plots.sweep, shares=shares, medians=medians, styles=contest.styles, limit=contest.limit)
    note = ""
    if "setting" in shares.index.names:
        draw = partial(sweeps.settings, shares=shares, medians=medians, limit=contest.limit)
        note = "Each setting of the generator has its own curve. A formula that is undecided counts as not satisfiable."
        if len(contest.solvers) > sweeps.MOST_SOLVERS:
            note += f" Only the times of the first {sweeps.MOST_SOLVERS} solvers are drawn."
    named = shares.rename(columns={name: f"{name}_share" for name in ("sat", "unsat", "undecided")}).reset_index()
    blocks: list[Table | Figure] = [
        Figure("sweep", "Shares and median time against L/N", draw, note),
        Table("sweep-shares", "Shares by ratio", named, "Of all formulas at that ratio of clauses to variables."),
        matrix("sweep-times", "Median time by ratio", medians, "In seconds, with unsolved runs at the limit."),
    ]
    return [Section("sweep", "The sweep", blocks)]


def crafted(contest: Contest) -> list[Section]:
    cells = family_cells(contest).drop(columns=VBS)
    complete = cells.eq(cells.index.get_level_values("formulas"), axis=0)
    note = f"Sizes solved; {TICK} means all. A solver gets the next size only once it has solved the one before."
    table = matrix("crafted", "Crafted families", cells, note)
    table.shown = side_by_side(
        table.frame.iloc[:, :2], cells.map(number, na_action="ignore").astype(object).mask(complete, TICK)
    )
    blocks: list[Table | Figure] = [table]
    if contest.anything_solved:
        draw = partial(plots.crafted_bars, solved=cells.droplevel("formulas").fillna(0))
        blocks.append(Figure("crafted-bars", "Solved, stacked by family", draw))
        runs = contest.runs
        largest = (
            column(runs, "size", 0).astype(float).where(counts(runs)).groupby([runs["family"], runs["solver"]]).max()
        )
        blocks.append(matrix("crafted-sizes", "Largest size solved", largest.unstack()[contest.solvers], folded=True))
    return [Section("crafted", "Crafted families", blocks)]


def certified_share(rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    best = certificates.certified_table(rows).iloc[0]
    certified, solved = number(best["certified"]), number(best["solved"])
    return f"Certified: {certified} of the {solved} that {best['solver']} solved."


def certification(rows: pd.DataFrame) -> list[Section]:
    if rows.empty:
        return []
    table = certificates.certified_table(rows)
    note = "Unique: certified by that pair alone. Partial: certified by the values of the outermost block."
    sizes = certificates.proof_sizes(rows)
    names = {"certify_s": "certifying (s)"}
    shown = sizes.assign(measure=[names.get(name, name.replace("_", " ")) for name in sizes["measure"]])
    shown = side_by_side(shown.iloc[:, :3], shown.iloc[:, 3:].map(number).rename(columns=str.capitalize))
    blocks: list[Table | Figure] = [
        Table(
            "certified",
            "Certified",
            table,
            note,
            None if table["partial"].any() else table.drop(columns="partial"),
            headline=True,
        ),
        Table("certification-failures", "Why the rest were not certified", certificates.failures(rows)),
        Table("proof-sizes", "Proofs and certificates", sizes, "Over the certified runs.", shown, labels=3),
    ]
    return [Section("certificates", "Certificates", blocks)]
