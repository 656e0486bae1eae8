"""The package as users get it, and the tutorials as they are written."""

import gzip
import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from qbf_gallery.generators import registry
from qbf_gallery.locations import ROOT
from tests.lab import Lab
from tests.sets.test_sources import tar_of, zip_of


def install(source, folder):
    """A new environment with the package alone; its dependencies are borrowed from ours."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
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
    lab.script("solver", solve.replace("$1", "$3"))
    lab.script("next/solver", f'grep -q "^p cnf 15 " "$3" && sleep 1; {solve.replace("$1", "$3")}')
    first, compared, swept, drawn = follow("docs/tutorials/author.md", lab, installed)
    assert "mine passed" in first
    assert re.search(r"slower.*EQ/EQ-005|EQ/EQ-005.*slower", compared)
    assert "mine@previous" in compared
    assert "tuned decay=0.95" in swept
    assert "Report:" in drawn
    assert (lab.folder / "figures/paper/cactus.pdf").read_bytes().startswith(b"%PDF")


def submit(lab, real_tool):
    """The archives that the organiser's tutorial starts from. The first build of beta is wrong."""

    def packed(files):
        return gzip.compress(tar_of(files, mode=0o755), compresslevel=1)

    def formulas(family, sizes):
        return {made.name: made.data for made in registry.generate(family, sizes, {}, 1, 1)}

    def entry(solver, before=""):
        script = f'#!/bin/sh\n{before}\nexec "$(dirname "$0")/bin/solver" "$1"\n'
        return {"run.sh": script.encode(), "bin/solver": real_tool(solver).read_bytes()}

    lab.write("submissions/EQ.zip", zip_of(formulas("EQ", [7, 8]) | {"LICENSE": b"CC0", "__MACOSX/._EQ": b"\0"}))
    lab.write("submissions/parity.tar.gz", packed(formulas("TRUEPARITY", range(5, 11))))
    source = {"alpha-1.0/main": real_tool("depqbf").read_bytes(), "alpha-1.0/build.sh": b"cp main solver\n"}
    lab.write("entries/alpha.tar.gz", packed(source))
    lab.write("entries/beta.tar.gz", packed(entry("depqbf", '[ $(wc -l < "$1") -gt 15 ] && exit 10')))
    lab.write("entries/gamma.zip", zip_of(entry("depqbf")))
    lab.write("beta-fixed.tar.gz", packed(entry("rareqs")))


def test_the_organisers_and_the_reviewers_tutorials(installed, slurm, tmp_path, real_tool):
    organiser, reviewer = Lab(tmp_path / "organiser"), Lab(tmp_path / "reviewer")
    submit(organiser, real_tool)
    solve = f'exec {real_tool("depqbf")} "$1"'
    test_round, sent, fixed, _, appeal, rehearsed, exported = follow(
        "docs/tutorials/organiser.md", organiser, installed, slurm.inside(organiser.folder)
    )
    assert "No tool failed" in test_round
    assert re.search(r"beta .* disqualified", test_round)
    assert "2 runs of beta, and 1 failing" in sent
    assert "beta says sat" in sent
    assert "disqualified" not in fixed + appeal
    assert "gamma is withdrawn" in appeal
    assert "appeal: an overloaded node" in (organiser.folder / "results/gallery/report/index.html").read_text()
    assert '"podium"' in rehearsed and '"best_place"' in rehearsed
    assert "5 formulas" in exported

    reviewer.script("solver", solve)
    shutil.move(organiser.folder / "gallery.tar.zst", reviewer.folder)
    shutil.rmtree(organiser.folder)
    verified, reproduced, extended, _ = follow("docs/tutorials/reviewer.md", reviewer, installed)
    assert "verifies" in verified
    assert "of 15 runs, 0 gave another answer" in reproduced
    assert re.search(r"\n +\d  mine +5 ", extended)
