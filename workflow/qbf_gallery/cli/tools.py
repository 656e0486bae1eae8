"""`qbf-gallery tools [check NAME]`"""

import argparse
from pathlib import Path

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["check"], help="try a tool on small formulas")
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument(
        "--edition",
        type=_edition.edition_file,
        help="with this edition's own tools (default: edition.yaml, if the working folder has one)",
    )


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.admission import inventory
    from qbf_gallery.edition.loading import load
    from qbf_gallery.edition.references import nearest
    from qbf_gallery.errors import InputError
    from qbf_gallery.terminal import printable
    from qbf_gallery.tools.model import catalogue

    path = args.edition or Path("edition.yaml")
    tools = load(path).all_tools if args.edition or path.exists() else catalogue()
    if not args.action:
        print(inventory.listing(tools, path.absolute().parent))
    elif args.name not in tools:
        raise InputError(f"there is no tool '{args.name}'{nearest(args.name, tools)}" if args.name else "give a NAME")
    else:
        for line in inventory.check(tools, path.absolute().parent, args.name):
            print(printable(line), flush=True)
    return 0
