"""`qbf-gallery rehearse RUNS (--race N | --solver NAME --budget B)`"""

import argparse
import json
import sys
from pathlib import Path

from qbf_gallery.cli import _values
from qbf_gallery.errors import InputError
from qbf_gallery.sampling import goals
from qbf_gallery.statuses import RankBy
from qbf_gallery.terminal import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, metavar="RUNS", help="finished results, in any form that `report` reads")
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument("--race", type=int, metavar="N", help="decide the first N places")
    goal.add_argument("--solver", metavar="NAME", help="place this solver as a newcomer, within --budget")
    parser.add_argument(
        "--budget",
        type=_values.explained(goals.read_budget),
        metavar="B",
        help="a CPU time, or a percentage of the worst case",
    )
    parser.add_argument(
        "--confidence", type=_values.explained(goals.read_confidence), metavar="C", help="of the race (default: 0.95)"
    )
    parser.add_argument("--rank-by", choices=list(map(str, RankBy)), help="default: as the track did, or solved")
    parser.add_argument("--time-limit", type=float, metavar="S", help="if the data states none or a higher one")
    parser.add_argument("--cores", type=int, default=1, metavar="N", help="that each run had (default: 1)")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="for the random samples (default: 1)")
    parser.add_argument("--calls", type=Path, metavar="FILE", help="gets a CSV row for each run that would be made")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery import tables
    from qbf_gallery.analysis.order import rank_by_of
    from qbf_gallery.analysis.verdicts import judge_table
    from qbf_gallery.importers.reading import read_runs
    from qbf_gallery.sampling.rehearsal import Rehearsal

    _check(args)
    imported = read_runs(args.runs, args.time_limit)
    for warning in imported.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    rank_by = args.rank_by or rank_by_of(imported.tools)
    try:
        rehearsal = Rehearsal(judge_table(imported.runs, imported.tools), imported.tools, rank_by, args.cores)
        if args.race:
            goal = goals.RaceGoal(places=min(args.race, len(rehearsal.solvers)), confidence=args.confidence or 0.95)
            rehearsed = rehearsal.race(goal, args.seed)
            found = {"podium": [rehearsal.solvers[entry] for entry in rehearsed.played.podium]}
        else:
            rehearsed = rehearsal.budget(args.solver, args.budget, args.seed)
            found = json.loads(
                rehearsal.estimates(rehearsed).set_index("solver", drop=False).loc[args.solver].to_json()
            )
    except InputError as error:
        raise InputError(f"{args.runs}: {error}") from None
    if args.calls:
        tables.write_csv(rehearsal.calls(rehearsed), args.calls)
    print(json.dumps({"cpu_share": round(rehearsed.cpu_share, 6), **found, "waves": len(rehearsed.waves)}))
    return 0


def _check(args: argparse.Namespace) -> None:
    if (args.solver is None) != (args.budget is None):
        raise InputError("--solver and --budget go together")
    if args.race is not None and args.race < 1:
        raise InputError(f"--race needs a number of places from 1, not {args.race}")
    if args.confidence and not args.race:
        raise InputError("--confidence goes with --race")
    if args.cores < 1:
        raise InputError(f"--cores needs a number from 1, not {args.cores}")
    if args.seed < 0:
        raise InputError(f"--seed needs a number from 0, not {args.seed}")
    if args.calls and args.calls.exists():
        calls, runs = args.calls.resolve(), args.runs.resolve()
        if calls.is_relative_to(runs):
            raise InputError(f"{args.calls}: belongs to the runs, and would be overwritten; name another file")
