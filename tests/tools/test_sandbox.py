"""What a run can and cannot do. Everything that it is kept from is set up here."""

import contextlib
import os
import random
import shutil
import socket
import subprocess
import sys

import pytest

from qbf_gallery.execute.single import single_runs
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.resolving import Resolver
from tests.lab import TRUE


def runs(lab, body, count=1, hidden=(), others=None, **keys):
    tools = {"s": lab.script("entries/s/run.sh", body, **keys), **(others or {})}
    resolver = Resolver({n: Tool.model_validate(tool) for n, tool in tools.items()}, lab.folder, hidden=hidden)
    with single_runs() as executor:
        return [executor.run(resolver.program("s"), TRUE.encode(), "qdimacs", 30) for _ in range(count)]


def printed(result):
    return result.log.decode().partition("[standard error]")[0].splitlines()[1:]


def test_a_run_changes_nothing_outside_and_leaves_nothing_for_the_next(lab):
    lab.write("precious", "mine")
    lab.write("entries/s/notes", "clean\n")
    places = f'"$D/notes" "$D/new" {lab.folder}/new /tmp/{lab.folder.name} /dev/shm/{lab.folder.name} ../new'
    body = f"""
        D=$(dirname "$0")
        cat {places} 2>&-; ipcs -m | grep -c 0x
        for f in {places}; do echo dirty >> "$f" || exit 1; done
        ipcmk -M 100 >&-; rm {lab.folder}/precious; mkdir "$D/folder" && mv "$D/notes" "$D/folder" && exit 10"""
    assert [printed(result) for result in runs(lab, body, 3)] == [["clean", "0", "[sat]"]] * 3
    assert sorted(path.name for path in lab.folder.rglob("*")) == ["entries", "notes", "precious", "run.sh", "s"]
    assert (lab.folder / "entries/s/notes").read_text() == "clean\n"
    assert not os.path.exists(f"/tmp/{lab.folder.name}")


def test_the_systems_folders_are_read_only_and_a_run_has_no_privileges(lab):
    body = """
        for d in /etc /usr/bin /sys /proc/sys/kernel/hostname; do test -w $d && echo $d; done
        grep CapEff /proc/$$/status; exit 10"""
    assert printed(runs(lab, body)[0]) == ["CapEff:\t0000000000000000", "[sat]"]


@pytest.mark.parametrize("sandbox", [True, False])
def test_other_processes_and_the_network_are_out_of_reach(lab, sandbox):
    sleeper = subprocess.Popen([sys.executable, "-IS", "-c", "input()"], stdin=subprocess.PIPE)
    with sleeper, socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"bash -c 'exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        body = f"kill -0 {sleeper.pid} && echo process; {connect} && echo network; exit 10"
        (result,) = runs(lab, body, sandbox=sandbox)
        sleeper.communicate(b"\n")
    assert [line for line in printed(result) if line != "[sat]"] == ([] if sandbox else ["process", "network"])


def test_a_run_cannot_end_its_supervisor(lab):
    assert runs(lab, "for s in KILL TERM INT STOP; do kill -$s $PPID; done; exit 10")[0].answer == "sat"


def test_results_sets_and_other_entries_are_hidden_and_the_run_is_not_blamed(lab):
    for name in ("results/e/runs.csv", "formulas/a.qdimacs", "answers.csv", "entries/t/secret"):
        lab.write(name, "secret\n")
    lab.write("entries/s/own", "own\n")
    (lab.folder / "entries/s/link").symlink_to("../../answers.csv")
    body = f"cd {lab.folder}; cat results/e/runs.csv formulas/* answers.csv entries/t/* entries/s/link entries/s/own"
    hidden = [lab.folder / name for name in ("results", "formulas", "answers.csv")]
    others = {"t": lab.script("entries/t/run.sh", "echo secret")}
    (result,) = runs(lab, body, hidden=hidden, others=others)
    assert printed(result) == ["own"]
    assert "the sandbox hid" in result.not_final
    (result,) = runs(lab, f"cat {lab.folder}/entries/t/secret; exit 10", others=others, files="entries/t/secret")
    assert (printed(result), result.not_final) == (["secret", "[sat]"], "")


def test_what_a_run_writes_beside_its_scratch_folder_counts_against_its_quota(lab, monkeypatch):
    monkeypatch.setattr("qbf_gallery.execute.single._QUOTA_MIB", 2)
    (result,) = runs(lab, 'head -c 5000000 /dev/zero > "$(dirname "$0")/big"; sleep 20')
    assert "scratch space" in result.cause


def test_a_run_finds_its_files_however_it_names_them(lab):
    for name in ("a/one", "a/b/two", "plugins/x.so", "plugins/y.so", "ä b,c:d/three", "a/four", "a/five"):
        lab.write(f"entries/s/{name}", os.path.basename(name) + "\n")
    (lab.folder / "entries/s/deep").symlink_to("a/b")
    body = """
        D=$(dirname "$0"); ln -s "$D/a" mine; cat mine/four
        cd "$D"; cat deep/../one "$D/deep/two" plugins/*.so ./*:*/three /proc/self/cwd/a/five
        find a -name two; exit 10"""
    expected = ["four", "one", "two", "x.so", "y.so", "three", "five", "a/b/two", "[sat]"]
    assert [printed(result) for result in runs(lab, body, 2)] == [expected] * 2


def test_a_signal_that_interrupts_a_watched_call_is_not_the_solvers_failure(lab):
    """The shell does not restart a call that a child's end has interrupted."""
    results = runs(lab, 'true & true & grep -q cnf "$1" && exit 10', 150)
    assert {result.answer for result in results} == {"sat"}


@pytest.mark.parametrize("seed", [1, 2, 4, 5, 30])
def test_a_sandbox_answers_like_the_real_folder(lab, seed):
    """On a random tree with links, random commands print what they print on a copy of it outside any sandbox."""
    chance = random.Random(seed)

    def some_path(names="abc"):
        return "/".join(chance.choices(names, k=chance.randint(1, 3)))

    tree = lab.folder / "entries/s/x/y/z"
    tree.mkdir(parents=True)
    for number in range(25):
        with contextlib.suppress(OSError):
            path = tree / some_path()
            path.parent.mkdir(parents=True, exist_ok=True)
            if (kind := chance.choice(["folder", "link", "file"])) == "folder":
                path.mkdir()
            elif kind == "link":
                path.symlink_to(some_path())
            else:
                path.write_text(f"{number}\n")
    shutil.copytree(lab.folder / "entries", lab.folder / "copy", symlinks=True)
    forms = ["cat {}", "cat {}", "ls {}", "ls -Fd {}", "readlink {}", "(cd {} && ls -F)", "echo {}/*", "find {} | sort"]
    forms += ["echo more >> {}", "echo new > {}", "mkdir {}", "rm {}", "mv {} moved", "ln -s a {}"]
    paths = (some_path("abc") + chance.choice(["", "", "", "/", "/../a", "/../b"]) for _ in range(60))
    lines = [f"{chance.choice(forms).format(path)}; echo $?" for path in paths]
    body = "\n".join(["exec 2>/dev/null", 'cd "$(dirname "$0")/x/y/z"', *lines, "exit 10"])
    real = subprocess.run(
        ["sh", lab.write("copy/s/run.sh", body)], capture_output=True, text=True, env={"LANG": "C.UTF-8"}
    )
    assert [printed(result)[:-1] for result in runs(lab, body, 2)] == [real.stdout.splitlines()] * 2
