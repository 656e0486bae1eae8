"""The sections on chains of preprocessors, on the preprocessor track, and on solving what preprocessing left."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from qbf_gallery.analysis import chains as chain_analysis
from qbf_gallery.analysis import preprocessors
from qbf_gallery.analysis.scores import column
from qbf_gallery.report.figures import experiments as plots
from qbf_gallery.report.model import Figure, Section, Table, Track, listing, plural
from qbf_gallery.report.sections import certainty
from qbf_gallery.report.sections.solving import Contest, disqualified_note
from qbf_gallery.report.tabular import best_in_row, matrix

WITHOUT = "(without)"


def explain_orders(track: Track, contest: Contest, letters: Mapping[str, str]) -> None:
    """Tell a visitor what the names on the podium mean, and how sure first place is."""
    if letters:
        meanings = listing((f"{letter} is {tool}" for letter, tool in letters.items()), len(letters))
        track.key = f"An order calls preprocessors letter by letter, round after round: {meanings}."
    track.glosses = {order: letters[order] for order in contest.solvers if order in letters}
    if len(contest.ranked) > 1 and contest.anything_solved:
        track.remark = certainty.first_place(contest, certainty.resampled(contest))


def chain_sections(
    contest: Contest, chains: pd.DataFrame, calls: pd.DataFrame, letters: Mapping[str, str]
) -> list[Section]:
    if chains.empty:
        return []
    note = (
        "Formulas that the chain solved, left at a fixpoint, or left open after its last round. Places go by solved "
        "count, then PAR-2: the mean time, with an unsolved chain at twice the limit of the longest chain. "
        "Unique: solved by no other order. The mean time is over all chains."
    )
    table = chain_analysis.by_order(chains)
    orders = contest.solvers
    table = pd.concat([table.iloc[:-1].set_index("order").loc[orders].reset_index(), table.iloc[-1:]])
    standing = contest.ranking.iloc[:-1].set_index("solver")
    table.insert(1, "rank", table["order"].map(standing["rank"]))
    table.insert(3, "par2", table["order"].map(standing["par2"]))
    remarks = ["disqualified" if order in contest.disqualified else "" for order in table["order"]]
    blocks: list[Table | Figure] = [
        Table("orders", "Solved per order", table, note, remarks=remarks, total=True, headline=True),
        Table("letters", "The letters", pd.DataFrame(letters.items(), columns=["letter", "preprocessor"])),
    ]
    single = chain_analysis.individually(chains)
    individually: list[Table | Figure] = []
    if len(single):
        single = single.assign(order=[f"{order}: {letters.get(order, order)}" for order in single["order"]])
        alone = chain_analysis.by_order(single).rename(columns={"order": "preprocessor"})
        individually.append(Table("individually", "Solved by one call", alone.iloc[:, :5], total=True))
        if len(alone) > 2:
            pairs = chain_analysis.pairwise(single).rename_axis(index="preprocessor")
            individually.append(
                matrix("pairwise", "Pairwise", pairs, "Formulas that the row solves and the column does not.")
            )

    ends = chain_analysis.by_round(chains).set_index("order").loc[orders].reset_index()
    rounds: list[Table | Figure] = []
    if ends["round"].nunique() > 1:
        rounds.append(Figure("rounds", "Round by round", partial(plots.rounds, ends=ends, styles=contest.styles)))
    for name, title in (("solved", "Solved in each round"), ("fixpoint", "Fixpoints reached in each round")):
        cells = ends.pivot(index="order", columns="round", values=name).loc[orders].rename(columns="Round {}".format)
        rounds.append(matrix(f"rounds-{name}", title, cells))

    note = "Means over the formulas that the order left unsolved."
    sizes: list[Table | Figure] = [Table("sizes", "Before and after", chain_analysis.sizes(chains), note)]
    if len(calls):
        shares = chain_analysis.along_chain(chains, calls)
        note = "A solved formula has size 0 from then on, and a chain that has ended keeps its last size."
        draw = partial(plots.along_chain, shares=shares, styles=contest.styles)
        sizes.append(Figure("along-chain", "Along the chain", draw, note))
        sizes.append(Table("sizes-by-call", "Share of the input's size after each call", shares, note, folded=True))
    return [
        Section("orders", "Orders", blocks),
        Section("individually", "Preprocessors individually", individually),
        Section("rounds", "Rounds", rounds),
        Section("sizes", "Sizes", sizes),
    ]


def preprocessor_sections(contest: Contest, calls: pd.DataFrame) -> list[Section]:
    if calls.empty:
        return []
    removed = calls.loc[column(calls, "removed", False).astype(bool), "formula"].nunique()
    note = (
        "A formula on which any preprocessor times out, runs out of memory or crashes is removed for all: "
        f"{removed:,} of {calls['formula'].nunique():,}. Sizes are means over the others, and one that is solved "
        "has the size 0 afterwards."
    )
    blocks: list[Table | Figure] = [
        Table("preprocessors", "Preprocessors", preprocessors.preprocessor_table(calls), note, headline=True)
    ]
    if len(contest.runs):
        table = preprocessors.with_and_without(contest.runs).replace({"preprocessor": {"": WITHOUT}})
        solved, times = (
            table.pivot(index="solver", columns="preprocessor", values=name)[table["preprocessor"].unique()]
            for name in ("solved", "mean_solved_s")
        )
        note = f"What a preprocessor solves counts for every solver in its column. {disqualified_note(contest)}"
        blocks.append(
            matrix(
                "with-and-without",
                "Solved without and with each preprocessor",
                solved,
                note,
                marked=best_in_row(solved),
            )
        )
        blocks.append(matrix("with-and-without-times", "Mean time of the solved runs (s)", times))
        note = "On the formulas that the preprocessor leaves unsolved. A solver wants it if it solves more after it."
        blocks.append(
            Table("best-foot-forward", "Best foot forward", preprocessors.best_foot_forward(contest.runs), note)
        )
    return [Section("preprocessors", "Preprocessing", blocks)]


def combined_section(contest: Contest, table: pd.DataFrame, original: str) -> Section:
    note = f"Solved by preprocessing plus solved by the solver, over the set {original}."
    broken = (
        contest.runs.loc[column(contest.runs, "broken", False).astype(bool), "formula"].nunique()
        if len(contest.runs)
        else 0
    )
    if broken:
        note += f" Preprocessing changed the truth value of {plural(broken, 'formula')}, left out here."
    shown = table.drop(columns="ranked") if table["ranked"].iloc[:-1].all() else None
    block = Table("combined", "Preprocessing plus solver", table, note, shown, total=True, headline=True)
    return Section("combined", "With what preprocessing solved", [block])


def across_tracks(chains: Mapping[str, pd.DataFrame], combined: Mapping[tuple[str, str], pd.DataFrame]) -> list[Table]:
    """`chains` by track; `combined` by original set and track."""
    blocks = []
    if len(chains) > 1:
        table = chain_analysis.across_sets(chains).rename(columns={"set": "track"})
        cells = table.pivot(index="order", columns="track", values="solved").loc[table["order"].unique(), list(chains)]
        shown = matrix("", "", cells).frame
        blocks.append(
            Table("orders-across-sets", "Orders over several sets", table, "Formulas solved.", shown, labels=1)
        )
    if len(combined) > 1:
        best = pd.concat(
            {key: own[own["ranked"]].head(1) for key, own in combined.items()}, names=["original_set", "track"]
        )
        table = best.reset_index(level=[0, 1]).drop(columns="ranked").rename(columns={"solver": "best_solver"})
        table = table.sort_values(["original_set", "total"], ascending=[True, False])
        note = "Solved by preprocessing plus solved by the best solver on what was left."
        blocks.append(Table("derived-sets", "Preprocessed sets compared", table, note))
    return blocks
