"""Conda and the tools' environments. Snakemake builds them, in the user's cache, for all editions to share."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from qbf_gallery.errors import GalleryError
from qbf_gallery.locations import ROOT, cache_folder

CONDA = "conda 26.7.*"


def environments_folder() -> Path:
    return (cache_folder() / "envs").resolve()


def recipe(file: Path) -> bytes:
    """All that decides what an environment holds, in the order in which Snakemake hashes it."""
    parts = [file.with_suffix(".post-deploy.sh"), file.with_suffix(".linux-64.pin.txt"), file]
    return b"".join(part.read_bytes() for part in parts if part.is_file())


def prefix(file: Path) -> Path:
    """Where Snakemake puts the environment."""
    folder = environments_folder()
    return folder / f"{hashlib.md5(bytes(folder) + recipe(file), usedforsecurity=False).hexdigest()}_"


def is_built(file: Path) -> bool:
    return prefix(file).is_dir() and prefix(file).with_suffix(".env_setup_done").exists()


def has_conda() -> bool:
    return (cache_folder() / "conda" / ".installed").exists()


@contextlib.contextmanager
def building() -> Iterator[None]:
    """Make conda ready, and keep other editions from building at the same time."""
    with (cache_folder() / "envs.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        home = cache_folder() / "conda"
        if not has_conda():
            _install_conda(home)
        # A conda that the user has active must play no part.
        for name in [n for n in os.environ if n.startswith(("CONDA_PREFIX", "_CONDA", "_CE_", "BASH_FUNC_conda"))]:
            del os.environ[name]
        for name in ("CONDA_SHLVL", "CONDA_DEFAULT_ENV", "CONDA_EXE", "CONDA_PYTHON_EXE"):
            os.environ.pop(name, None)
        os.environ.update(
            PATH=f"{home / 'condabin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            CONDA_PKGS_DIRS=str(cache_folder() / "packages"),
            CONDA_REGISTER_ENVS="false",
            CONDA_NUMBER_CHANNEL_NOTICES="0",
            QBF_GALLERY_PYTHON=sys.executable,
        )
        yield


def _install_conda(home: Path) -> None:
    import asyncio

    import rattler

    async def install() -> None:
        packages = cache_folder() / "bootstrap"
        records = await rattler.solve(
            ["conda-forge"],
            [CONDA, "python 3.12.*"],
            gateway=rattler.Gateway(cache_dir=packages / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, home, cache_dir=packages, show_progress=False)
        shutil.rmtree(packages)

    print("Installing conda (once) ...", file=sys.stderr)
    shutil.rmtree(home, ignore_errors=True)
    try:
        with ThreadPoolExecutor(1) as pool:  # Snakemake calls us from within its own event loop
            pool.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class
        raise GalleryError(f"conda could not be installed from conda-forge; is the network up? {error}") from error
    (home / ".condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
    (home / ".installed").touch()


def build(files: Iterable[Path]) -> None:
    """Build the environments that are missing, outside any edition."""
    missing = sorted({str(file) for file in files if not is_built(file)})
    if not missing:
        return
    with building(), tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "workflow" / "environments.smk")]
        command += ["--directory", folder, "--workflow-profile", "none", "--profile", "none", "--cores", "1"]
        command += ["--sdm", "conda", "--conda-prefix", str(environments_folder()), "--conda-create-envs-only"]
        variables = {**os.environ, "QBF_GALLERY_ENVIRONMENTS": "\n".join(missing)}
        if subprocess.run(command, env=variables, stdout=sys.stderr.fileno(), check=False).returncode:
            raise GalleryError(f"could not build {', '.join(Path(file).name for file in missing)}; see above")
