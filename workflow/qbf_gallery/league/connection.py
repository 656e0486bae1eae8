"""One client's conversation with the league.

The official client exits on any error reply and on anything unasked. So a request that comes too early or too late
is held, and complaints about answers wait for `requesterrors`.
"""

import asyncio
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from sqlite3 import Row

from starlette.websockets import WebSocket

from qbf_gallery.league import instances, messages, sockets, solvers
from qbf_gallery.league.records import Entry
from qbf_gallery.league.referee import CANCELLED, Match, Referee
from qbf_gallery.league.workers import FAILURES

CONNECTIONS_PER_ADDRESS = 1000
DOWNLOADS_PER_MATCH = 5  # for each token
COMPLAINTS = 100
_FRAMES_PER_SOLVER = 30


class MatchServer:
    def __init__(self, referee: Referee) -> None:
        self.referee = referee
        self._open: Counter[str] = Counter()

    async def serve(self, websocket: WebSocket) -> None:
        address = websocket.client.host if websocket.client else ""
        if self._open[address] >= CONNECTIONS_PER_ADDRESS:
            return await websocket.close()
        self._open[address] += 1
        try:
            await websocket.accept()
            await _Connection(self.referee, websocket).converse()
        finally:
            self._open[address] -= 1
            if not self._open[address]:
                del self._open[address]


@dataclass
class _Part:
    """A connection's part in one match. Its answers count for that match, and never for a later one."""

    match: Match
    seats: dict[str, Entry] = field(default_factory=dict)  # by token
    fetched: bool = False
    model_hashes: dict[str, str | None] = field(default_factory=dict)  # by token, for each "sat" that needs a model
    models_taken: int = 0
    long_messages: int = 0

    def take_seat(self, token: str, solver: Row) -> None:
        if token not in self.seats:
            self.seats[token] = self.match.entries.setdefault(solver["id"], Entry(solver["id"], solver["name"]))
            self.match.tokens[token] += 1

    def give_up_seats(self) -> None:
        self.match.tokens.subtract(list(self.seats))
        self.seats.clear()


