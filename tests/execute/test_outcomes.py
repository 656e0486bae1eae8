"""What is the tool's own result, and what is the machine's."""

import itertools
import os
import resource
import subprocess
import sys

import pytest

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute import machine
from qbf_gallery.execute.privacy import Censor
from qbf_gallery.execute.single import single_runs
from qbf_gallery.execute.streams import KEPT, Stream
from qbf_gallery.store.records import pattern_key
from qbf_gallery.tools.model import Tool
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver
from tests.execute.test_fairness import busy_core
from tests.execute.test_supervision import solve
from tests.lab import TRUE, formula


def test_an_unknown_exit_code_is_no_error_and_changes_no_other_identity(lab):
    assert solve(lab, "exit 30", exit_codes={"unknown": 30})[:3] == ("unknown", "", "")
    programs = [
        Resolver({"s": Tool.model_validate({"command": "true", **keys})}, lab.folder).program("s")
        for keys in ({}, {"statistics": {"n": r"(\d)"}}, {"exit_codes": {"unknown": 30}})
    ]
    assert programs[0].exit_codes == {"sat": 10, "unsat": 20}
    assert programs[0].identity == programs[1].identity != programs[2].identity


def test_statistics_come_from_the_whole_output(lab):
    patterns = {"conflicts": r"conflicts: (\d+)", "restarts": r"^restarts (\d+)$", "absent": "absent (.)"}
    body = "echo conflicts: 1; seq 30000; echo conflicts: 22; seq 30000; printf 'restarts 3' >&2; exit 10"
    result = solve(lab, body, statistics=patterns)
    assert b"conflicts: 22" not in result.log
    assert [result.statistics[pattern_key(pattern)] for pattern in patterns.values()] == ["22", "3", ""]


def test_lines_are_read_however_the_output_is_split():
    text = b"c conflicts 123\nSAT calls\nUNSAT\r\nc conflicts 4567"
    for first, second in itertools.combinations(range(len(text)), 2):
        stream = Stream([b"SAT\n", b"UNSAT\n"], [r"conflicts (\d+)"])
        for chunk in (text[:first], text[first:second], text[second:]):
            stream.add(chunk)
        assert (stream.finish(), stream.lines, list(stream.statistics.values())) == (text, {b"UNSAT\n"}, ["4567"])


@pytest.mark.parametrize("private", [b"QQ-1 QQ\nQQ-2", b"/srv/QQ/QQ/file"])
def test_a_secret_is_censored_wherever_the_log_is_cut(tmp_path, private):
    censor = Censor(Program("s", "s", "solver", [], variables={"KEY": "QQ-1 QQ\nQQ-2"}), tmp_path)
    for kept in range(len(private) + 1):
        stream = Stream([], [])
        stream.add(b" " * (KEPT - kept) + private + b" " * 100 + private + b" " * (KEPT - kept))
        assert b"Q" not in censor.stream(stream.finish())


def test_a_kill_for_lack_of_memory_is_not_the_tools_crash(lab, monkeypatch):
    assert machine.memory_kills() >= 0
    monkeypatch.setattr(machine, "memory_kills", itertools.count().__next__)
    result = solve(lab, "kill -KILL $$")
    assert (result.status, result.not_final) == ("memout", "the job or the machine ran out of memory")
    assert not solve(lab, "exit 10").not_final


def test_scratch_in_memory_is_recognised_and_avoided(monkeypatch):
    assert (machine.is_in_memory("/dev/shm"), machine.is_in_memory("/proc")) == (True, False)
    monkeypatch.setattr(machine, "is_in_memory", lambda folder: folder != "/var/tmp")
    for asked, used in (("/tmp", "/var/tmp"), ("/dev/shm", "/dev/shm")):
        monkeypatch.setattr("tempfile.tempdir", asked)
        assert machine.scratch_parent() == used


def test_a_failure_under_a_low_hard_limit_is_not_final(lab):
    code = f"""if True:
        from pathlib import Path
        from tests.execute.test_supervision import solve
        from tests.lab import Lab
        print(*(solve(Lab(Path("{lab.folder}")), body).not_final or "final" for body in ("exit 3", "exit 10")))
    """
    said = subprocess.check_output(
        [sys.executable, "-c", code], text=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (99, 99))
    )
    assert said == "it failed under hard ulimits below the standard (open files 99) final\n"


def test_giving_up_by_its_own_clock_on_a_busy_machine_is_not_final(lab):
    body = 'timeout "$1" sh -c "while :; do :; done"; exit 0'
    with busy_core():
        result = solve(lab, body, seconds=1, command="./solver.sh {time}")
    assert (result.status, result.not_final) == ("unknown", "it gave up while the machine was busy")


@pytest.fixture
def needs_newer_library(lab):
    """A real program whose library lacks the version that it was linked against, as glibc does on an old system."""
    lab.write("library.c", "int answer(void) { return 10; }")
    lab.write("main.c", "int answer(void); int main(void) { return answer(); }")
    build = "echo '{} {{ global: answer; }};' > map; gcc -shared -fPIC library.c -Wl,--version-script=map -o liba.so"
    link = "gcc main.c -L. -la -Wl,-rpath,$PWD -o engine"
    subprocess.run(f"{build.format('NEW_2')}; {link}; {build.format('OLD_1')}", shell=True, cwd=lab.folder, check=True)


@pytest.mark.usefixtures("needs_newer_library")
def test_a_loaders_failure_is_never_a_final_result(lab):
    with pytest.raises(GalleryError, match=f"on {os.uname().nodename}: .*NEW_2' not found"):
        solve(lab, "", command="./engine {input}")
    tool = Tool.model_validate(lab.script("s", 'grep -q "^c true" "$1" && exec "$(dirname "$0")/engine"; exit 10'))
    with single_runs() as runs:
        result = runs.run(Resolver({"s": tool}, lab.folder).program("s"), formula(1).encode(), "qdimacs", 20)
    assert (result.status, result.not_final) == ("error", "a program of it could not be loaded on this machine")


def test_a_stages_grace_counts_against_its_entry(lab):
    tools = {
        "stubborn": lab.script("stubborn", "trap '' TERM; sleep 100"),
        "quick": lab.script("quick", "exit 10"),
        "entry": {"stages": [{"tool": "stubborn", "share": 0.05}, "quick"]},
    }
    entry = Resolver({name: Tool.model_validate(keys) for name, keys in tools.items()}, lab.folder).program("entry")
    with single_runs() as runs:
        in_time, late = (runs.run(entry, TRUE.encode(), "qdimacs", seconds) for seconds in (4, 0.6))
    assert (in_time.answer, late.status) == ("sat", "timeout")
    assert in_time.wall_s > 0.9
