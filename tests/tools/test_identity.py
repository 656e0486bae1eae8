import shutil

import pytest

from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.resolving import Resolver


def identity(folder, command):
    return Resolver({"s": Tool.model_validate({"command": command})}, folder).program("s").identity


@pytest.mark.parametrize(
    "wrapper",
    [
        'exec "$(dirname "$0")/bin/solver" "$@"',
        'cd "$(dirname "$0")/bin" && ./solver "$@"',
        'HERE=$(dirname "$0"); NAME=solver; $HERE/bin/$NAME "$1"',
        'D=$(dirname "$0"); exec "${SOLVER:-$D/bin/solver}" "$1"',
        'exec "$(dirname "$0")/bin/solv$(echo er)" "$1"',
        '. "$(dirname "$0")/settings"; exec "$(dirname "$0")/$BINARY" "$1"',
        'cd "$(dirname "$0")"; bin/solver "$1" > out.txt; cat out.txt',
        'PATH="$(dirname "$0")/bin:$PATH" solver "$1"',
    ],
)
def test_a_new_binary_behind_the_same_wrapper_is_a_new_tool(lab, wrapper):
    lab.script("entry/run.sh", wrapper)
    lab.script("entry/bin/solver", "exit 10")
    lab.write("entry/settings", "BINARY=bin/solver\n")
    first = identity(lab.folder, "entry/run.sh {input}")
    lab.write("entry/out.txt", "SAT")
    lab.script("entry/another-solver", "exit 0")
    assert identity(lab.folder, "entry/run.sh {input}") == first
    lab.script("entry/bin/solver", "exit 20")
    assert identity(lab.folder, "entry/run.sh {input}") != first


def test_arguments_count_and_the_folder_does_not(lab):
    lab.script("here/solver", "exit 10")
    shutil.copytree(lab.folder / "here", lab.folder / "there")
    assert identity(lab.folder / "here", "./solver {input}") == identity(lab.folder / "there", "./solver {input}")
    assert identity(lab.folder / "here", "./solver {input}") != identity(lab.folder / "here", "./solver -x {input}")


def test_a_python_solvers_modules_count(lab):
    lab.write("main.py", "import search\n")
    lab.write("search.py", "DEPTH = 1\n")
    first = identity(lab.folder, "python3 main.py {input}")
    lab.write("search.py", "DEPTH = 2\n")
    assert identity(lab.folder, "python3 main.py {input}") != first


@pytest.mark.parametrize(
    "keys",
    [
        {"command": "env A=1 mysolver {input}"},
        {"command": "timeout 100 mysolver {input}"},
        {"command": "python3 wrapper.py {input}"},
        {"command": "./wrapper.sh {input}", "variables": {"WHERE": "FOLDER"}},
        {"command": "env --chdir ./elsewhere true {input}"},
    ],
)
def test_a_solver_that_is_reached_indirectly_counts(lab, monkeypatch, keys):
    folder = str(lab.folder / "edition" / "elsewhere")
    lab.write("edition/wrapper.py", "import subprocess, sys\nsubprocess.run(['mysolver', sys.argv[1]])\n")
    lab.script("edition/wrapper.sh", 'exec "$WHERE/mysolver" "$1"')
    if "variables" in keys:
        keys = keys | {"variables": {"WHERE": folder}}
    else:
        monkeypatch.setenv("PATH", folder, prepend=":")
    identities = set()
    for code in (10, 20):
        lab.script("edition/elsewhere/mysolver", f"exit {code}")
        identities.add(Resolver({"s": Tool.model_validate(keys)}, lab.folder / "edition").program("s").identity)
    assert len(identities) == 2


def test_a_package_on_the_python_path_counts(lab):
    tool = Tool.model_validate({"command": "python3 -m package {input}", "variables": {"PYTHONPATH": str(lab.folder)}})
    identities = set()
    for depth in (1, 2):
        lab.write("package/search.py", f"DEPTH = {depth}\n")
        identities.add(Resolver({"s": tool}, lab.folder).program("s").identity)
    assert len(identities) == 2
