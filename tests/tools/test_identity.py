"""A tool is its command and the files that its runs open."""

import shutil
import time

import pytest

from qbf_gallery.admission.manifests import is_ready, read_manifest, write_manifest
from qbf_gallery.edition.resolved import resolve
from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.single import single_runs
from qbf_gallery.store.store import Store
from qbf_gallery.tools import builds, contents
from tests.lab import TRUE
from tests.tools.kinds import KINDS
from tests.tools.users import as_ordinary_user, refuse_seccomp_listeners

LATER = "c later\n" + TRUE
# It opens `heavy` only on a formula that no trial has.
LAZY = 'D=$(dirname "$0"); grep -q later "$1" && exec "$D/heavy"; exec "$D/core"'
both_ways = pytest.mark.parametrize("sandbox", [True, False])


@pytest.fixture(autouse=True)
def inside(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    lab.formulas(1, 0)


def admitted(lab, name="s"):
    """The tool as an edition would run it now."""
    resolved, store = resolve(lab.path), Store(lab.results / "store")
    store.create()
    if not is_ready(store, resolved.program(name)):
        write_manifest(resolved, store, resolved.program(name).identity)
    return builds.settled(resolved.program(name))


def answer(program, text=TRUE):
    with single_runs() as executor:
        return executor.run(program, text.encode(), "qdimacs", 30).answer


def lazy_tool(lab, folder="entry", **keys):
    lab.script(f"{folder}/core", "exit 10")
    lab.script(f"{folder}/heavy", "exit 10")
    return lab.script(f"{folder}/run.sh", LAZY, **keys)


@pytest.mark.parametrize("kernel", ["new", "without namespaces", "4.18"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_change_to_any_part_makes_a_new_build_and_a_neighbour_does_not(lab, kind, kernel):
    admitted(lab.contest({"s": lab.script("warm-up", "exit 10")}))  # The user may be unable to import our modules.

    def as_a_user(own):
        if kernel == "4.18":
            refuse_seccomp_listeners()
        change_a_part(own, kind, sandbox=kernel == "new")

    as_ordinary_user(as_a_user)


def change_a_part(lab, kind, sandbox):
    lab.formulas(1, 0)
    lab.contest({"s": KINDS[kind](lab, 10) | {"sandbox": sandbox}})
    first = admitted(lab)
    lab.script("entry/another-solver", "exit 0")
    lab.write("entry/notes.txt", "mine")
    assert (admitted(lab).identity, answer(first)) == (first.identity, "sat")
    KINDS[kind](lab, 20)
    second = admitted(lab)
    assert (second.identity != first.identity, answer(second)) == (True, "unsat")
    if sandbox:
        assert answer(first) == "sat"
    else:
        with pytest.raises(GalleryError, match="changed while the edition ran"):
            answer(first)


@both_ways
def test_a_file_that_only_later_runs_open_joins_and_earlier_runs_stay(lab, sandbox):
    lab.edition(sandbox=sandbox).contest({"s": lazy_tool(lab), "twin": lazy_tool(lab, "twin")})
    first = admitted(lab)
    assert admitted(lab, "twin").identity != first.identity
    lab.script("entry/heavy", "exit 20")
    assert admitted(lab).identity == first.identity
    assert answer(admitted(lab), LATER) == "unsat"
    assert admitted(lab).identity == first.identity
    lab.script("entry/heavy", "exit 10")
    assert admitted(lab).identity != first.identity
    assert answer(admitted(lab), LATER) == "sat"


@both_ways
def test_a_file_that_was_looked_for_in_vain_counts_when_it_appears(lab, sandbox):
    lab.contest({"s": lab.script("entry/s", '[ -e "$(dirname "$0")/conf/fast" ] && exit 20; exit 10', sandbox=sandbox)})
    first = admitted(lab)
    lab.write("entry/conf/other", "")
    assert admitted(lab).identity == first.identity
    lab.write("entry/conf/fast", "")
    assert (admitted(lab).identity != first.identity, answer(admitted(lab))) == (True, "unsat")
    assert not sandbox or answer(first) == "sat"


@both_ways
def test_a_new_file_in_a_listed_folder_counts_if_it_is_opened(lab, sandbox):
    lab.write("entry/plugins/a.sh", "code=10\n")
    body = 'for f in "$(dirname "$0")"/plugins/*.sh; do . "$f"; done; exit $code'
    first = admitted(lab.contest({"s": lab.script("entry/s", body, sandbox=sandbox)}))
    lab.write("entry/plugins/README", "")
    assert admitted(lab).identity == first.identity
    assert not resolve(lab.path).program("s").build.ticket
    lab.write("entry/plugins/b.sh", "code=20\n")
    assert (admitted(lab).identity != first.identity, answer(admitted(lab))) == (True, "unsat")


def test_the_shells_search_path_counts_only_by_what_is_found_on_it(lab, monkeypatch):
    for code in (10, 20):
        lab.script(f"bin{code}/helper", f"exit {code}")
    lab.contest({"s": lab.script("entry/s", "exec helper")})
    identities = []
    for path in ("bin10", "nowhere:{0}/bin10", "bin20"):
        monkeypatch.setenv("PATH", f"{lab.folder}/{path.format(lab.folder)}:/usr/bin:/bin")
        identities.append(admitted(lab).identity)
    assert identities[0] == identities[1] != identities[2]


def test_make_during_an_edition_disturbs_no_run_and_mixes_no_builds(lab):
    program = admitted(lab.contest({"s": lazy_tool(lab)}))
    time.sleep(0.02)
    lab.script("entry/core", "exit 20")
    assert (answer(program), answer(program, LATER)) == ("sat", "sat")
    shutil.rmtree(lab.folder / "entry")
    assert (answer(program), answer(program, LATER)) == ("sat", "sat")

    program = admitted(lab.contest({"s": lazy_tool(lab, "other")}))
    time.sleep(0.02)
    lab.script("other/core", "exit 20")
    lab.script("other/heavy", "exit 20")
    with pytest.raises(GalleryError, match="may belong to another build"):
        answer(program, LATER)
    (lab.folder / "other/heavy").unlink()
    with pytest.raises(GalleryError, match="may belong to another build"):
        answer(program, LATER)


@both_ways
def test_what_a_tool_writes_in_its_own_folder_is_no_new_build(lab, sandbox):
    body = """
        cd "$(dirname "$0")"; chmod +x core; cat stats; date +%N >> stats
        echo > log.$$; ./core > out; cat out; exit 10"""
    lab.write("entry/core", "#!/bin/sh\necho c hello\n")
    lab.write("entry/out", "from a run by hand")
    first = admitted(lab.contest({"s": lab.script("entry/s", body, sandbox=sandbox)}))
    assert (answer(first), answer(first), admitted(lab).identity) == ("sat", "sat", first.identity)
    assert (lab.folder / "entry/stats").exists() != sandbox
    lab.script("entry/core", "echo c changed")
    assert admitted(lab).identity != first.identity


def test_a_run_that_is_killed_while_it_writes_leaves_the_build_as_it_was(lab):
    lab.write("entry/stats", "")
    body = 'cd "$(dirname "$0")"; grep -q later "$1" && touch lock && echo 1 >> stats && kill -KILL $PPID; exit 10'
    first = admitted(lab.contest({"s": lab.script("entry/s", body, sandbox=False)}))
    with pytest.raises(GalleryError, match="supervisor was killed"):
        answer(first, LATER)
    assert (lab.folder / "entry/stats").read_text() == "1\n"
    assert admitted(lab).identity == first.identity


def test_arguments_count_and_a_moved_folder_does_not(lab, tmp_path_factory, monkeypatch):
    tool = lazy_tool(lab)
    first = admitted(lab.contest({"s": tool}))
    moved = type(lab)(tmp_path_factory.mktemp("moved") / "a: new, place")
    shutil.move(lab.folder, moved.folder)
    monkeypatch.chdir(moved.folder)
    assert (admitted(moved).identity, answer(admitted(moved))) == (first.identity, "sat")
    assert admitted(moved.contest({"s": tool | {"args": "-x"}})).identity != first.identity


def test_a_name_keeps_a_dated_history_and_an_old_build_is_known_again(lab):
    lab.contest({"s": lazy_tool(lab)})
    identities = []
    for code in (10, 10, 20, 10):
        lab.script("entry/core", f"exit {code}")
        identities.append(admitted(lab).identity)
    history = builds.history(lab.results / "store", "s")
    assert [earlier.program.identity for earlier in history] == [identities[0], identities[2], identities[0]]
    assert [answer(earlier.program) for earlier in history] == ["sat", "unsat", "sat"]
    assert sorted(earlier.date for earlier in history) == [earlier.date for earlier in history]


def test_damaged_facts_are_not_trusted(lab):
    first = admitted(lab.contest({"s": lazy_tool(lab)}))
    facts = lab.results / "store/builds" / first.identity / "facts"
    facts.write_bytes(facts.read_bytes() + b'0000 ["torn')
    assert (answer(first, LATER), admitted(lab).identity) == ("sat", first.identity)
    facts.write_bytes(facts.read_bytes().replace(b"core", b"bore"))
    assert admitted(lab).identity != first.identity


def test_an_unchanged_tool_is_neither_hashed_nor_copied_again(lab, monkeypatch):
    monkeypatch.setattr(contents, "_SETTLED_NS", 0)
    for number in range(50):
        lab.write(f"entry/data/{number}", str(number))
    first = admitted(lab.contest({"s": lab.script("entry/s", 'cat "$(dirname "$0")"/data/*; exit 10')}))
    monkeypatch.setattr(contents, "file_hash", None)
    assert (admitted(lab).identity, answer(admitted(lab))) == (first.identity, "sat")
    assert len(read_manifest(Store(lab.results / "store"), first)["files"]) == 51


def test_a_path_for_a_catalogue_tool_reaches_its_variants(lab):
    lab.script("mine", "exit 10")
    lab.edition(
        tools={"bloqqer": {"path": "mine"}, "depqbf": {"path": "mine"}, "depqbf-ldq": {"args": "-v"}},
        tracks={"main": {"set": "all", "solvers": ["depqbf-ldq", "depqbf-v1", "caqe-bloqqer"]}},
    )
    resolved = resolve(lab.path)
    programs = [
        resolved.program("depqbf-ldq"),
        resolved.program("depqbf-v1"),
        resolved.program("caqe-bloqqer").parts[0],
    ]
    assert {program.argv[0] for program in programs} == {str(lab.folder / "mine")}
    assert programs[0].argv[1:] == ["--long-dist-res", "--dep-man=simple", "-v", "{input}"]
    assert resolved.edition.all_tools["bloqqer-basic"].path == "mine"
    assert not resolved.program("caqe-bloqqer").parts[1].build
