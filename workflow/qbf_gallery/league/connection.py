"""One client's conversation with the league.

The official client exits on any error reply and on anything unasked. So a request that comes too early or too late
is held, and complaints about answers wait for `requesterrors`.
"""

import asyncio
import time
from collections import Counter, deque
from dataclasses import dataclass, field

from starlette.websockets import WebSocket

from qbf_gallery.league import accounts, instances, messages, sockets
from qbf_gallery.league.records import Entry
from qbf_gallery.league.referee import Match, Referee
from qbf_gallery.league.workers import FAILURES

CONNECTIONS_PER_ADDRESS = 1000
DOWNLOADS_PER_MATCH = 5  # for each solver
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


class _Connection:
    def __init__(self, referee: Referee, websocket: WebSocket) -> None:
        self.referee, self.websocket = referee, websocket
        self.socket: sockets.Socket = websocket.scope["socket"]
        self.part: _Part | None = None
        self.complaints: deque[tuple[str, str]] = deque(maxlen=COMPLAINTS)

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
        solver = await asyncio.to_thread(accounts.solver_with_token, self.referee.db, token)
        if solver is None:
            return self._refuse("unknown solver token")
        if self.part and self.part.match.state == "running" and not self.part.fetched:
            # Holding this reply would keep the client's other solvers from the match that they are in.
            self.complaints.append((token, "registered too late for the last match"))
            return self._reply()
        if (match := await self._registration()) is None:
            return None
        if self.part is None or self.part.match is not match:
            self.part = _Part(match)
        self.part.seats[token] = match.entries.setdefault(solver["id"], Entry(solver["id"], solver["name"]))
        self.socket.frames_allowed = sockets.FRAMES + _FRAMES_PER_SOLVER * len(self.part.seats)
        self.socket.allow_size(messages.SMALL_MESSAGE + 12 * match.instance.variables)
        return self._reply()

    def _send_complaints(self) -> None:
        errors: dict[str, list[str]] = {}
        while self.complaints:
            token, complaint = self.complaints.popleft()
            errors.setdefault(token, []).append(complaint)
        self._reply({"errors": errors})

    async def _send_instance(self) -> None:
        if self.part is None:
            return self._refuse("register a solver first")
        match, self.part.fetched = self.part.match, True
        solver = min((entry.solver for entry in self.part.seats.values()), key=match.downloads.__getitem__)
        match.downloads[solver] += 1
        if match.downloads[solver] > DOWNLOADS_PER_MATCH:
            # After an error reply, a client on a shaky line would exit. This way it is back for the next match.
            return self.socket.drop(f"a solver may fetch an instance {DOWNLOADS_PER_MATCH} times")
        self._reply({"size": len(match.instance.payload)})
        return await self.socket.send_binary(match.instance.payload)

    async def _send_key(self) -> None:
        if self.part is None:
            self._refuse("register a solver first")
        elif (match := self.part.match).key_released.done():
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
            part.match.checks.append(asyncio.create_task(self._check_model(part, text, dict(part.model_hashes))))

    async def _check_model(self, part: _Part, text: str, hashes: dict[str, str | None]) -> None:
        referee, draw = self.referee, part.match.instance.draw
        try:
            token, fault = await referee.checker.run(instances.check_model, referee.db, draw, text, hashes)
        except FAILURES as error:
            part.match.failure = f"a model could not be checked: {error}"
            return
        if token is None:
            self.complaints.extend((token, f"a message was ignored: {fault}") for token in hashes)
        elif (entry := part.seats[token]).model is None:
            entry.model = "invalid" if fault else "valid"
            if fault:
                self.complaints.append((token, f"the model was rejected: {fault}"))
