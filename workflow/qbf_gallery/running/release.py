"""Fetch a source release from the package index, check its hash and unpack it: REQUIREMENT SHA256 FOLDER."""

import os
import sys
import tempfile
from pathlib import Path

import unearth

from qbf_gallery.errors import GalleryError


def unpack(requirement: str, sha256: str, folder: Path) -> None:
    """pip is no use here: even `pip download` compiles the whole release."""
    index = os.environ.get("PIP_INDEX_URL")
    finder = unearth.PackageFinder(index_urls=[index] if index else (), no_binary=[":all:"])
    package = finder.find_best_match(requirement).best
    if package is None:
        raise GalleryError(f"the package index has no source release of {requirement}, or cannot be reached")
    with tempfile.TemporaryDirectory() as downloads:
        finder.download_and_unpack(package.link, folder, downloads, hashes={"sha256": [sha256]})


if __name__ == "__main__":
    try:
        unpack(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except (GalleryError, unearth.HashMismatchError) as error:
        sys.exit(f"error: {error}")
