"""What players do without the host, in a real browser."""

import hashlib
import re
import sys
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from qbf_gallery.cli import main
from qbf_gallery.league import database, submissions
from tests.league.harness import SAT, TRUE_QBF, League, eventually, model_of
from tests.league.official import WAITING_FOR_MATCH, WAITING_FOR_START, running
from tests.league.player import (
    PASSWORD,
    PHONE,
    add_solver,
    assert_fits,
    download,
    enter,
    fill_solver,
    press,
    shown_settings,
)
from tests.league.test_official_client import CADICAL

MARKUP = "=<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    league = League(tmp_path_factory.mktemp("league"), {"secret-name.cnf": SAT})
    with league.serving("--contact", "host@example.org"):
        yield league


def play(league, answers):
    """`answers` says of each token whether its solver is right. Returns the match's number."""
    with league.client() as client:
        client.register(*answers)
        model = model_of(client.start_match())
        for token, is_right in answers.items():
            client.answer(token, model if is_right else None)
        ((number,),) = league.query("SELECT max(id) FROM matches")
        league.finish(number)
    return number


def test_an_open_page_follows_a_match(league, visit, tmp_path):
    owner = enter(visit(league.url), "Sign up", "Ada")
    form = fill_solver(owner, MARKUP, ["dimacs"])
    form.get_by_label("Description").fill("<b>bold</b>")
    form.get_by_label("Source link").fill("https://example.org/?a=1&b=2")
    press(form, "Add solver")
    token = owner.locator("#token").inner_text()
    page = visit(league.url, viewport=PHONE, timezone_id="Asia/Kolkata", locale="en-GB")
    page.evaluate("window.notReloaded = true")
    expect(page.locator("#current")).to_contain_text("Registration is open")
    start = datetime.fromisoformat(page.locator("#current time").get_attribute("datetime"))
    assert timedelta(0) < start - datetime.now(UTC) < timedelta(seconds=601)
    expect(page.locator("#current time")).to_contain_text(f"{start + timedelta(hours=5.5):%H:%M:%S}")
    expect(page.locator("#countdown")).not_to_have_text(page.locator("#countdown").inner_text())
    with league.client() as client:
        client.register(token)
        expect(page.locator("#current")).to_contain_text(MARKUP)
        text = client.start_match()
        client.answer(token, model_of(text))
        expect(page.locator("#current")).to_contain_text("match is running")
    ((number,),) = league.query("SELECT max(id) FROM matches")
    for part in ("", "/formula", "/certificate", "/certificate/formula"):
        assert page.request.get(f"/matches/{number}{part}").status == 404
    expect(page.locator("#matches tbody tr")).to_have_count(number - 1)
    league.finish(number)
    row = page.locator("#standings tr", has_text=MARKUP)
    expect(row.locator("td")).to_have_text([re.compile(r"\d"), MARKUP, "0.00", "1", "1", "0"])
    assert page.evaluate("window.notReloaded")
    assert_fits(page)
    row.get_by_role("link").click()
    expect(page.locator(".description")).to_have_text("<b>bold</b>")
    assert_fits(page)
    page.locator("#entries a").click()
    expect(page.locator("dl")).to_contain_text("sat, by a model")
    expect(page.locator("#entries").get_by_role("cell", name="sat", exact=True)).to_be_visible()
    assert_fits(page)
    assert download(page, "Download it as played", tmp_path).read_text() == text
    assert league.run("evidence", number, download(page, "Download the model", tmp_path))[0] == 0
    assert "'" + MARKUP in [row["solver"] for row in league.standings()]
    assert league.query("SELECT password_hash FROM accounts WHERE name = 'Ada'")[0][0].startswith("$argon2id$")


