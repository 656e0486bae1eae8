import csv
import random
import shutil
from pathlib import Path

import pytest

from qbf_gallery.errors import GalleryError
from qbf_gallery.store import store as store_module
from qbf_gallery.store.journal import Journal
from qbf_gallery.store.lines import read_journal
from qbf_gallery.store.records import Call, Record
from qbf_gallery.store.store import LOST_LOG, Store
from tests.store.test_store import PLAIN

# The store of an edition that release 0.1.0 ran and then reran in part, with the runs.csv that it wrote.
FORMAT_1 = Path(__file__).with_name("format-1")


def add(store, *names, **fields):
    with Journal(store, "batch") as journal:
        records = [Record.of(Call(PLAIN, name, "qdimacs", 9, 1), "solved", wall_s=1.25, **fields) for name in names]
        return [journal.add(record, record.input.encode()) for record in records]


def test_no_flipped_bit_changes_a_record_or_goes_unnoticed(tmp_path):
    store = Store(tmp_path)
    written = add(store, "x", "y", "z", statistics={"key": "7"})
    whole = store.journals()[0].read_bytes()
    for place in range(len(whole) - 1):
        for bit in range(8):
            found = read_journal(whole[:place] + bytes([whole[place] ^ 1 << bit]) + whole[place + 1 :])
            assert found.damaged
            assert all(record in written for record in found.records)
            assert len(found.records) == (1 if whole[place : place + 1] == b"\n" else 2)


def test_damage_is_named_and_changes_the_signature(tmp_path):
    add(Store(tmp_path), "x", "y")
    (path,) = Store(tmp_path).journals()
    before = Store(tmp_path).signature()
    path.write_bytes(path.read_bytes().replace(b"1.25", b"1.35", 1))
    store = Store(tmp_path)
    assert [record.input for record in store.runs()] == ["y"]
    assert store.damage()[0].startswith(f"{path}: 1 line is damaged")
    assert store.signature() != before


def test_damage_does_not_bring_a_retracted_record_back(tmp_path):
    store = Store(tmp_path)
    (record,) = add(store, "x")
    with Journal(store, "retractions") as journal:
        journal.retract(record)
    (path,) = store.journals("retractions")
    path.write_bytes(path.read_bytes().replace(b"retract", b"retrbct", 1))
    assert not list(Store(tmp_path).runs())


def test_a_lost_log_costs_no_run(tmp_path):
    store = Store(tmp_path)
    records = add(store, "x", "y")
    logs = store.journals()[0].with_suffix(".log")
    logs.write_bytes(b"x")
    assert (list(store.runs()), [store.log(record.log) for record in records]) == (records, ["x", LOST_LOG])
    assert str(logs) in store.damage()[0]


def test_a_damaged_note_is_named(tmp_path):
    (tmp_path / "reruns.json").write_text('[{"generation" 1}]')
    with pytest.raises(GalleryError, match=r"reruns\.json is damaged"):
        Store(tmp_path).reruns()


def test_only_changed_journals_are_read_again(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(store_module, "read_journal", lambda data: read.append(data) or read_journal(data))
    store = Store(tmp_path)
    (first,) = add(store, "x")
    store.runs().remove(first)
    with Journal(store, "growing") as journal:
        for count in (2, 3):
            journal.add(first._replace(input=str(count)), b"")
            assert len(list(store.runs())) == len(read) == count


def test_a_store_of_format_1_opens_whole_and_grows(tmp_path):
    store = Store(shutil.copytree(FORMAT_1, tmp_path / "store"))
    store.create()
    add(store, "new")
    records = {record.log: record for record in store.runs()}
    assert (len(records), store.damage(), store.reruns()[0]["solver"]) == (7, [], "honest")
    with (FORMAT_1 / "runs.csv").open() as file:
        for row in csv.DictReader(file):
            record = records[row["log"]]
            assert (record.status, record.answer, record.wall_s) == (row["status"], row["answer"], float(row["wall_s"]))
            assert record.scratch_mib == (2 if row["cause"] else 0)
            assert store.log(record.log).startswith(f"$ {row['solver']} formula.qdimacs\n")
            assert b"p cnf" in store.objects.get(record.input)


def test_no_flipped_bit_in_format_1_is_a_crash():
    chance, whole = random.Random(1), min(FORMAT_1.glob("runs/*.jsonl")).read_bytes()
    for _ in range(2000):
        place = chance.randrange(len(whole))
        damaged = whole[:place] + bytes([whole[place] ^ 1 << chance.randrange(8)]) + whole[place + 1 :]
        assert len(read_journal(damaged).records) >= whole.count(b"\n") - 2
