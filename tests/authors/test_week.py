"""What a solver's author does every week: sweeps, earlier builds, a gate for CI, and one run by hand."""

import re
import subprocess

import pandas as pd
import pytest

from qbf_gallery.analysis import pairs
from qbf_gallery.edition.loading import load
from qbf_gallery.errors import InputError
from qbf_gallery.tables import unescape_cell
from tests.lab import HONEST, TRUE


def test_a_grid_has_an_entry_for_each_combination_and_seeds_are_repetitions(lab):
    lab.formulas(2, 1)
    lab.script("s", f'echo "got $3 $LEVEL $2"; [ "$3" = --lazy ] && grep -q "^c false" "$1" && exit 0; {HONEST}')
    grid = {"lazy": ["--lazy", ""], "level": ["1", "2"]}
    tool = {"command": "./s {input} {seed} {lazy}", "variables": {"LEVEL": "{level}"}, "grid": grid}
    lab.edition(tools={"mine": tool}, tracks={"main": {"set": "all", "solvers": "mine", "repetitions": 2}})
    rows = lab.run(report=True).table()
    assert len(rows) == 3 * 4 * 2
    for row in rows:
        row["lazy"] = unescape_cell(row["lazy"])
        assert row["solver"] == f"mine lazy={row['lazy']} level={row['level']}"
        assert f"got {row['lazy']} {row['level']} {row['repetition']}\n" in lab.log(row)
    assert sorted(lab.ranking("solved").values()) == ["2", "2", "3", "3", "3"]
    assert sorted(lab.ranking("unique_rank").values()) == ["", "", "", "", "1"]
    (table,) = lab.results.glob("report/**/grid-mine-lazy.csv")
    assert pd.read_csv(table, keep_default_na=False)["mean_solved"].tolist() == [2, 3]
    assert list(lab.results.glob("report/**/grid-mine-level-plot.svg"))
    lab.command("archive", "-o", "a.tar.zst")
    assert "verifies" in lab.command("verify", "a.tar.zst")


@pytest.mark.parametrize(
    ("tool", "track", "message"),
    [
        ({"grid": {"time": ["1"]}}, {}, "'time' is a column of runs.csv or a placeholder already"),
        ({"grid": {"k": ["1", "2"]}}, {}, "grid: {k} stands in no command"),
        ({"grid": {"k": ["1", "1"]}, "args": "{k}"}, {}, "each of them once"),
        ({"grid": {"k": ["1"]}, "args": "{k} {kk}"}, {}, "{kk} is not one of"),
        ({"grid": {"k": ["1"]}, "args": "{k}", "statistics": {"k": "(.)"}}, {}, "both a parameter"),
        ({"grid": {key: list("0123456789") for key in "abcd"}}, {}, "10,000 combinations"),
        ({"grid": {"k": ["1"]}, "args": "{k}"}, {"kind": "certification", "checker": "s"}, "such as 's k=1'"),
    ],
)
def test_a_faulty_grid_is_refused(lab, tool, track, message):
    lab.contest({"s": {"command": "./s {input}", **tool}}, **track)
    with pytest.raises(InputError, match=re.escape(message)):
        load(lab.path)


def test_a_solver_of_a_fragment_is_given_nothing_else(lab):
    lab.write("formulas/x/two1.qdimacs", f"c true\n{TRUE}")
    lab.write("formulas/x/three2.qdimacs", "c true\np cnf 3 1\ne 1 0\na 2 0\ne 3 0\n1 2 3 0\n")
    body = 'grep -v ^c "$1" | sed -n 2p | grep -q ^a || exit 1; grep -q "^1 2 0" "$1" && exit 20; exit 10'
    lab.edition(tools={"s": lab.script("s", body, accepts={"prefix": "ae"})})
    lab.edition(tracks={kind: {"kind": kind, "set": "all", "solvers": "s"} for kind in ("solving", "crafted")}).run()
    for track in ("solving", "crafted"):
        assert lab.by("formula", "status", track=track) == {"x/two1.qdimacs": "solved", "x/three2.qdimacs": "skipped"}
    assert lab.by("status", "cause", track="solving")["skipped"] == "not accepted: prefix is eae"
    assert "s passed" in lab.command("tools", "check", "s")