def test_a_solver_is_repaired_renamed_retired_and_restored(league, visit):
    page = enter(visit(league.url), "Sign up", "Bea")
    buggy, sound = add_solver(page, "buggy"), league.add_solver("sound")
    won = play(league, {buggy: True, sound: True})
    play(league, {buggy: False, sound: True})
    page.goto("/")
    expect(page.locator("#standings tbody tr").last).to_contain_text("buggy †")
    expect(page.locator("#matches tbody tr").nth(1)).to_contain_text("buggy †")
    page.goto("/account")
    card = page.locator("section.card")
    card.get_by_text("New version", exact=True).click()
    card.get_by_label("What has changed").fill("no overflow")
    press(card, "Declare version 2")
    card.get_by_text("Edit").click()
    card.get_by_label("Name").fill("mended")
    press(card, "Save")
    play(league, {buggy: True, sound: True})
    (mended,) = (row for row in league.standings() if row["solver"] == "mended")
    assert (mended["matches"], mended["wins"], mended["wrong"]) == ("1", "1", "0")
    before = league.standings()
    press(card, "Retire")
    assert league.standings() == [row for row in before if row != mended]
    press(card, "Restore")
    assert league.standings() == before
    league.run("retire", "mended")
    page.reload()
    expect(card).to_contain_text("Retired by the host")
    expect(card.get_by_role("button", name="Restore")).to_have_count(0)
    page.goto(f"/matches/{won}")
    expect(page.locator("#entries tbody tr").first).to_contain_text(re.compile(r"mended\s+correct\s†"))


def test_a_password_is_changed_and_recovered(league, visit):
    page, elsewhere = enter(visit(league.url), "Sign up", "Cy"), enter(visit(league.url), "Log in", "Cy")
    page.get_by_text("Change my password").click()
    for current, message in ("a guess", "current password is wrong"), (PASSWORD, "has been changed"):
        page.get_by_label("Current password").fill(current)
        page.get_by_label("New password").fill("second password")
        press(page, "Change password")
        expect(page.locator("main")).to_contain_text(message)
    elsewhere.reload()
    expect(elsewhere.locator("main")).to_contain_text("host@example.org) for a recovery link")
    expect(enter(elsewhere, "Log in", "Cy").get_by_role("alert")).to_contain_text("password is wrong")

    superseded, link = (league.run("recover", "cy")[1].strip() for _ in range(2))
    assert [elsewhere.goto(address).status for address in (superseded, link, link)] == [404, 200, 200]
    elsewhere.get_by_label("New password").fill("third password")
    press(elsewhere, "Set password")
    expect(elsewhere.locator("h1")).to_have_text("Solvers of Cy")
    assert elsewhere.goto(link).status == 404
    page.reload()
    expect(page.locator("h1")).to_have_text("Log in")
    expect(enter(page, "Log in", "Cy", "third password").locator("h1")).to_have_text("Solvers of Cy")
    link = league.run("recover", "cy")[1].strip()
    with database.transaction(league.db, write=True) as db:
        db.execute("UPDATE accounts SET recovery_expires = recovery_expires - 48 * 3600")
    assert page.goto(link).status == 404


def press_twice(page, button):
    """A double click at its worst: the server acts on the first request, and the browser never sees the reply."""
    cookies = page.context.cookies()
    status = page.get_by_role("button", name=button).evaluate(
        """async ({form}) => (await fetch(form.action, {method: "POST", body: new URLSearchParams(new FormData(form))}))
           .status"""
    )
    assert status == 200
    page.context.add_cookies(cookies)
    press(page, button)


