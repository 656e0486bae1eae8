"""The pages on which owners add and change their solvers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from sqlite3 import Connection, Row

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from qbf_gallery.errors import InputError
from qbf_gallery.league import names, solvers
from qbf_gallery.league.database import transaction
from qbf_gallery.league.pages.forms import Form
from qbf_gallery.league.pages.site import Site, number_in

TOKEN_MINUTES = 15


@dataclass(frozen=True)
class _NewToken:
    """For a short while a token stays in the server's memory, so that the session that made it can reload its page."""

    token: str
    session: str
    expires: float


class OwnerPages:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._new_tokens: dict[int, _NewToken] = {}  # by solver

    def routes(self) -> list[Route]:
        site = self.site
        return [
            site.get("/account", self.overview),
            site.post("/solvers", self.add),
            site.post("/solvers/{number}", self.edit),
            site.get("/solvers/{number}/token", self.token),
            site.post("/solvers/{number}/token", self.replace_token),
            site.post("/solvers/{number}/version", self.declare_version),
            site.post("/solvers/{number}/retire", self.retire),
            site.post("/solvers/{number}/restore", self.restore),
        ]

    def overview(self, request: Request, refused: Form | None = None, problem: str = "") -> Response:
        """A refused form is shown again with all that was typed into it."""
        with transaction(self.site.db) as db:
            own = solvers.of_account(db, self.site.account(request)["id"])
        in_pool = self.site.referee.pool.likely_formats()
        return self.site.page(
            request,
            "account",
            solvers=own,
            blank={"formats": in_pool[0] if len(in_pool) == 1 else ""},
            refused={request.url.path: refused} if refused is not None else {},
            problem=problem,
            password_changed="password" in request.query_params,
        )

    def add(self, request: Request, form: Form) -> Response:
        account, formats = self.site.account(request)["id"], form["formats"].split()
        try:
            with transaction(self.site.db, write=True) as db:
                token = solvers.add(db, form["name"], form["description"], form["source"], formats, account)
                solver = solvers.named(db, form["name"])
        except InputError as error:
            return self.overview(request, form, str(error))
        return self._show_token(request, solver, token)

    def edit(self, request: Request, form: Form) -> Response:
        def change(db: Connection, solver: int) -> None:
            solvers.rename(db, solver, form["name"])
            solvers.describe(db, solver, form["description"], form["source"])
            solvers.set_formats(db, solver, form["formats"].split())

        return self._change(request, form, change)

    def declare_version(self, request: Request, form: Form) -> Response:
        return self._change(request, form, lambda db, solver: solvers.declare_version(db, solver, form["note"]))

    def retire(self, request: Request, form: Form) -> Response:
        return self._change(request, form, lambda db, solver: solvers.retire(db, solver, "owner"))

    def restore(self, request: Request, form: Form) -> Response:
        return self._change(request, form, lambda db, solver: solvers.restore(db, solver, "owner"))

    def _change(self, request: Request, form: Form, change: Callable[[Connection, int], object]) -> Response:
        solver = self._own_solver(request)["id"]
        try:
            with transaction(self.site.db, write=True) as db:
                change(db, solver)
        except InputError as error:
            return self.overview(request, form, str(error))
        return RedirectResponse(f"/account#solver-{solver}", 303)

    def replace_token(self, request: Request, form: Form) -> Response:
        solver = self._own_solver(request)["id"]
        with transaction(self.site.db, write=True) as db:
            token = solvers.replace_token(db, solver)
        return self._show_token(request, solver, token)

    def _show_token(self, request: Request, solver: int, token: str) -> Response:
        self._new_tokens[solver] = _NewToken(token, request.session["csrf"], time.monotonic() + TOKEN_MINUTES * 60)
        return RedirectResponse(f"/solvers/{solver}/token", 303)

    def token(self, request: Request) -> Response:
        solver = self._own_solver(request)
        for number, new in list(self._new_tokens.items()):
            if new.expires < time.monotonic():
                self._new_tokens.pop(number, None)
        token = None
        made = self._new_tokens.get(solver["id"])
        if made and made.session == request.session["csrf"] and names.secret_hash(made.token) == solver["token_hash"]:
            token = made.token
        return self.site.page(request, "token", solver=solver, token=token, minutes=TOKEN_MINUTES)

    def _own_solver(self, request: Request) -> Row:
        account, number = self.site.account(request)["id"], number_in(request.path_params["number"])
        with transaction(self.site.db) as db:
            for solver in solvers.of_account(db, account):
                if solver["id"] == number:
                    return solver
        raise HTTPException(403, "This is not your solver.")