def test_an_earlier_build_is_compared_replayed_and_gated(lab):
    lab.formulas(2, 2)
    first = f'echo "first build, $MODE"; {HONEST}'
    lab.contest({"mine": lab.script("mine", first, variables={"MODE": "a long secret"})}).run()
    old_log = lab.table()[0]["log"]
    lab.script("mine", f'echo "second build, $MODE"; grep -q "^c false 3" "$1" && kill -SEGV $$; {HONEST}')
    printed = lab.command("run", "--fail-on", "wrong,error", "--", "--omit-from", "write_report", status=1)
    assert "track main has runs that ended in an error: mine 1" in printed
    lab.command("run", "--fail-on", "wrong,disputed,invalid", "--", "--omit-from", "write_report")
    records = lab.records()

    assert re.search(r"mine@1 +mine@previous .* 4\nmine@2 +mine .* 4\n", lab.command("tools", "builds", "mine"))
    compare = ["report", "results/test/tracks/main", "--out", "out", "--compare"]
    assert re.search(r"lost.*f3", lab.command(*compare, "mine@previous", "mine", "--fail-on", "lost", status=1))
    assert "there is no build mine@3" in lab.command(*compare, "mine@3", "mine", status=2)

    crash = lab.by("status", "log")["error"]
    printed = lab.command("replay", crash, "--keep", "by hand")
    assert "second build, a long secret" in printed
    assert "Ended by signal 11" in printed
    assert (lab.folder / "by hand/formula.qdimacs").read_bytes() == (
        lab.folder / "formulas/family1/f3.qdimacs"
    ).read_bytes()
    assert subprocess.run([lab.folder / "by hand/run.sh"], capture_output=True, check=False).returncode == -11
    assert f"under {lab.folder}/mine formula.qdimacs" in lab.command("replay", crash, "--", "echo", "under")
    assert "first build" in lab.command("replay", old_log)
    assert "has changed since" in lab.command("replay", old_log, "--", "echo", status=1)
    assert lab.records() == records


def test_two_encodings_are_compared_and_opposite_answers_are_flagged(lab):
    for name, gate in (("same", "or(1, 2)"), ("opposite", "and(1, 2)")):
        lab.write(f"cnf/x/{name}.qdimacs", TRUE)
        lab.write(f"circuits/x/{name}.qcir", f"#QCIR-G14\nforall(1)\nexists(2)\noutput(3)\n3 = {gate}\n")
    sets = {"cnf": {"path": "cnf"}, "circuits": {"path": "circuits"}, "part": {"from": "cnf", "sample": {"count": 1}}}
    lab.edition(sets=sets, tracks={name: {"set": name, "solvers": "depqbf"} for name in sets}).run(report=True)
    assert "got opposite answers in cnf and circuits (x/opposite)" in (lab.results / "report/index.html").read_text()
    (table,) = lab.results.glob("report/**/paired-cnf--circuits-instances.csv")
    assert pd.read_csv(table)[["instance", "size_first", "size_second", "opposite"]].to_numpy().tolist() == [
        ["x/opposite", 2, 1, True],
        ["x/same", 2, 1, False],
    ]
    assert not list(lab.results.glob("report/**/paired-cnf--part*")), "the same bytes are no other encoding"


def test_paired_times_are_cut_to_the_lower_limit():
    names = pd.DataFrame({"instance": list("abc"), "formula_first": list("abc"), "formula_second": list("ABC")})

    def runs(formulas, seconds, limit):
        return pd.DataFrame(
            {"formula": list(formulas), "solver": "s", "status": "solved", "wall_s": seconds, "time_limit": limit}
        )

    table = pairs.by_solver(pairs.paired_runs(names, runs("abc", [1, 1, 1], 10), runs("ABC", [2, 8, 50], 100)))
    assert table.iloc[0].tolist() == ["s", 3, 3, 2, pytest.approx(4)]
