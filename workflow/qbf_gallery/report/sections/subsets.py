"""The podiums for true and for false formulas, and the results by quantifier alternations."""

import pandas as pd

from qbf_gallery.analysis import subsets
from qbf_gallery.analysis.scores import VBS
from qbf_gallery.report.model import Figure, Section, Table, plural
from qbf_gallery.report.sections.solving import Contest, disqualified_note
from qbf_gallery.report.tabular import best_in_row, matrix

_VALUES = {"sat": "true", "unsat": "false"}
_SHOWN = ("solver", "rank", "certified", "solved", "par2", "solved_cpu_s", "unique")


def sections(contest: Contest, formulas: pd.DataFrame) -> list[Section]:
    """`formulas` is the table of the track's set."""
    if not contest.ranked or not contest.anything_solved:
        return []
    blocks: list[Table | Figure] = []
    for answer, table in subsets.by_answer(contest.runs, contest.tools).items():
        value, ranked = _VALUES[answer], table[table["rank"].notna()]
        size = plural(table["formulas"].max(), "formula")
        note = f"On the {size} found {value}, by the track's own order. {disqualified_note(contest)}"
        remarks = ["provisional" if provisional else "" for provisional in ranked["provisional"]]
        shown = ranked[[name for name in _SHOWN if name in ranked]]
        blocks.append(Table(f"podium-{value}", f"Podium for {value} formulas", ranked, note, shown, remarks=remarks))
    cells = subsets.by_alternations(contest.runs, formulas, contest.tools)
    if len(cells):
        cells = cells.reindex(columns=[*contest.solvers, VBS])
        marked = best_in_row(cells[contest.ranked]).reindex(columns=cells.columns, fill_value=False)
        note = f"Formulas solved. The best ranked solver of each row is in bold. {disqualified_note(contest)}"
        blocks.append(matrix("alternations", "By number of alternations", cells, note, marked=marked))
    return [Section("subsets", "By answer and prefix", blocks)]
