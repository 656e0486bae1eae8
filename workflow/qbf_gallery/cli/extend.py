"""`qbf-gallery extend FILE --solver NAME [--command COMMAND] [--budget B]`"""

import argparse
import re
from pathlib import Path

from qbf_gallery.cli import _archive, _edition, _values
from qbf_gallery.errors import InputError
from qbf_gallery.sampling.goals import read_budget


def configure(parser: argparse.ArgumentParser) -> None:
    _archive.add_archive(parser)
    parser.add_argument("--solver", required=True, metavar="NAME", help="of the catalogue, of --edition, or a new name")
    described = parser.add_mutually_exclusive_group()
    described.add_argument("--command", dest="line", metavar="COMMAND", help='such as "./solver {input}"')
    described.add_argument("--edition", type=_edition.edition_file, help="an edition whose `tools:` describe it")
    parser.add_argument("--formats", default="qdimacs", metavar="F,F", help="for --command (default: qdimacs)")
    parser.add_argument(
        "--calibrate", action="store_true", help="compare the hardware even if the CPU model is the same"
    )
    parser.add_argument(
        "--budget",
        type=_values.explained(read_budget),
        metavar="B",
        help="estimate its place with at most this CPU time, or this percentage of the worst case",
    )
    _archive.add_running(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.archive.extending import Extension
    from qbf_gallery.archive.opening import opened
    from qbf_gallery.control.published import standings
    from qbf_gallery.edition.loading import load, single_tool
    from qbf_gallery.edition.references import nearest
    from qbf_gallery.edition.resolved import results_folder
    from qbf_gallery.execute.machine import cpu_model
    from qbf_gallery.tools.model import catalogue

    edition = load(args.edition) if args.edition else None
    tools = dict(edition.all_tools if edition else catalogue())
    if edition and not edition.sandbox:
        tools = {name: tool.model_copy(update={"sandbox": False}) for name, tool in tools.items()}
    if args.line:
        tools[args.solver] = single_tool({"command": args.line, "formats": args.formats.split(",")}, "--command")
    if args.solver not in tools:
        raise InputError(f"there is no tool '{args.solver}', so it needs --command{nearest(args.solver, tools)}")
    elsewhere = any(word.startswith(("--profile", "--executor", "-e")) for word in args.snakemake)
    model = "" if args.calibrate else None if elsewhere else cpu_model()
    with opened(args.archive, args.supply) as archive:
        name = (
            args.name
            or f"{archive.resolved.edition.name[:50]}-with-{re.sub(r'[^A-Za-z0-9_.+-]', '_', args.solver)[:40]}"
        )
        folder = args.edition.absolute().parent if args.edition else Path.cwd()
        extension = Extension(archive, name, args.solver, tools, folder, _archive.launcher(args))
        _archive.show(extension.run(args.track, model, args.budget))
    print(f"\n{standings(results_folder(name), args.track or None)}")
    return 0
