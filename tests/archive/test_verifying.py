"""What `verify` derives instead of believing it, and how it treats the archives of other releases."""

import csv
import json
import shutil

import pytest

from qbf_gallery import tables, tarballs
from qbf_gallery.archive.opening import Opened
from qbf_gallery.archive.verifying import Verification
from qbf_gallery.execute.transforming import remade
from qbf_gallery.files import read_json, write_json
from qbf_gallery.locations import ROOT
from qbf_gallery.replay import Replay
from qbf_gallery.store.lines import record_line
from qbf_gallery.store.store import Store, log_place
from qbf_gallery.tools.programs import converter
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.discrepancies import Discrepancies
from qbf_gallery.verdicts.publishing import published_files
from tests.archive.test_archive import edit, tampered
from tests.lab import HONEST, Lab

FORMAT_1 = ROOT / "tests" / "archive" / "format-1.tar.zst"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """An unpacked archive. Its labels and limits have changed since its set was frozen."""
    lab = Lab(tmp_path_factory.mktemp("organiser"))
    lab.formulas()
    tools = {"s": lab.script("s", HONEST), "idle": lab.script("idle", "exit 0")}
    sets = {"all": {"path": "formulas"}, "made": {"generate": "EQ", "sizes": 2}}
    sets["chosen"] = {"from": "all", "select": {"count": 2, "solvers": ["s"]}}
    lab.edition(tools=tools, sets=sets, tracks={"main": {"set": "chosen", "solvers": list(tools)}}).run()
    lab.write("answers.csv", "formula,answer\nf0,unsat\n")
    sets["all"]["answers"] = "answers.csv"
    lab.edition(limits={"time": 30, "memory": "2G"}).run(report=True)
    lab.command("archive", "edition.yaml", "-o", "a.tar.zst")
    tarballs.unpack(lab.folder / "a.tar.zst", lab.folder / "bag")
    return lab.folder / "bag" / "test" / "data"


@pytest.fixture
def data(original, tmp_path):
    return shutil.copytree(original, tmp_path / "data")


def verified(data):
    verification = Verification(Opened(data, data), 60, with_report=False)
    return "\n".join(verification.differences()), verification.findings


def publish_again(data):
    """A careful forger makes the tables fit the store."""
    archive = Opened(data, data)
    case = Case(Replay(archive.resolved, archive.store))
    Discrepancies(case).write(archive.results)
    for name, content in published_files(case, Discrepancies(case)):
        (archive.results / name).write_bytes(content)


def change_records(data, old_status, **changes):
    store = Store(data / "results" / "store")
    records = [record._replace(**changes) if record.status == old_status else record for record in store.runs()]
    for journal in store.journals():
        journal.write_bytes(b"".join(record_line(r) for r in records if log_place(r.log)[0] == journal.stem))


def change_rows(data, pattern, change):
    (path,) = data.glob(f"results/store/{pattern}")
    write_json(path, [row | change(row) for row in read_json(path)])


def test_an_honest_archive_verifies_whatever_has_changed_under_its_frozen_set(data):
    differences, findings = verified(data)
    assert (differences, findings.other_release) == ("", False)
    assert "Derived again: the frozen set chosen." in findings.notes


@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (lambda d: change_records(d, "unknown", status="solved", answer="sat"), "its exit code 0 nor its output"),
        (lambda d: change_records(d, "solved", answer="sat"), "neither its exit code 20 nor its output says so"),
        (lambda d: change_records(d, "solved", answer="sat", exit_code=10), "its log ends otherwise"),
        (lambda d: change_records(d, "solved", wall_s=99.0), "it took 99 s"),
        (lambda d: change_rows(d, "sources/all.*", lambda _: {"variables": 7}), "has variables 2, and not 7"),
        (lambda d: change_rows(d, "sources/made.*", lambda _: {"answer": "sat"}), "is unsat by its generator"),
        (
            lambda d: change_rows(d, "sources/all.*", lambda _: {"answer": "sat", "answer_source": "generator"}),
            "but no generator",
        ),
        (
            lambda d: change_rows(d, "frozen/*", lambda _: {"included": True, "reason": ""}),
            "chosen does not come from its runs",
        ),
    ],
)
def test_a_forged_store_fails_although_the_tables_fit_it(data, forge, message):
    forge(data)
    publish_again(data)
    assert message in verified(data)[0]


