"""`qbf-gallery shrink FILE --tool TOOL` and `qbf-gallery shrink FOLDER`"""

import argparse
from pathlib import Path

from qbf_gallery.cli import _subject, _values


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, metavar="FILE|FOLDER", help="a formula, or one of results/<name>/discrepancies")
    add("--tool", metavar="TOOL", help="for a file: the tool that crashes or is wrong on it")
    add("-o", "--output", type=Path, metavar="FILE", help="for a file: the result (default: a new shrunk.<format>)")
    add("--hang", type=_values.seconds, metavar="S", help="for a file: a run that lasts this long is a fault too")
    add("--solvers", nargs=2, metavar="S", help="for a folder (default: the suspect and one that contradicts it)")
    add("--time", type=_values.seconds, default=60, metavar="S", help="the budget (default: 60)")
    _subject.add_edition(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.errors import InputError
    from qbf_gallery.terminal import printable

    if args.path.is_dir():
        from qbf_gallery.verdicts.shrinking import shrink_discrepancy

        if args.tool or args.output or args.hang or args.edition:
            raise InputError("--tool, -o, --hang and --edition go with a file; name the formula in that folder")
        said = shrink_discrepancy(args.path, args.solvers, args.time)
    else:
        from qbf_gallery.fuzzing.files import shrink_file

        if not args.path.exists():
            raise InputError(f"there is no file or folder {args.path}")
        if not args.tool or args.solvers:
            raise InputError(f"{args.path} is a file, so name the one tool that fails on it with --tool")
        if args.output and args.output.exists() and args.output.samefile(args.path):
            raise InputError(f"-o names {args.path} itself, which would be lost")
        said = shrink_file(args.path, _subject.subject(args), args.time, args.hang, args.output)
    print(printable(said))
    return 0
