"""Columns and words that decide whether a run counts, and which were once passed over."""

import pytest

from qbf_gallery.analysis.verdicts import judge_table
from qbf_gallery.errors import InputError
from tests.importers.test_shapes import read, solved

VERIFIED = """benchmark,solver,solver time,status,result,verifier time,verifier result
a,x,1,complete,UNSAT,9,DRATmemout
a,y,2,complete,UNSAT,9,UNSAT-VERIFIED
b,x,1,complete,UNSAT,9,ccbnd
b,y,100,timeout(cpu),UNKNOWN,0,TIMEOUT
c,x,1,complete,SAT-VERIFIED,0,--
c,y,2,complete,SAT-VERIFIED,0,--
"""


def wrong(imported):
    runs = judge_table(imported.runs, imported.tools)
    return set(runs.loc[runs["verdict"] == "wrong", "solver"])


def test_an_answer_that_the_verifier_does_not_accept_is_unsolved(tmp_path):
    imported = read(tmp_path, VERIFIED, 100)
    assert solved(imported) == {"y": 2, "x": 1} and not wrong(imported)
    assert imported.runs["cause"][0] == "verifier result: DRATmemout"
    assert "2 of them" in imported.warnings[0]
    assert solved(read(tmp_path, VERIFIED, 100, columns={"verifier result": "ignore"}))["x"] == 3
    assert solved(read(tmp_path, VERIFIED, 100, words={"ccbnd": "solved"}))["x"] == 2
    renamed = VERIFIED.replace("verifier result", "drat")
    assert solved(read(tmp_path, renamed, 100, columns={"drat": "check"}))["x"] == 1
    assert wrong(read(tmp_path, VERIFIED.replace("c,x,1,complete,SAT-VERIFIED,0,--", "c,x,1,,UNSAT,0,Enc"), 100)) == {
        "x"
    }


@pytest.mark.parametrize(
    ("heading", "of_x", "of_y", "is_wrong"),
    [
        ("correct", "no", "yes", True),
        ("category", "wrong", "correct", True),
        ("checker result", "SAT-INCORRECT", "SAT-VERIFIED", True),
        ("model_validator_status", "INVALID", "VALID", False),
        ("solved", "0", "1", False),
        ("timed out", "True", "False", False),
    ],
)
def test_a_column_beside_the_status_takes_a_run_out(tmp_path, heading, of_x, of_y, is_wrong):
    imported = read(tmp_path, f"formula,solver,result,time,{heading}\na,x,sat,99,{of_x}\na,y,sat,2,{of_y}\n", 100)
    assert solved(imported) == {"y": 1, "x": 0}
    assert wrong(imported) == ({"x"} if is_wrong else set())


@pytest.mark.parametrize(("heading", "cell"), [("category", "planning"), ("timeout", "100"), ("verifier", "drat-trim")])
def test_other_columns_with_such_headings_change_nothing(tmp_path, heading, cell):
    assert solved(read(tmp_path, f"formula,solver,result,time,{heading}\na,x,sat,1,{cell}\n", 100)) == {"x": 1}


def test_a_lower_limit_erases_no_evidence(tmp_path):
    late_proof = "formula,solver,result,time\na,x,sat,1\na,y,UNSAT-VERIFIED,90\n"
    assert wrong(read(tmp_path, late_proof, 50)) == {"x"}
    assert solved(read(tmp_path, late_proof.replace("-VERIFIED", ""), 50)) == {"x": 0, "y": 0}
    (tmp_path / "known.csv").write_text("formula,answer\na,unsat\n")
    late_mistake = "formula,solver,result,time\na,x,sat,90\na,y,unsat,2\na,z,unsat,2\n"
    assert wrong(read(tmp_path, late_mistake, 50, answers=tmp_path / "known.csv")) == {"x"}


def test_false_at_the_limit_is_not_taken_for_unsat(tmp_path):
    text = "formula,solver,status,time\na,x,True,1\na,y,False,100\nb,x,False,3\nb,y,False,100.2\n"
    with pytest.raises(InputError, match="--word True=solved --word False=unknown"):
        read(tmp_path, text, 100)
    assert solved(read(tmp_path, text, 100, words={"True": "solved", "False": "unknown"})) == {"x": 1, "y": 0}
    assert solved(read(tmp_path, text.replace("a,y,False", "a,y,True"), 100, words={"False": "unsat"}))["x"] == 2
    assert solved(read(tmp_path, "formula,solver,status,time\na,x,True,1\nb,x,False,3\n", 100)) == {"x": 2}


def test_versions_and_tracks_are_not_repetitions(tmp_path):
    text = "formula,solver,{},result,time\na,x,1,sat,1\na,x,2,timeout,100\nb,x,1,sat,1\nb,x,2,timeout,100\n"
    with pytest.raises(InputError, match=r"line 3: .* --column version=configuration"):
        read(tmp_path, text.format("version"))
    assert solved(read(tmp_path, text.format("version"), columns={"version": "configuration"})) == {"x 1": 2, "x 2": 0}
    assert solved(read(tmp_path, text.format("version"), columns={"version": "ignore"})) == {"x": 1}
    assert solved(read(tmp_path, text.format("seed"))) == {"x": 1}
    assert read(tmp_path, text.format("family")).runs["formula"].tolist() == ["1/a", "2/a", "1/b", "2/b"]


def test_a_wide_table_has_units_other_measures_and_totals(tmp_path):
    text = "instance,x (ms),x (MB),y,speedup\nTotal time (s),4,,7,\na,1500,50,2,1\nb,30,70,100,2\n# solved,2,,1,\n"
    imported = read(tmp_path, text, 100)
    assert solved(imported) == {"x (ms)": 2, "y": 1}
    assert imported.runs["wall_s"].tolist() == [1.5, 0.03, 2, 100]


def test_a_limit_in_milliseconds_is_not_read_as_seconds(tmp_path):
    text = "formula,solver,result,time_ms,cutoff\na,x,sat,1500,100000\na,y,timeout,100020,100000\n"
    with pytest.raises(InputError, match=r"line 3: .* --column cutoff=time_limit_ms"):
        read(tmp_path, text)
    assert set(read(tmp_path, text, columns={"cutoff": "time_limit_ms"}).runs["time_limit"]) == {100}
    assert set(read(tmp_path, text.replace(",100000", ",100")).runs["time_limit"]) == {100}
