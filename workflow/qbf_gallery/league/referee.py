"""The clock of the league: it draws formulas, opens registration, starts matches and has them recorded."""

import asyncio
import base64
import logging
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Connection

from qbf_gallery.errors import InputError
from qbf_gallery.league import evidence, instances, messages, records, solvers
from qbf_gallery.league.pool import Pool
from qbf_gallery.league.settling import Settler
from qbf_gallery.league.sockets import Socket
from qbf_gallery.league.workers import FAILURES, Worker

HOUR = 3600
CANCELLED = "the match is not played, as none of its solvers is still registered"

log = logging.getLogger(__name__)
_random = random.SystemRandom()


@dataclass(frozen=True)
class Schedule:
    registration: float
    match: float

    def next_start(self, now: float) -> float:
        """The Unix time of the next start: on the hour if a cycle takes one, otherwise after a full registration."""
        if self.registration + self.match != HOUR:
            return now + self.registration
        return ((now + min(self.registration / 2, 60)) // HOUR + 1) * HOUR


def _future() -> asyncio.Future[None]:
    return asyncio.get_running_loop().create_future()


@dataclass(eq=False)
class Match:
    instance: instances.Instance
    state: str = "registration"  # then "running" and "finished", or "cancelled" if nobody plays
    entries: dict[int, records.Entry] = field(default_factory=dict)
    tokens: Counter[str] = field(default_factory=Counter)  # how many connections have registered each
    offered: bool = False  # a client has fetched the formula, or has passed because it cannot read it
    awaiting_key: set[Socket] = field(default_factory=set)
    key_released: asyncio.Future[None] = field(default_factory=_future)
    started: float = 0  # on the monotonic clock, as is `ends`
    ends: float = 0
    checks: list[asyncio.Task[None]] = field(default_factory=list)
    downloads: Counter[str] = field(default_factory=Counter)  # by token
    model_message: str = ""  # the first with a valid model
    failure: str = ""  # of the server, which then cannot tell who won

    def entrants(self, db: Connection) -> dict[int, str]:
        """The names of the solvers that play. Until the start, one drops out if its owner takes it out of the match."""
        if self.started:
            return {entry.solver: entry.name for entry in list(self.entries.values())}
        registered = (solvers.with_token(db, token) for token, count in list(self.tokens.items()) if count > 0)
        return {
            solver["id"]: solver["name"]
            for solver in registered
            if solver and not solver["retired_by"] and self.instance.format in solvers.formats_of(solver)
        }

    def is_on(self, moment: float) -> bool:
        return self.state == "running" and self.started <= moment < self.ends

    @property
    def key_message(self) -> str:
        return messages.ok({"key": base64.b64encode(self.instance.key).decode()})

    def release_key(self, seconds: float) -> None:
        message, sockets = self.key_message, list(self.awaiting_key)
        _random.shuffle(sockets)
        self.started = time.monotonic()
        self.ends = self.started + seconds
        for socket in sockets:
            socket.send_text(message)
        self.key_released.set_result(None)


class Referee:
    def __init__(
        self, db: Path, reader: Connection, pool: Pool, schedule: Schedule, rules: str, settler: Settler
    ) -> None:
        self.db, self.pool, self.schedule, self.rules = db, pool, schedule, rules
        self.reader = reader  # for the event loop's thread alone
        self.settler = settler
        self.match: Match | None = None
        self.registration_opens = _future()
        self.checker = Worker()
        self._preparer = Worker()
        self._state_ends = 0.0

    def status(self) -> tuple[str, float]:
        """The state, and the seconds left in it."""
        return self.match.state if self.match else "finished", max(0.0, self._state_ends - time.time())

    @property
    def state_ends(self) -> float:
        """The Unix time at which the state changes."""
        return self._state_ends

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.checker.run(instances.warm_up))
            tasks.create_task(self.settler.run())
            upcoming = tasks.create_task(self._draw())
            while True:
                match = Match(await upcoming)
                await self._register(match)
                match.entries = {solver: match.entries[solver] for solver in match.entrants(self.reader)}
                if match.entries:
                    number = await self._start(match)
                    upcoming = tasks.create_task(self._draw())
                    await self._stay_until(time.time() + self.schedule.match)
                    tasks.create_task(self._record(match, number))
                    match.state = "finished"
                else:
                    match.state = "cancelled"
                    for socket in list(match.awaiting_key):
                        socket.drop(CANCELLED)
                    if match.offered:  # otherwise a formula that nobody can read would stay for ever
                        upcoming = tasks.create_task(self._draw())
                self.match = None

    def choose(self) -> tuple[str, bool]:
        """A formula of the pool, and whether to play its negation."""
        return _random.choice(list(self.pool.formulas)), _random.choice([False, True])

    async def _draw(self) -> instances.Instance:
        while self.pool.formulas:
            name, negate = self.choose()
            try:
                return await self._preparer.run(instances.prepare, self.db, self.pool, name, negate)
            except FAILURES as error:
                log.warning("%s is taken out of the pool: %s", name, error)
                del self.pool.formulas[name]
        raise InputError(f"{self.pool.folder}: no formula can be played")

    async def _register(self, match: Match) -> None:
        start = self.schedule.next_start(time.time())
        await self._stay_until(start - self.schedule.registration)
        self.match = match
        opened, self.registration_opens = self.registration_opens, _future()
        opened.set_result(None)
        await self._stay_until(start)

    async def _start(self, match: Match) -> int:
        match.state = "running"
        seconds = self.schedule.match
        self._state_ends = time.time() + seconds
        number = await asyncio.to_thread(
            records.begin_match, self.db, match.instance.draw, self.rules, time.time(), seconds, list(match.entries)
        )
        match.release_key(seconds)
        log.info("match %d started; solvers: %d", number, len(match.entries))
        return number

    async def _record(self, match: Match, number: int) -> None:
        await asyncio.gather(*match.checks)
        if match.failure:
            await asyncio.to_thread(records.void_match, self.db, number)
            log.error("match %d is void: %s", number, match.failure)
        else:
            await self.checker.run(records.finish_match, self.db, number, list(match.entries.values()))
            if match.model_message:
                await self.checker.run(evidence.keep_model, self.db, number, match.model_message)
            log.info("match %d finished", number)
            self.settler.match_finished.set()

    async def _stay_until(self, moment: float) -> None:
        self._state_ends = moment
        await asyncio.sleep(moment - time.time())
