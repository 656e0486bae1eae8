"""Comparisons, fragments, grids and archives, when more than one thing has changed."""

import stat
import subprocess
import zipfile

import pandas as pd
import pytest

from qbf_gallery import cli
from qbf_gallery.edition.loading import load
from qbf_gallery.edition.resolved import resolve
from qbf_gallery.errors import InputError
from qbf_gallery.sets.archives import entries
from qbf_gallery.sets.topping_up import Announced, topped_up
from qbf_gallery.verdicts.own_results import _without_comments
from tests.lab import HONEST
from tests.sets.test_sources import tar_of, zip_of
from tests.sets.test_topping_up import Select, family, first_that_fit


def test_a_tar_file_that_ends_in_a_zip_file_is_a_tar_file(lab):
    path = lab.write("a.tar", tar_of({"f.qdimacs": b"", "more.zip": zip_of({"inner": b""})}))
    assert [entry.name for entry in entries(path)] == ["f.qdimacs", "more.zip"]


def test_a_grid_is_withdrawn_from_one_track(lab):
    tools = {"s": {"command": "./s {k}", "grid": {"k": ["0.10", "1e-3"]}}, "t": {"command": "./t"}}
    track = load(lab.contest(tools, withdrawn={"s": "too slow"}).path).tracks["main"]
    assert (track.solvers, list(track.withdrawn)) == (["t"], ["s k=0.10", "s k=1e-3"])


def test_a_place_is_filled_after_a_top_up():
    formulas = family("a", 10)
    announced = Announced("", 2, "", {f.name: f.input for f in formulas[:4]}, [f.input for f in formulas])
    changes = topped_up(announced, formulas[1:], Select(count=2, solvers=["probe"]), first_that_fit)
    assert sum(change["included"] for change in changes) == 4


def test_an_exported_certificate_has_no_comments(lab):
    circuit = b"aag 1 1 0 1 0\n2\n2\ni0 1\no0 2\n"
    assert _without_comments(lab.write("certificate.aig", circuit + b"c\nby a rival\n")) == circuit + b"c\n"


def test_an_earlier_build_keeps_its_statistics_and_a_fragment_is_judged_after_conversion(lab, monkeypatch):
    lab.formulas(1, 1)
    lab.write("formulas/x/ea.qcir", "#QCIR-G14\nexists(1)\nforall(2)\noutput(4)\n3 = and(1, 2)\n4 = xor(3, 2)\n")
    keys = {"statistics": {"result": r"n=(\d+)"}, "accepts": {"blocks": "..2"}}
    lab.contest({"mine": lab.script("mine", f"echo n=11; {HONEST}", **keys)}).run()
    assert lab.by("status", "cause")["skipped"] == "not accepted: blocks is 3 once converted"
    lab.contest({"mine": lab.script("mine", f"echo n=22; {HONEST}", **keys)}, repetitions=2).run()
    monkeypatch.chdir(lab.folder)
    seen = []
    monkeypatch.setattr("qbf_gallery.report.terminal.summary", lambda *_: "")
    monkeypatch.setattr("qbf_gallery.report.imported.write_runs_report", lambda _, runs, *a, **k: seen.append(runs))
    compare = ["--compare", "mine@previous", "mine", "--by", "result", "--time-limit", "15"]
    assert cli.main(["report", "results/test/tracks/main", "--out", "out", *compare]) == 0
    runs = pd.concat(seen)
    assert runs.groupby("solver")["result"].mean().to_dict() == {"mine": 22, "mine@previous": 11}
    assert set(runs.loc[runs["status"] == "solved", "time_limit"]) == {15}


def test_a_zip_file_keeps_its_links(lab):
    link = zipfile.ZipInfo("solver")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    lab.write("a.zip", zip_of({link: b"bin/real", "bin/real": b"#!/bin/sh\nexit 10\n"}))
    program = resolve(lab.contest({"s": {"archive": "a.zip", "command": "./solver {input}"}}).path).program("s")
    assert subprocess.run(program.argv, check=False).returncode == 10


def test_a_seed_in_a_variable_is_refused(lab):
    with pytest.raises(InputError, match="filled in only in commands"):
        load(lab.contest({"s": {"command": "./s", "variables": {"SEED": "{seed}"}}}).path)


def test_a_preprocessors_grid_has_columns_and_a_void_formula_is_not_reproduced(lab):
    lab.formulas(1, 1)
    lab.script("p", 'cp "$1" "$2"')
    pre = {"command": "./p {input} {output} {k}", "role": "preprocessor", "grid": {"k": ["0.10", "1e-3"]}}
    track = {"kind": "preprocessor", "set": "all", "solvers": "s", "preprocessors": "p"}
    rulings = [{"formula": "f0", "void": True, "reason": "faulty"}]
    lab.edition(tools={"s": lab.script("s", HONEST), "p": pre}, tracks={"main": track}, rulings=rulings)
    lab.run(report=True)
    assert lab.by("solver", "k") == {"s": "", "s after p k=0.10": "0.10", "s after p k=1e-3": "1e-3"}
    assert "2 runs of p k=0.10, p k=1e-3" in lab.command("export", "--author", "p", "-o", "p.tar.gz")
    lab.command("archive", "-o", "a.tar.zst")
    assert "The ranking" in lab.command("reproduce", "a.tar.zst", "--name", "again")
    assert set(pd.read_csv(lab.folder / "results/again/tracks/main/runs.csv")["formula"]) == {"family1/f1.qdimacs"}


def test_a_stage_is_replayed_with_its_seed_and_an_invalid_certificate_fails_the_gate(lab):
    lab.formulas(1, 0)
    lab.script("p", 'cp "$1" "$2"; if [ "$3" = 2 ]; then printf "p cnf 3 1\\ne 1 2 3 0\\n1 2 3 0\\n" > "$2"; fi')
    lab.script("piped", 'grep "^p cnf"; exit 0')
    lab.script("proving", f'echo nonsense > "$2"; {HONEST}')
    tools = {
        "p": {"command": "./p {input} {output} {seed}", "role": "preprocessor"},
        "piped": {"command": "./piped"},
        "both": {"stages": ["p", "piped"]},
        "mine": lab.script("mine", HONEST, certificate="./proving {input} {certificate}"),
    }
    proofs = {"kind": "certification", "set": "all", "solvers": "mine"}
    lab.edition(tools=tools, tracks={"main": {"set": "all", "solvers": "both", "repetitions": 2}, "proofs": proofs})
    printed = lab.command("run", "--fail-on", "invalid", "--", "--omit-from", "write_report", status=1)
    assert "track proofs has invalid certificates: mine 1" in printed
    assert "p cnf 3 1" in lab.command("replay", lab.by("repetition", "log")["2"])
    assert "Exit code 10" in lab.command("replay", lab.table(track="proofs")[0]["log"])
