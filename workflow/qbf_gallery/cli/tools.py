"""`qbf-gallery tools [check NAME]`, `check --all`, or `builds NAME`"""

import argparse
from pathlib import Path

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["check", "builds"], help="try a tool on small formulas, or list its builds"
    )
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument("--all", action="store_true", help="try all tools of the edition, and print one table")
    parser.add_argument(
        "--edition",
        type=_edition.edition_file,
        help="with this edition's own tools (default: edition.yaml, if the working folder has one)",
    )


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.admission import inventory
    from qbf_gallery.control import earlier_builds
    from qbf_gallery.edition.loading import load
    from qbf_gallery.edition.references import nearest
    from qbf_gallery.edition.resolved import resolver_for, results_folder
    from qbf_gallery.errors import InputError
    from qbf_gallery.store.store import Store
    from qbf_gallery.terminal import printable
    from qbf_gallery.tools.model import catalogue
    from qbf_gallery.tools.resolving import Resolver

    path = args.edition or Path("edition.yaml")
    folder = path.absolute().parent
    edition = load(path) if args.edition or path.exists() else None
    tools = edition.all_tools if edition else catalogue()
    if not args.action:
        print(inventory.listing({name: tool for name, tool in tools.items() if not tool.grid}, folder))
        return 0
    if args.action == "builds":
        if not args.name or not edition:
            raise InputError("`tools builds` needs a NAME, and an edition: edition.yaml, or --edition FILE")
        print(earlier_builds.listing(Store(results_folder(edition.name) / "store"), args.name))
        return 0
    resolver = resolver_for(edition, folder, [path], with_store=False) if edition else Resolver(tools, folder)
    if args.all:
        if args.name or not edition:
            raise InputError("--all takes no NAME, and needs an edition: edition.yaml, or --edition FILE")
        own = (entry for name in edition.tools for entry in edition.entries_of(name))
        roster = dict.fromkeys([*own, *(name for name, _ in edition.commands(None))])
        lines = inventory.check_all(resolver, list(roster))
    elif args.name in tools:
        entries = edition.entries_of(args.name) if edition else [args.name]
        lines = inventory.check_all(resolver, entries) if len(entries) > 1 else inventory.check(resolver, entries[0])
    else:
        hint = f"there is no tool '{args.name}'{nearest(args.name, tools)}" if args.name else "give a NAME, or --all"
        raise InputError(hint)
    for line in lines:
        print(printable(line), flush=True)
    return 0
