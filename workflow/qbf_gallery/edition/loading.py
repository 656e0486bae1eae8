"""Read an edition file. A mistake gets one message, with the line and the key."""

import re
import typing
import unicodedata
from pathlib import Path
from typing import Any

import pydantic
import yaml

from qbf_gallery import tables
from qbf_gallery.edition import references
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.references import nearest
from qbf_gallery.errors import InputError
from qbf_gallery.tools.model import Tool
from qbf_gallery.tracks.kinds import TrackKeys
from qbf_gallery.tracks.track import Track
from qbf_gallery.values import Mistake, Place

MOST_BYTES = 4 << 20
MOST_VALUES = 500_000
MOST_NESTING = 20


def load(path: Path) -> Edition:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: an edition file has at most {MOST_BYTES >> 20} MiB")
    document, text = _Document(), tables.read_text(path)
    try:
        return validated(document.read(text), path.stem)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " (indent with spaces)" if "\\t" in str(error.problem) else ""
        hint = " (put a command with {input} in quotes)" if "'{'" in str(error.problem) else hint
        if not hint and (odd := re.search(r"[\xa0“”‘’]", text)):
            line, hint = text.count("\n", 0, odd.start()) + 1, f" (this line has {unicodedata.name(odd[0]).lower()})"
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    except Mistake as mistake:
        key = ".".join(str(part) for part in mistake.place if not isinstance(part, int))
        raise InputError(f"{path}, line {document.line(mistake.place)}: {key + ': ' * bool(key)}{mistake}") from None


def validated(values: Any, default_name: str) -> Edition:
    if not isinstance(values, dict):
        raise Mistake((), "an edition is a mapping with the keys `sets` and `tracks`; `qbf-gallery init` writes one")
    try:
        edition = Edition.model_validate({"name": default_name, **values})
    except pydantic.ValidationError as error:
        # A misspelt key also shows as a missing one.
        raise _explained(min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")) from None
    references.check(edition)
    return edition


def single_tool(values: dict[str, Any], source: str) -> Tool:
    try:
        return Tool.model_validate(values)
    except pydantic.ValidationError as error:
        raise InputError(f"{source}: {_explained(error.errors()[0])}") from None


class _Document:
    """Every value stays text, so that `no` and `2013` are names like any other."""

    def __init__(self) -> None:
        self._lines: dict[Place, int] = {}
        self._values = 0

    def read(self, text: str) -> Any:
        node = yaml.compose(text, yaml.BaseLoader)
        return node and self._value(node, (), Edition)

    def line(self, place: Place) -> int:
        return next((self._lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in self._lines), 1)

    def _value(self, node: yaml.Node, place: Place, kind: Any) -> Any:
        self._values += 1
        if self._values > MOST_VALUES or len(place) > MOST_NESTING:
            raise Mistake(place[:2], f"more than {MOST_VALUES:,} values, or {MOST_NESTING} levels of nesting")
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, index), kind) for index, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise Mistake(place, "a key must be plain text; put a value with { or [ in quotes")
            if key_node.value == "<<":
                for part in value.value[::-1] if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(part, yaml.MappingNode):
                        raise Mistake(place, "`<<` takes a mapping")
                    merged |= self._value(part, (*place, 0), kind)
                continue
            key = key_node.value
            if (usual := key.lower().replace("-", "_").replace(" ", "_")) in _keys(kind):
                key = usual
            self._lines[*place, key] = key_node.start_mark.line + 1
            if key in own:
                raise Mistake((*place, key), "this key is given twice")
            own[key] = self._value(value, (*place, key), _inner(kind, key))
            if own[key] == "" and not value.style and key in _keys(kind):  # a key with all its lines commented out
                del own[key]
        return merged | own


def _container(kind: Any) -> Any:
    """The model or dictionary type within an annotation."""
    if kind is Track:
        return TrackKeys
    if typing.get_origin(kind) is dict or (isinstance(kind, type) and issubclass(kind, pydantic.BaseModel)):
        return kind
    return next(filter(None, map(_container, typing.get_args(kind))), None)


def _keys(kind: Any) -> dict[str, Any]:
    fields = getattr(kind, "model_fields", {})
    return {field.alias or name: field.annotation for name, field in fields.items()}


def _inner(kind: Any, key: str) -> Any:
    return _container(typing.get_args(kind)[1] if typing.get_origin(kind) is dict else _keys(kind).get(key))


def _explained(error: Any) -> Mistake:
    place = tuple(part for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        kind: Any = Edition
        for key in (part for part in place[:-1] if isinstance(part, str)):
            kind = _inner(kind, key)
        return Mistake(place, f"unknown key{nearest(place[-1], _keys(kind))}")
    if error["type"] == "missing":
        return Mistake(place[:-1], f"`{place[-1]}` is missing")
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return Mistake(place, f"'{error['input']}' is not allowed{nearest(str(error['input']), choices)}")
    if error["type"] in ("model_type", "dict_type"):
        return Mistake(place, "keys and values are needed here, such as {key: value}")
    if error["type"] == "value_error":
        return Mistake(place, str(error["ctx"]["error"]))
    given = f", not '{error['input']}'" if isinstance(error["input"], str) else ""
    return Mistake(place, error["msg"].replace("Input should", "it should").partition(", unable")[0] + given)
