import pytest

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.machine import cpu_model
from qbf_gallery.files import write_json
from qbf_gallery.plan import planner
from qbf_gallery.store.journal import Journal
from qbf_gallery.store.records import Record
from qbf_gallery.store.store import Store
from tests.lab import HONEST

AS_ON_A_CLUSTER = ["--default-resources", "runtime=20", "--cores", "1"]


def test_another_cpu_model_fails_no_job_and_the_edition_can_start_over_on_it(lab, monkeypatch):
    lab.formulas(1, 0)
    lab.contest({"s": lab.script("s", HONEST)})
    store = Store(lab.results / "store")
    write_json(store.folder / "hardware.json", {"cpu_model": "a rare one"})
    with Journal(store, "first") as journal:
        journal.add(Record("tool", "formula", 1.0, 1, 1, 0, "timeout", cpu_model="a rare one"), b"")
    monkeypatch.setattr(planner, "MOST_IDLE_WAVES", 2)
    with pytest.raises(
        GalleryError, match=r"2 times in a row, no batch has found a suitable node: .* rerun --cpu-model"
    ):
        lab.run(more=AS_ON_A_CLUSTER)
    logs = list(lab.results.glob("work/waves/*/wave*/batch-*.log"))
    assert [log.read_text() for log in logs] == ["", ""], "each batch was started once, and did not fail"

    assert "no batch has met the CPU model 'x'" in lab.command("rerun", "--cpu-model", "x", status=2)
    assert "1 runs from other" in lab.command("rerun", "--cpu-model", cpu_model(), "--", "--omit-from", "write_report")
    assert [record.cpu_model for record in store.runs()] == [cpu_model()]
    assert lab.summary()["hardware"] == [cpu_model()]
