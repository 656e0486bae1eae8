"""Read an edition file. A mistake gets one message, with the line and the key."""

import functools
import json
import re
import typing
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pydantic
import yaml

from qbf_gallery import tables
from qbf_gallery.edition import references
from qbf_gallery.edition.grids import check_parameters_are_used, with_grids_spelt_out
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.references import nearest
from qbf_gallery.edition.withdrawals import without_withdrawn
from qbf_gallery.errors import InputError
from qbf_gallery.tools.model import Tool
from qbf_gallery.tracks.kinds import TrackKeys
from qbf_gallery.tracks.track import Track
from qbf_gallery.values import Mistake, Place

MOST_BYTES = 4 << 20
MOST_VALUES = 500_000
MOST_NESTING = 20
_Model = typing.TypeVar("_Model", bound=pydantic.BaseModel)


def load(path: Path) -> Edition:
    return load_merged([path], {}, "")


def load_merged(paths: Sequence[Path], overrides: Mapping[str, Any], source: str) -> Edition:
    """Each file's keys over those of the files before it, and `overrides` over all, as Snakemake merges them.

    `source` says in messages where the overrides come from.
    """
    documents = []
    for path in paths:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: an edition file has at most {MOST_BYTES >> 20} MiB")
        documents.append(_Document(str(path), tables.read_text(path)))
    if overrides:
        # JSON is YAML too, and reading it as such gives these values the same treatment as those of a file.
        text = json.dumps(overrides, default=str, ensure_ascii=False)
        documents.append(_Document(source, text, has_lines=False))
    values = functools.reduce(_merged, (document.values for document in documents))
    try:
        edition = validated(values, paths[-1].stem if paths else "edition")
        check_parameters_are_used(edition)
        return edition
    except Mistake as mistake:
        # The mistake lies in the last document that has most of the keys which lead to it.
        place = mistake.place
        raise max(reversed(documents), key=lambda own: len(own.known_part(place))).error(mistake) from None


def _merged(under: Any, over: Any) -> Any:
    if not isinstance(under, dict) or not isinstance(over, dict):
        return over
    return under | {key: _merged(under.get(key), value) for key, value in over.items()}


def validated(values: Any, default_name: str) -> Edition:
    if not isinstance(values, dict):
        raise Mistake((), "an edition is a mapping with the keys `sets` and `tracks`; `qbf-gallery init` writes one")
    try:
        edition = Edition.model_validate({"name": default_name, **values})
    except pydantic.ValidationError as error:
        # A misspelt key also shows as a missing one.
        raise _explained(min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")) from None
    references.check_tools(edition)
    if edition.grid_entries:
        edition = Edition.model_validate({"name": default_name, **with_grids_spelt_out(values, edition)})
    edition = without_withdrawn(edition)
    references.check(edition)
    return edition


def load_as(path: Path, model: type[_Model]) -> _Model:
    """Another file of keys that users type, read and explained as an edition file is."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path}: such a file has at most {MOST_BYTES >> 20} MiB")
    document = _Document(str(path), tables.read_text(path), root=model)
    try:
        return model.model_validate(document.values or {})
    except pydantic.ValidationError as error:
        raise document.error(_explained(error.errors()[0], model)) from None


def single_tool(values: dict[str, Any], source: str) -> Tool:
    try:
        tool = Tool.model_validate(values)
    except pydantic.ValidationError as error:
        raise InputError(f"{source}: {_explained(error.errors()[0])}") from None
    if fault := tool.placeholder_fault():
        raise InputError(f"{source}: {fault}")
    return tool


class _Document:
    """Every value stays text, so that `no` and `2013` are names like any other."""

    def __init__(self, source: str, text: str, has_lines: bool = True, root: Any = Edition) -> None:
        self._source, self._has_lines = source, has_lines
        self._lines: dict[Place, int] = {}
        self._values = 0
        try:
            node = yaml.compose(text, yaml.BaseLoader)
            self.values = node and self._value(node, (), root)
        except yaml.MarkedYAMLError as error:
            raise InputError(f"{source}, {_syntax_error(error, text)}") from None
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}") from None
        except Mistake as mistake:
            raise self.error(mistake) from None

    def known_part(self, place: Place) -> Place:
        """The longest start of these keys that the document has."""
        while place and place not in self._lines:
            place = place[:-1]
        return place

    def error(self, mistake: Mistake) -> InputError:
        line = self._lines.get(self.known_part(mistake.place), 1)
        where = f"{self._source}, line {line}" if self._has_lines else self._source
        key = ".".join(str(part) for part in mistake.place if not isinstance(part, int))
        return InputError(f"{where}: {key}: {mistake}" if key else f"{where}: {mistake}")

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


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> str:
    line, hint = error.problem_mark.line + 1 if error.problem_mark else 1, ""
    if "'{'" in str(error.problem):
        hint = " (put a command with {input} in quotes)"
    elif "\\t" in str(error.problem):
        hint = " (indent with spaces)"
    elif odd := re.search(r"[\xa0“”‘’]", text):
        line, hint = text.count("\n", 0, odd.start()) + 1, f" (this line has {unicodedata.name(odd[0]).lower()})"
    return f"line {line}: not valid YAML: {error.problem}{hint}"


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


def _explained(error: Any, root: Any = Edition) -> Mistake:
    place = tuple(part for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        kind = root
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
