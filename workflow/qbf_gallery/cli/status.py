"""`qbf-gallery status [EDITION]`"""

import argparse

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.edition.resolved import resolve
    from qbf_gallery.pipeline.status import status

    for text in status(resolve(args.edition)):
        print(text, flush=True)
    return 0
