"""Putting the league on a port."""

import asyncio
import contextlib
import fcntl
import gc
import logging
import resource
import signal
import socket
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.routing import WebSocketRoute

from qbf_gallery.errors import GalleryError
from qbf_gallery.league import database, messages, records, workers
from qbf_gallery.league.connection import MatchServer
from qbf_gallery.league.pages import MATCH_SERVER, Pages
from qbf_gallery.league.pool import Pool
from qbf_gallery.league.referee import Referee, Schedule
from qbf_gallery.league.sockets import Socket

FORM_BYTES = 32 * 1024

log = logging.getLogger(__name__)


def serve(
    db: Path,
    pool: Pool,
    schedule: Schedule,
    *,
    rules: str,
    answers: Path | None,
    host: str,
    port: int,
    public_url: str | None,
) -> None:
    """Run the league until the process is told to stop."""
    database.create(db)
    with db.resolve().with_name(f"{db.resolve().name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GalleryError(f"{db}: another server is using it") from None
        with database.transaction(db, write=True) as connection:
            records.recover(connection)
            records.add_pool(connection, pool.formulas, pool.answers)
            if answers:
                records.add_answers(connection, answers)
            settled = {
                row[0]
                for row in connection.execute("SELECT sha256 FROM formulas WHERE known NOT NULL OR proved NOT NULL")
            }
            (secret,) = connection.execute("SELECT value FROM secrets WHERE name = 'sessions'").fetchone()
        known = sum(formula in settled for formula in pool.formulas.values())
        log.info("the pool has %d formulas, %d with a known answer", len(pool.formulas), known)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with _listen(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
            asyncio.run(_run(db, pool, schedule, rules, listener, secret, public_url))


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise GalleryError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it; the key must not wait
    log.info("listening on http://%s:%d/", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
    return listener


async def _run(
    db: Path, pool: Pool, schedule: Schedule, rules: str, listener: socket.socket, secret: str, public_url: str | None
) -> None:
    referee = Referee(db, pool, schedule, rules)
    config = uvicorn.Config(
        _application(referee, secret, public_url),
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


def _application(referee: Referee, secret: str, public_url: str | None) -> Starlette:
    pages, match_server = Pages(referee, public_url), MatchServer(referee)
    https = bool(public_url and public_url.startswith("https:"))
    return Starlette(
        routes=[
            *pages.routes(),
            *(WebSocketRoute(path, match_server.serve) for path in (MATCH_SERVER, MATCH_SERVER.rstrip("/"))),
        ],
        middleware=[Middleware(SessionMiddleware, secret_key=secret, session_cookie="league", https_only=https)],
        exception_handlers={HTTPException: pages.error},
        max_body_size=FORM_BYTES,
    )
