"""Which solvers can be ranked together when they did not all run on the same formulas."""

import numpy as np
import pandas as pd

from qbf_gallery.analysis.scores import Scores

KEPT_SHARE = 0.75


def comparable_groups(runs: pd.DataFrame) -> list[pd.DataFrame]:
    """Split the runs into tables in each of which every solver ran on every formula.

    A group starts with the solver that ran on most. Others join while three quarters of its formulas stay common to
    all. A solver that ran on all formulas of a later group stands in that one too.
    """
    scores = Scores.of(runs)
    given = scores.given
    waiting = list(np.argsort(-given.sum(axis=0), kind="stable"))
    groups = []
    while waiting:
        common = given[:, waiting[0]]
        needed = KEPT_SHARE * common.sum()
        for solver in waiting:
            if (common & given[:, solver]).sum() >= needed:
                common = common & given[:, solver]
        members = given[common].all(axis=0)
        waiting = [solver for solver in waiting if not members[solver]]
        groups.append(
            runs[runs["formula"].isin(scores.formulas[common]) & runs["solver"].isin(scores.solvers[members])]
        )
    return groups