def test_a_set_of_an_earlier_method_is_listed_as_unchecked(data):
    shutil.rmtree(data / "results" / "store" / "origins")
    differences, findings = verified(data)
    assert differences == ""
    assert any(note.startswith("NOT checked: the set chosen") for note in findings.notes)


def test_a_column_or_key_that_an_earlier_release_lacked_makes_no_difference(data):
    as_if_by_another_release(data)
    without_column(data, "runs", "rests_on")
    without_column(data, "ranking", "lone")
    summary = read_json(data / "results" / "summary.json")
    (data / "results" / "summary.json").write_text(json.dumps({k: v for k, v in summary.items() if k != "doubts"}))
    assert verified(data)[0] == ""


@pytest.mark.parametrize(
    ("table", "old", "new", "status", "message"),
    [
        ("after/runs", ",confirmed,certificate,", ",unchecked,,", 3, "today's rules judge differently"),
        ("main/runs", ",wrong,", ",confirmed,", 1, "verdict is 'confirmed' in the archive"),
        ("main/runs", ",solved,", ",timeout,", 1, "status is 'timeout' in the archive"),
        ("main/ranking", "wrapped,4", "wrapped,3", 1, "solved is '3' in the archive"),
    ],
)
def test_other_rules_excuse_another_verdict_but_no_forgery(lab, table, old, new, status, message):
    changed = tampered(FORMAT_1, lab, lambda data: edit(data / f"results/tracks/{table}.csv", old, new))
    assert message in lab.command("verify", changed, "--without-report", status=status)


def add_conversion(data, converter, status, recipe):
    """A record that says that the converter has made this of one of the formulas."""
    store = Store(data / "results" / "store")
    model = next(record for record in store.runs() if record.status == "solved")
    recipe = {"format": "qdimacs", "target": "qdimacs"} | recipe
    _, output = remade(store.objects.get(model.input), model.input, recipe)
    made = {"input": store.objects.put(output), "format": recipe["target"], "recipe": recipe}
    record = model._replace(tool=converter.identity, status=status, answer="", cause="none", made=made)
    with store.journals()[0].open("ab") as journal:
        journal.write(record_line(record))


@pytest.mark.parametrize("status", ["converted", "simplified"])
def test_a_negation_cannot_pass_for_a_conversion(data, status):
    """Its certificate would count for the formula, and sink every honest solver."""
    add_conversion(data, converter(target="qcir"), status, {"negate": True})
    assert "is not what its converter makes" in verified(data)[0]


def test_a_column_cannot_be_stated_twice(data):
    """The report reads the first, and a careless comparison the last."""
    path = data / "results" / "tracks" / "main" / "ranking.csv"
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([f"rank,{header}", *(f"1,{row}" for row in rows), ""]))
    assert "has the column rank twice" in verified(data)[0]


def without_column(data, name, column):
    path = data / "results" / "tracks" / "main" / f"{name}.csv"
    rows = list(csv.reader(path.read_text().splitlines()))
    at = rows[0].index(column)
    path.write_bytes(tables.rows_bytes([row[:at] + row[at + 1 :] for row in rows]))


def as_if_by_another_release(data):
    (data / "pipeline" / "workflow" / "qbf_gallery" / "errors.py").unlink()


def test_no_doubt_can_be_hidden_by_leaving_it_out(data):
    without_column(data, "ranking", "rests_on")
    summary = read_json(data / "results" / "summary.json")
    write_json(data / "results" / "summary.json", {key: summary[key] for key in summary if key != "discrepancies"})
    differences = verified(data)[0]
    assert "ranking.csv lacks the column rests_on" in differences
    assert "summary.json differs at discrepancies" in differences

    as_if_by_another_release(data)
    differences, findings = verified(data)
    assert "summary.json differs at discrepancies" in findings.judged_differently
    assert any("does not say" in note and "lone answers" in note for note in findings.notes)
    without_column(data, "ranking", "provisional")
    assert "ranking.csv lacks the column provisional" in verified(data)[0]
