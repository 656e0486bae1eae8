"""`qbf-gallery rerun [EDITION] --track T [--solver S] [--formula F]`, `--set S`, or `--cpu-model MODEL`"""

import argparse

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--track", metavar="T", help="measure this track again")
    what.add_argument("--set", metavar="S", help="derive this frozen set again, and bring the edition up to date")
    what.add_argument("--cpu-model", metavar="MODEL", help="start over on this CPU model, without the runs from others")
    parser.add_argument("--solver", metavar="S", help="only this tool of the track")
    parser.add_argument("--formula", default="", metavar="F", help="only this formula of the track")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why; the report lists it")
    _edition.add_running(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.control import rerunning
    from qbf_gallery.control.launch import launch
    from qbf_gallery.edition.resolved import resolve, results_folder
    from qbf_gallery.errors import InputError
    from qbf_gallery.terminal import printable

    if {"-n", "--dry-run", "--dryrun"}.intersection(args.snakemake):
        raise InputError("a rerun cannot be a dry run")
    if args.formula and not args.track:
        raise InputError("--formula goes with --track")
    resolved = resolve(args.edition)
    if args.cpu_model:
        if args.solver:
            raise InputError("--solver goes with --track")
        count = rerunning.start_over_on(resolved.edition, args.cpu_model)
        print(f"{count:,} runs from other CPU models no longer count, nor do the sets that were derived from runs.")
        return launch(args.edition, [], args.cores, False, args.snakemake)
    results = results_folder(resolved.edition.name)
    before = rerunning.members_of(results, args.set) if args.set else {}
    rerunning.ask_for_rerun(resolved, args.track, args.solver, args.set, args.formula, args.reason)
    status = launch(args.edition, [args.track] if args.track else [], args.cores, False, args.snakemake)
    if args.set and not status:
        print(printable(rerunning.difference(args.set, before, rerunning.members_of(results, args.set))))
    return status
