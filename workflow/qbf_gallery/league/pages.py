"""The league's web pages."""

import secrets
import time
from collections.abc import Awaitable, Callable
from sqlite3 import Row
from typing import Any

import jinja2
import limits
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from qbf_gallery.errors import InputError
from qbf_gallery.league import accounts, history, ratings
from qbf_gallery.league.database import transaction
from qbf_gallery.league.referee import Referee
from qbf_gallery.locations import RESOURCES

MATCH_SERVER = "/match_server/sat/"
# For each address. A whole course may sit behind one.
REQUESTS = limits.parse("600/minute")
SIGN_UPS = limits.parse("100/hour")
LOG_INS = limits.parse("60/minute")
LOG_INS_PER_NAME = limits.parse("10/minute")

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

Form = dict[str, str]


class Pages:
    def __init__(self, referee: Referee, public_url: str | None) -> None:
        self.referee, self.db, self.public_url = referee, referee.db, public_url
        self._limiter = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(RESOURCES / "league"), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        self._templates.filters["utc"] = lambda moment: time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(moment))
        self._templates.globals.update(
            schedule=referee.schedule, rules=referee.rules, discredited=ratings.DISCREDITED, page_size=history.PAGE
        )

    def routes(self) -> list[Route]:
        views: dict[tuple[str, str], Callable[[Request, Form], Response]] = {
            ("GET", "/"): self.standings,
            ("GET", "/style.css"): lambda request, form: FileResponse(RESOURCES / "league" / "style.css"),
            ("GET", "/rules"): lambda request, form: self._page(request, "rules"),
            ("GET", "/matches"): self.matches,
            ("GET", "/matches/{number}"): self.match,
            ("GET", "/solvers/{number}"): self.solver,
            ("GET", "/signup"): lambda request, form: self._page(request, "signup"),
            ("GET", "/login"): lambda request, form: self._page(request, "login"),
            ("GET", "/account"): self.account,
            ("POST", "/signup"): self.sign_up,
            ("POST", "/login"): self.log_in,
            ("POST", "/logout"): self.log_out,
            ("POST", "/solvers"): self.add_solver,
            ("POST", "/solvers/{number}"): self.describe,
            ("POST", "/solvers/{number}/token"): self.replace_token,
        }
        return [Route(path, self._guarded(view), methods=[method]) for (method, path), view in views.items()]

    def _guarded(self, view: Callable[[Request, Form], Response]) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            self._limit(request, REQUESTS)
            form: Form = {}
            if request.method == "POST":
                form = {key: str(value) for key, value in (await request.form(max_files=0, max_fields=20)).items()}
                expected = request.session.get("csrf")
                if not (expected and secrets.compare_digest(expected.encode(), form.get("csrf", "").encode())):
                    raise HTTPException(403, "The form has expired. Go back, reload the page and try again.")
            return await run_in_threadpool(view, request, form)

        return endpoint

    def _limit(self, request: Request, limit: limits.RateLimitItem, *keys: str) -> None:
        if not self._limiter.hit(limit, request.client.host if request.client else "", *keys):
            raise HTTPException(429, "Too many requests. Try again later.", {"Retry-After": str(limit.get_expiry())})

    def error(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        page = self._templates.get_template("error.html").render(message=error.detail)
        return HTMLResponse(page, error.status_code, {**_HEADERS, **(error.headers or {})})

    def _page(self, request: Request, template: str, **values: Any) -> Response:
        if "csrf" not in request.session and template in ("signup", "login"):
            request.session["csrf"] = secrets.token_urlsafe()
        host = (self.public_url or str(request.base_url)).rstrip("/").replace("http", "ws", 1) + MATCH_SERVER
        page = self._templates.get_template(f"{template}.html").render(
            values, user=self._user(request), csrf=request.session.get("csrf"), host=host
        )
        return HTMLResponse(page, 400 if values.get("problem") else 200, _HEADERS)

    def _user(self, request: Request) -> Row | None:
        if "account" not in request.session:
            return None
        with transaction(self.db) as db:
            return accounts.logged_in(db, *request.session["account"])

    def _account(self, request: Request) -> int:
        if user := self._user(request):
            return user["id"]
        raise HTTPException(303, "Log in first.", {"Location": "/login"})

    def _own_solver(self, request: Request) -> Row:
        account, number = self._account(request), _number(request.path_params["number"])
        with transaction(self.db) as db:
            for solver in accounts.solvers_of(db, account):
                if solver["id"] == number:
                    return solver
        raise HTTPException(403, "This is not your solver.")

    def standings(self, request: Request, form: Form) -> Response:
        match, (state, remaining) = self.referee.match, self.referee.status()
        entrants = sorted((entry.name, entry.solver) for entry in list(match.entries.values())) if match else []
        with transaction(self.db) as db:
            rows = {"standings": history.standings(db), "matches": history.matches(db, limit=5)}
        return self._page(request, "standings", state=state, remaining=remaining, entrants=entrants, **rows)

    def matches(self, request: Request, form: Form) -> Response:
        with transaction(self.db) as db:
            return self._page(request, "matches", matches=history.matches(db, _before(request)))

    def match(self, request: Request, form: Form) -> Response:
        number = _number(request.path_params["number"])
        with transaction(self.db) as db:
            if match := history.match(db, number):
                return self._page(request, "match", match=match, entries=history.entries_of_match(db, number))
        raise HTTPException(404, "No finished match has this number.")

    def solver(self, request: Request, form: Form) -> Response:
        number = _number(request.path_params["number"])
        with transaction(self.db) as db:
            if solver := history.solver(db, number):
                entries = history.entries_of_solver(db, number, _before(request))
                return self._page(request, "solver", solver=solver, entries=entries)
        raise HTTPException(404, "No solver has this number.")

    def sign_up(self, request: Request, form: Form) -> Response:
        self._limit(request, SIGN_UPS)
        return self._enter(request, form, "signup", accounts.sign_up)

    def log_in(self, request: Request, form: Form) -> Response:
        self._limit(request, LOG_INS)
        self._limit(request, LOG_INS_PER_NAME, accounts.folded(form.get("name", "")))
        return self._enter(request, form, "login", accounts.log_in)

    def _enter(self, request: Request, form: Form, template: str, admit: Callable[..., Row]) -> Response:
        try:
            account = admit(self.db, form.get("name", ""), form.get("password", ""))
        except InputError as error:
            return self._page(request, template, problem=str(error), form=form)
        request.session.update(account=[account["id"], account["logouts"]], csrf=secrets.token_urlsafe())
        return RedirectResponse("/account", 303)

    def log_out(self, request: Request, form: Form) -> Response:
        account = self._account(request)
        with transaction(self.db, write=True) as db:
            accounts.log_out(db, account)
        request.session.clear()
        return RedirectResponse("/", 303)

    def account(self, request: Request, form: Form, problem: str = "") -> Response:
        with transaction(self.db) as db:
            solvers = accounts.solvers_of(db, self._account(request))
        return self._page(request, "account", solvers=solvers, form=form, problem=problem)

    def add_solver(self, request: Request, form: Form) -> Response:
        account, name = self._account(request), form.get("name", "")
        try:
            with transaction(self.db, write=True) as db:
                token = accounts.add_solver(db, name, form.get("description", ""), form.get("source", ""), account)
        except InputError as error:
            return self.account(request, form, str(error))
        return self._page(request, "token", name=name, token=token)

    def describe(self, request: Request, form: Form) -> Response:
        solver = self._own_solver(request)
        try:
            with transaction(self.db, write=True) as db:
                accounts.describe(db, solver["id"], form.get("description", ""), form.get("source", ""))
        except InputError as error:
            return self.account(request, {}, str(error))
        return RedirectResponse(f"/solvers/{solver['id']}", 303)

    def replace_token(self, request: Request, form: Form) -> Response:
        solver = self._own_solver(request)
        with transaction(self.db, write=True) as db:
            token = accounts.replace_token(db, solver["id"])
        return self._page(request, "token", name=solver["name"], token=token)


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 18):
        raise HTTPException(404)
    return int(text)


def _before(request: Request) -> int | None:
    return _number(request.query_params["before"]) if "before" in request.query_params else None
