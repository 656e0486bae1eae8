"""What races and budgets save, and how often they are wrong, beside simpler ways to save.

python bench/races.py [podium] [ties] [newcomers] [sat] [unlike] [speed] [--seeds N] [--sat FILE]

FILE is gbd-data/anni-seq.csv of github.com/mathefuchs/al-for-sat-solver-benchmarking-data.
"""

import argparse
import os
import sys
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
import pandas as pd

from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.demand.requests import RunRequests, Trial
from qbf_gallery.importers.reading import read_runs
from qbf_gallery.sampling.goals import RaceGoal
from qbf_gallery.sampling.rehearsal import Rehearsal
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Record, Runs
from qbf_gallery.store.starts import Start
from qbf_gallery.tools.programs import Program
from qbf_gallery.tracks.sampled import SampledRuns
from tests.sampling import tables as simulated

SHARED = Path(os.environ.get("QBF_GALLERY_SHARED", Path(__file__).resolve().parents[2] / "shared"))
SAT_LIMIT = 5000.0
SHARE = 0.05


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def scenario(name):
    return read_runs(SHARED / "data/results" / name).runs


def sat_runs(path):
    """The file has four columns on each formula, and then each solver's seconds, with 10,000 for no answer."""
    seconds = pd.read_csv(path, index_col="hash").iloc[:, 3:].rename_axis("formula").reset_index()
    runs = seconds.melt("formula", var_name="solver", value_name="wall_s")
    return runs.assign(status=np.where(runs["wall_s"] < SAT_LIMIT, "solved", "timeout"), time_limit=SAT_LIMIT)


class Table:
    """Finished runs as arrays, with the solvers in the order of a rehearsal's."""

    def __init__(self, runs, by_time=False):
        self.limit, self.by_time = float(runs["time_limit"].max()), by_time
        self.solved = runs.pivot(index="formula", columns="solver", values="status").to_numpy() == "solved"
        self.cost = runs.pivot(index="formula", columns="solver", values="wall_s").to_numpy().clip(max=self.limit)
        self.rehearsal = Rehearsal(runs, rank_by="par2" if by_time else "solved")

    def merit(self, rows=slice(None), limit=None):
        """The higher, the better: by PAR-2, or by solved count and then PAR-2."""
        limit = limit or self.limit
        solved = self.solved[rows] & (self.cost[rows] <= limit)
        par2 = np.where(solved, self.cost[rows], 2 * limit).sum(axis=0) / (2 * limit * len(self.cost) + 1)
        return -par2 if self.by_time else solved.sum(axis=0) - par2

    def order(self, rows=slice(None)):
        return np.argsort(-self.merit(rows), kind="stable").tolist()

    def place(self, solver, **part):
        merit = self.merit(**part)
        return 1 + (merit > merit[solver]).sum() + ((merit == merit[solver]).sum() - 1) / 2

    def place_on_random_formulas(self, solver, seconds, rng):
        rows = rng.permutation(len(self.cost))
        return self.place(solver, rows=rows[self.cost[rows, solver].cumsum() <= seconds])

    def place_under_a_lower_limit(self, solver, seconds):
        limits = np.geomspace(self.limit / 1000, self.limit, 200)
        return self.place(solver, limit=max(t for t in limits if self.cost[:, solver].clip(max=t).sum() <= seconds))

    def newcomers(self, seeds, solvers=None):
        """One row for each solver and seed, with a budget of `SHARE` of what its runs really cost."""
        rows, rng = [], np.random.default_rng(1)
        for solver in solvers or range(self.cost.shape[1]):
            name, seconds, place = (
                self.rehearsal.solvers[solver],
                SHARE * self.cost[:, solver].sum(),
                self.place(solver),
            )
            lower_limit = abs(self.place_under_a_lower_limit(solver, seconds) - place)
            for seed in range(seeds):
                rehearsed = self.rehearsal.budget(name, f"{seconds:.3f}", seed)
                found = self.rehearsal.estimates(rehearsed).set_index("solver").loc[name]
                samples = [self.place_on_random_formulas(solver, seconds, rng) for _ in range(20)]
                rows.append(
                    {
                        "error": abs(found["place"] - place),
                        "random": np.abs(np.array(samples) - place).mean(),
                        "lower limit": lower_limit,
                        "count holds": found["solved_low"] <= self.solved[:, solver].sum() <= found["solved_high"],
                        "place holds": found["best_place"] <= place <= found["worst_place"],
                        "width": found["solved_high"] - found["solved_low"],
                        "places": found["worst_place"] - found["best_place"] + 1,
                    }
                )
        return pd.DataFrame(rows).astype(float).mean()


def race(table, places, seeds):
    """How many podiums were right, the mean share of the CPU time, and the most waves."""
    played = [table.rehearsal.race(RaceGoal(places=places), seed) for seed in range(seeds)]
    right = sum(own.played.podium == table.order()[:places] for own in played)
    return right, np.mean([own.cpu_share for own in played]), max(len(own.waves) for own in played)


