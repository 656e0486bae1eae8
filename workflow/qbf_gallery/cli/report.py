"""`qbf-gallery report`: analyse a table of runs, ours or anyone's."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from qbf_gallery.cli import _values
from qbf_gallery.errors import GalleryError, InputError

if TYPE_CHECKING:
    from qbf_gallery.importers.reading import Imported

REGRESSIONS = ("lost", "slower", "wrong")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, metavar="RUNS", help="a table, or results of ASlib, BenchExec or mkplot")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets index.html and ranking.csv")
    parser.add_argument(
        "--time-limit", type=float, metavar="S", help="the limit, if the data states none or a higher one"
    )
    parser.add_argument("--answers", type=Path, metavar="FILE", help="a table of known answers to check the runs by")
    parser.add_argument(
        "--column",
        type=_meaning,
        action="append",
        default=[],
        metavar="HEADING=MEANING",
        help="what a heading of the table means, such as 'secs used=time' or 'vars=ignore'; may be repeated",
    )
    parser.add_argument(
        "--word",
        type=_meaning,
        action="append",
        default=[],
        metavar="WORD=MEANING",
        help="what a word in the table means, such as 'DNF=timeout'; may be repeated",
    )
    parser.add_argument(
        "--compare",
        nargs=2,
        action="append",
        default=[],
        metavar=("OLD", "NEW"),
        help="tell which formulas got slower from one solver to the other, and whether a gain is real; may be repeated",
    )
    parser.add_argument("--by", metavar="COLUMN", help="compare by cpu_s or another numeric column (default: wall_s)")
    parser.add_argument(
        "--fail-on",
        type=_values.some_of(REGRESSIONS),
        default=[],
        metavar="KINDS",
        help=f"exit with 1 if NEW has any of these against OLD: {','.join(REGRESSIONS)}",
    )
    parser.add_argument(
        "--paper", type=Path, metavar="FILE", help="a YAML file that chooses tables and figures for DIR/paper/"
    )
    parser.add_argument("--seed", type=int, default=1, help="for the bootstrap (default: 1)")
    parser.add_argument("--aslib", type=Path, metavar="DIR", help="also write the runs as an ASlib scenario")


def _meaning(text: str) -> tuple[str, str]:
    found, equals, meaning = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} lacks an equals sign and a meaning")
    return found.strip(), meaning.strip().lower()


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.analysis.verdicts import judge_table
    from qbf_gallery.importers.aslib import write_aslib
    from qbf_gallery.importers.reading import read_runs
    from qbf_gallery.report.imported import write_runs_report
    from qbf_gallery.report.regressions import regressions
    from qbf_gallery.report.terminal import summary

    if (args.by or args.fail_on) and not args.compare:
        raise InputError(f"{'--by' if args.by else '--fail-on'} needs --compare OLD NEW")
    by = {None: "wall_s", "wall": "wall_s", "cpu": "cpu_s"}.get(args.by, args.by)
    _check_folders(args)
    imported = read_runs(
        args.runs, args.time_limit, answers=args.answers, columns=dict(args.column), words=dict(args.word)
    )
    _add_earlier_builds(imported, args)
    runs = judge_table(imported.runs, imported.tools)
    pairs = [(old, new) for old, new in args.compare]
    report = write_runs_report(
        imported.name,
        runs,
        args.out,
        notes=imported.notes,
        warnings=imported.warnings,
        tools=imported.tools,
        seed=args.seed,
        pairs=pairs,
        by=by,
        paper=args.paper,
    )
    if args.aslib:
        write_aslib(runs, args.aslib, imported.name)
    print(summary(report, pairs, by))
    print(f"Report: {args.out / 'index.html'}")
    if failures := [line for old, new in pairs for line in regressions(runs, old, new, by, args.fail_on)]:
        raise GalleryError("; ".join(failures))
    return 0


def _add_earlier_builds(imported: "Imported", args: argparse.Namespace) -> None:
    from qbf_gallery.importers.reading import is_track

    present = set(imported.runs["solver"])
    builds = [name for pair in args.compare for name in pair if "@" in name and name not in present]
    folder = args.runs if args.runs.is_dir() else args.runs.parent
    if builds and is_track(folder):
        from qbf_gallery.control.earlier_builds import add_earlier_builds

        add_earlier_builds(imported, folder, list(dict.fromkeys(builds)))


def _check_folders(args: argparse.Namespace) -> None:
    from qbf_gallery.importers import aslib, reading

    for option, folder in (("--out", args.out), ("--aslib", args.aslib)):
        if folder and folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: is a file, and {option} needs a folder")
    written = [
        args.out / "ranking.csv",
        *([args.aslib / aslib.RUNS, args.aslib / aslib.DESCRIPTION] if args.aslib else []),
    ]
    if {args.runs.resolve(), (args.runs / aslib.RUNS).resolve()} & {path.resolve() for path in written}:
        raise InputError(f"{args.runs}: would be overwritten; write to another folder")
    if reading.is_track(args.out):
        raise InputError(f"{args.out}: holds a track's own ranking.csv; write to another folder")
