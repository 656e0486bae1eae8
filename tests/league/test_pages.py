"""Who may do what on the pages."""

import re
import secrets

import httpx
import pytest

from qbf_gallery.errors import InputError
from qbf_gallery.league import database, submissions
from tests.league.harness import SAT, League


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
        return self.post(path, data={"csrf": csrf, "once": secrets.token_hex(), "formats": "dimacs", **fields})

    def token(self, path, **fields):
        return re.search(r'id="token">(\w+)<', self.submit(path, **fields).text)[1]


def test_only_the_owner_holds_the_token(league):
    squatter, author = Visitor(league, "squatter"), Visitor(league, "author")
    first = squatter.token("/solvers", name="Famous")
    ((number,),) = league.query("SELECT id FROM solvers WHERE name = 'Famous'")
    assert "exists already" in author.submit("/solvers", name=" ＦAMOUS").text
    for action in ("token", "version", "retire", "restore"):
        assert author.submit(f"/solvers/{number}/{action}").status_code == 403
    assert author.get(f"/solvers/{number}/token").status_code == 403
    assert author.submit(f"/solvers/{number}", description="x").status_code == 403
    assert Visitor(league).submit(f"/solvers/{number}/token").url.path == "/login"
    second = squatter.token(f"/solvers/{number}/token")
    assert league.command("reassign", "famous", "author").returncode == 0
    assert squatter.submit(f"/solvers/{number}/token").status_code == 403
    with league.client() as client:
        assert [client.ask("registersolver", solver_token=old)["result"] for old in (first, second)] == ["error"] * 2
    assert author.token(f"/solvers/{number}/token") not in (first, second)
    assert "mine" in author.submit(f"/solvers/{number}", name="Famous", description="mine").text
    assert league.run("retire", "famous")[0] == 0
    assert "only the host" in author.submit(f"/solvers/{number}/restore").text


def test_forms_are_guarded(league):
    visitor = Visitor(league, "eve")
    assert visitor.post("/solvers", data={"name": "x"}).status_code == 403
    assert visitor.post("/solvers", data={"name": "x", "csrf": "é"}).status_code == 403
    assert Visitor(league).post("/login", data={"name": "eve", "password": "correct horse"}).status_code == 403
    assert visitor.submit("/solvers", name="x", source="javascript:alert(1)").status_code == 400
    assert visitor.submit("/solvers", name="x\u202e").status_code == 400
    assert visitor.submit("/solvers", name="x", description="x" * 300000).status_code == 413
    assert league.query("SELECT * FROM solvers WHERE name LIKE 'x%'") == []
    assert "is taken" in Visitor(league).submit("/signup", name="EVE", password="long enough").text
    for path in ("/matches/" + "9" * 30, "/solvers/x", "/matches?before=-1", "/nothing"):
        assert visitor.get(path).status_code == 404


def test_a_repeated_form_gives_its_session_only_to_the_browser_that_sent_it(league):
    first, other = Visitor(league), Visitor(league)
    csrf = re.search(r'name="csrf" value="(.+?)"', first.get("/signup").text)[1]
    form = {"csrf": csrf, "name": "fay", "password": "correct horse"}
    assert [first.post("/signup", data=form).url.path for _ in range(2)] == ["/account"] * 2
    assert other.post("/signup", data=form).status_code == 403


def test_a_running_match_is_secret_and_submissions_are_limited(league):
    visitor = Visitor(league, "gus")
    with league.client() as client:
        client.register(visitor.token("/solvers", name="gus"))
        client.start_match()
    assert not any("secret-name" in visitor.get(path).text for path in ("/", "/now", "/matches", "/matches/1"))
    league.finish()
    file = {"certificate": b"aag 0 0 0 0 0\n"}
    assert Visitor(league).post("/matches/1/certificate", files=file).url.path == "/login"
    assert visitor.post("/matches/1/certificate", files=file).status_code == 403
    assert "not empty" in visitor.submit("/matches/1/certificate").text
    assert visitor.get("/matches/1/certificate/formula").status_code == 404
    with pytest.raises(InputError, match="still being checked"), database.transaction(league.db, write=True) as db:
        for content in (b"one", b"one", b"two"):
            submissions.add(db, 1, 1, content)
    assert content == b"two"


def test_logging_out_ends_the_session_and_guessing_is_limited(league):
    visitor, copy = Visitor(league, "bob"), Visitor(league)
    copy.cookies.update(visitor.cookies)
    assert copy.get("/account").url.path == "/account"
    visitor.submit("/logout")
    assert copy.get("/account").url.path == "/login"
    assert visitor.submit("/login", name="Bob", password="correct horse").url.path == "/account"
    assert [copy.submit("/login", name="bob", password="guess").status_code for _ in range(10)] == [400] * 9 + [429]