def test_forms_lose_nothing(league, visit):
    page = visit(league.url)
    page.goto("/signup")
    page.get_by_label("Name").fill("Di")
    page.get_by_label("Password").fill(PASSWORD)
    press_twice(page, "Sign up")
    expect(page.locator("h1")).to_have_text("Solvers of Di")
    fill_solver(page, "once", ["dimacs"])
    press_twice(page, "Add solver")
    token = page.locator("#token").inner_text()
    page.reload()
    expect(page.locator("#token")).to_have_text(token)
    fill_solver(page, "twice", ["dimacs"]).get_by_role("button").dblclick(delay=10)
    other = page.locator("#token").inner_text()
    page.goto("/account")
    press(page.locator("section.card", has_text="twice"), "Replace token")
    replaced = page.locator("#token").inner_text()
    page.reload()
    expect(page.locator("#token")).to_have_text(replaced)
    stored = league.query("SELECT token_hash FROM solvers WHERE name IN ('once', 'twice') ORDER BY name")
    assert stored == [(hashlib.sha256(secret.encode()).hexdigest(),) for secret in (token, replaced)]
    assert other != replaced
    second_session = enter(visit(league.url), "Log in", "Di")
    second_session.goto(page.url)
    assert replaced not in second_session.content()

    page.goto("/account")
    card, lines = page.locator("section.card").first, "line\n" * 199 + "five."
    card.get_by_text("Edit").click()
    card.get_by_label("Name").fill("TWICE")
    card.get_by_label("Description").fill(lines + "!")
    card.get_by_label("QCIR").check()
    press(card, "Save")
    expect(card.get_by_role("alert")).to_contain_text("exists already")
    card.get_by_label("Name").fill("thrice")
    press(card, "Save")
    expect(card.get_by_role("alert")).to_contain_text("this one has 1,001")
    expect(card.get_by_label("Description")).to_have_value(lines + "!")
    card.get_by_label("Description").fill(lines)
    press(card, "Save")
    assert league.query("SELECT description, formats FROM solvers WHERE name = 'thrice'") == [(lines, "dimacs qcir")]
    press_twice(page, "Log out")
    expect(page.locator("h1")).to_have_text("Standings")


def test_a_mixed_pool_with_the_token_pages_instructions_and_a_players_certificate(tmp_path, visit, real_tool):
    draws = [("t.qdimacs", True), ("a.cnf", False), ("t.qdimacs", True), ("a.cnf", False)]
    league = League(tmp_path, {"a.cnf": SAT, "t.qdimacs": TRUE_QBF}, draws=draws)
    cadical = tmp_path / "cadical"
    cadical.write_text(f"#!{sys.executable}\n{CADICAL}")  # it fails on a prefix, and its client would exit
    cadical.chmod(0o755)
    with league.serving():
        page = enter(visit(league.url), "Sign up", "Ed")
        press(fill_solver(page, "sat", []), "Add solver")
        expect(page.get_by_role("alert")).to_contain_text("Choose at least one format")
        add_solver(page, "sat", ["dimacs"])
        sat = shown_settings(page, cadical)
        add_solver(page, "qbf", ["qdimacs"])
        qbf = shown_settings(page, real_tool("depqbf"))
        with running(league, sat) as sat_log:
            sat_log("registered", 1)
            league.step()  # nobody can read the first formula, so another is drawn
            sat_log(WAITING_FOR_START, 1)
            with running(league, qbf) as qbf_log:
                qbf_log("registered", 1)
                for number, (log, earlier) in enumerate([(sat_log, 0), (qbf_log, 0), (sat_log, 1)], 1):
                    log(WAITING_FOR_START, earlier + 1)
                    league.step()
                    log(WAITING_FOR_MATCH, earlier + 2)
                    league.finish(number)
        assert [league.outcomes(number) for number in (1, 2, 3)] == [
            {"sat": "correct"},
            {"qbf": None},
            {"sat": "correct"},
        ]

        page.goto("/matches/2")
        formula, certificate = download(page, "Download it as played", tmp_path), tmp_path / "found.zip"
        assert formula.name == "match-2.qdimacs"
        assert main(["certify", str(formula), "-o", str(certificate)]) == 0
        (junk := tmp_path / "junk").write_text(MARKUP)
        (large := tmp_path / "large").write_bytes(bytes((submissions.MEBIBYTES + 1) * 2**20))
        for file, message in (large, "at most 32 MiB"), (junk, "was not accepted"), (certificate, "is valid"):
            assert league.outcomes(2) == {"qbf": None}
            page.get_by_label("Certificate").set_input_files(file)
            press(page, "Submit")
            expect(page.locator("main")).to_contain_text(message)
        expect(page.locator("dl")).to_contain_text("unsat as played, by a certificate")
        assert league.outcomes(2) == {"qbf": "correct"}
        assert main(["check", str(formula), str(download(page, "Download the certificate", tmp_path))]) == 0
        eventually(lambda: not league.query("SELECT id FROM submissions WHERE content NOT NULL"))
