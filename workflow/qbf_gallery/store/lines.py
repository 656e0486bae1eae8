"""The lines of a journal. Each is a JSON object, which from format 2 on ends with the CRC-32 of all before it."""

import json
import operator
import re
import zlib
from typing import Any, NamedTuple

import pydantic_core

from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Record

_ALWAYS_WRITTEN = Record._fields[: Record._fields.index("made") + 1]
"""The fields of format 1. Later ones are written only where they differ from their defaults."""
_LATER_DEFAULTS = {name: Record._field_defaults[name] for name in Record._fields[len(_ALWAYS_WRITTEN) :]}
_STATUSES = set(Status)
_OUT_OF_SCRATCH = re.compile(r"wrote more than its ([\d,]+) MiB of scratch")


class Content(NamedTuple):
    records: list[Record]
    retracted: set[str]
    """The logs of the records, in any journal, that this one takes back."""
    damaged: int
    """The number of lines that are not as they were written."""


def record_line(record: Record) -> bytes:
    entry = record._asdict()
    for name, default in _LATER_DEFAULTS.items():
        if entry[name] == default:
            del entry[name]
    return _line(entry)


def retraction_line(record: Record) -> bytes:
    return _line({"retract": record.log})


def _line(entry: dict[str, Any]) -> bytes:
    start = json.dumps(entry, separators=(",", ":")).encode()[:-1] + b',"crc":"'
    return start + _ending(start) + b"\n"


def _ending(start: bytes) -> bytes:
    return b'%08x"}' % zlib.crc32(start)


def read_journal(data: bytes) -> Content:
    """A last line without its newline was torn by a crash, or is still being written. That is no damage."""
    lines = data.split(b"\n")[:-1]
    if b',"crc":"' in data:
        entries = _parsed([line for line in lines if line[-10:] == _ending(line[:-10])])
    else:
        entries = _entries_of_format_1(lines)
    usual_fields, defaults = operator.itemgetter(*_ALWAYS_WRITTEN), tuple(_LATER_DEFAULTS.values())
    records, retracted = [], set()
    for entry in entries:
        entry.pop("crc", None)
        if "retract" in entry:
            retracted.add(entry["retract"])
        elif len(entry) == len(_ALWAYS_WRITTEN):  # Nearly all are, and this way is twice as quick.
            records.append(Record._make(usual_fields(entry) + defaults))
        else:
            records.append(Record(**entry))
    return Content(records, retracted, len(lines) - len(entries))


def _parsed(lines: list[bytes]) -> list[Any]:
    return pydantic_core.from_json(b"[" + b",".join(lines) + b"]")  # It is quicker than json, and shares equal texts.


def _entries_of_format_1(lines: list[bytes]) -> list[dict[str, Any]]:
    """These have no checksum, so only damage to their shape can be seen."""
    entries, fields = [], set(_ALWAYS_WRITTEN)
    for line in lines:
        try:
            entry = pydantic_core.from_json(line)
        except ValueError:
            continue
        if not isinstance(entry, dict):
            continue
        if entry.keys() == {"retract"}:
            entries.append(entry)
        elif entry.keys() == fields and entry["status"] in _STATUSES and entry["answer"] in ("", "sat", "unsat"):
            if scratch := _OUT_OF_SCRATCH.match(entry["cause"]):
                entry["scratch_mib"] = int(scratch[1].replace(",", ""))
            entries.append(entry)
    return entries
