"""Tables in the shapes that competitions and other tools publish."""

import gzip
import json

import pandas as pd
import pytest

from qbf_gallery.analysis.portfolios import portfolios
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.verdicts import judge_table
from qbf_gallery.errors import InputError
from qbf_gallery.importers.reading import read_runs

SOLVED = {
    "uneven-repetitions.csv": {"strong": 6, "weak": 2},
    "expected-column.csv": {"hasty": 1, "honest": 1},
    "options-per-run.xml": {"A --fast": 2, "A --slow": 0},
    "unchecked-conflict.csv": {"a": 0, "b": 0},
    "thousands-points.csv": {"strong": 3, "weak": 1},
    "early-timeout.csv": {"four": 1, "one": 1},
    "other-words.csv": {"x": 1, "y": 0},
    "other-heading.csv": {"x": 1},
    "wide.csv": {"beta": 2, "alpha": 1},
    "wide-with-spaces.csv": {"beta": 2, "alpha": 1},
    "mkplot.json": {"alpha": 1},
    "table-generator.csv": {"A": 1},
    "results.xml.gz": {"A": 1},
}


def solved(imported):
    table = ranking(judge_table(imported.runs, imported.tools), imported.tools)
    return table.iloc[:-1].set_index("solver")["solved"].to_dict()


def read(tmp_path, text, time_limit=None, **options):
    (tmp_path / "t.csv").write_text(text)
    return read_runs(tmp_path / "t.csv", time_limit, **options)


def test_every_sample_gives_its_expected_outcome(shared):
    folder = shared / "data/imports"
    limits = pd.read_csv(folder / "expected.csv", index_col="file")["time_limit"]
    found = {name: read_runs(folder / name, None if pd.isna(limit) else limit) for name, limit in limits.items()}
    assert {name: solved(imported) for name, imported in found.items()} == SOLVED

    runs = {name: judge_table(imported.runs) for name, imported in found.items()}
    uneven = runs["uneven-repetitions.csv"]
    assert ranking(uneven)[["solved", "unique"]].fillna(0).to_numpy().tolist() == [[6, 4], [2, 0], [6, 0]]
    assert portfolios(uneven)["solved"].tolist() == [6]
    assert runs["expected-column.csv"]["verdict"].iloc[-1] == "disputed"
    assert runs["unchecked-conflict.csv"]["verdict"].tolist() == ["disputed"] * 2
    assert set(runs["thousands-points.csv"]["time_limit"]) == {1800}
    assert "four on b, after 1251 s" in found["early-timeout.csv"].notes[0]
    assert runs["other-words.csv"]["verdict"].tolist() == ["confirmed", "wrong", "", ""]
    assert runs["results.xml.gz"]["status"].tolist() == ["timeout", "solved", "memout"]


def test_the_vbs_of_a_real_folder_with_one_repeated_solver(shared, tmp_path):
    for path in (shared / "data/results/DQBF-benchexec/original").iterdir():
        (tmp_path / path.name).symlink_to(path)
    runs = read_runs(tmp_path).runs
    repeated = pd.concat([runs, runs[runs["solver"] == "HQS"].assign(repetition=2)])
    pd.testing.assert_frame_equal(ranking(repeated), ranking(runs))
    assert set(runs.loc[runs["status"] == "error", "cause"]) <= {"ABORTED", "ERROR (30)"}
    assert runs["cause"].ne("").sum() == (runs["status"] == "error").sum() > 0


