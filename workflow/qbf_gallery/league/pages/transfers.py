"""Downloading a finished match's formula and certificate, and submitting a certificate."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Row
from typing import Any

import limits
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route

from qbf_gallery.errors import InputError
from qbf_gallery.league import evidence, history, submissions
from qbf_gallery.league.database import transaction
from qbf_gallery.league.pages.forms import Form, check_origin
from qbf_gallery.league.pages.results import ResultPages
from qbf_gallery.league.pages.site import HEADERS, Site
from qbf_gallery.league.workers import FAILURES, Worker

# For each address.
DOWNLOADS = limits.parse("60/minute")
SUBMISSIONS = limits.parse("30/hour")

_KEPT_FILES = 10
_UPLOAD_BYTES = submissions.MEBIBYTES * 2**20 + 4096  # with room for the form around the file

log = logging.getLogger(__name__)


class Transfers:
    def __init__(self, site: Site, results: ResultPages, scratch: Path) -> None:
        self.site, self.results = site, results
        self._folder = scratch / "downloads"
        self._folder.mkdir()
        self._files: list[Path] = []  # the one that was last asked for comes last
        self._worker, self._turn = Worker(idle=True), asyncio.Lock()

    def routes(self) -> list[Route]:
        site = self.site
        return [
            site.waiting("/matches/{number}/formula", self.formula),
            site.waiting("/matches/{number}/certificate", self.certificate),
            site.waiting("/matches/{number}/certificate/formula", self.formula_of_certificate),
            # A file that is somewhat too large gets our own message, and a far larger one is cut off.
            site.waiting("/matches/{number}/certificate", self.submit, methods=["POST"], max_body_size=2**30),
        ]

    async def formula(self, request: Request) -> Response:
        match = await run_in_threadpool(self.results.finished_match, request)
        return await self._formula(request, match, "played")

    async def formula_of_certificate(self, request: Request) -> Response:
        match, certificate = await run_in_threadpool(self._certificate, request)
        return await self._formula(request, match, certificate["form"])

    async def certificate(self, request: Request) -> Response:
        match, certificate = await run_in_threadpool(self._certificate, request)
        name = f"{_stem(match, certificate['form'])}-certificate.{certificate['suffix']}"
        file = await self._file(request, name, evidence.write_certificate, match["id"])
        return _download(file, name)

    def _certificate(self, request: Request) -> tuple[Row, Row]:
        match = self.results.finished_match(request)
        with transaction(self.site.db) as db:
            certificate = history.certificate(db, match)
        if certificate is None or certificate["match"] != match["id"]:
            raise HTTPException(404, "This match has no certificate of its own.")
        return match, certificate

    async def _formula(self, request: Request, match: Row, form: str) -> Response:
        file = await self._file(request, _stem(match, form), evidence.write_formula, match["id"], form)
        return _download(file, f"{file.name}.{_extension(match, file)}")

    async def _file(self, request: Request, name: str, write: Callable[..., None], *args: Any) -> Path:
        """A worker writes the file, since scrambling a formula again takes seconds. The last few are kept."""
        self.site.limit(request, DOWNLOADS, "download")
        file = self._folder / name
        if file not in self._files:
            async with self._turn:
                try:
                    if not file.exists():
                        await self._worker.run(write, self.site.db, *args, file)
                except FAILURES as error:
                    log.error("%s cannot be written: %s", name, error)
                    raise HTTPException(503, "The server cannot write this file. Please tell the host.") from error
        self._files = [*(other for other in self._files if other != file), file]
        while len(self._files) > _KEPT_FILES:
            self._files.pop(0).unlink()
        return file

    async def submit(self, request: Request) -> Response:
        account = await run_in_threadpool(self.site.account, request)
        match = await run_in_threadpool(self.results.finished_match, request)
        self.site.limit(request, SUBMISSIONS, "submission")
        length = request.headers.get("content-length", "")
        if not length.isdecimal():
            raise HTTPException(411, "The request must state its length.")
        try:
            if int(length) > _UPLOAD_BYTES:
                async for _ in request.stream():  # a browser shows no reply before it has sent all
                    pass
                raise InputError(submissions.TOO_LARGE)
            async with request.form(max_files=1, max_fields=5) as data:
                check_origin(request, Form.of(data))
                file = data.get("certificate")
                content = await file.read() if isinstance(file, UploadFile) else b""
            await run_in_threadpool(self._add, match["id"], account["id"], content)
        except InputError as error:
            return await run_in_threadpool(self.results.match, request, str(error))
        self.site.referee.settler.submitted.set()
        return RedirectResponse(f"/matches/{match['id']}", 303)

    def _add(self, match: int, account: int, content: bytes) -> None:
        with transaction(self.site.db, write=True) as db:
            submissions.add(db, match, account, content)


def _stem(match: Row, form: str) -> str:
    return f"match-{match['id']}" if form == "played" else f"match-{match['id']}-{form}"


def _extension(match: Row, formula: Path) -> str:
    if match["kind"] == "sat":
        return "cnf"
    with formula.open("rb") as file:
        if file.read(1) == b"#" or ".qcir" in match["name"].lower():
            return "qcir"
    return "dqdimacs" if ".dqdimacs" in match["name"].lower() else "qdimacs"


def _download(file: Path, name: str) -> Response:
    return FileResponse(file, headers=HEADERS, media_type="application/octet-stream", filename=name)
