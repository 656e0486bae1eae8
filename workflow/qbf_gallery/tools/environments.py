"""The tools' conda environments. Snakemake builds them, by default in the user's cache, for all editions to share.

Where Snakemake puts an environment is its own business. A job that runs inside the environment adopts it, which
leaves a link under a name of ours. All other code goes through that link, and needs neither Snakemake nor conda.
"""

import contextlib
import fcntl
import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from qbf_gallery.errors import GalleryError
from qbf_gallery.files import read_json, replacing, write_json
from qbf_gallery.locations import ROOT, cache_folder
from qbf_gallery.tools import conda

# This file lies inside the environment, so that it goes when the environment is deleted or built anew.
_ACTIVATION = ".qbf-gallery-activation.json"


def environments_folder() -> Path:
    chosen = os.environ.get("SNAKEMAKE_CONDA_PREFIX")
    return (Path(os.path.expandvars(chosen)).expanduser() if chosen else cache_folder() / "envs").resolve()


def recipe(file: Path) -> bytes:
    """All that decides what an environment holds."""
    parts = [file.with_suffix(".post-deploy.sh"), file.with_suffix(".linux-64.pin.txt"), file]
    return b"".join(part.read_bytes() for part in parts if part.is_file())


def prefix(file: Path) -> Path:
    """The link to the environment. Its name is known before the environment is built."""
    return environments_folder() / f"recipe-{hashlib.sha256(recipe(file)).hexdigest()[:20]}"


def is_built(file: Path) -> bool:
    return (prefix(file) / _ACTIVATION).exists()


def activation(file: Path) -> dict[str, str]:
    """The variables that activating the built environment sets, apart from PATH and conda's own."""
    link = prefix(file)
    return {name: value.replace("$CONDA_PREFIX", str(link)) for name, value in read_json(link / _ACTIVATION).items()}


def adopt(file: Path) -> None:
    """Link to the environment that Snakemake has built from `file`, and activated for the present job."""
    active = os.environ.get("CONDA_PREFIX", "")
    folder = environments_folder()
    # Without `--sdm conda`, a job inherits whichever environment the user has active.
    if not active or Path(active).resolve().parent != folder:
        raise GalleryError(
            f"the environment of {file} is not active in this job; "
            f"start Snakemake with `--sdm conda --conda-prefix {folder}`, or use `qbf-gallery run`"
        )
    write_json(Path(active, _ACTIVATION), _set_by_activation(active), indent=1)
    with replacing(prefix(file)) as link:
        link.symlink_to(Path(active).resolve().name)


def _set_by_activation(active: str) -> dict[str, str]:
    """The variables that name the environment. A search path loses the folders that lie outside it."""
    variables = {}
    for name, value in os.environ.items():
        if active in value and name != "PATH" and not name.startswith("CONDA"):
            parts = [part for part in value.split(":") if active in part or not part.startswith("/")]
            variables[name] = ":".join(parts).replace(active, "$CONDA_PREFIX")
    return variables


def has_conda() -> bool:
    return conda.is_installed()


def offer_conda() -> None:
    """Let the present Snakemake build environments, with the user's conda or, if there is none, with ours."""
    os.environ["QBF_GALLERY_PYTHON"] = sys.executable
    if conda.user_has_one():
        return
    if not conda.is_installed():
        with _lock():
            conda.install()
    conda.put_first(os.environ)


@contextlib.contextmanager
def _lock() -> Iterator[None]:
    with (cache_folder() / "envs.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def build(files: Iterable[Path]) -> None:
    """Build and adopt the environments that are missing, with our conda and outside any edition."""
    wanted = sorted({file.absolute() for file in files})
    if all(map(is_built, wanted)):
        return
    with _lock(), tempfile.TemporaryDirectory() as folder:
        # Another process may have built some while this one waited for the lock.
        missing = [file for file in wanted if not is_built(file)]
        if not missing:
            return
        conda.install()
        variables = {
            **os.environ,
            "QBF_GALLERY_PYTHON": sys.executable,
            "QBF_GALLERY_ENVIRONMENTS": "\n".join(map(str, missing)),
            "SNAKEMAKE_CONDA_PREFIX": str(environments_folder()),
        }
        conda.put_first(variables)
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "workflow" / "environments.smk")]
        command += ["--directory", folder, "--workflow-profile", "none", "--profile", "none", "--cores", "1"]
        command += ["--sdm", "conda", "--quiet", "rules", "progress", "host"]
        if subprocess.run(command, env=variables, stdout=sys.stderr.fileno(), check=False).returncode:
            raise GalleryError(f"could not build {', '.join(file.name for file in missing)}; see above")


if __name__ == "__main__":
    adopt(Path(sys.argv[1]))
