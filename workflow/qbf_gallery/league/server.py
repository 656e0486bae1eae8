"""Putting the league on a port."""

import asyncio
import contextlib
import gc
import logging
import resource
import shutil
import signal
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.routing import WebSocketRoute

from qbf_gallery.errors import GalleryError
from qbf_gallery.league import answers, database, messages, records, workers
from qbf_gallery.league.connection import MatchServer
from qbf_gallery.league.pages.accounts import AccountPages
from qbf_gallery.league.pages.owners import OwnerPages
from qbf_gallery.league.pages.results import ResultPages
from qbf_gallery.league.pages.site import MATCH_SERVER, Site
from qbf_gallery.league.pages.transfers import Transfers
from qbf_gallery.league.pool import Pool
from qbf_gallery.league.proving import Budget
from qbf_gallery.league.referee import Referee, Schedule
from qbf_gallery.league.settling import Settler
from qbf_gallery.league.sockets import Socket

FORM_BYTES = 256 * 1024

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """The options of `league serve`."""

    schedule: Schedule
    rules: str
    answers: Path | None
    evidence: Budget
    host: str
    port: int
    public_url: str | None
    contact: str


def serve(db: Path, pool: Pool, settings: Settings) -> None:
    """Run the league until the process is told to stop."""
    database.create(db)
    with database.server_lock(db, f"{db}: another server is using it"):
        secret = _open_league(db, pool, settings.answers)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with (
            contextlib.suppress(KeyboardInterrupt),
            _scratch(db) as scratch,
            database.reader(db) as reader,
            _listen(settings.host, settings.port) as listener,
        ):
            host = f"[{settings.host}]" if ":" in settings.host else settings.host
            url = f"http://{host}:{listener.getsockname()[1]}/"
            with database.transaction(db, write=True) as connection:  # for recovery links
                connection.execute("REPLACE INTO secrets VALUES ('url', ?)", (settings.public_url or url,))
            log.info("listening on %s", url)
            asyncio.run(_run(db, reader, pool, settings, listener, secret, scratch))


def _open_league(db: Path, pool: Pool, table: Path | None) -> str:
    """Take in the pool and its answers, and return the key that signs sessions."""
    with database.transaction(db, write=True) as connection:
        records.recover(connection)
        for warning in answers.add_pool(connection, pool.formulas, pool.answers, table):
            log.warning("%s", warning)
        settled = {
            row[0] for row in connection.execute("SELECT sha256 FROM formulas WHERE known NOT NULL OR proved NOT NULL")
        }
        (secret,) = connection.execute("SELECT value FROM secrets WHERE name = 'sessions'").fetchone()
    known = sum(formula in settled for formula in pool.formulas.values())
    log.info("the pool has %d formulas, %d with a known answer", len(pool.formulas), known)
    return secret


@contextlib.contextmanager
def _scratch(db: Path) -> Iterator[Path]:
    """A folder for downloads. It lies beside the database, where the next server clears up after a killed one."""
    folder = db.resolve().with_name(f"{db.resolve().name}.scratch")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise GalleryError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it; the key must not wait
    return listener


async def _run(
    db: Path, reader: Connection, pool: Pool, settings: Settings, listener: socket.socket, secret: str, scratch: Path
) -> None:
    referee = Referee(db, reader, pool, settings.schedule, settings.rules, Settler(db, settings.evidence))
    config = uvicorn.Config(
        _application(referee, settings, secret, scratch),
        ws=Socket,
        ws_max_size=messages.SMALL_MESSAGE,
        ws_per_message_deflate=False,
        ws_ping_timeout=600,  # a client cannot reply while it uploads a model
        lifespan="off",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    matches = asyncio.create_task(referee.run())
    matches.add_done_callback(lambda _: setattr(server, "should_exit", True))
    gc.freeze()  # a full collection of the imported libraries would hold up timestamps
    try:
        await server.serve([listener])
        if matches.done():
            matches.result()
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    finally:
        matches.cancel()
        workers.stop_all()


def _application(referee: Referee, settings: Settings, secret: str, scratch: Path) -> Starlette:
    site, match_server = Site(referee, settings.public_url, settings.contact), MatchServer(referee)
    results = ResultPages(site)
    https = bool(settings.public_url and settings.public_url.startswith("https:"))
    return Starlette(
        routes=[
            *results.routes(),
            *Transfers(site, results, scratch).routes(),
            *AccountPages(site).routes(),
            *OwnerPages(site).routes(),
            *(WebSocketRoute(path, match_server.serve) for path in (MATCH_SERVER, MATCH_SERVER.rstrip("/"))),
        ],
        middleware=[Middleware(SessionMiddleware, secret_key=secret, session_cookie="league", https_only=https)],
        exception_handlers={HTTPException: site.error},
        max_body_size=FORM_BYTES,
    )
