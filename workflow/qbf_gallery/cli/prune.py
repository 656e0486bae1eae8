"""`qbf-gallery prune [EDITION]`"""

import argparse

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.control.finished import prune
    from qbf_gallery.control.lock import lock_edition
    from qbf_gallery.edition.resolved import resolve, results_folder

    resolved = resolve(args.edition)
    with lock_edition(results_folder(resolved.edition.name)):
        print(prune(resolved))
    return 0
