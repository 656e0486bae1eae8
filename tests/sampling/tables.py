"""Made-up results of full tracks, to rehearse races and budgets on."""

import numpy as np
import pandas as pd

LIMIT = 100.0


def runs_of(seconds, families=None):
    """`seconds` has a row for each formula and a column for each solver. A run at the limit or above is a timeout."""
    formulas, solvers = seconds.shape
    families = np.zeros(formulas, int) if families is None else families
    return pd.DataFrame(
        {
            "formula": np.repeat([f"f{number}" for number in range(formulas)], solvers),
            "family": np.repeat([f"family{number}" for number in families], solvers),
            "solver": [f"s{number:02}" for number in range(solvers)] * formulas,
            "status": np.where(seconds.ravel() < LIMIT, "solved", "timeout"),
            "wall_s": np.minimum(seconds.ravel(), LIMIT),
            "time_limit": LIMIT,
        }
    )


def graded(rng, formulas, strengths):
    """Formulas from easy to impossible, and solvers that are faster by `strengths` in powers of ten."""
    return 10 ** (
        rng.normal(2, 1.5, (formulas, 1)) - np.array(strengths) + rng.normal(0, 0.6, (formulas, len(strengths)))
    )


def with_counts(rng, formulas, counts):
    """Each solver solves exactly its count of formulas, too slowly for a short run and whatever the others do."""
    solved = np.column_stack([rng.permutation(formulas) < count for count in counts])
    return np.where(solved, rng.uniform(10, 90, solved.shape), LIMIT)


def hidden_strength(rng, formulas, solvers):
    """The last solver trails in all that can be seen cheaply, and wins by one in a family that nobody else solves."""
    seconds = graded(rng, formulas, np.linspace(0.8, 0, solvers))
    families = (np.arange(formulas) >= 0.75 * formulas).astype(int)
    seconds[families == 1] = LIMIT
    counts = (seconds < LIMIT).sum(axis=0)
    seconds[rng.permutation(np.flatnonzero(families))[: counts.max() - counts[-1] + 1], -1] = 0.9 * LIMIT
    return seconds, families


def true_order(seconds, by_time=False):
    par2 = np.where(seconds < LIMIT, seconds, 2 * LIMIT).sum(axis=0)
    return np.lexsort((par2, -(seconds < LIMIT).sum(axis=0) * (not by_time))).tolist()
