import bz2

import pandas as pd
import pytest

from qbf_gallery import tables
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.verdicts import judge_table
from qbf_gallery.errors import InputError
from qbf_gallery.importers.aslib import write_aslib
from qbf_gallery.importers.reading import read_runs

OURS = """formula,family,solver,repetition,status,answer,verdict,wall_s,cpu_s,exit_code,time_limit,log
f/a,2013,x,1,solved,sat,confirmed,1.5,1.25,10,60,a.log
f/a,2013,y,1,solved,unsat,wrong,40,39,20,60,b.log
"g/it's, b",NA,x,1,solved,unsat,unchecked,30,29,20,60,c.log
"g/it's, b",NA,y,1,timeout,,,60.01,60,,60,d.log
g/c,NA,x,1,memout,,,50,49,,60,e.log
g/c,NA,y,1,skipped,,,,,,60,
"""


def read(tmp_path, text, time_limit=None):
    (tmp_path / "t.csv").write_text(text)
    return read_runs(tmp_path / "t.csv", time_limit)


def result_file(path, runs, tool="T", **header):
    header = {"tool": tool, "timelimit": "60s", "date": "2024-01-01"} | header
    body = "".join(
        f'<run name="../b/{name}"><column title="status" value="{status}"/><column title="walltime" value="{wall}s"/>'
        f'<column title="category" value="{category}"/></run>'
        for name, status, wall, category in runs
    )
    text = f"<result {' '.join(f'{key}={value!r}' for key, value in header.items())}>{body}</result>".encode()
    path.write_bytes(bz2.compress(text) if path.suffix == ".bz2" else text)


@pytest.mark.parametrize("name", ["QBF-2014", "QBF-2011", "DQBF-benchexec/original", "DQBF-benchexec/preprocessed"])
def test_published_results_give_their_rankings(shared, name):
    runs = read_runs(shared / "data/results" / name).runs
    expected = pd.read_csv(shared / f"data/results/{name}.expected.csv", index_col="solver")
    found = ranking(runs).set_index("solver")[expected.columns].astype(float)
    pd.testing.assert_frame_equal(found, expected, check_like=True, check_dtype=False, atol=1e-4, rtol=0)
    assert ("answer" in runs) == name.startswith("DQBF")


def test_solvers_get_no_runs_on_formulas_that_they_were_not_given(shared):
    runs = read_runs(shared / "data/results/DQBF-benchexec").runs
    assert (len(runs), runs["formula"].nunique()) == (354 * 2 + 277 * 3, 354 + 277)


def test_our_own_table_comes_back_unchanged(tmp_path):
    imported = read(tmp_path, OURS)
    assert imported.notes == []
    ours = tables.read_csv(tmp_path / "t.csv")
    assert set(ours) - set(imported.runs) == {"log"}
    assert tables.csv_bytes(imported.runs) == tables.csv_bytes(ours[imported.runs.columns])


def test_a_lower_limit_makes_timeouts_and_keeps_wrong_answers(tmp_path):
    runs = read(tmp_path, OURS, 10).runs
    assert runs["status"].tolist() == ["solved", *["timeout"] * 4, "skipped"]
    assert runs["verdict"].tolist() == ["confirmed", "wrong", "", "", "", ""]
    assert runs["wall_s"].tolist()[:5] == [1.5, 10, 10, 10, 10]
    with pytest.raises(InputError, match="stopped after 60 s"):
        read(tmp_path, OURS, 61)


@pytest.mark.parametrize(
    "text",
    [
        "formula,solver,status,time\na,x,sat,1.5\nb,x,timeout,900\nc,x,crash,2\n",
        "\ufeffRuns\r\nInstance;Tool;Result;Time (s)\r\na;x;TRUE;1,5\r\n;;;\r\nb;x;T/O;901,2\r\nc;x;ERROR (1);2\r\n",
        "benchmark,solver,status,result,wallclock time\na,x,complete,sat,1.5 s\nb,x,timeout (cpu),--,900.1\n"
        "c,x,failed,,2\n",
        "file\tsolver\tanswer\ttime_ms\na\tx\t10\t1500\nb\tx\t0\t>900000\nc\tx\t\tsegfault\n",
    ],
)
def test_foreign_tables(tmp_path, text):
    imported = read(tmp_path, text)
    assert list(imported.runs) == ["formula", "solver", "repetition", "status", "answer", "wall_s", "time_limit"]
    assert imported.runs["status"].tolist() == ["solved", "timeout", "error"]
    assert imported.runs.loc[0, ["answer", "wall_s", "time_limit"]].tolist() == ["sat", 1.5, 900]
    assert "900 s is inferred" in imported.notes[0]


def test_a_run_without_an_answer_is_not_solved(tmp_path):
    runs = read(tmp_path, "formula,solver,status,answer,time\na,x,ok,,1\nb,x,ok,unknown,60\nc,x,ok,sat,2\n", 60).runs
    assert runs["status"].tolist() == ["unknown", "timeout", "solved"]


