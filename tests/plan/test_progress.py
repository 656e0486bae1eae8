from qbf_gallery.files import write_json
from qbf_gallery.plan.progress import Progress
from qbf_gallery.plan.session import Session, receipt
from qbf_gallery.statuses import Stage


def test_judging_begins_only_when_a_settling_wave_finds_nothing_to_run(tmp_path):
    session = Session(tmp_path, {"number": 1})
    waves = session.work / "waves" / "disputes"
    plan = {"name": "", "stage": Stage.SETTLE, "batches": {}, "shared": [], "outliving": [], "start": 1}
    write_json(waves / "wave1" / "plan.json", plan | {"batches": {"batch1": {}}})
    receipt(waves / "wave1" / "batch1").touch()
    assert Progress.of(session).doing == "planning"
    write_json(waves / "wave2" / "plan.json", plan)
    assert Progress.of(session).doing.startswith("judging")