def podium(args):
    rng = np.random.default_rng(1)
    for name, places in (("QBF-2014", 3), ("QBF-2014", 1), ("QBF-2011", 3), ("DQBF-benchexec/original", 1)):
        table = Table(scenario(name))
        right, share, waves = race(table, places, args.seeds)
        samples = (rng.random(len(table.cost)) < share for _ in range(1000))
        by_chance = np.mean([table.order(rows)[:places] == table.order()[:places] for rows in samples])
        row(
            f"`race: {places}` on {name}",
            f"right in {right} of {args.seeds}, with {share:.1%} of the CPU and at most {waves} waves",
            f"random formulas for that CPU: right in {by_chance:.0%}",
            "95%, with 25%" if (name, places) == ("QBF-2014", 3) else "95%",
        )


def ties(args):
    rng = np.random.default_rng(1)
    cases = {
        "eight solvers one formula apart": (simulated.with_counts(rng, 1000, range(500, 508)), None),
        "a winner by one, through a family that only it solves": simulated.hidden_strength(rng, 1000, 6),
    }
    for name, (seconds, families) in cases.items():
        right, share, _ = race(Table(simulated.runs_of(seconds, families)), 3, args.seeds)
        row(f"`race: 3`, {name}", f"right in {right} of {args.seeds}, with {share:.0%} of the CPU", "", "95%")


def interval_row(name, means, formulas):
    row(
        f"Its intervals, {name}",
        f"hold in {means['count holds']:.1%} (count) and {means['place holds']:.1%} (place); "
        f"{means['width']:.0f} of {formulas:,} formulas and {means['places']:.1f} places wide",
        "",
        "93%",
    )


def newcomers(args):
    for name in ("QBF-2014", "QBF-2011"):
        table = Table(scenario(name))
        means = table.newcomers(max(args.seeds // 5, 1))
        row(
            f"Each {name} solver as a newcomer, at 5%",
            f"{means['error']:.2f} places off",
            f"random formulas {means['random']:.2f}, a lower limit {means['lower limit']:.2f}",
            f"{min(means['random'], means['lower limit']) / 3:.2f}" if name == "QBF-2014" else "",
        )
        interval_row(name, means, len(table.cost))


def sat(args):
    if not args.sat:
        return
    table = Table(sat_runs(args.sat), by_time=True)
    means, rivals = table.newcomers(max(args.seeds // 20, 1)), table.cost.shape[1] - 1
    right = 1 - means / rivals
    row(
        "Each SAT solver as a newcomer, at 5%",
        f"{right['error']:.1%} of the rivals in the right order by PAR-2",
        f"random formulas {right['random']:.1%}, a lower limit {right['lower limit']:.1%}",
        "92.3%",
    )
    interval_row("SAT", means, len(table.cost))


def unlike(args):
    """A newcomer that is a middling solver of QBF-2014, and slowly solves a third of what nobody else does."""
    runs = scenario("QBF-2014")
    solved_by_any = runs["formula"].isin(runs.loc[runs["status"] == "solved", "formula"])
    changed = (runs["solver"] == "depqbf") & ~solved_by_any & (np.random.default_rng(1).random(len(runs)) < 1 / 3)
    runs.loc[changed, ["status", "wall_s"]] = "solved", 600.0
    table = Table(runs)
    means = table.newcomers(args.seeds, [table.rehearsal.solvers.index("depqbf")])
    interval_row("a newcomer unlike any other", means, len(table.cost))


class EmptyStart:
    """The race begins with no runs, although the store has all that it will ask for."""

    def of(self, key):
        return Start(bytes(3000 * 38))


def speed(args):
    """A track plays all earlier waves again to decide the next, so the last one takes as long as the whole race."""
    rng, limit = np.random.default_rng(1), simulated.LIMIT
    formulas = [Formula(f"f{n}", family=str(n // 50), input=str(n), format="qdimacs") for n in range(3000)]
    programs = {f"s{n}": Program(f"s{n}", f"s{n}", "solver", ["qdimacs"]) for n in range(38)}
    for name, strengths in (("graded", np.linspace(1, -1, 38)), ("all level", np.zeros(38))):
        seconds, store = simulated.graded(rng, 3000, strengths).clip(max=limit), Runs()
        for (formula, solver), wall in np.ndenumerate(seconds):
            status = "solved" if wall < limit else "timeout"
            store.add(Record(f"s{solver}", str(formula), limit, 1024, 1, 0, status, wall_s=float(wall)))
        requests = RunRequests(Demand(store), Tally(), programs.get, [], set())
        track, start = (
            SampledRuns(formulas, list(programs), [Trial(limit, 1024)], "solved", requests),
            time.process_time(),
        )
        assert track.play("main", RaceGoal(places=3), [True] * 38, 1, EmptyStart()).complete
        taken = time.process_time() - start
        widths = -np.diff([moment.open.sum() for moment in track.played.history.moments])
        row(
            f"Deciding the last wave for 3,000 formulas and 38 solvers, {name}",
            f"{taken:.1f} s; {len(widths)} waves, with a median of {np.median(widths):,.0f} runs "
            f"and at least {min(widths)}",
            "",
            "5 s; 30 waves",
        )


def main():
    parts = {part.__name__: part for part in (podium, ties, newcomers, sat, unlike, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--sat", type=Path, metavar="FILE")
    args = parser.parse_args()
    print("| What | Measured | Peer | Target |\n|---|---|---|---|")
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
