"""The catalogue's recipes: what they keep of earlier releases, and where they fetch their sources."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from qbf_gallery.errors import GalleryError
from qbf_gallery.files import read_json
from qbf_gallery.locations import ENVS
from qbf_gallery.tools import environments, recipes
from qbf_gallery.tools.model import catalogue
from qbf_gallery.tools.resolving import Resolver
from tests.lab import TRUE

# Stores of format 1 hold runs under these identities.
FORMAT_1_IDENTITIES = {
    "bloqqer": "63547b8b15af3e024612",
    "caqe": "3ec1bb2b9de5340c7ed5",
    "cvc5": "07a8fb28ce7cd855b4ff",
    "depqbf": "9fb26ff971ef3ac4c6c3",
    "nenofex": "8be7d2ba024b04251260",
    "qfun": "1d1252694c4afa3836b6",
    "qute": "bce87df60799a0fd047f",
    "rareqs": "b34e830c57798791571c",
    "z3": "5921833cead4408f4d92",
}


def copy_recipe(source, folder):
    for suffix in (".yaml", ".post-deploy.sh"):
        shutil.copy(source.with_suffix(suffix), folder / f"environment{suffix}")
    return folder / "environment.yaml"


@pytest.fixture
def archived(tmp_path):
    """CAQE's recipe as an archive of format 1 holds it."""
    return copy_recipe(Path(__file__).parent / "format-1-recipes" / "caqe.yaml", tmp_path)


def test_catalogue_tools_keep_the_identities_of_their_stored_runs(tmp_path):
    resolver = Resolver(catalogue(), tmp_path)
    assert {name: resolver.program(name).identity for name in FORMAT_1_IDENTITIES} == FORMAT_1_IDENTITIES


def test_an_edited_recipe_continues_nothing(tmp_path):
    copy = copy_recipe(ENVS / "depqbf.yaml", tmp_path)
    assert recipes.build_hash(copy) == recipes.build_hash(ENVS / "depqbf.yaml")
    script = copy.with_suffix(".post-deploy.sh")
    script.write_text(script.read_text().replace("-O3", "-O0"))
    assert recipes.build_hash(copy) != recipes.build_hash(ENVS / "depqbf.yaml")


def test_an_archived_recipe_is_replaced_by_the_one_that_continues_it(archived):
    assert recipes.revive(archived) == ENVS / "caqe.yaml"


def test_an_archived_recipe_that_its_organiser_edited_still_fetches_its_sources(archived, tmp_path):
    script = archived.with_suffix(".post-deploy.sh")
    script.write_text(script.read_text() + 'touch "$CONDA_PREFIX/edited"\n')
    assert recipes.revive(archived) == archived
    variables = {**os.environ, "QBF_GALLERY_PYTHON": sys.executable, "CONDA_PREFIX": str(tmp_path)}
    subprocess.run(["bash", script], env=variables, check=True)
    assert (tmp_path / "bin" / "caqe").exists()
    assert (tmp_path / "edited").exists()


def test_sources_come_from_the_mirror_in_pip_conf_and_must_have_their_hash(tmp_path):
    page = tmp_path / "mirror" / "solver-sources"
    page.mkdir(parents=True)
    release = page / "solver_sources-1.0.tar.gz"
    with tarfile.open(release, "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("solver_sources-1.0/solver.c"), io.BytesIO())
    (page / "index.html").write_text(f'<a href="{release.name}">{release.name}</a>')
    (tmp_path / "pip").mkdir()
    (tmp_path / "pip" / "pip.conf").write_text(f"[global]\nindex-url = {page.parent.as_uri()}\nextra-index-url =\n")
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}

    def fetch(sha256):
        command = [sys.executable, "-m", "qbf_gallery.tools.release", "solver-sources==1.0", sha256, tmp_path / "out"]
        return subprocess.run(
            command, env=variables | {"XDG_CONFIG_HOME": str(tmp_path)}, capture_output=True, text=True, check=False
        )

    assert "error: Hash mismatch" in fetch("0" * 64).stderr
    assert not (tmp_path / "out" / "solver.c").exists()
    assert fetch(hashlib.sha256(release.read_bytes()).hexdigest()).returncode == 0
    assert (tmp_path / "out" / "solver.c").exists()


def test_an_environment_that_the_user_has_active_is_not_adopted(tmp_path, monkeypatch):
    monkeypatch.setenv("SNAKEMAKE_CONDA_PREFIX", str(tmp_path / "envs"))
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "miniforge"))
    with pytest.raises(GalleryError, match="--sdm conda"):
        environments.adopt(ENVS / "z3.yaml")
    assert not environments.is_built(ENVS / "z3.yaml")


def test_an_environment_is_built_whatever_the_users_condarc_says(tmp_path, monkeypatch):
    (tmp_path / "conda").mkdir()
    (tmp_path / "conda" / ".condarc").write_text(
        f"channels: [{(tmp_path / 'gone').as_uri()}]\npinned_packages: [tzdata=1]"
    )
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("SNAKEMAKE_CONDA_PREFIX", str(tmp_path / "envs"))
    file = tmp_path / "zones.yaml"
    file.write_text("channels: [conda-forge]\ndependencies: [tzdata]\n")
    environments.build([file])
    assert environments.prefix(file).parent == tmp_path / "envs"
    assert (environments.prefix(file) / "share" / "zoneinfo" / "UTC").exists()

    shutil.rmtree(environments.prefix(file).resolve())
    assert not environments.is_built(file)


@pytest.mark.parametrize("file", sorted(ENVS.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_recipe_pins_every_package_that_its_environment_holds(file):
    environments.build([file])
    packages = map(read_json, (environments.prefix(file) / "conda-meta").glob("*.json"))
    held = [f"{package['name']}={package['version']}={package['build']}" for package in packages]
    assert sorted(yaml.safe_load(file.read_text())["dependencies"]) == sorted(held)


def test_caqe_runs_on_a_system_whose_libraries_cannot_load_it(tmp_path, real_tool):
    released = real_tool("caqe")
    built, prefix = released.parents[1], tmp_path / "environment"
    prefix.mkdir()
    for name in ("lib", "x86_64-conda-linux-gnu"):
        (prefix / name).symlink_to(built / name)
    # A C++ library that cannot be loaded stands in for one that is too old.
    (tmp_path / "libstdc++.so.6").touch()
    (tmp_path / "true.qdimacs").write_text(TRUE)
    old_system = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    variables = {
        "QBF_GALLERY_PYTHON": sys.executable,
        "CONDA_PREFIX": str(prefix),
        "PATH": f"{built}/bin:/usr/bin:/bin",
    }
    subprocess.run(["bash", ENVS / "caqe.post-deploy.sh"], env=old_system | variables, check=True)

    caqe = prefix / "bin" / "caqe"
    assert subprocess.run([caqe, tmp_path / "true.qdimacs"], env=old_system, check=False).returncode == 10
    loaded = subprocess.check_output([caqe], env={"LD_TRACE_LOADED_OBJECTS": "1"}, text=True)
    libraries = [word for word in loaded.split() if word.startswith("/")]
    assert any(library.endswith("libc.so.6") for library in libraries)
    assert all(library.startswith(str(prefix)) for library in libraries)
