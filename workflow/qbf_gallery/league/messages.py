"""The messages of protocol 1.0."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

WELCOME = json.dumps({"version": {"major": 1, "minor": 0}})
# Only a model is longer than this.
SMALL_MESSAGE = 64 * 1024

Token = Annotated[str, Field(max_length=200)]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True)


class Request(_Message):
    message_type: Literal["requeststatus", "nextmatch", "requesterrors", "requestinstance", "requestkey"]


class Register(_Message):
    message_type: Literal["registersolver"]
    solver_token: Token


class Solution(_Message):
    message_type: Literal["solution"]
    solver_token: Token
    is_satisfiable: bool
    assignment_hash: Token | None = None


class Assignment(_Message):
    message_type: Literal["assignment"]
    solver_token: Token
    assignment: Annotated[list[int], Field(fail_fast=True)]


class Malformed(_Message):
    cause: str
    # The client awaits no reply to a solution or an assignment, and would take one for the reply to its next request.
    wants_reply: bool


Message = Request | Register | Solution | Assignment
_messages: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="message_type")])


def parse(text: str) -> Message | Malformed:
    try:
        return _messages.validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
    place = fault["loc"]
    if not place:
        return Malformed(cause="expected a JSON object with a known message_type", wants_reply=True)
    return Malformed(
        cause=f"{'.'.join(map(str, place))}: {fault['msg']}", wants_reply=place[0] not in ("solution", "assignment")
    )


def ok(message: Any = None) -> str:
    return json.dumps({"result": "ok", "message": message})


def error(cause: str) -> str:
    return json.dumps({"result": "error", "error": cause})
