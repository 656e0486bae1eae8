"""The package as users get it, and the tutorials as they are written."""

import hashlib
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from qbf_gallery.generators import registry
from qbf_gallery.locations import ROOT
from tests.lab import Lab


def install(source, folder):
    """A new environment with the package alone; its dependencies are borrowed from ours."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([folder / "bin" / "python", *pip, source], check=True, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT], check=True)
    return install(next(folder.glob("*.whl")), folder / "venv")


def shell(lab, installed, script, before=(), **variables):
    variables = lab.environment(PATH=f"{installed}/bin:/usr/bin:/bin", **variables)
    done = subprocess.run(
        [*before, "bash", "-exc", script], cwd=lab.folder, env=variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def follow(page, lab, installed, before=()):
    """Write each YAML block to the file that its first line names, and run each shell block."""
    printed = []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE):
        if language == "yaml":
            lab.write(text.split()[1], text)
        else:
            printed.append(shell(lab, installed, text, before))
    return printed


def generate(lab, families, sizes):
    for made in (made for family in families for made in registry.generate(family, sizes, {}, 1, 1)):
        lab.write(f"formulas/{made.family}/{made.name}", made.data)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def test_the_demo_is_run_archived_and_used_elsewhere(installed, tmp_path):
    organiser, reviewer = Lab(tmp_path / "organiser"), Lab(tmp_path / "reviewer")
    organiser.folder.mkdir()
    before = contents(installed)
    printed = shell(organiser, installed, "qbf-gallery run; qbf-gallery run -- archive", TOKEN="s3cr3t-t0ken")
    assert contents(installed) == before
    organiser.results = organiser.folder / "results" / "demo"
    summary = organiser.summary()
    assert summary["unfinished"] == []
    assert [(own["tracks"], own["evidence"]) for own in summary["discrepancies"]] == [
        (["pitfall"], "a validated certificate")
    ]
    assert organiser.by("solver", "verdict", track="pitfall") == {"qute": "wrong", "qfun": "confirmed"}
    for track in summary["tracks"]:
        assert f"Track {track}" in printed
        assert "error" not in {row["status"] for row in organiser.table(track=track)}, track
    assert "True" in organiser.by("formula", "certified", "certificates", "proofs").values()

    reviewer.script("solver", "exit 0")
    shutil.move(organiser.results / "archive.tar.zst", reviewer.folder)
    shutil.rmtree(organiser.folder)
    script = """qbf-gallery verify archive.tar.zst
        qbf-gallery reproduce archive.tar.zst --track pcnf --sample 2
        qbf-gallery extend archive.tar.zst --solver mine --command './solver {input}' --track pcnf"""
    printed = shell(reviewer, installed, script, QBF_GALLERY_CACHE=str(tmp_path / "empty"))
    assert "NOT checked" not in printed
    assert "of 16 runs, 0 gave another answer" in printed
    assert re.search(r"\n +\d+  mine +0 ", printed)
    assert not (tmp_path / "empty" / "conda").exists()


def test_from_a_git_address_to_a_ranking_by_the_readme(tmp_path, real_tool):
    lab = Lab(tmp_path / "work")
    lab.script("mine/my-solver", f'exec {real_tool("rareqs")} "$1"')
    installed = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    shell(lab, installed, "qbf-gallery init mine")
    edition = Path(lab.folder, "mine", "edition.yaml")
    edition.write_text(
        edition.read_text().replace("# my-solver:", "my-solver:").replace("caqe]  # add", "caqe, my-solver] #")
    )
    printed = shell(lab, installed, "cd mine; qbf-gallery tools check my-solver; qbf-gallery run edition.yaml")
    assert set(re.findall(r"\n +[123]  (\S+)", printed)) == {"depqbf", "caqe", "my-solver"}


def test_the_authors_tutorial(installed, lab, real_tool):
    generate(lab, ["EQ", "TRUEPARITY"], [2, 3, 4, 5])
    solve = f'exec {real_tool("depqbf")} "$1"'
    lab.script("old/solver", solve)
    lab.script("new/solver", f'grep -q "^p cnf 15 " "$1" && sleep 1; {solve}')
    assert re.search(r"slower.*EQ/EQ-005|EQ/EQ-005.*slower", follow("docs/tutorials/author.md", lab, installed)[-1])


def test_the_organisers_and_the_reviewers_tutorials(installed, slurm, tmp_path, real_tool):
    organiser, reviewer = Lab(tmp_path / "organiser"), Lab(tmp_path / "reviewer")
    generate(organiser, ["EQ", "TRUEPARITY"], [7, 8, 9, 10])
    solve = f'exec {real_tool("depqbf")} "$1"'
    for entry, body in (("alpha", solve), ("beta", f'[ $(wc -l < "$1") -gt 15 ] && exit 10; {solve}')):
        organiser.script(f"entries/{entry}/run.sh", 'exec "$(dirname "$0")/bin/solver" "$1"')
        organiser.script(f"entries/{entry}/bin/solver", body)
    shutil.copy(real_tool("rareqs"), organiser.folder / "beta-fixed")
    shutil.copy(real_tool("depqbf"), organiser.folder / "entries/alpha/bin/solver")
    first, shrunk, fixed, rerun, rehearsed, _ = follow(
        "docs/tutorials/organiser.md", organiser, installed, slurm.inside(organiser.folder)
    )
    assert re.search(r"beta .* disqualified", first)
    assert "beta says sat" in shrunk
    assert "disqualified" not in fixed + rerun
    assert '"podium"' in rehearsed and '"best_place"' in rehearsed

    reviewer.script("solver", solve)
    shutil.move(organiser.folder / "gallery.tar.zst", reviewer.folder)
    shutil.rmtree(organiser.folder)
    verified, reproduced, extended, _ = follow("docs/tutorials/reviewer.md", reviewer, installed)
    assert "verifies" in verified
    assert "of 18 runs, 0 gave another answer" in reproduced
    assert re.search(r"\n +\d  mine +6 ", extended)
