"""How fast `select` is, and how well its choice ranks solvers that it has not seen.

python bench/selection.py [--splits N] [--sat FILE] [--balance KIND ...]

FILE is the SAT data, as for bench/races.py.
"""

import argparse
import time
from pathlib import Path

from races import sat_runs, scenario  # isort: skip (it limits numpy's threads)

import numpy as np
import pandas as pd

from qbf_gallery.sets.selection import select

NO_QUOTAS = {"per_family": (None, None), "per_author": (None, None), "families": {}, "authors": {}}
SAMPLES = 20


def speed(families, per_family, per_author):
    """Seconds to select 400 of 10,000 synthetic formulas that five probes have run on."""
    rng = np.random.default_rng(families)
    family = (families * rng.random(10_000) ** 2).astype(int)
    names = [f"f{f}/{i}" for i, f in enumerate(family)]
    authors = (family + (rng.random(10_000) < 0.1)) % 25
    truth = np.where(rng.random(10_000) < rng.random(families)[family], "sat", "unsat")
    times = 10 ** (rng.normal(1.5, 1, (families, 5))[family] + rng.normal(0, 1, (10_000, 1)))
    candidates = pd.DataFrame({"formula": names, "family": family.astype(str), "author": authors.astype(str)})
    probes = pd.DataFrame({"formula": np.repeat(names, 5), "solver": list("abcde") * 10_000, "wall_s": times.ravel()})
    probes = probes.assign(solved=probes["wall_s"] < 900, answer=np.repeat(truth, 5))
    quotas = NO_QUOTAS | {"per_family": per_family, "per_author": per_author}
    start = time.perf_counter()
    chosen = select(candidates.assign(answer=""), probes, count=400, time_limit=900, seed=1, **quotas)
    assert chosen["included"].sum() == 400
    return time.perf_counter() - start


def stratified(family, shares, count, rng):
    """A random sample that gives each family its share, rounded at random."""
    order = np.lexsort((rng.random(len(family)), family))
    ends = np.cumsum((shares / np.bincount(family))[family][order])
    return order[np.searchsorted(ends, (np.arange(count) + rng.random()) * ends[-1] / count)]


def agreement(runs, splits, count, probe_count, seed, balance):
    """Kendall's tau between the other solvers' ranking on a choice and on all formulas: one row per split."""
    limit = float(runs["time_limit"].max())
    runs = runs.assign(solved=runs["status"] == "solved", answer="", family=runs.get("family", ""))
    candidates = runs.drop_duplicates("formula").sort_values("formula").assign(author="")
    times = runs.assign(t=runs["wall_s"].where(runs["solved"])).pivot(index="formula", columns="solver", values="t")
    family = pd.factorize(candidates["family"])[0]
    sizes = np.bincount(family)
    rng = np.random.default_rng(seed)

    def merit(table):
        """Solved count, with ties broken by PAR-2."""
        return np.isfinite(table).sum(axis=0) - np.nan_to_num(table, nan=2 * limit).mean(axis=0) / (2 * limit + 1)

    def tau(table, rows):
        """A tie counts as neither right nor wrong."""
        whole, part = (np.sign(own[:, None] - own) for own in (merit(table), merit(table[rows])))
        return (whole * part).sum() / np.abs(whole).sum()

    rows = []
    for split in range(splits):
        probes = rng.permutation(times.columns)[:probe_count]
        others = times.drop(columns=probes).to_numpy()
        probe_runs = runs[runs["solver"].isin(probes)]
        chosen = select(candidates, probe_runs, count=count, time_limit=limit, seed=split, balance=balance, **NO_QUOTAS)
        row = {"select": tau(others, chosen["included"].to_numpy())}
        for name, shares in (("equal per family", np.ones(len(sizes))), ("proportional to families", sizes)):
            row[name] = np.mean([tau(others, stratified(family, shares, count, rng)) for _ in range(SAMPLES)])
        rows.append(row)
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=200, help="random splits of the solvers; 0 for the speed alone")
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--seed", type=int, default=2014)
    parser.add_argument("--sat", type=Path, metavar="FILE")
    parser.add_argument("--balance", nargs="*", default=[], metavar="KIND")
    args = parser.parse_args()

    print("| What | Measured | Peer | Target |\n|---|---|---|---|")
    for families, per_family, per_author in ((60, (3, 12), (8, 25)), (2000, (None, 1), (10, 20))):
        seconds = speed(families, per_family, per_author)
        print(f"| Selecting 400 of 10,000 in {families} families | {seconds:.1f} s | | 30 s |", flush=True)
    if not args.splits:
        return
    data = [("QBF-2014", scenario("QBF-2014"), (3, 7)), ("QBF-2011", scenario("QBF-2011"), (2,))]
    if args.sat:
        data.append(("SAT", sat_runs(args.sat), (3, 14)))
    print("\n| Data | Probes | Splits | `select` | Equally many per family | Proportional to families |")
    print("|---|---|---|---|---|---|")
    for name, runs, probe_counts in data:
        for probes in probe_counts:
            taus = agreement(runs, args.splits, args.count, probes, args.seed, args.balance)
            cells = [name, f"{probes} of {runs['solver'].nunique()}", str(args.splits), f"{taus['select'].mean():.3f}"]
            for sample in taus.columns[1:]:
                gain = taus["select"] - taus[sample]
                cells.append(f"{taus[sample].mean():.3f} ({gain.mean():+.3f} ± {gain.sem():.3f})")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
