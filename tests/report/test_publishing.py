"""The report's folder, copied alone to a static server."""

import functools
import html
import http.server
import re
import shutil
import threading
from urllib.parse import unquote, urldefrag, urljoin
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import expect

from qbf_gallery.report.edition import write_edition_report
from qbf_gallery.store.store import Store
from tests.lab import HONEST, formula


class Quiet(http.server.SimpleHTTPRequestHandler):
    def list_directory(self, path):
        self.send_error(404)

    def log_message(self, *arguments):
        pass


def crawl(report, tmp_path):
    """Everything that can be reached from the front page of a served copy, by its path. A broken link raises."""
    shutil.copytree(report, tmp_path / "served/site")
    handler = functools.partial(Quiet, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        top, opener = f"http://127.0.0.1:{server.server_port}/site/", build_opener(ProxyHandler({}))
        found, waiting = {}, [f"{top}index.html"]
        try:
            while waiting:
                address, anchor = urldefrag(waiting.pop())
                assert address.startswith(top)
                name = unquote(address.removeprefix(top))
                if name not in found:
                    found[name] = opener.open(address).read().decode(errors="replace")
                    links = re.findall(r'(?:href|src|srcset)="(?!data:)([^"]*)"', found[name])
                    waiting += [urljoin(address, html.unescape(link)) for link in links if name.endswith(".html")]
                assert not anchor or "=" in anchor or f'id="{anchor}"' in found[name]
        finally:
            server.shutdown()
    return found


def test_every_link_of_every_kind_of_track_leads_somewhere(edition, tmp_path):
    found = crawl(edition / "report", tmp_path)
    assert {path.name for path in (edition / "report").glob("*.html")} <= set(found)
    assert "tracks/main/cactus-data.csv" in found


def test_evidence_is_published_unless_the_formula_may_not_be(lab, tmp_path, page):
    lab.write("open/shown.qdimacs", formula("for all to see", true=False))
    lab.write("open/twin.qdimacs", formula("trade secret two", true=False))
    lab.write("closed/hidden.qdimacs", formula("trade secret one", true=False))
    lab.write("closed/other-name.qdimacs", formula("trade secret two", true=False))
    sets = {"open": {"path": "open"}, "closed": {"path": "closed", "redistributable": False}}
    hasty = lab.script("hasty", 'echo "with $KEY in $(dirname "$0")"; exit 10', variables={"KEY": "hunter2-licence"})
    tools = {"honest": lab.script("honest", HONEST), "hasty": hasty}
    tracks = {name: {"set": name, "solvers": list(tools)} for name in sets}
    lab.edition(sets=sets, tools=tools, tracks=tracks).run()
    records = {record["formula"]: record for record in lab.summary()["discrepancies"]}
    assert len(records) == 3
    (lab.results / records["shown.qdimacs"]["folder"] / "letter.txt").write_text("a trade secret")
    report = lab.results / "report"
    write_edition_report(lab.results, report, Store(lab.results / "store").log, figures=False)

    found = crawl(report, tmp_path)
    assert ["for all to see" in text for name, text in found.items() if name.startswith("evidence/")] == [True]
    published = "".join(path.read_text() for path in report.rglob("*") if path.is_file())
    for private in ("trade secret", "hunter2", str(lab.folder), "rulings:"):
        assert private not in published
    page.goto((report / "index.html").as_uri())
    page.locator("[data-name=discrepancies] tr", has_text="hidden").get_by_role("link", name="logs and files").click()
    expect(page.locator("main")).to_contain_text("may not be redistributed")
    expect(page.locator("pre")).to_contain_text("with <KEY>")
