import csv
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from qbf_gallery import tables
from qbf_gallery.cli import main
from qbf_gallery.report.figures import style
from qbf_gallery.report.imported import write_runs_report
from tests.analysis.synthetic import random_runs, table
from tests.report.latex import compile_tables
from tests.report.results import write_results

ODD_NAMES = [
    "<img src=x onerror=alert(1)>",
    "</script><b>&amp;",
    r"$\input{x}^_%#~ & \\",
    "=1+1",
    "[é]'ß\" 求解",
    "solved",
    "formulas",
]


def report(tmp_path, runs, *options):
    tables.write_csv(runs, tmp_path / "in.csv")
    return main(["report", str(tmp_path / "in.csv"), "--out", str(tmp_path / "out"), *options])


def test_published_results_give_their_ranking_and_nothing_invented(shared, tmp_path, capsys):
    assert main(["report", str(shared / "data/results/QBF-2011"), "--out", str(tmp_path)]) == 0
    expected = pd.read_csv(shared / "data/results/QBF-2011.expected.csv", index_col="solver")
    found = pd.read_csv(tmp_path / "ranking.csv", index_col="solver")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_like=True, atol=1e-4, rtol=0)
    assert "sat" not in found
    assert "warning" not in capsys.readouterr().out


def test_names_stay_text(tmp_path, page):
    runs = random_runs(ODD_NAMES, 14, families=1)
    runs["formula"] = [f"{name} {turn}" for name in ODD_NAMES for turn in (1, 2) for _ in ODD_NAMES]
    runs["family"] = runs["formula"].str[:-2]
    runs.loc[0, ["status", "answer", "verdict"]] = ["solved", "sat", "wrong"]
    assert report(tmp_path, runs, "--compare", *ODD_NAMES[1:3]) == 0
    out = tmp_path / "out"
    page.goto((out / "index.html").as_uri())
    assert set(page.locator("[data-name=families] tbody th").all_text_contents()) == {*ODD_NAMES, "All"}
    assert set(page.locator("[data-name=families] thead th").all_text_contents()) > set(ODD_NAMES)
    page.goto((out / "runs-all.html").as_uri())
    for name in ODD_NAMES:
        page.select_option("[name=solver]", name)
        page.fill("[name=formula]", name)
        expect(page.locator("#rows-table tbody th")).to_have_text([f"{name} 1", f"{name} 2"])
    assert page.locator("main img, main b").count() == 0
    for path in out.rglob("*.csv"):
        assert not any(cell.startswith("=") for row in csv.reader(path.read_text().splitlines()) for cell in row)
    assert set(tables.read_csv(out / "ranking.csv")["solver"]) == {*ODD_NAMES, "VBS"}
    assert set(ElementTree.parse(out / "tracks/all/heat-map.svg").getroot().itertext()) > set(ODD_NAMES)
    assert compile_tables(out, tmp_path) > 10


def test_two_builds_are_compared_in_the_terminal(tmp_path, capsys):
    runs = table({"old": [1, 1] + [4] * 20 + [None] * 9, "new": [None, 3] + [2] * 20 + [5] * 9})
    assert report(tmp_path, runs, "--compare", "old", "new") == 0
    out = capsys.readouterr().out
    assert "new gains 9 and loses 1 (sign test: p = 0.021). The gain is real." in out
    assert "The speed-up is real." in out
    assert re.findall(r"(lost|slower) .* s  (f\d+)", out) == [("lost", "f0"), ("slower", "f1")]
    assert len(tables.read_csv(tmp_path / "out/tracks/all/changes-old--new.csv")) == 31


def test_a_small_gain_could_be_chance(tmp_path, capsys):
    report(tmp_path, table({"old": [1, 2] * 4 + [None], "new": [2, 1] * 4 + [9]}), "--compare", "old", "new")
    assert capsys.readouterr().out.count("This could be chance.") == 3


def test_a_majority_does_not_win_a_conflict(tmp_path):
    report(tmp_path, table({name: [1] for name in "abc"}, answer=["sat", "sat", "unsat"]))
    found = tables.read_csv(tmp_path / "out/ranking.csv")
    assert found["solved"].tolist() == [0] * 4
    assert found["provisional"].tolist() == [True, True, True, False]


def test_a_track_of_ours_keeps_its_ranking(tmp_path):
    runs = pd.concat([table({"a": [1, None], "guest": [1, 1]}, limit) for limit in (10, 20)])
    tracks = {"t": {"set": "s", "files": {"runs": runs}}}
    track = write_results(tmp_path, {}, tracks, tools={"guest": {"competing": False, "base": "007"}}) / "tracks/t"
    assert main(["report", str(track), "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out/ranking.csv").read_text() == (track / "ranking.csv").read_text()
    assert main(["report", str(track), "--out", str(track)]) == 2


def test_solvers_on_different_formulas_are_not_ranked_together(tmp_path):
    runs = pd.concat([table({"a": [1], "b": [2]}), table({"c": [3]}).assign(formula="other")], ignore_index=True)
    found = write_runs_report("mixed", runs, tmp_path, figures=False)
    assert [track.ranking["solver"].tolist() for track in found.tracks] == [["a", "b", "VBS"], ["c", "VBS"]]
    assert "ran on different formulas" in (tmp_path / "index.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--compare", "a", "c"], "no solver is named 'c'"), (["--time-limit", "99"], "stopped after 10 s")],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, capsys, options, message):
    assert report(tmp_path, table({"a": [1], "b": [2]}), *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_thirty_solvers_differ_without_colour_and_rivals_differ_in_it():
    styles = style.assign([[f"s{i}" for i in range(30)]])
    looks = [style.look(styles, name) for name in styles]
    assert len({(look["marker"], look["markerfacecolor"] == "white") for look in looks}) == 30
    styles = style.assign(["abcdefgh", "abz"])
    assert len({style.look(styles, name)["color"] for name in "abz"}) == 3
