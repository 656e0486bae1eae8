"""The pages that anyone may read, and the news that keeps them up to date."""

import time
from sqlite3 import Row
from typing import Any

import limits
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from qbf_gallery.league import history, submissions
from qbf_gallery.league.database import transaction
from qbf_gallery.league.pages.site import HEADERS, Site, number_in
from qbf_gallery.locations import RESOURCES

POLLS = limits.parse("6000/minute")  # for each address; an open page asks every two seconds
_NEWS_SECONDS = 1


class ResultPages:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._news: tuple[object, str] = (None, "")

    def routes(self) -> list[Route]:
        site = self.site
        return [
            site.get("/", self.standings),
            site.get("/style.css", lambda request: FileResponse(RESOURCES / "league" / "style.css")),
            site.get("/live.js", lambda request: FileResponse(RESOURCES / "league" / "live.js")),
            site.get("/rules", lambda request: site.page(request, "rules")),
            site.get("/matches", self.matches),
            site.get("/matches/{number}", self.match),
            site.get("/solvers/{number}", self.solver),
            Route("/now", self.now),
        ]

    def standings(self, request: Request) -> Response:
        match = self.site.referee.match
        with transaction(self.site.db) as db:
            rows = {"standings": history.standings(db), "matches": history.matches(db, limit=5)}
            current = self._current(match.entrants(db) if match else {})
        return self.site.page(request, "standings", remaining=self.site.referee.status()[1], **current, **rows)

    async def now(self, request: Request) -> Response:
        """What live.js asks for. However many ask, the current match is rendered about once a second."""
        site, referee = self.site, self.site.referee
        site.limit(request, POLLS)
        edition = (time.monotonic() // _NEWS_SECONDS, referee.state_ends)
        if self._news[0] != edition:
            current = self._current(referee.match.entrants(referee.reader) if referee.match else {})
            self._news = edition, site.templates.get_template("current.html").render(current)
        news = {"current": self._news[1], "remaining": referee.status()[1], "revision": site.revision()}
        return JSONResponse(news, headers=HEADERS)

    def _current(self, entrants: dict[int, str]) -> dict[str, Any]:
        referee = self.site.referee
        match, (state, remaining) = referee.match, referee.status()
        return {
            "state": state,
            "until": referee.state_ends if match or remaining else None,
            "format": match.instance.format if match else None,
            "entrants": sorted((name, number) for number, name in entrants.items()),
        }

    def matches(self, request: Request) -> Response:
        with transaction(self.site.db) as db:
            return self.site.page(request, "matches", matches=history.matches(db, _before(request)))

    def finished_match(self, request: Request) -> Row:
        with transaction(self.site.db) as db:
            match = history.match(db, number_in(request.path_params["number"]))
        if match is None:
            raise HTTPException(404, "No finished match has this number.")
        return match

    def match(self, request: Request, problem: str = "") -> Response:
        match, user = self.finished_match(request), self.site.user(request)
        with transaction(self.site.db) as db:
            rows = {
                "entries": history.entries_of_match(db, match["id"]),
                "certificate": history.certificate(db, match),
                "submission": submissions.latest(db, match["id"], user["id"]) if user else None,
            }
        return self.site.page(request, "match", match=match, problem=problem, **rows)

    def solver(self, request: Request) -> Response:
        number = number_in(request.path_params["number"])
        with transaction(self.site.db) as db:
            solver = history.solver(db, number)
            if solver is None:
                raise HTTPException(404, "No solver has this number.")
            entries, versions = history.entries_of_solver(db, number, _before(request)), history.versions(db, number)
        return self.site.page(request, "solver", solver=solver, entries=entries, versions=versions)


def _before(request: Request) -> int | None:
    return number_in(request.query_params["before"]) if "before" in request.query_params else None
