"""What a player does in the browser."""

import json

from playwright.sync_api import expect

PASSWORD = "correct horse"
PHONE = {"width": 360, "height": 640}


def press(place, button):
    """Press a form's button, and wait for the page that follows."""
    with getattr(place, "page", place).expect_navigation():
        place.get_by_role("button", name=button).click()


def enter(page, way, name, password=PASSWORD):
    """`way` is "Sign up" or "Log in"."""
    page.get_by_role("navigation").get_by_text(way).click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    press(page, way)
    return page


def fill_solver(page, name, formats):
    page.goto("/account")
    form = page.locator("#add")
    form.get_by_label("Name").fill(name)
    for box in form.get_by_role("checkbox").all():
        box.set_checked(box.get_attribute("value") in formats)
    return form


def add_solver(page, name, formats=("dimacs",)):
    press(fill_solver(page, name, formats), "Add solver")
    return page.locator("#token").inner_text()


def shown_settings(page, solver):
    """The token page's configuration, changed only as the page says."""
    return json.loads(page.locator("#settings").inner_text().replace("/path/to/solver", str(solver)))


def download(page, link, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def assert_fits(page):
    expect(page.locator("h1")).to_be_visible()
    assert page.evaluate("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")
