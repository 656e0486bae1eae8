"""`qbf-gallery prune [EDITION]`"""

import argparse

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.edition.resolved import resolve, results_folder
    from qbf_gallery.pipeline.finished import prune
    from qbf_gallery.pipeline.lock import lock_edition

    resolved = resolve(args.edition)
    with lock_edition(results_folder(resolved.edition.name)):
        print(prune(resolved))
    return 0
