import random

import pytest

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.store.journal import Journal
from qbf_gallery.store.records import Call, Record, Runs
from qbf_gallery.store.store import Store
from qbf_gallery.tools.programs import Program

PLAIN, TOLD = Program("a", "a", "solver", []), Program("b", "b", "solver", [], sees_time_limit=True)


def run(call, needs):
    solved = needs <= call.time
    return Record.of(call, "solved" if solved else "timeout", wall_s=min(needs, call.time))


def test_any_sequence_of_limits_gives_what_fresh_runs_would():
    chance = random.Random(1)
    for _ in range(300):
        runs, needs, longest = Runs(), chance.uniform(0, 10), 0
        for moment in range(6):
            call = Call(PLAIN, "f", "qdimacs", chance.randint(1, 10), 100)
            found = runs.find(call)
            assert (found is None) == (call.time > longest and needs > longest)
            if found is None:
                runs.add(found := run(call, needs)._replace(at=moment))
                longest = call.time
            assert (found.status, found.wall_s) == (run(call, needs).status, run(call, needs).wall_s)


def test_what_belongs_to_a_runs_key():
    runs, call = Runs(), Call(TOLD, "f", "qdimacs", 10, 100)
    runs.add(run(call, 1))
    assert runs.find(call)
    for change in ({"time": 5}, {"memory": 200}, {"repetition": 2}, {"generation": 1}, {"input": "g"}):
        assert runs.find(call._replace(**change)) is None


def test_a_torn_line_loses_only_its_own_run(tmp_path):
    store = Store(tmp_path)
    with Journal(store, "batch") as journal:
        kept = [journal.add(run(Call(PLAIN, name, "qdimacs", 1, 1), 0), name.encode()) for name in "xyz"]
    (path,) = store.journals()
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert list(store.runs()) == kept[: whole[:length].count(b"\n")]
    assert store.log(kept[1].log) == "y"


def test_an_edition_keeps_to_its_first_cpu_model(tmp_path):
    Store(tmp_path).keep_to("first")
    with pytest.raises(GalleryError, match=r"measured on 'first', .* times from 'second' are not"):
        Store(tmp_path).keep_to("second")


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "format.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="store format 99"):
        Store(tmp_path)


def test_a_damaged_formula_reaches_no_solver(tmp_path):
    objects = Store(tmp_path).objects
    digest = objects.put(random.Random(1).randbytes(10_000))
    objects.path(digest).write_bytes(objects.path(digest).read_bytes()[:-100])
    with pytest.raises(GalleryError, match="damaged"):
        objects.copy(digest, tmp_path / "formula")