@pytest.mark.parametrize(
    ("delimiter", "time", "limit", "expected"),
    [
        (";", "12,5", "1.800", (12.5, 1800)),
        (";", "12,500", "1.800", (12.5, 1800)),
        ("\t", "12,5 s", "1.800", (12.5, 1800)),
        (";", "12.5", "1,800", (12.5, 1800)),
        (";", "0.125", "1.800", (0.125, 1.8)),
        (",", "1.125", "1.800", (1.125, 1.8)),
    ],
)
def test_one_decimal_mark_holds_for_the_whole_table(tmp_path, delimiter, time, limit, expected):
    rows = [["formula", "solver", "status", "time", "cutoff"], ["1.5", "2.0", "sat", time, limit]]
    runs = read(tmp_path, "\n".join(map(delimiter.join, rows))).runs
    assert tuple(runs.loc[0, ["wall_s", "time_limit"]]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("formula;solver;status;time;cutoff\na;x;sat;1;1.800", "line 2: cutoff '1.800' may hold a decimal point"),
        ("formula,solver,status,secs used\na,x,sat,1", "Line 1 has 'formula', .*'secs used'.* --column"),
        ("formula,prog,t\na,x,1\nb,x,2", "Line 1 has 'formula', 'prog', 't'.* --column"),
        ("formula,time,memory\na,1,200", "needed columns"),
        ("formula,k,t\na,1,1\na,2,2", "line 3: a is also on line 2"),
        ("formula,x,x\na,1,1", "two columns are headed 'x'"),
        ("formula,x,y\na,1,2\nb,3,DNF", "line 3: cannot tell what y 'DNF' means; say so with --word DNF=MEANING"),
        ("formula,x\na,-1\nb,2", "--word=-1=timeout"),
        ("formula,solver,status,time\na,x,no luck,1", "--word 'no luck=MEANING'"),
        ("formula,solver,status,time,expected\na,x,sat,1,sat\na,y,sat,1,unsat", "line 3: a should be unsat"),
        ("tool\tA\nrun set\tr\n", "three rows of headings"),
    ],
)
def test_what_is_unclear_is_shown_with_its_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, 60)


def test_the_user_explains_headings_and_words(tmp_path):
    text = "job,prog,how,secs used,time\na,x,1,2,9:00\nb,x,DNF,60,9:01\na,y,bad,1,9:02\nb,y,0,3,9:03"
    columns = {"job": "formula", "prog": "solver", "how": "status", "secs used": "time"}
    words = {"1": "solved", "0": "error", "dnf": "timeout", "bad": "wrong"}
    runs = read(tmp_path, text, columns=columns, words=words).runs
    assert runs["status"].tolist() == ["solved", "timeout", "solved", "error"]
    assert ranking(runs)["disqualified"].tolist() == [False, True, False]
    with pytest.raises(InputError, match="no column is headed 'nothing'"):
        read(tmp_path, text, columns=columns | {"nothing": "family"}, words=words)
    with pytest.raises(InputError, match="'DNF' cannot mean 'slow'"):
        read(tmp_path, text, words={"DNF": "slow"})


def test_a_column_for_each_solver(tmp_path):
    text = "cnf,vars,solution,depth,x,y\na,9,SATISFIABLE,1,1.5,TIMEOUT\nb,9,UNSAT,1,PARSE_ERROR,7\nc,9,UNKNOWN,1,-,\n"
    imported = read(tmp_path, text, 60, columns={"depth": "ignore"})
    assert imported.runs[["solver", "status", "answer"]].to_numpy().tolist() == [
        ["x", "solved", "sat"],
        ["x", "error", ""],
        ["x", "unknown", ""],
        ["y", "timeout", ""],
        ["y", "solved", "unsat"],
    ]
    penalised = "hash,x,y\na,1,10000\nb,10000,2\n"
    with pytest.raises(InputError, match="--time-limit"):
        read(tmp_path, penalised)
    assert "limit of 20000 s is too high" in read(tmp_path, penalised, 20000).warnings[0]


def test_summaries_in_a_spreadsheet_are_no_solvers_and_no_formulas(tmp_path):
    imported = read(
        tmp_path, "instance,x,y,Best,Notes\nsum,1,inf,1,hard\nb,2,3,2,\nTotal,3,3,3,\n# solved,2,1,2,\n", 60
    )
    assert solved(imported) == {"x": 2, "y": 1}
    assert "Best, Notes" in imported.notes[1]
    assert "Total, # solved" in imported.notes[2]


def test_a_solver_that_had_a_lower_limit_is_not_ranked_under_the_higher(tmp_path):
    rows = [f"{formula},{solver},timeout,{time}" for formula in "abc" for solver, time in (("x", 60), ("y", 900))]
    with pytest.raises(InputError, match="x timed out after 60 s on a"):
        read(tmp_path, "\n".join(["formula,solver,status,time", *rows]), 900)


