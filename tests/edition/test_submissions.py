"""Tools that come as archives."""

import gzip
import re
import subprocess
from pathlib import Path

from qbf_gallery.edition.resolved import resolve
from qbf_gallery.locations import ENVS
from tests.sets.test_sources import tar_of, zip_of


def test_the_roster_is_built_and_checked_in_one_table(lab, real_tool):
    solver = real_tool("depqbf").read_bytes()
    outside = lab.folder / "written-by-a-build"
    build = f'mkdir bin; cp main bin/real; chmod +x bin/real; ln -s "$PWD/bin/real" solver; touch {outside} || true'
    lab.write("good.tar.gz", gzip.compress(tar_of({"good-1.0/main": solver, "good-1.0/build.sh": build.encode()}), 1))
    lab.write("wrong.zip", zip_of({"bin/run": b"#!/bin/sh\nexit 10\n"}))
    lab.write("escaping.tar", tar_of({"../solver": b""}))
    lab.formulas()
    tools = {
        "good": {"archive": "good.tar.gz", "build": "sh build.sh", "command": "solver {input}", "author": ["A", "B"]},
        "wrong": {"archive": "wrong.zip", "command": "bin/run {input}"},
        "broken": {"archive": "wrong.zip", "build": "echo no compiler; false", "command": "bin/run {input}"},
        "escaping": {"archive": "escaping.tar", "command": "./solver {input}"},
        "gone": {"archive": "gone.zip", "command": "./solver {input}", "withdrawn": "at its author's wish"},
    }
    printed = lab.contest(tools).command("tools", "check", "--all", status=1)
    for row in (
        r"good +A, B +passed +6 tries",
        r"wrong +FAILED +qdimacs, false: answered sat",
        r"broken +FAILED +its build exited with 1",
        r"escaping +FAILED +escaping.tar is refused",
        r"gone +withdrawn +at its author's wish",
        "3 of 5 tools failed",
    ):
        assert re.search(row, printed), printed
    assert not outside.exists()

    built = {path: path.stat().st_mtime_ns for path in lab.folder.glob(".built/*")}
    resolved = resolve(lab.path)
    assert "no compiler" in resolved.missing["tools", "broken"]
    assert {path: path.stat().st_mtime_ns for path in lab.folder.glob(".built/*")} == built
    own = resolved.program("wrong").tracked()
    assert str(lab.folder / "good.tar.gz") in own.hidden
    assert any(resolved.program("good").argv[0].startswith(folder) for folder in own.rivals)


def test_a_build_has_the_compiler_of_its_environment(lab, real_tool):
    real_tool("depqbf")
    lab.write("mine.tar", tar_of({"mine/main.c": b"int main(void) { return 10; }"}))
    build = 'command -v "$CC" > compiler; "$CC" -o mine main.c'
    tool = {"archive": "mine.tar", "build": build, "command": "mine {input}", "environment": str(ENVS / "depqbf.yaml")}
    program = resolve(lab.contest({"mine": tool}).path).program("mine")
    assert subprocess.run(program.argv, check=False).returncode == 10
    assert Path(program.argv[0]).with_name("compiler").read_text().startswith(program.variables["CONDA_PREFIX"])
