"""What the folders of wrong answers and of crashes have in common."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from qbf_gallery.edition.model import Edition
from qbf_gallery.execute.privacy import variable_lines
from qbf_gallery.files import replacing
from qbf_gallery.store.objects import Objects


def stem(name: str) -> str:
    """The part of a formula's or tool's name that is safe in a folder's."""
    return re.sub(r"[^\w.-]+", "_", name.rpartition("/")[2], flags=re.ASCII).lstrip(".-")[:60]


def variables_of(edition: Edition, name: str) -> list[str]:
    """The lines that name a tool's variables, or those of its stages. Values are censored as in an archive."""
    tools = edition.all_tools
    if name not in tools:
        return []
    of_stages = [line for stage in tools[name].stages for line in variables_of(edition, stage.tool)]
    return of_stages or variable_lines({name: tools[name].variables})


def copy_files(folder: Path, files: Mapping[str, str], objects: Objects, withheld: Collection[str]) -> None:
    """`files` gives the hash for each name."""
    for name, digest in files.items():
        if digest not in withheld and digest in objects and not (folder / name).exists():
            with replacing(folder / name) as partial:
                objects.copy(digest, partial)
