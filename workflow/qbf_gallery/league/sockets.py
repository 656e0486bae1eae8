"""uvicorn's WebSocket, with the control that a fair match needs and ASGI does not give."""

import asyncio
import time
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame
from websockets.http11 import Request
from websockets.protocol import State

FRAMES = 500
FRAME_WINDOW_S = 10
_FRAGMENT = 64 * 1024
_SLICE = 4096


class Socket(WebSocketsSansIOProtocol):
    """A connection that limits its own size and rate of messages. The application finds it as `scope["socket"]`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.closed: asyncio.Future[None] = self.loop.create_future()
        self.frames_allowed = FRAMES
        self._frames_seen = 0
        self._window_end = 0.0

    @property
    def is_open(self) -> bool:
        return self.conn.state is State.OPEN and not self.transport.is_closing()

    def allow_size(self, size: int) -> None:
        """Accept messages of this size, from the next but one."""
        self.conn.max_message_size = max(self.conn.max_message_size or 0, size)

    def send_text(self, text: str) -> None:
        """Send at once, so that the caller decides the order among clients."""
        if self.is_open:
            self.conn.send_text(text.encode())
            self._flush()

    async def send_binary(self, data: bytes) -> None:
        """Send one message in fragments, so that a slow reader holds no copy of it in our memory."""
        for start in range(0, len(data), _FRAGMENT):
            await self.writable.wait()
            if not self.is_open:
                return
            send = self.conn.send_continuation if start else self.conn.send_binary
            send(data[start : start + _FRAGMENT], fin=start + _FRAGMENT >= len(data))
            self._flush()
            await asyncio.sleep(0)

    def drop(self, reason: str) -> None:
        if self.is_open:
            self.conn.fail(1008, reason)
            self._flush()
        self.close_sent = True
        self.transport.abort()

    def _flush(self) -> None:
        self.transport.write(b"".join(self.conn.data_to_send()))

    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            self.scope["socket"] = self  # type: ignore[typeddict-unknown-key]

    def data_received(self, data: bytes) -> None:
        # One read can hold 40,000 frames. In slices, a flood is cut off before it has delayed anyone.
        for start in range(0, len(data), _SLICE):
            if not self.transport.is_closing():
                super().data_received(data[start : start + _SLICE])

    def handle_events(self) -> None:
        if (now := time.monotonic()) > self._window_end:
            self._frames_seen, self._window_end = 0, now + FRAME_WINDOW_S
        # Sizeable fragments are bounded by the size of their message.
        frames = (event for event in self.conn.events if isinstance(event, Frame))
        self._frames_seen += sum(frame.fin or len(frame.data) < 1024 for frame in frames)
        if self._frames_seen > self.frames_allowed:
            self.drop("too many messages")
        else:
            super().handle_events()

    def keepalive_timeout(self) -> None:
        self.drop("no reply to a ping")  # a plain close would wait for the peer to read what is left

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.closed.set_result(None)
