"""Whether a new build has fallen behind an old one, for `report --fail-on`."""

from collections.abc import Collection

import pandas as pd

from qbf_gallery.analysis import comparison
from qbf_gallery.analysis.scores import column, counts
from qbf_gallery.report.model import listing, plural
from qbf_gallery.statuses import Verdict


def regressions(runs: pd.DataFrame, old: str, new: str, by: str, kinds: Collection[str]) -> list[str]:
    """A sentence for each of the `kinds` (lost, slower, wrong) that occurs in the judged runs."""
    changes = comparison.changes(runs, old, new, by)
    own = runs[runs["solver"] == new]
    # A formula that the new build was never given must not pass for one that it still solves.
    missing = set(runs.loc[(runs["solver"] == old) & counts(runs), "formula"]) - set(own["formula"])
    doubted = column(own, "verdict", "").isin([Verdict.WRONG, Verdict.DISPUTED])
    worse = "is slower" if by in comparison.TIMES else f"is higher in {by}"
    found: list[tuple[set[str], str, Collection[str]]] = [
        ({"lost"}, "loses", changes.loc[changes["change"] == "lost", "formula"]),
        ({"lost"}, "has no run on", sorted(missing)),
        ({"slower"}, f"{worse} on", changes.loc[changes["change"].isin(["slower", "higher"]), "formula"]),
        # A dispute takes the formula from the old build too, so that it would not show as lost.
        ({"lost", "wrong"}, "gives a wrong or disputed answer on", own.loc[doubted, "formula"].unique()),
    ]
    return [
        f"against {old}, {new} {what} {plural(len(formulas), 'formula')}: {listing(formulas, 4)}"
        for counts_as, what, formulas in found
        if counts_as.intersection(kinds) and len(formulas)
    ]