class _Connection:
    def __init__(self, referee: Referee, websocket: WebSocket) -> None:
        self.referee, self.websocket = referee, websocket
        self.socket: sockets.Socket = websocket.scope["socket"]
        self.part: _Part | None = None
        self.complaints: deque[tuple[str, str]] = deque(maxlen=COMPLAINTS)
        # The solvers that the client has registered since it last asked for a match, by token.
        self.registered: dict[str, Row] = {}

    async def converse(self) -> None:
        self.socket.send_text(messages.WELCOME)
        while (event := await self.websocket.receive())["type"] == "websocket.receive":
            await self._handle(event.get("text") or "", arrival=time.monotonic())
            del event  # a model is large, and the next message may be an hour away
            await asyncio.sleep(0)

    async def _handle(self, text: str, arrival: float) -> None:
        if len(text) > messages.SMALL_MESSAGE:
            if self.part is None or self.part.long_messages >= len(self.part.seats):
                return self.socket.drop("more long messages than solvers")
            self.part.long_messages += 1
            return self._take_model(text, arrival)
        match messages.parse(text):
            case messages.Solution() as solution:
                self._take_answer(solution, arrival)
            case messages.Assignment():
                self._take_model(text, arrival)
            case messages.Register(solver_token=token):
                await self._register(token)
            case messages.Malformed(wants_reply=False, cause=cause):
                tokens = self.part.seats if self.part else {}
                self.complaints.extend((token, f"a message was ignored: {cause}") for token in tokens)
            case messages.Malformed(cause=cause):
                self._refuse(cause)
            case messages.Request(message_type="requeststatus"):
                state, remaining = self.referee.status()
                self._reply({"state": state, "remaining": remaining})
            case messages.Request(message_type="nextmatch"):
                self.registered.clear()
                await self._registration()
                self._reply()
            case messages.Request(message_type="requesterrors"):
                self._send_complaints()
            case messages.Request(message_type="requestinstance"):
                await self._send_instance()
            case messages.Request(message_type="requestkey"):
                await self._send_key()

    def _reply(self, message: object = None) -> None:
        self.socket.send_text(messages.ok(message))

    def _refuse(self, cause: str) -> None:
        self.socket.send_text(messages.error(cause))

    async def _wait(self, event: asyncio.Future[None]) -> None:
        await asyncio.wait([event, self.socket.closed], return_when=asyncio.FIRST_COMPLETED)

    async def _registration(self) -> Match | None:
        """The match that is open for registration, once there is one; None if the client leaves first."""
        while self.socket.is_open:
            if self.referee.match and self.referee.match.state == "registration":
                return self.referee.match
            await self._wait(self.referee.registration_opens)
        return None

    async def _register(self, token: str) -> None:
        solver = self._solver(token)
        if solver is None:
            return self._refuse("unknown solver token")
        self.registered[token] = solver
        frames = sockets.FRAMES + _FRAMES_PER_SOLVER * len(self.registered)
        self.socket.frames_allowed = max(self.socket.frames_allowed, frames)
        if solver["retired_by"]:
            self.complaints.append((token, "the solver is retired, so it did not play"))
        if self.part and self.part.match.state == "running" and not self.part.fetched:
            # Holding this reply would keep the client's other solvers from the match that they are in.
            self.complaints.append((token, "registered too late for the last match"))
            if self.part.match.instance.format not in solvers.formats_of(solver) and not self.part.model_hashes:
                self.part.give_up_seats()
            return self._reply()
        if match := await self._registration():
            self._take_seats(match)
        return self._reply()

    def _solver(self, token: str) -> Row | None:
        """Looked up at each use, so that a token stops as soon as it is replaced, by whichever process."""
        return solvers.with_token(self.referee.reader, token)

    def _common_formats(self) -> set[str]:
        """The client gives the formula to all its solvers, and exits if one of them cannot read it."""
        return set(solvers.FORMATS).intersection(*map(solvers.formats_of, self.registered.values()))

    def _take_seats(self, match: Match) -> None:
        if self.part is None or self.part.match is not match:
            self.part = _Part(match)
        if match.instance.format not in self._common_formats():
            match.offered = True
            return self.part.give_up_seats()
        for token, solver in self.registered.items():
            if not solver["retired_by"]:
                self.part.take_seat(token, solver)
        return self.socket.allow_size(messages.SMALL_MESSAGE + 12 * match.instance.variables)

    async def _playable_part(self) -> _Part | None:
        """Wait for a match that the client's solvers can read. None if there will be none, which the client is told."""
        while self.socket.is_open:
            if self.part and self.part.seats:
                return self.part
            if obstacle := self._obstacle():
                self._refuse(obstacle)
                return None
            if self.part and self.part.match is self.referee.match:
                await self._wait(self.referee.registration_opens)
            match = await self._registration()
            for token in self.registered:  # their owners may have changed them meanwhile
                if (solver := self._solver(token)) is None:
                    self._refuse("unknown solver token")
                    return None
                self.registered[token] = solver
            if match:
                self._take_seats(match)
        return None

    def _obstacle(self) -> str:
        if not self.registered:
            return "register a solver first"
        if all(solver["retired_by"] for solver in self.registered.values()):
            return "every solver of this client is retired; restore one on the league's pages"
        if not self._common_formats():
            return "this client's solvers have no format in common; give each a client and a folder of its own"
        return ""

    def _send_complaints(self) -> None:
        errors: dict[str, list[str]] = {}
        while self.complaints:
            token, complaint = self.complaints.popleft()
            errors.setdefault(token, []).append(complaint)
        self._reply({"errors": errors})

    async def _send_instance(self) -> None:
        if (part := await self._playable_part()) is None:
            return None
        match = part.match
        part.fetched = match.offered = True
        token = min(part.seats, key=match.downloads.__getitem__)
        match.downloads[token] += 1
        if match.downloads[token] > DOWNLOADS_PER_MATCH:
            # After an error reply, a client on a shaky line would exit. This way it is back for the next match.
            return self.socket.drop(f"a solver may fetch an instance {DOWNLOADS_PER_MATCH} times")
        self._reply({"size": len(match.instance.payload)})
        return await self.socket.send_binary(match.instance.payload)

    async def _send_key(self) -> None:
        if self.part is None or not self.part.seats:
            self._refuse("register a solver first")
        elif (match := self.part.match).state == "cancelled":
            self.socket.drop(CANCELLED)
        elif match.key_released.done():
            self.socket.send_text(match.key_message)
        else:
            match.awaiting_key.add(self.socket)
            await self._wait(match.key_released)
            match.awaiting_key.discard(self.socket)

    def _take_answer(self, solution: messages.Solution, arrival: float) -> None:
        token, part = solution.solver_token, self.part
        if part is None or token not in part.seats:
            problem = "this connection has not registered that solver"
        elif not part.match.is_on(arrival):
            problem = "the match was not running"
        elif self._solver(token) is None:
            problem = "the token has been replaced"
        elif (entry := part.seats[token]).answer:
            problem = "the solver had answered already"
        else:
            entry.answer, entry.seconds = "sat" if solution.is_satisfiable else "unsat", arrival - part.match.started
            if solution.is_satisfiable and part.match.instance.draw.kind == "sat":
                part.model_hashes[token] = solution.assignment_hash
            return
        self.complaints.append((token, f"an answer was ignored: {problem}"))

    def _take_model(self, text: str, arrival: float) -> None:
        """Have a model checked in the background, as the client's other solvers may answer meanwhile."""
        part = self.part
        if part and part.models_taken < len(part.model_hashes) and part.match.is_on(arrival):
            part.models_taken += 1
            hashes = {token: digest for token, digest in part.model_hashes.items() if self._solver(token)}
            part.match.checks.append(asyncio.create_task(self._check_model(part, text, hashes)))

    async def _check_model(self, part: _Part, text: str, hashes: dict[str, str | None]) -> None:
        referee, draw = self.referee, part.match.instance.draw
        try:
            token, fault = await referee.checker.run(instances.check_model, referee.db, draw, text, hashes)
        except FAILURES as error:
            part.match.failure = f"a model could not be checked: {error}"
            return
        if token is None:
            self.complaints.extend((token, f"a message was ignored: {fault}") for token in hashes)
        elif fault == instances.NO_MODEL:
            self.complaints.append((token, f'"sat" counts only with a model, and {fault}'))
        elif (entry := part.seats[token]).model is None:
            entry.model = "invalid" if fault else "valid"
            if fault:
                self.complaints.append((token, f"the model was rejected: {fault}"))
            elif not part.match.model_message:
                part.match.model_message = text
