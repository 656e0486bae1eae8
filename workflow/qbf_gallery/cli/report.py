"""`qbf-gallery report`: analyse a table of runs, ours or anyone's."""

import argparse
from pathlib import Path

from qbf_gallery.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, metavar="RUNS", help="a CSV file, an ASlib folder, or BenchExec results")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets index.html and ranking.csv")
    parser.add_argument(
        "--time-limit", type=float, metavar="S", help="the limit, if the data states none or a higher one"
    )
    parser.add_argument(
        "--compare",
        nargs=2,
        action="append",
        default=[],
        metavar=("OLD", "NEW"),
        help="add a scatter plot, a paired test and the changed formulas of two solvers; may be repeated",
    )
    parser.add_argument("--seed", type=int, default=1, help="for the bootstrap (default: 1)")
    parser.add_argument("--aslib", type=Path, metavar="DIR", help="also write the runs as an ASlib scenario")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.analysis.verdicts import judge_table
    from qbf_gallery.importers.aslib import write_aslib
    from qbf_gallery.importers.reading import read_runs
    from qbf_gallery.report.imported import write_runs_report

    source = args.runs.resolve()
    for option, folder in (("--out", args.out), ("--aslib", args.aslib)):
        if folder and folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: is a file, and {option} needs a folder")
    if source == (args.out / "ranking.csv").resolve() or (
        args.aslib and args.aslib.resolve() in (source, source.parent) and source.suffix != ".csv"
    ):
        raise InputError(f"{args.runs}: would be overwritten; write to another folder")
    imported = read_runs(args.runs, args.time_limit)
    runs = judge_table(imported.runs)
    pairs = [(old, new) for old, new in args.compare]
    report = write_runs_report(imported.name, runs, args.out, notes=imported.notes, seed=args.seed, pairs=pairs)
    if args.aslib:
        write_aslib(runs, args.aslib, imported.name)
    for track in report.tracks:
        table = track.ranking[["rank", "solver", "solved", "par2"]]
        print(track.description if len(report.tracks) == 1 else f"{track.name}: {track.description}")
        for rank, solver, solved, par2 in table.astype({"rank": "string"}).fillna({"rank": "-"}).to_numpy():
            name = "".join(char if char.isprintable() else " " for char in solver)
            print(f"{rank:>4}  {name:<{table['solver'].str.len().max()}}  {solved:>7g} solved  PAR-2 {par2:.2f}")
    for notice in report.notices:
        print(f"note: {notice.text}")
    print(f"Report: {args.out / 'index.html'}")
    return 0
