import pytest
from playwright.sync_api import expect, sync_playwright

from qbf_gallery.report.edition import write_edition_report
from tests.report.results import read_log, whole_edition


@pytest.fixture(scope="session")
def edition(tmp_path_factory):
    """The results of the made-up edition, with their report."""
    results = whole_edition(tmp_path_factory.mktemp("edition"))
    write_edition_report(results, results / "report", read_log)
    return results


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page that fails its test on a console message, an alert, a missing file or a request to the network."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    # Following a link aborts the loading of the images that are still on their way.
    page.on("requestfailed", lambda request: request.failure == "net::ERR_ABORTED" or faults.append(request))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