def test_a_table_of_known_answers(tmp_path):
    (tmp_path / "known.csv").write_text("formula,answer\na,sat\nb,unsat\n")
    rows = [f"set/{f}.qdimacs,{solver},{answer},1" for solver in "xy" for f, answer in (("a", "sat"), ("b", "unsat"))]
    text = "\n".join(["formula,solver,status,time", *rows, "set/a.qdimacs,z,unsat,1", "set/b.qdimacs,z,unsat,1"])
    runs = judge_table(read(tmp_path, text, 9, answers=tmp_path / "known.csv").runs)
    assert ranking(runs).set_index("solver")["disqualified"].to_dict() == {"x": 0, "y": 0, "z": 1, "VBS": 0}
    (tmp_path / "known.csv").write_text("formula,answer\nother,sat\n")
    with pytest.raises(InputError, match="no answer for any formula"):
        read(tmp_path, text, 9, answers=tmp_path / "known.csv")


def test_joined_tables_that_confirm_opposite_answers_dispute_them(tmp_path):
    text = "formula,solver,status,verdict,time\nf,a,sat,confirmed,1\nf,b,unsat,confirmed,1\n"
    assert solved(read(tmp_path, text, 9)) == {"a": 0, "b": 0}


def test_further_numeric_columns_are_kept(tmp_path):
    text = "pair id,formula,solver,status,time,conflicts,size,remark\n1,a,x,sat,1,70,5,ok\n2,b,x,sat,50,900,6,2\n"
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text.encode()))
    imported = read_runs(tmp_path / "t.csv.gz", 10)
    assert (imported.name, imported.further) == ("t", ["conflicts", "size (as imported)"])
    assert imported.runs["conflicts"].fillna(-1).tolist() == [70, -1]


def test_options_that_only_suit_a_block_of_tasks_make_no_second_entry(tmp_path):
    run = (
        '<run name="{}" options="{}"><column title="status" value="sat"/><column title="walltime" value="1s"/>'
        '<column title="steps" value="7"/></run>'
    )
    (tmp_path / "r.xml").write_text(
        f'<result tool="T" timelimit="9s">{run.format("a", "-32")}{run.format("b", "-64")}</result>'
    )
    imported = read_runs(tmp_path)
    assert solved(imported) == {"T": 2}
    assert imported.runs["steps"].tolist() == [7, 7]


def test_table_generators_run_sets_and_expected_verdicts(tmp_path):
    rows = [
        ["tool", "", "A 1", "A 1", "A 1", "A 1"],
        ["run set", "", "fast", "fast", "slow", "slow"],
        ["set/", "", "status", "cputime (s)", "status", "cputime (s)"],
        ["a", "true", "true", "1.5", "TIMEOUT", "900.1"],
        ["b", "true", "false", "1", "ERROR (1)", "2"],
    ]
    imported = read(tmp_path, "\n".join(map("\t".join, rows)))
    assert solved(imported) == {"A fast": 1, "A slow": 0}
    assert imported.runs["cause"].iloc[-1] == "ERROR (1)"


def test_a_folder_of_mkplot_files(tmp_path):
    for name, arguments, status in (("1", "-a", True), ("2", "-b", False)):
        stats = {"i": {"status": status, "rtime": 3, "calls": 4}}
        preamble = {"program": "p", "prog_args": arguments}
        (tmp_path / f"{name}.json").write_text(json.dumps({"preamble": preamble, "stats": stats}))
    (tmp_path / "defaults.json").write_text('{"settings": {}}')
    imported = read_runs(tmp_path, 10)
    assert (solved(imported), imported.further) == ({"p -a": 1, "p -b": 0}, ["calls"])
    (tmp_path / "2.json").write_text('{"preamble": {"program": "p"}, "stats": {"i": {"status": true}}}')
    with pytest.raises(InputError, match=r"2\.json: i is solved, but"):
        read_runs(tmp_path, 10)
