"""`qbf-gallery init DIR`"""

import argparse
import shlex
from pathlib import Path

from qbf_gallery.errors import InputError
from qbf_gallery.files import write_bytes
from qbf_gallery.locations import RESOURCES, ROOT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    from qbf_gallery.generators import registry

    edition, profile = args.folder / "edition.yaml", args.folder / "slurm" / "config.yaml"
    if edition.exists():
        raise InputError(f"{edition} exists already, and is left as it is")
    if not (args.folder / "formulas").exists():
        for family in ("EQ", "KBKF", "TRUEPARITY"):
            for made in registry.generate(family, [4, 8, 12, 16], {}, 1, 1):
                write_bytes(args.folder / "formulas" / made.family / made.name, made.data)
    if not profile.exists():
        write_bytes(profile, (ROOT / "workflow" / "profiles" / "slurm" / "config.yaml").read_bytes())
    write_bytes(edition, (RESOURCES / "edition.yaml").read_bytes())
    print(f"Wrote {edition}. Next: cd {shlex.quote(str(args.folder))} && qbf-gallery run edition.yaml")
    return 0
