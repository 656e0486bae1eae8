"""A conda of our own, in the user's cache. Snakemake needs a real one to build the tools' environments."""

import os
import shlex
import shutil
import sys
from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from qbf_gallery.errors import GalleryError
from qbf_gallery.files import replacing
from qbf_gallery.locations import cache_folder

_PACKAGES = ["conda 26.7.*", "python 3.12.*"]
# A shell in which a conda is active has variables and functions whose names start like this.
_ACTIVE = (
    *("CONDA_PREFIX", "CONDA_SHLVL", "CONDA_DEFAULT_ENV", "CONDA_EXE", "CONDA_PYTHON_EXE"),
    *("_CONDA", "_CE_", "BASH_FUNC_conda"),
)
# Conda has no option to leave the user's .condarc unread, so it is given another home folder. The pip that conda calls
# for an environment file's `pip:` section must still find the user's mirror.
_LAUNCHER = """#!/bin/sh
for file in "${{XDG_CONFIG_HOME:-$HOME/.config}}/pip/pip.conf" "$HOME/.pip/pip.conf"; do
    [ -f "$file" ] && export PIP_CONFIG_FILE="${{PIP_CONFIG_FILE:-$file}}"
done
export NETRC="${{NETRC:-$HOME/.netrc}}"
unset CONDARC XDG_CONFIG_HOME
HOME={home}/empty-home exec {home}/bin/conda "$@"
"""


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


def _launcher() -> Path:
    """The `conda` that goes on PATH. It is written unless it is up to date."""
    path = _home() / "launcher" / "conda"
    text = _LAUNCHER.format(home=shlex.quote(str(_home())))
    if not path.exists() or path.read_text() != text:
        (_home() / "empty-home").mkdir(exist_ok=True)
        with replacing(path) as partial:
            partial.write_text(text)
            partial.chmod(0o755)
    return path


def put_first(variables: MutableMapping[str, str]) -> None:
    """Change a process's variables so that `conda` means ours, and one that the user has active plays no part."""
    for name in list(variables):
        if name.startswith(_ACTIVE):
            del variables[name]
    variables.update(
        PATH=f"{_launcher().parent}{os.pathsep}{variables.get('PATH', os.defpath)}",
        CONDA_PKGS_DIRS=str(cache_folder() / "packages"),
        CONDA_REGISTER_ENVS="false",
        CONDA_NUMBER_CHANNEL_NOTICES="0",
    )
