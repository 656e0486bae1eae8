"""The explorer's address is its view: after a reload, after Back, and when it is pasted."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from qbf_gallery.report.edition import write_edition_report
from tests.analysis.synthetic import table
from tests.report.results import formulas_of, write_results

NAMES = "#rows-table tbody th"


def read_log(ref):
    return f"$ solver\nlog of {ref}\n[{'timeout' if ref == 'stopped' else 'sat'}]\n"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Three solvers on f0 to f29. On f0, a was stopped at the limit, and b answered after it."""
    times = {"a": [None, *range(1, 30)], "b": [None, 0.001, *[2] * 28], "c": [3] * 30}
    runs = table(times, 60.0)
    runs["log"] = (runs["solver"] + "-" + runs["formula"]).replace({"a-f0": "stopped"})
    runs["conflicts"] = runs["solver"].map({"a": 100, "b": 1000, "c": 0})
    again = runs.assign(repetition=2, log=runs["log"] + "-again")
    tracks = {"t": {"set": "s", "files": {"runs": pd.concat([runs, again])}}}
    results = write_results(tmp_path_factory.mktemp("address"), {"s": formulas_of(runs)}, tracks)
    write_edition_report(results, results / "report", read_log, figures=False)
    return (results / "report/runs-t.html").as_uri()


def test_order_page_and_log_survive_a_reload_and_back_undoes_each(address, page):
    page.goto(address)
    page.select_option("[name=solver]", "a")
    for _ in range(2):
        page.get_by_role("button", name="Wall (s)").click()
    page.locator("#rows-pager").get_by_role("button", name="Next").click()
    second_page = page.locator(NAMES).all_text_contents()
    assert second_page[:3] == ["f18", "f17", "f17"]
    page.locator(f"{NAMES} button").first.click()
    page.reload()
    expect(page.locator("dialog pre")).to_contain_text("log of a-f18-again")
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator(NAMES)).to_have_text(second_page)
    expect(page.locator("[aria-sort=descending]")).to_have_text("Wall (s)")
    page.go_back()
    expect(page.locator("#rows-pager span")).to_have_text("1–25 of 60")
    page.go_forward()
    page.go_forward()
    expect(page.locator("dialog pre")).to_contain_text("log of a-f18-again")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_be_hidden()
    page.reload()
    expect(page.locator(NAMES)).to_have_text(second_page)
    expect(page.locator("dialog")).to_be_hidden()


def test_a_linked_log_gives_way_to_the_next_one_opened(address, page):
    page.goto(f"{address}#log=c-f7")
    expect(page.locator("dialog pre")).to_contain_text("log of c-f7")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    page.locator(f"{NAMES} button").nth(2).click()
    page.reload()
    expect(page.locator("dialog pre")).to_contain_text("log of a-f2")


def test_the_comparison_shows_the_pair_that_the_address_names(address, page):
    page.goto(f"{address}#solver=c&old=c&new=a")
    expect(page.locator("#verdict")).to_contain_text("a gains 0 and loses 1")
    page.select_option("[name=new]", "b")
    page.go_back()
    expect(page.locator("[name=new]")).to_have_value("a")
    page.get_by_role("link", name="Compare two solvers").click()
    expect(page.locator("#scatter")).to_be_in_viewport()
    page.reload()
    expect(page.locator("[name=solver]")).to_have_value("c")
    expect(page.locator("[name=old]")).to_have_value("c")

    page.goto(f"{address}#old=b&new=a&change=slower")
    expect(page.locator("#changes-table tbody tr").first).to_have_text("f1slower0.0011* 100")
    expect(page.locator("#changes-note")).to_contain_text("under 0.01 s")
    expect(page.locator("#legend li")).to_contain_text(["lost (0)", "slower (28)", "same (1)", "unsolved (1)"])
    page.locator("#changes-table tbody button").first.click()
    expect(page.locator(NAMES)).to_have_text(["f1"] * 6)
    page.goto(f"{address}#old=a&new=b&by=conflicts")
    expect(page.locator("#verdict")).to_contain_text("b has 10 times the conflicts")
    expect(page.locator("#legend")).to_contain_text("higher (29)")


def test_an_address_that_names_nothing_here_shows_nothing(address, page):
    for wanted in ("solver=gone", "family=other", "verdict=wrong", "formula=g1"):
        page.goto(f"{address}#{wanted}")
        expect(page.locator("#rows-pager span")).to_have_text("Nothing matches")
        page.get_by_role("button", name="Clear the filters").click()
        expect(page.locator("#rows-pager span")).to_have_text("1–25 of 180")
    page.goto(f"{address}#old=gone&run=f1|gone|1")
    expect(page.locator("#verdict")).to_contain_text("names “gone”")
    expect(page.locator("#changes-table tbody tr")).to_have_count(0)
    expect(page.locator("#no-run")).to_be_visible()


def test_a_link_names_one_formula_and_typing_searches(address, page):
    page.goto(f"{address}#formula=f2")
    expect(page.locator(NAMES)).to_have_text(["f2"] * 6)
    page.locator("[name=formula]").clear()
    page.locator("[name=formula]").press_sequentially("f2")
    expect(page.locator("#rows-pager span")).to_have_text("1–25 of 66")
    page.go_back()
    expect(page.locator(NAMES)).to_have_text(["f2"] * 6)


def test_a_timeout_that_comes_from_a_longer_run_says_so(address, page):
    page.goto(f"{address}#run=f0|b|1")
    expect(page.locator("dialog .warning")).to_contain_text("longer than this track's limit of 60 s")
    page.goto(f"{address}#run=f0|a|1")
    expect(page.locator("dialog pre")).to_contain_text("log of stopped")
    expect(page.locator("dialog .warning")).to_be_hidden()
