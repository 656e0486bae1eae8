"""The nodes on which a batch has found another CPU model than the edition's. Later jobs keep away from them."""

import os
import socket
from pathlib import Path

from qbf_gallery.files import fingerprint, read_json, write_json


def folder(results: Path) -> Path:
    return results / "work" / "other-nodes"


def note_this_node(results: Path, model: str) -> None:
    name = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    write_json(folder(results) / f"{fingerprint(name)}.json", [name, model])


def models(results: Path) -> dict[str, str]:
    """The CPU model of each such node."""
    return dict(read_json(path) for path in folder(results).glob("[!.]*.json"))


def names(results: Path) -> set[str]:
    return set(models(results))