def test_configurations_and_repetitions(tmp_path):
    rows = "a,x,fast,sat,1\na,x,slow,sat,2\na,y,default,sat,3\n"
    runs = read(tmp_path, "formula,solver,config,status,time\n" + rows * 2, 9).runs
    assert runs["solver"].tolist() == ["x fast", "x slow", "y"] * 2
    assert runs["repetition"].tolist() == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("rows", "limit", "message"),
    [
        ("", 9, "holds no runs"),
        ("a,x,sat,1", None, "--time-limit"),
        ("a,x,timeout,60\nb,x,timeout,900", None, "--time-limit"),
        ("a,x,timeout,60\nb,x,sat,100", None, "--time-limit"),
        ("a,x,timeout,60", 900, "timed out after 60 s"),
        ("a,x,sat,1", 0, "positive"),
        ("a,x,sat,", 9, "line 2: a solved run has no time"),
        ("a,x,sat,-1", 9, "line 2: time is negative"),
        ("a,,sat,1", 9, "line 2: the solver is missing"),
        ("a,x,sat,1\nb,x,maybe,1", 9, "line 3: cannot tell what status 'maybe' means"),
        ("a,x,sat,1\nb,X,sat,1", 9, "line 3: the solver 'X' looks like 'x'"),
        ("a,x,0,1", 9, "line 2: cannot tell what status '0' means"),
        ("a,x,sat,1\nb,x,sat,1\na,x,sat,2", 9, "line 4: a second run"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, rows, limit, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"formula,solver,status,time\n{rows}\n", limit)


def test_a_sweep_of_limits_keeps_each_limit(tmp_path):
    text = "formula,solver,repetition,status,time,time_limit\na,x,1,timeout,10,10\na,x,1,sat,15,20\n"
    runs = read(tmp_path, text).runs
    assert ranking(runs).loc[0, ["solved", "par2"]].tolist() == [0.5, (20 + 15) / 2]
    assert ranking(read(tmp_path, text, 5).runs).loc[0, ["solved", "par2"]].tolist() == [0, 10]
    write_aslib(runs, tmp_path / "out", "sweep")
    back = read_runs(tmp_path / "out").runs
    assert back[["repetition", "status", "wall_s"]].to_numpy().tolist() == [[1, "timeout", 10], [2, "timeout", 10]]


def test_aslib_round_trip(tmp_path):
    runs = read(tmp_path, OURS).runs
    write_aslib(runs, tmp_path / "out", "my: edition")
    back = read_runs(tmp_path / "out")
    assert back.name == "my: edition"
    assert back.runs["status"].tolist() == ["solved", "unknown", "solved", "timeout", "memout", "skipped"]
    assert back.runs["wall_s"].tolist()[:5] == [1.5, 40, 30, 60, 50]
    same = ["formula", "solver", "repetition", "time_limit"]
    pd.testing.assert_frame_equal(back.runs[same], runs[same])


def test_aslib_penalties_are_not_times(tmp_path):
    description = "performance_measures: [size, PAR10]\nperformance_type: [solution_quality, runtime]\n"
    (tmp_path / "description.txt").write_text(description + "algorithm_cutoff_time: 10")
    names = ["instance_id", "repetition", "algorithm", "size", "PAR10", "runstatus"]
    header = "".join(f"@attribute {name} string\n" for name in names)
    (tmp_path / "algorithm_runs.arff").write_text(f'{header}@data\n% c\n"a,b", 1, x, 7, 2, ok\nc,1,x,?,100,memout\n')
    runs = read_runs(tmp_path).runs
    assert runs[["formula", "status", "wall_s"]].fillna(0).to_numpy().tolist() == [
        ["a,b", "solved", 2],
        ["c", "memout", 0],
    ]
    (tmp_path / "algorithm_runs.arff").write_text(f"{header}@data\na,1,x\n")
    with pytest.raises(InputError, match="line 8: 3 values for 6 attributes"):
        read_runs(tmp_path)


def test_benchexec_entries_blocks_and_categories(tmp_path):
    first = [("a", "true", 1, "correct"), ("b", "false(x)", 2, "missing"), ("c", "done", 3, ""), ("d", "", 0, "")]
    result_file(tmp_path / "1.xml", first, version="1")
    result_file(tmp_path / "1.block.xml.bz2", first[:2], version="1")
    second = [("a", "unsat", 1, "wrong"), ("b", "sat", 2, "missing"), ("c", "TIMEOUT (true)", 91, "error")]
    result_file(tmp_path / "2.xml", second, version="2", timelimit="90 s")
    (tmp_path / "definition.xml").write_text("<benchmark/>")
    imported = read_runs(tmp_path)
    assert imported.tools == {"T 1": {"version": "1"}, "T 2": {"version": "2"}}
    assert judge_table(imported.runs)[["formula", "solver", "status", "verdict", "time_limit"]].to_numpy().tolist() == [
        ["a", "T 1", "solved", "confirmed", 60],
        ["b", "T 1", "solved", "unchecked", 60],
        ["c", "T 1", "unknown", "", 60],
        ["a", "T 2", "solved", "wrong", 60],
        ["b", "T 2", "solved", "disputed", 60],
        ["c", "T 2", "timeout", "", 60],
    ]
    assert len(imported.notes) == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [("r.xml", b"<result><run"), ("r.xml.bz2", b"BZh9"), ("r.xml.bz2", b"plain"), ("r.xml", b"<a/>"), ("r.csv", b"\0")],
)
def test_broken_files_are_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_runs(tmp_path / name)
