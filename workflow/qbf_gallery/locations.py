"""Where the workflow's own files and the user's cache are."""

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
    folder = Path(os.environ.get("QBF_GALLERY_CACHE") or platformdirs.user_cache_path("qbf-gallery")).absolute()
    if not os.access(next(p for p in (folder, *folder.parents) if os.path.exists(p)), os.W_OK):
        folder = Path(".snakemake", "qbf-gallery").absolute()
        if not os.access(".", os.W_OK):
            folder = Path(tempfile.mkdtemp(prefix="qbf-gallery-"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
