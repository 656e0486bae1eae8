"""Fetch a source release from the package index, check its hash and unpack it: REQUIREMENT SHA256 FOLDER.

The recipes in envs/ call this. pip is no use there: even `pip download` compiles the whole release.
"""

import ast
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import unearth
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import PyPIClient

from qbf_gallery.errors import GalleryError


def pip_settings() -> dict[str, str]:
    """What `pip install` would take from the user's pip.conf files and PIP_ variables."""
    listing = subprocess.run(
        [sys.executable, "-m", "pip", "config", "list"], capture_output=True, text=True, check=False
    )
    if listing.returncode:
        raise GalleryError(f"pip's configuration cannot be read: {(listing.stdout + listing.stderr).strip()}")
    settings = {}
    for section in ("global.", "install.", ":env:."):  # each overrides those before it
        for line in listing.stdout.splitlines():
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                settings[name] = ast.literal_eval(value)
    return settings


def _finder(settings: dict[str, str]) -> unearth.PackageFinder:
    indexes = settings.get("index-url", "").split()
    extra_indexes = settings.get("extra-index-url", "").split()
    links = settings.get("find-links", "").split()
    # unearth's own client does not match the type that its finder declares.
    session: Any = PyPIClient(
        trusted_hosts=settings.get("trusted-host", "").split(),
        verify=ssl.create_default_context(cafile=settings["cert"]) if settings.get("cert") else True,
        proxy=settings.get("proxy") or None,
        timeout=60,
    )
    session.auth = MultiDomainBasicAuth(index_urls=indexes + extra_indexes)
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        if not links:
            raise GalleryError("pip's configuration has no-index, but no find-links to fetch from")
        return unearth.PackageFinder(session, find_links=links, no_binary=[":all:"])
    # Given no index, the finder takes the same default as pip.
    finder = unearth.PackageFinder(session, index_urls=indexes, no_binary=[":all:"])
    for index in extra_indexes:
        finder.add_index_url(index)
    for link in links:
        finder.add_find_links(link)
    return finder


def unpack(requirement: str, sha256: str, folder: Path) -> None:
    finder = _finder(pip_settings())
    package = finder.find_best_match(requirement).best
    if package is None:
        raise GalleryError(
            f"the package index has no source release of {requirement}, or cannot be reached; "
            "`pip config list` shows which index is asked"
        )
    with tempfile.TemporaryDirectory() as downloads:
        finder.download_and_unpack(package.link, folder, downloads, hashes={"sha256": [sha256]})


if __name__ == "__main__":
    try:
        unpack(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
    except (GalleryError, unearth.HashMismatchError) as error:
        sys.exit(f"error: {error}")
