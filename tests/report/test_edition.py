import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pytest
from playwright.sync_api import expect

from qbf_gallery import tables
from qbf_gallery.analysis import comparison
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.report.edition import write_edition_report
from tests.analysis.synthetic import table
from tests.report.latex import compile_tables
from tests.report.results import formulas_of, read_log, write_results

BROKEN_WORDS = """() => {
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), broken = [];
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(/[A-Za-z0-9]{2,}/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


def contents(folder, *endings):
    return {path.relative_to(folder): path.read_bytes() for end in endings for path in folder.rglob(f"*.{end}")}


def one_track(tmp_path, runs, figures=True, files=None, **track):
    formulas = formulas_of(runs if len(runs) else table({"a": [1]}))
    write_results(tmp_path, {"s": formulas}, {"t": {"set": "s", "files": {"runs": runs, **(files or {})}, **track}})
    write_edition_report(tmp_path, tmp_path / "report", read_log, figures=figures)
    return tmp_path / "report"


def test_the_tables_and_figures_of_both_galleries_are_there(edition):
    wanted_tables = {
        "tracks/main": "solvers families unique-podium repeats samples-solved samples-par10 similarity roster "
        "bootstrap-formulas bootstrap-families time-limits contributions portfolios schedule changes-alpha--alpha-fast",
        "tracks/crafted": "crafted",
        "tracks/modal": "sweep-shares sweep-times",
        "tracks/orders": "orders individually pairwise rounds-solved rounds-fixpoint sizes",
        "tracks/pre": "preprocessors with-and-without best-foot-forward",
        "tracks/proofs": "certified certification-failures proof-sizes",
        "edition": "sets set-main orders-across-sets derived-sets discrepancies rulings errors set-aside tools",
    }
    wanted_figures = {
        "tracks/main": "cactus spiders-1 heat-map scatter rank-intervals rank-by-limit portfolio-growth",
        "tracks/crafted": "crafted-bars",
        "tracks/modal": "sweep",
        "tracks/orders": "rounds along-chain",
        "edition": "formats-family-0",
    }
    for wanted, endings in ((wanted_tables, ("csv", "tex")), (wanted_figures, ("svg", "pdf"))):
        paths = {
            Path(f"{at}/{name}.{end}") for at, names in wanted.items() for name in names.split() for end in endings
        }
        assert paths - set(contents(edition / "report", *endings)) == set()


def test_every_latex_table_compiles(edition, tmp_path):
    assert compile_tables(edition / "report", tmp_path) > 100
    solvers = (edition / "report/tracks/main/solvers.tex").read_text()
    assert r"liar \emph{(disqualified)}" in solvers
    assert r"beta \emph{(provisional, converted input)}" in solvers


def test_another_process_derives_the_same_tables_without_figures(edition, tmp_path):
    script = (
        "import sys, pathlib; from qbf_gallery.report.edition import write_edition_report as write; "
        "write(*map(pathlib.Path, sys.argv[1:]), str, figures=False); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", script, edition, tmp_path], check=True, env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert contents(tmp_path, "csv", "tex") == contents(edition / "report", "csv", "tex")


def test_the_same_results_give_the_same_bytes_anywhere(tmp_path):
    first, second = (contents(one_track(tmp_path / at, table({"a": [1, 2], "b": [3, None]})), "*") for at in "xy")
    assert first == second
    assert not any(os.fsencode(tmp_path) in data for data in first.values())


def test_logs_are_clipped_and_name_no_scratch_folder(tmp_path):
    report = one_track(tmp_path, table({"a": [1]}, log="ref"), figures=False)
    log = 'reading "/scratch/someone/qbf-gallery-a1_b/run/formula.qdimacs"' + "x" * 100_000 + "s cnf 1"
    write_edition_report(tmp_path, report, lambda _: log, figures=False)
    script = (report / "explorer/runs-t/logs-0.js").read_text()
    assert r"reading \"run/formula.qdimacs" in script
    assert "s cnf 1" in script
    assert len(script) < 9000


def test_the_report_ranks_as_each_tracks_own_table_does(edition):
    for track in ("main", "crafted", "pre", "proofs"):
        own, shown = edition / "tracks" / track / "ranking.csv", edition / "report/tracks" / track / "solvers.csv"
        pd.testing.assert_frame_equal(tables.read_csv(shown), tables.read_csv(own), atol=1e-7)


def test_pseudonyms_hide_the_names(edition):
    names = set(tables.read_csv(edition / "report/tracks/main/samples-solved.csv")["solver"])
    assert len(names) == 7
    assert all(re.fullmatch("[A-Z]{2}", name) for name in names)


def test_a_solver_disqualified_before_a_rerun_stays_out(tmp_path):
    runs = table({"a": [1, 1], "b": [2, None]})
    report = one_track(tmp_path, runs, False, {"ranking": ranking(runs, {"a": {"disqualified": True}})})
    assert tables.read_csv(report / "tracks/t/solvers.csv")["solver"].tolist() == ["b", "a", "VBS"]


def test_stale_files_go_and_the_users_own_stay(tmp_path):
    report = one_track(tmp_path, table({"a": [1], "b": [2]}), figures=False)
    (report / "notes.txt").write_text("mine")
    assert (report / "tracks/t/portfolios.csv").exists()
    one_track(tmp_path, table({"a": [1]}), figures=False)
    assert not (report / "tracks/t/portfolios.csv").exists()
    assert (report / "notes.txt").exists()


@pytest.mark.parametrize("width", [1280, 360])
def test_every_page_loads_and_fits_the_screen(edition, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for path in sorted((edition / "report").glob("*.html")):
        page.goto(path.as_uri())
        page.evaluate("Promise.all([...document.images].map((image) => ((image.loading = 'eager'), image.decode())))")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        assert page.locator("tbody tr").count() > 0, path.name
        assert page.evaluate(BROKEN_WORDS) == [], path.name
        # At 1.3 pixels for each point, the labels of axes and legends are ten pixels high.
        for source, shown in page.evaluate("[...document.images].map((image) => [image.currentSrc, image.width])"):
            points = re.search(r'width="([\d.]+)pt"', Path(unquote(source.removeprefix("file://"))).read_text())
            assert shown / float(points[1]) >= 1.3, source


def test_the_podium_of_orders_explains_itself(edition, page):
    page.goto((edition / "report/track-orders.html").as_uri())
    for text in ("A is pre-A and B is pre-B", "of resamples"):
        expect(page.locator(".card")).to_contain_text(text)
    expect(page.locator("[data-name=orders] thead th")).to_contain_text(["Order", "Rank", "Solved", "PAR-2 (s)"])


def test_the_podium_shows_what_its_places_go_by(tmp_path):
    runs = table({"a": [1, 1, 1], "b": [2, 2, None]}, certified=[True, False, False, True, True, False])
    report = one_track(tmp_path, runs, False, {"ranking": ranking(runs, rank_by="certified")})
    text = (report / "index.html").read_text()
    assert re.findall(r'"who">(\w).*"count">([^<]*)', text) == [("b", "2 of 3 certified"), ("a", "1 of 3 certified")]
    assert "Places go by certified count" in text


def test_the_first_screen_has_the_doubts_and_the_winners(edition, page):
    page.goto((edition / "report/index.html").as_uri())
    for text in ("Disqualified", "disputed", "ended in an error", "set aside", "Mixed hardware", "Unfinished"):
        expect(page.locator("#doubts li", has_text=text)).to_be_in_viewport()
    expect(page.locator(".first .who").first).to_have_text("alpha")
    expect(page.locator(".first .who").first).to_be_in_viewport()
    page.goto((edition / "report/track-crafted.html").as_uri())
    expect(page.locator(".notices")).not_to_contain_text("Disqualified")


def test_an_error_and_a_dispute_lead_to_their_logs(edition, page):
    page.goto((edition / "report/index.html").as_uri())
    page.get_by_role("link", name="killed by SIGSEGV").click()
    expect(page.locator("dialog pre")).to_contain_text("log of 1:18")
    page.go_back()
    page.get_by_role("link", name="formula-1.qdimacs").click()
    page.locator("#rows-table tbody button").first.click()
    expect(page.locator("dialog pre")).to_contain_text("log of 1:9")


def test_the_explorer_filters_sorts_and_opens_a_run_by_keyboard(edition, page):
    runs = tables.read_csv(edition / "tracks/main/runs.csv").query("solver == 'NA' and status == 'solved'")
    runs = runs[runs["formula"].str.contains("formula-1")].sort_values("wall_s")
    page.goto((edition / "report/runs-main.html").as_uri())
    page.select_option("[name=solver]", "NA")
    page.select_option("[name=status]", "solved")
    page.fill("[name=formula]", "FORMULA-1")
    page.reload()
    page.get_by_role("button", name="Wall (s)").press("Enter")
    expect(page.locator("#rows-table tbody th")).to_have_text(runs["formula"].tolist())
    page.locator("#rows-table tbody button").first.press("Enter")
    expect(page.locator("dialog pre")).to_have_text(read_log(runs["log"].iloc[0]))
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_the_explorer_compares_as_the_analysis_does(edition, page):
    changes = comparison.changes(tables.read_csv(edition / "tracks/main/runs.csv"), "beta", "liar")
    page.goto((edition / "report/runs-main.html").as_uri())
    page.select_option("[name=old]", "beta")
    page.select_option("[name=new]", "liar")
    expect(page.locator("#verdict")).to_contain_text("liar is disqualified")
    for change, own in changes.groupby("change"):
        page.select_option("[name=change]", change)
        expect(page.locator("#changes-table tbody th")).to_have_text(own["formula"].tolist()[:25])


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (table({}), "No solver ran"),
        (table({"a": [1, None]}), "Only one solver"),
        (table({name: [None, None] for name in "abc"}), "no ranked solver solved"),
        (table({name: [1, 2] for name in "abc"}, verdict="wrong"), "every solver is disqualified"),
        (table({name: [1, 2] for name in "abc"}, verdict="disputed"), "no ranked solver solved"),
        (table({name: [1] for name in "abc"}, wall_s=0.0), "Too few formulas"),
    ],
)
def test_a_track_without_a_contest_says_so(tmp_path, page, runs, text):
    page.goto((one_track(tmp_path, runs) / "index.html").as_uri())
    expect(page.locator("#winners")).to_contain_text(text)
    assert not re.search(r"\b(nan|inf|None)\b|<NA>", page.locator("main").text_content())


@pytest.mark.parametrize("kind", ["solving", "crafted", "preprocessing", "preprocessor", "certification"])
def test_an_empty_track_of_any_kind_gives_a_page(tmp_path, kind):
    files = dict.fromkeys(["chains", "calls", "certificates"], pd.DataFrame())
    assert "No solver ran" in (one_track(tmp_path, pd.DataFrame(), True, files, kind=kind) / "index.html").read_text()


def test_a_set_that_preprocessing_solved_entirely_still_counts(tmp_path):
    solved = pd.DataFrame({"formula": ["f"], "answer": "sat", "verdict": "unchecked"})
    report = one_track(tmp_path, table({}), True, {"preprocessed": solved}, original_set="s")
    assert tables.read_csv(report / "tracks/t/combined.csv")["total"].tolist() == [1]
