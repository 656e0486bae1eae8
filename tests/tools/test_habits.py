"""What ordinary tools and their authors do: keep logs, link to versions, copy folders and change PATH."""

import shutil

import pytest

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.single import single_runs
from qbf_gallery.tools.builds import Builds
from tests.tools.test_identity import LATER, admitted, answer, inside  # noqa: F401
from tests.tools.test_sandbox import runs


def parts(lab, program):
    facts = Builds(lab.results / "store").facts(program.identity, program.build.anchor)
    return sorted(map(facts.name, facts.parts()))


@pytest.mark.parametrize("sandbox", [True, False])
def test_a_log_that_is_only_appended_to_is_no_part_of_the_tool(lab, sandbox):
    lab.write("entry/old.log", "what its author tried last week\n")
    body = 'cd "$(dirname "$0")"; echo a >> old.log && echo a >> old.log && echo b >> new.log && exit 10'
    first = admitted(lab.contest({"s": lab.script("entry/s", body, sandbox=sandbox)}))
    assert (answer(first), parts(lab, first)) == ("sat", ["entry/s"])
    for name in ("old.log", "new.log"):
        lab.write(f"entry/{name}", "from a run by hand\n")
    assert admitted(lab).identity == first.identity


def test_a_file_that_is_appended_to_and_then_read_is_part_of_the_tool(lab):
    lab.write("entry/codes", "20\n")
    body = 'cd "$(dirname "$0")"; echo 10 >> codes; grep -q later "$1" && exit $(head -1 codes); exit 10'
    first = admitted(lab.contest({"s": lab.script("entry/s", body)}))
    assert (answer(first, LATER), answer(first, LATER)) == ("unsat", "unsat")
    lab.write("entry/codes", "")
    assert admitted(lab).identity != first.identity


@pytest.mark.parametrize("command", ["current/run.sh", "bin/latest"])
def test_a_link_to_a_version_that_is_also_entered_is_not_hidden_from_itself(lab, command):
    body = 'exec "$(dirname "$(readlink -f "$0")")/core"'
    tools = {version: lab.script(f"{version}/run.sh", body) for version in ("v1", "v2")}
    lab.script("v1/core", "exit 10")
    lab.script("v2/core", "exit 20")
    (lab.folder / "bin").mkdir()
    (lab.folder / "bin/latest").symlink_to("../current/run.sh")
    lab.contest({"s": {"command": f"{command} {{input}}"}, **tools})
    for version, expected in (("v1", "sat"), ("v2", "unsat")):
        (lab.folder / "current").unlink(missing_ok=True)
        (lab.folder / "current").symlink_to(version)
        assert answer(admitted(lab)) == answer(admitted(lab, version)) == expected


def test_a_copied_edition_whose_script_still_names_the_original_is_another_build(lab, tmp_path_factory, monkeypatch):
    lab.script("entry/core", "exit 10")
    first = admitted(lab.contest({"s": lab.script("entry/s", f"exec {lab.folder}/entry/core")}))
    copy = type(lab)(tmp_path_factory.mktemp("copy") / "edition")
    shutil.copytree(lab.folder, copy.folder, symlinks=True)
    lab.script("entry/core", "exit 20")
    monkeypatch.chdir(copy.folder)
    assert answer(admitted(copy)) == "unsat"
    assert admitted(copy).identity != first.identity


@pytest.mark.parametrize(("before", "after"), [("one", "two"), ("one", ""), ("", "one"), ("one two", "two one")])
def test_another_path_makes_another_build_though_only_long_runs_use_it(lab, monkeypatch, before, after):
    """No trial reaches the helper here, which stands in front of one of the system's programs."""
    for name, code in (("one", 10), ("two", 20)):
        lab.script(f"{name}/true", f"exit {code}")
    lab.contest({"s": lab.script("entry/s", 'grep -q later "$1" && exec true; exit 10')})
    answers = {}
    for folders in (before, after):
        monkeypatch.setenv("PATH", ":".join([*(str(lab.folder / name) for name in folders.split()), "/usr/bin"]))
        try:
            said = answer(admitted(lab), LATER)
        except GalleryError as error:
            assert "measure it anew" in str(error)
            said = answer(admitted(lab), LATER)
        answers[admitted(lab).identity] = said
    assert len(answers) == len(set(answers.values())) == 2


def test_a_timeout_for_want_of_a_hidden_program_is_not_final(lab):
    others = {"t": lab.script("entries/t/run.sh", "exit 10")}
    lab.contest({"s": lab.script("entries/s/run.sh", "exit 10"), **others})
    lab.script("entries/s/run.sh", f'grep -q later "$1" || exit 10; {lab.folder}/entries/t/run.sh && exit; sleep 99')
    with single_runs() as executor:
        result = executor.run(admitted(lab), LATER.encode(), "qdimacs", 0.3)
    assert (result.status, "the sandbox hid" in result.not_final) == ("timeout", True)


def test_an_interrupted_call_does_not_turn_the_answer(lab):
    """The shell does not restart a call that a child's end has interrupted."""
    lab.write("entries/s/conf", "")
    results = runs(lab, 'true & true & [ -f "${0%/*}/conf" ] && exit 10; exit 20', 100)
    assert {result.answer for result in results} == {"sat"}


def test_the_time_that_watching_takes_is_not_taken_from_a_runs_limit(lab):
    lab.contest({"s": lab.script("entry/s", 'grep -q later "$1" || exit 10; while :; do [ -e "$1" ]; done')})
    with single_runs() as executor:
        result = executor.run(admitted(lab), LATER.encode(), "qdimacs", 0.1)
    assert result.status == "timeout"
    assert result.waited_s > 0.05


def test_only_the_copies_from_a_failed_trial_are_left_over(lab):
    for code in (10, 20):
        admitted(lab.contest({"s": lab.script("entry/s", f"exit {code}")}))
    with pytest.raises(GalleryError, match="failed on all"):
        admitted(lab.contest({"s": lab.script("entry/s", "exit 3")}))
    assert [path.read_text() for path in Builds(lab.results / "store").leftovers()] == ["#!/bin/sh\nexit 3\n"]
