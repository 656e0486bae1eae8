"""A conda of our own, in the user's cache. Snakemake needs a real one to build the tools' environments."""

import os
import shutil
import sys
from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from qbf_gallery.errors import GalleryError
from qbf_gallery.locations import cache_folder

_PACKAGES = ["conda 26.7.*", "python 3.12.*"]
# A shell in which a conda is active has variables and functions whose names start like this.
_ACTIVE = (
    *("CONDA_PREFIX", "CONDA_SHLVL", "CONDA_DEFAULT_ENV", "CONDA_EXE", "CONDA_PYTHON_EXE"),
    *("_CONDA", "_CE_", "BASH_FUNC_conda"),
)


def _home() -> Path:
    return cache_folder() / "conda"


def is_installed() -> bool:
    return (_home() / ".installed").exists()


def user_has_one() -> bool:
    return shutil.which("conda") is not None or "BASH_FUNC_conda%%" in os.environ


def install() -> None:
    """Install it unless it is there. The caller holds the lock on the environments."""
    if is_installed():
        return
    import asyncio

    print("Installing conda (once) ...", file=sys.stderr)
    shutil.rmtree(_home(), ignore_errors=True)
    try:
        with ThreadPoolExecutor(1) as pool:  # Snakemake calls us from within its own event loop
            pool.submit(asyncio.run, _download()).result()
    except Exception as error:  # rattler's errors share no base class
        raise GalleryError(f"conda could not be installed from conda-forge; is the network up? {error}") from error
    (_home() / ".condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
    (_home() / ".installed").touch()


async def _download() -> None:
    import rattler

    downloads = cache_folder() / "bootstrap"
    records = await rattler.solve(
        ["conda-forge"],
        _PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, _home(), cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)


def put_first(variables: MutableMapping[str, str]) -> None:
    """Change a process's variables so that `conda` means ours, and one that the user has active plays no part."""
    for name in list(variables):
        if name.startswith(_ACTIVE):
            del variables[name]
    variables.update(
        PATH=f"{_home() / 'condabin'}{os.pathsep}{variables.get('PATH', os.defpath)}",
        CONDA_PKGS_DIRS=str(cache_folder() / "packages"),
        CONDA_REGISTER_ENVS="false",
        CONDA_NUMBER_CHANNEL_NOTICES="0",
    )
