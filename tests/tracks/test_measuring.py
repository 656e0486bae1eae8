"""Reruns, statistics and archives over several starts of an edition."""

import contextlib
import shutil

import pytest

from qbf_gallery.archive.runs import write_runs
from qbf_gallery.control.rerunning import ask_for_rerun
from qbf_gallery.edition.renaming import anchored, under_todays_names
from qbf_gallery.edition.resolved import resolve
from qbf_gallery.errors import InputError
from qbf_gallery.replay import Replay
from qbf_gallery.store.store import Store
from qbf_gallery.tools.model import RESERVED_COLUMNS
from qbf_gallery.tracks.judged import RUN_COLUMNS
from qbf_gallery.verdicts.case import Case
from tests.lab import HONEST


def resolved(lab):
    with contextlib.chdir(lab.folder):
        return resolve(lab.path)


def test_a_rerun_survives_renaming(lab):
    lab.formulas(1, 0)
    tool = lab.script("s", HONEST)
    first = lab.contest({"s": tool}).run().by("solver", "log")["s"]
    with contextlib.chdir(lab.folder):
        ask_for_rerun(resolve(lab.path), "main", "s", None)
    second = lab.run().by("solver", "log")["s"]
    lab.edition(tools={"new": tool}, tracks={"other": {"set": "all", "solvers": ["new"]}}).run()
    assert lab.by("solver", "log", track="other") == {"new": second} != {"new": first}
    assert lab.summary()["tracks"]["other"]["reruns"][0]["solver"] == "new"


@pytest.mark.parametrize(
    ("tracks", "expected"),
    [
        ({"one": "ab", "two": "b"}, [("one", "a")]),
        ({"two": "ab", "one": "b"}, [("two", "a")]),
        ({"one": "abc", "two": "b"}, [("one", "a")]),
        ({"three": "abc", "two": "b"}, [("three", "a")]),
        ({"copy": "ab", "one": "ab"}, [("one", "a")]),
        ({"two": "b"}, []),
    ],
)
def test_which_track_a_rerun_belongs_to(lab, tracks, expected):
    lab.formulas(1, 0)
    tools = {name: {"command": f"true {name}"} for name in "abc"}

    def edition(solvers):
        own = {name: {"set": "all", "solvers": list(names)} for name, names in solvers.items()}
        return resolved(lab.edition(tools=tools, tracks=own))

    rerun = anchored({"track": "one", "solver": "a"}, edition({"one": "ab", "two": "b"}))
    assert [(own["track"], own["solver"]) for own in under_todays_names([rerun], edition(tracks))] == expected


def test_a_rerun_follows_a_set_and_its_probe(lab):
    lab.formulas(1, 0)

    def edition(name, probe):
        sets = {"all": {"path": "formulas"}, name: {"from": "all", "drop_trivial": {"solvers": [probe], "under": 1}}}
        return resolved(lab.edition(tools={probe: {"command": "true"}}, sets=sets))

    rerun = anchored({"set": "hard"}, edition("hard", "a"))
    assert under_todays_names([rerun], edition("harder", "b")) == [{"set": "harder"}]


def test_a_later_pattern_reruns_nothing_and_says_where_the_log_is_too_short(lab):
    lab.formulas(1, 1)
    tool = lab.script("s", f'echo early 5; grep -q "^c true" "$1" && seq 9000; echo late 6; echo late 7; {HONEST}')
    before = lab.contest({"s": tool | {"statistics": {"first": r"early (\d)"}}}).run().records()
    patterns = {"renamed": r"early (\d)", "early": r"^early (\d+)", "late": r"late (\d+)"}
    lab.contest({"s": tool | {"statistics": patterns}}).run()
    assert lab.records() == before
    cells = {row["answer"]: [row[column] for column in patterns] for row in lab.table()}
    assert cells == {"sat": ["5", "", "7"], "unsat": ["5", "5", "7"]}
    assert ["`early` is unknown for 1 run of s" in doubt["text"] for doubt in lab.summary()["doubts"]] == [True]


@pytest.mark.parametrize(
    ("statistics", "message"),
    [
        ({"wall_s": "(.)"}, "is a column of runs.csv"),
        ({"time": "(.)"}, "or a placeholder"),
        ({"n": r"n \d+"}, "needs one group"),
        ({"n": "(."}, "no regular expression"),
    ],
)
def test_bad_statistics_are_refused(lab, statistics, message):
    assert set(RUN_COLUMNS) <= RESERVED_COLUMNS
    with pytest.raises(InputError, match=message):
        resolved(lab.contest({"s": {"command": "true", "statistics": statistics}}))


def test_the_catalogues_patterns_fit_its_tools(lab):
    tools = {"qute": {"args": "--print-stats"}, "nenofex": {"args": "-v"}}
    tracks = {
        "main": {"set": "easy", "solvers": ["qute", "qfun", "nenofex"]},
        "stopped": {"set": "hard", "solvers": ["depqbf"], "time": 0.3},
    }
    sets = {"easy": {"generate": "KBKF", "sizes": 4}, "hard": {"generate": "KBKF", "sizes": 200}}
    lab.edition(tools=tools, sets=sets, tracks=tracks).run()
    for row in lab.table() + lab.table(track="stopped"):
        assert all(float(row[column]) >= 0 for column in resolved(lab).edition.all_tools[row["solver"]].statistics)


def test_an_archive_has_no_run_of_a_withdrawn_tool_or_a_dropped_formula(lab):
    lab.formulas(2, 2)
    tools = {"stays": lab.script("stays", f'head -n 1 "$1"; {HONEST}'), "goes": lab.script("goes", "echo SECRET")}
    lab.contest(tools).run()
    shutil.rmtree(lab.folder / "formulas" / "family1")
    lab.contest({"stays": tools["stays"]}).run()
    with contextlib.chdir(lab.folder):
        write_runs(Case(Replay(resolve(lab.path), Store(lab.results / "store"))), lab.folder / "packed" / "runs")
    packed = Store(lab.folder / "packed")
    assert {record.log: packed.log(record.log) for record in packed.runs()} == {
        row["log"]: lab.log(row) for row in lab.table()
    }
    text = b"".join(path.read_bytes() for path in packed.folder.glob("runs/*"))
    assert not [word for word in (b"SECRET", b"goes", b"c true 1", b"c false 3") if word in text]
