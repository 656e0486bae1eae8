"""`qbf-gallery verify FILE`"""

import argparse
from itertools import islice

from qbf_gallery.cli import _archive, _values
from qbf_gallery.errors import GalleryError, UndecidedError

_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    _archive.add_archive(parser)
    parser.add_argument("--time", type=_values.seconds, default=3600, metavar="S", help="for each certificate")
    parser.add_argument("--without-report", action="store_true", help="for an archive of another release")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.archive.opening import MALFORMED, opened
    from qbf_gallery.archive.verifying import Verification

    with opened(args.archive, args.supply) as archive:
        verification = Verification(archive, args.time, not args.without_report)
        differences: list[str] = []
        try:
            differences.extend(islice(verification.differences(), _SHOWN))
        except MALFORMED as error:
            differences.append(f"its content is malformed: {error!r}")
    if differences:
        _archive.show(differences)
        raise GalleryError(f"{args.archive} does not verify")
    findings = verification.findings
    _archive.show(["Every checksum is right.", *findings.notes])
    if changed := findings.judged_differently:
        _archive.show(["Today's rules judge differently:", *(f"  {line}" for line in changed[:_SHOWN])])
        raise UndecidedError(
            f"all else holds, but the archive was written by other code, and today's rules judge differently "
            f"(differences: {len(changed):,}). To check it by its own rules, use the source in its data/pipeline."
        )
    if findings.report_differs:
        raise UndecidedError(
            f"all else holds, but the report differs from ours, and names other code as its writer. Verify it with "
            f"qbf-gallery {archive.resolved.version}, or leave it out with --without-report."
        )
    print(f"{args.archive} verifies.")
    return 0
