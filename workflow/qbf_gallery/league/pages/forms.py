"""Forms: reading them, refusing forged ones, and acting on each only once."""

import asyncio
import hashlib
import secrets
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

_REMEMBERED_SECONDS = 600


class Form(dict[str, str]):
    """The text fields of a form. A missing one is empty, and the values of check boxes are joined by spaces."""

    @classmethod
    def of(cls, data: FormData) -> "Form":
        return cls({key: " ".join(value for value in data.getlist(key) if isinstance(value, str)) for key in data})

    def __missing__(self, key: str) -> str:
        return ""


def check_origin(request: Request, form: Form) -> None:
    """Only our own pages know the session's secret, so a form without it comes from elsewhere, or is very old."""
    expected = request.session.get("csrf")
    if not (expected and secrets.compare_digest(expected.encode(), form["csrf"].encode())):
        raise HTTPException(403, "The form has expired. Go back, copy what you typed, and reload the page.")


@dataclass
class _Action:
    """What a form has led to."""

    expires: float
    done: asyncio.Event
    location: str | None = None  # None if the form was refused
    session: dict[str, Any] | None = None


class Repeats:
    """After a double click, a browser sends the form twice and shows only the second reply.

    So a form that has been accepted leads to the same page and the same session again, and has no second effect.
    Each page gives its forms a random field `once`, which tells a repeat from a second use.
    """

    def __init__(self) -> None:
        self._actions: OrderedDict[bytes, _Action] = OrderedDict()

    async def act_once(self, request: Request, form: Form, act: Callable[[], Awaitable[Response]]) -> Response:
        while self._actions and next(iter(self._actions.values())).expires < time.monotonic():
            self._actions.popitem(last=False)
        key = hashlib.sha256(repr((request.url.path, sorted(form.items()))).encode()).digest()
        if earlier := self._actions.get(key):
            await earlier.done.wait()
            if earlier.location and earlier.session is not None:
                if request.session != earlier.session:  # the browser has not seen the first reply
                    check_origin(request, form)
                    request.session.clear()
                    request.session.update(earlier.session)
                return RedirectResponse(earlier.location, 303)
        check_origin(request, form)
        action = self._actions[key] = _Action(time.monotonic() + _REMEMBERED_SECONDS, asyncio.Event())
        try:
            response = await act()
            action.location, action.session = response.headers.get("location"), dict(request.session)
            return response
        finally:
            action.done.set()
