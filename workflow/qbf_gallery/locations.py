"""Where the workflow's own files and the user's cache are."""

import contextlib
import functools
import os
import tempfile
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the top level of the checkout inside the package.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
RESOURCES = ROOT / "resources"
ENVS = ROOT / "envs"
DEMO = ROOT / "config" / "config.yaml"


@functools.cache
def cache_folder() -> Path:
    """The folder for what can be made again: conda, built tools, downloads and compiled code."""
    usual = Path(os.environ.get("QBF_GALLERY_CACHE") or platformdirs.user_cache_path("qbf-gallery"))
    for folder in (usual, Path(".snakemake", "qbf-gallery")):
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder.absolute()
    return Path(tempfile.mkdtemp(prefix="qbf-gallery-"))
