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

    edition = args.folder / "edition.yaml"
    if edition.exists():
        raise InputError(f"{edition} exists already, and is left as it is")
    if not (args.folder / "formulas").exists():
        for family in ("EQ", "KBKF", "TRUEPARITY"):
            for made in registry.generate(family, [4, 8, 12, 16], {}, 1, 1):
                write_bytes(args.folder / "formulas" / made.family / made.name, made.data)
    for profile in ("slurm/config.yaml", "cluster/config.yaml"):
        if not (args.folder / profile).exists():
            write_bytes(args.folder / profile, (ROOT / "workflow" / "profiles" / profile).read_bytes())
    write_bytes(edition, (RESOURCES / "edition.yaml").read_bytes())
    print(f"Wrote {edition}. Next: cd {shlex.quote(str(args.folder))} && qbf-gallery run edition.yaml")
    return 0
