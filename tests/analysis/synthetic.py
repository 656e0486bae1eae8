"""Runs tables for tests and benchmarks."""

import numpy as np
import pandas as pd


def table(times, limit=10.0, **columns):
    """Runs from {solver: [seconds, or None for a timeout, per formula]}."""
    rows = [
        (f"f{i}", solver, 1, "timeout" if time is None else "solved", "" if time is None else "sat", time or limit)
        for solver, own in times.items()
        for i, time in enumerate(own)
    ]
    runs = pd.DataFrame(rows, columns=["formula", "solver", "repetition", "status", "answer", "wall_s"])
    return runs.assign(**{"family": "all", "verdict": "", "time_limit": limit, **columns})


def random_runs(solvers, formulas, seed=0, limit=900.0, families=20):
    """Formulas differ in hardness and solvers in skill; each solver has families that suit it, and some luck."""
    random = np.random.RandomState(seed)
    names = [f"solver-{i}" for i in range(solvers)] if isinstance(solvers, int) else list(solvers)
    family = random.randint(families, size=formulas)
    exponent = random.normal(0, 3, (formulas, 1)) + random.normal(0, 1, len(names))
    exponent += random.normal(0, 1.5, (families, len(names)))[family] + random.normal(0, 1, exponent.shape)
    times = (limit / 4 * np.exp(exponent) + 0.004).round(4).ravel()
    solved = times <= limit
    return pd.DataFrame(
        {
            "formula": np.repeat([f"family-{f}/formula-{i}.qdimacs" for i, f in enumerate(family)], len(names)),
            "family": np.repeat([f"family-{f}" for f in family], len(names)),
            "solver": names * formulas,
            "repetition": 1,
            "status": np.where(solved, "solved", "timeout"),
            "answer": np.where(solved, np.repeat(random.choice(["sat", "unsat"], formulas), len(names)), ""),
            "verdict": np.where(solved, "unchecked", ""),
            "wall_s": np.minimum(times, limit),
            "cpu_s": np.minimum(times, limit) * 0.99,
            "memory_mib": random.lognormal(4, 1, len(times)),
            "time_limit": limit,
            "memory_limit_mib": 8192,
        }
    )
