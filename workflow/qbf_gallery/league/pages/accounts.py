"""Signing up, logging in and out, and changing or recovering a password."""

import secrets
from sqlite3 import Row

import limits
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from qbf_gallery.errors import InputError
from qbf_gallery.league import accounts, names
from qbf_gallery.league.database import transaction
from qbf_gallery.league.pages.forms import Form
from qbf_gallery.league.pages.site import Site

# For each address.
SIGN_UPS = limits.parse("100/hour")
LOG_INS = limits.parse("60/minute")
LOG_INS_PER_NAME = limits.parse("10/minute")


class AccountPages:
    def __init__(self, site: Site) -> None:
        self.site = site

    def routes(self) -> list[Route]:
        site = self.site
        return [
            site.get("/signup", lambda request: site.page(request, "signup")),
            site.post("/signup", self.sign_up),
            site.get("/login", lambda request: site.page(request, "login")),
            site.post("/login", self.log_in),
            site.post("/logout", self.log_out),
            site.get("/password", self.password),
            site.post("/password", self.change_password),
            site.get("/recover/{secret}", self.recovery),
            site.post("/recover/{secret}", self.recover),
        ]

    def sign_up(self, request: Request, form: Form) -> Response:
        self.site.limit(request, SIGN_UPS)
        try:
            return _enter(request, accounts.sign_up(self.site.db, form["name"], form["password"]))
        except InputError as error:
            return self.site.page(request, "signup", problem=str(error), form=form)

    def log_in(self, request: Request, form: Form) -> Response:
        self._limit_guesses(request, form["name"])
        try:
            return _enter(request, accounts.log_in(self.site.db, form["name"], form["password"]))
        except InputError as error:
            return self.site.page(request, "login", problem=str(error), form=form)

    def log_out(self, request: Request, form: Form) -> Response:
        account = self.site.account(request)
        with transaction(self.site.db, write=True) as db:
            accounts.log_out(db, account["id"])
        request.session.clear()
        return RedirectResponse("/", 303)

    def password(self, request: Request, problem: str = "") -> Response:
        self.site.account(request)
        return self.site.page(request, "password", problem=problem)

    def change_password(self, request: Request, form: Form) -> Response:
        account = self.site.account(request)
        self._limit_guesses(request, account["name"])
        try:
            account = accounts.change_password(self.site.db, account, form["current"], form["password"])
        except InputError as error:
            return self.password(request, str(error))
        return _enter(request, account, "/account?password=changed")

    def recovery(self, request: Request, problem: str = "") -> Response:
        """Opening the link does not use it up, since mail programs open links to scan them."""
        return self.site.page(request, "recover", account=self._to_recover(request), problem=problem)

    def recover(self, request: Request, form: Form) -> Response:
        self._limit_guesses(request, self._to_recover(request)["name"] + " (recovery)")
        try:
            account = accounts.recover(self.site.db, request.path_params["secret"], form["password"])
        except InputError as error:
            return self.recovery(request, str(error))
        return _enter(request, account, "/account?password=changed")

    def _to_recover(self, request: Request) -> Row:
        with transaction(self.site.db) as db:
            account = accounts.to_recover(db, request.path_params["secret"])
        if account is None:
            raise HTTPException(404, accounts.DEAD_LINK)
        return account

    def _limit_guesses(self, request: Request, name: str) -> None:
        self.site.limit(request, LOG_INS)
        self.site.limit(request, LOG_INS_PER_NAME, "name", names.folded(name))


def _enter(request: Request, account: Row, page: str = "/account") -> Response:
    request.session.update(account=[account["id"], account["logouts"]], csrf=secrets.token_urlsafe())
    return RedirectResponse(page, 303)
