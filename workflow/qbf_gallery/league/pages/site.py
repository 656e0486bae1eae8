"""What all pages share: templates, headers, limits, and who is logged in."""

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
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from qbf_gallery.league import accounts, client_settings, history, ratings, solvers, submissions
from qbf_gallery.league.database import transaction
from qbf_gallery.league.pages.forms import Form, Repeats
from qbf_gallery.league.referee import Referee
from qbf_gallery.locations import RESOURCES

MATCH_SERVER = "/match_server/sat/"
REQUESTS = limits.parse("600/minute")  # for each address, behind which a whole course may sit

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(self, referee: Referee, public_url: str | None, contact: str) -> None:
        self.referee, self.db, self.public_url = referee, referee.db, public_url
        self._limiter = limits.strategies.FixedWindowRateLimiter(limits.storage.MemoryStorage())
        self._repeats = Repeats()
        self._start = secrets.token_hex(4)
        self.templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(RESOURCES / "league"), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        self.templates.filters["utc"] = lambda moment, form: time.strftime(form, time.gmtime(moment))
        self.templates.globals.update(
            schedule=referee.schedule,
            rules=referee.rules,
            contact=contact,
            page_size=history.PAGE,
            format_names=solvers.FORMATS,
            client_settings=client_settings.as_json,
            submissions=submissions,
            ratings=ratings,
            recovery_hours=accounts.RECOVERY_HOURS,
        )

    def get(self, path: str, view: Callable[[Request], Response]) -> Route:
        """A page. It is made in a thread, since the event loop times the answers."""

        async def endpoint(request: Request) -> Response:
            self.admit(request)
            return await run_in_threadpool(view, request)

        return Route(path, endpoint, methods=["GET"])

    def post(self, path: str, view: Callable[[Request, Form], Response]) -> Route:
        """A form. Its view redirects if it accepts it, so that reloading the next page does nothing."""

        async def endpoint(request: Request) -> Response:
            self.admit(request)
            form = Form.of(await request.form(max_files=0, max_fields=20))
            return await self._repeats.act_once(request, form, lambda: run_in_threadpool(view, request, form))

        return Route(path, endpoint, methods=["POST"])

    def waiting(self, path: str, view: Callable[[Request], Awaitable[Response]], **options: Any) -> Route:
        """A request whose view waits for a worker or for the client, and so runs in the event loop."""

        async def endpoint(request: Request) -> Response:
            self.admit(request)
            return await view(request)

        return Route(path, endpoint, **options)

    def admit(self, request: Request) -> None:
        self.limit(request, REQUESTS)
        request.state.revision = self.revision()

    def revision(self) -> str:
        """Changes whenever anything is written to the database. For the event loop's thread alone."""
        return f"{self._start}-{self.referee.reader.execute('PRAGMA data_version').fetchone()[0]}"

    def limit(self, request: Request, limit: limits.RateLimitItem, purpose: str = "", *keys: str) -> None:
        if not self._limiter.hit(limit, request.client.host if request.client else "", purpose, *keys):
            raise HTTPException(429, "Too many requests. Try again later.", {"Retry-After": str(limit.get_expiry())})

    def error(self, request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        page = self.templates.get_template("error.html").render(message=error.detail)
        return HTMLResponse(page, error.status_code, {**HEADERS, **(error.headers or {})})

    def page(self, request: Request, template: str, **values: Any) -> Response:
        if "csrf" not in request.session and template in ("signup", "login", "recover"):
            request.session["csrf"] = secrets.token_urlsafe()
        page = self.templates.get_template(f"{template}.html").render(
            values,
            user=self.user(request),
            csrf=request.session.get("csrf"),
            once=secrets.token_urlsafe(),
            revision=request.state.revision,
            host=(self.public_url or str(request.base_url)).rstrip("/").replace("http", "ws", 1) + MATCH_SERVER,
        )
        return HTMLResponse(page, 400 if values.get("problem") else 200, HEADERS)

    def user(self, request: Request) -> Row | None:
        if "account" not in request.session:
            return None
        with transaction(self.db) as db:
            return accounts.logged_in(db, *request.session["account"])

    def account(self, request: Request) -> Row:
        if user := self.user(request):
            return user
        raise HTTPException(303, "Log in first.", {"Location": "/login"})


def number_in(text: str) -> int:
    if not (text.isdecimal() and len(text) < 18):
        raise HTTPException(404)
    return int(text)
