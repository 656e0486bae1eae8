"""`qbf-gallery status [EDITION]`"""

import argparse

from qbf_gallery.cli import _edition


def configure(parser: argparse.ArgumentParser) -> None:
    _edition.add_edition(parser)


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.control.status import status
    from qbf_gallery.edition.resolved import resolve

    for text in status(resolve(args.edition)):
        print(text, flush=True)
    return 0
