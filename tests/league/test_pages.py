import re

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.league.harness import SAT, League, model_of

LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
MARKUP = "=<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    with League(tmp_path_factory.mktemp("league"), {"secret-name.cnf": SAT}).serving() as running:
        yield running


class Visitor(httpx.Client):
    def __init__(self, league, name=None):
        super().__init__(base_url=league.url, trust_env=False, follow_redirects=True, timeout=60)
        if name:
            assert self.submit("/signup", name=name, password="correct horse").url.path == "/account"

    def submit(self, path, **fields):
        csrf = re.search(r'name="csrf" value="(.+?)"', self.get("/login").text)[1]
        return self.post(path, data={"csrf": csrf, **fields})

    def token(self, path, **fields):
        return re.search(r'id="token">(\w+)<', self.submit(path, **fields).text)[1]


def test_sign_up_add_a_solver_and_see_it_in_the_standings(league, chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=LOOPBACK_ONLY)
        page, problems = browser.new_page(), []
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.url.startswith(league.url) or problems.append(request.url))
        page.goto(league.url)
        page.get_by_role("navigation").get_by_text("Sign up").click()
        page.get_by_label("Name").fill("Ada")
        page.get_by_label("Password").fill("correct horse")
        page.get_by_role("button", name="Sign up").click()
        page.get_by_label("Name").fill(MARKUP)
        page.get_by_label("Description").fill("<b>bold</b>")
        page.get_by_label("Source link").fill("https://example.org/?a=1&b=2")
        page.get_by_role("button", name="Add solver").click()
        token = page.locator("#token").inner_text()
        assert league.host in page.locator("pre").first.inner_text()
        page.get_by_text("Back to my solvers").click()
        assert token not in page.content()
        with league.client() as client:
            client.register(token)
            client.answer(token, model_of(client.start_match()))
            page.goto(league.url)
            expect(page.locator("#current")).to_contain_text(MARKUP)
            assert "secret-name" not in page.content()
            assert Visitor(league).get("/matches/1").status_code == 404
        league.finish()
        page.reload()
        page.set_viewport_size({"width": 375, "height": 600})
        assert page.evaluate(
            "[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        expect(page.locator("#standings tbody tr").first.locator("td")).to_have_text(
            ["1", MARKUP, "0.00", "1", "1", "0"]
        )
        page.locator("#standings").get_by_text(MARKUP).click()
        expect(page.locator(".description")).to_have_text("<b>bold</b>")
        page.locator("#entries a").click()
        expect(page.locator("dl")).to_contain_text("sat, by a model")
        for name in ("Matches", "Rules"):
            page.get_by_role("navigation").get_by_text(name).click()
            expect(page.locator("h1")).to_have_text(name)
        assert problems == []
        browser.close()
    assert league.standings()[0]["solver"] == "'" + MARKUP
    assert league.query("SELECT password_hash FROM accounts WHERE name = 'Ada'")[0][0].startswith("$argon2id$")


def test_only_the_owner_holds_the_token(league):
    squatter, author = Visitor(league, "squatter"), Visitor(league, "author")
    first = squatter.token("/solvers", name="Famous")
    ((number,),) = league.query("SELECT id FROM solvers WHERE name = 'Famous'")
    assert "exists already" in author.submit("/solvers", name=" ＦAMOUS").text
    assert author.submit(f"/solvers/{number}/token").status_code == 403
    assert author.submit(f"/solvers/{number}", description="x").status_code == 403
    assert Visitor(league).submit(f"/solvers/{number}/token").url.path == "/login"
    second = squatter.token(f"/solvers/{number}/token")
    assert league.command("reassign", "famous", "author").returncode == 0
    assert squatter.submit(f"/solvers/{number}/token").status_code == 403
    with league.client() as client:
        assert [client.ask("registersolver", solver_token=old)["result"] for old in (first, second)] == ["error"] * 2
    assert author.token(f"/solvers/{number}/token") not in (first, second)
    assert "mine" in author.submit(f"/solvers/{number}", description="mine").text


def test_forms_are_guarded(league):
    visitor = Visitor(league, "eve")
    assert visitor.post("/solvers", data={"name": "x"}).status_code == 403
    assert visitor.post("/solvers", data={"name": "x", "csrf": "é"}).status_code == 403
    assert Visitor(league).post("/login", data={"name": "eve", "password": "correct horse"}).status_code == 403
    assert visitor.submit("/solvers", name="x", source="javascript:alert(1)").status_code == 400
    assert visitor.submit("/solvers", name="x\u202e").status_code == 400
    assert visitor.submit("/solvers", name="x", description="x" * 40000).status_code == 413
    assert league.query("SELECT * FROM solvers WHERE name LIKE 'x%'") == []
    assert "is taken" in Visitor(league).submit("/signup", name="EVE", password="long enough").text
    for path in ("/matches/" + "9" * 30, "/solvers/x", "/matches?before=-1", "/nothing"):
        assert visitor.get(path).status_code == 404


def test_logging_out_ends_the_session_and_guessing_is_limited(league):
    visitor, copy = Visitor(league, "bob"), Visitor(league)
    copy.cookies.update(visitor.cookies)
    assert copy.get("/account").url.path == "/account"
    visitor.submit("/logout")
    assert copy.get("/account").url.path == "/login"
    assert visitor.submit("/login", name="Bob", password="correct horse").url.path == "/account"
    assert [copy.submit("/login", name="bob", password="guess").status_code for _ in range(10)] == [400] * 9 + [429]
