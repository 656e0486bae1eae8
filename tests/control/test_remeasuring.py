"""The next `run` measures again what the machine or damage has spoiled."""

import functools
import resource
import shutil

import pytest

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.store.store import Store
from tests.lab import HONEST, TRUE


def test_runs_that_are_not_final_are_provisional_until_the_next_run(lab):
    """Under a low hard limit on open files, the better solver and the preprocessor fail."""
    lab.formulas(1, 1)
    needs_files = 'grep -q ^c "$1" && [ "$(ulimit -n)" -lt 1024 ] && exit 1'
    tools = {
        "better": lab.script("better", f"{needs_files}; {HONEST}"),
        "worse": lab.script("worse", 'grep -q "^c true" "$1" && exit 10; exit 0'),
        "pre": lab.script("pre", f'{needs_files}; cp "$1" "$2"; {HONEST}', role="preprocessor"),
    }
    tracks = {
        "main": {"set": "all", "solvers": ["better", "worse"]},
        "chains": {"kind": "preprocessing", "set": "all", "tools": {"P": "pre"}, "orders": ["P"]},
        "later": {"set": "hard", "solvers": ["worse"]},
    }
    lab.write("formulas/open.qdimacs", TRUE)
    hard = {"from": "all", "drop_trivial": {"solvers": ["better"], "under": 10}}
    lab.edition(tools=tools, tracks=tracks, sets={"all": {"path": "formulas"}, "hard": hard})
    printed = lab.command("run", preexec_fn=functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (900, 900)))
    assert "In track main, 2 runs are not final: it failed under hard ulimits" in printed
    assert "2 runs are not final" in (lab.results / "report" / "index.html").read_text()
    assert lab.ranking("provisional") == {"worse": "True", "better": "True", "VBS": "False"}
    assert "In set hard, 2 runs are not final" in printed
    assert lab.ranking("provisional", track="later")["worse"] == "True"
    assert not list(lab.results.glob("store/frozen/*.json"))
    assert sorted(own["open files"] for own in Store(lab.results / "store").notes("ulimits")) == [900]
    final = [row["log"] for row in lab.table() if row["solver"] == "worse"]

    assert "Measuring again: 4 runs" in lab.run().printed
    assert lab.ranking() == {"better": "1", "worse": "2", "VBS": ""}
    assert set(lab.ranking("provisional").values()) == {"False"}
    assert lab.by("formula", "solver", track="later") == {"open.qdimacs": "worse"}
    assert lab.summary()["final"]
    assert lab.ranking("solved", track="chains")["P"] == "2"
    assert [row["log"] for row in lab.table() if row["solver"] == "worse"] == final


def test_more_scratch_and_damage_cost_only_their_own_runs(lab):
    lab.formulas(1, 2)
    tool = lab.script("s", f'grep -q "^c true" "$1" && head -c 3000000 /dev/zero > big && sleep 1; {HONEST}')
    lab.edition(scratch="1M").contest({"s": tool}).run()
    greedy, damaged, untouched = sorted(lab.table(), key=lambda row: row["formula"][-10:])
    assert "scratch" in greedy["cause"]
    journal = lab.results / "store" / "runs" / f"{damaged['log'].partition(':')[0]}.jsonl"
    journal.write_text(journal.read_text().replace(damaged["wall_s"], "0.00001", 1))

    lab.edition(scratch="9M").run()
    assert f"{journal.name}: 1 line is damaged" in lab.printed
    assert lab.ranking("solved")["s"] == "3"
    assert {row["log"] for row in lab.table()} & {greedy["log"], damaged["log"], untouched["log"]} == {untouched["log"]}


def test_two_edition_files_of_one_name_do_not_share_results(lab):
    lab.formulas(1, 0)
    lab.contest({"s": lab.script("s", HONEST)}).run()
    first, lab.path = lab.path, shutil.copy(lab.path, lab.folder / "other.yaml")
    with pytest.raises(InputError, match=r"holds the results of edition\.yaml, and other\.yaml has the same name"):
        lab.run()
    first.unlink()
    before = lab.records()
    assert lab.run().records() == before


def test_a_tool_that_fails_its_trial_stops_every_track_before_any_run(lab):
    lab.formulas(1, 0)
    tools = {"good": lab.script("good", HONEST), "bad": lab.script("bad", "sleep 0.2; echo no licence >&2; exit 1")}
    with pytest.raises(GalleryError, match=r"(?s)tool bad failed on all 6 .*no licence"):
        lab.edition(tools=tools, tracks={name: {"set": "all", "solvers": [name]} for name in tools}).run()
    assert not lab.records()
