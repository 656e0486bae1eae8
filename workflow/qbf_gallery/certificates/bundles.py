"""A bundle is evidence in several steps, each of which is about the formula that the one before it leaves.

As a file, it is a zip archive with one member for each step, and `evidence.json`, which lists them.
"""

import io
import json
import zipfile
import zlib
from enum import StrEnum
from typing import NamedTuple

import zstandard

from qbf_gallery.certificates.outcome import Answer
from qbf_gallery.errors import InputError
from qbf_gallery.formulas import refusal
from qbf_gallery.formulas.compression import check_size, decompressed
from qbf_gallery.formulas.refusal import naming

FORMAT = 1
MOST_STEPS = 100
_INDEX = "evidence.json"
_LEAST_COMPRESSED_BYTES = 1 << 16


class Rule(StrEnum):
    QRAT = "qrat"
    MOVE = "move"
    """Literals of the winner, which are made true."""
    EXPANSION = "expansion"
    """All universals are expanded. This step has no file."""
    FUNCTIONS = "functions"
    """An AIGER certificate. Nothing can follow it."""


_EXTENSIONS = {Rule.QRAT: "qrat", Rule.MOVE: "txt", Rule.FUNCTIONS: "aig"}


class Step(NamedTuple):
    rule: Rule
    data: bytes = b""


class Bundle(NamedTuple):
    proves: Answer
    steps: list[Step]


def is_bundle(data: bytes) -> bool:
    return data.startswith(b"PK")


def pack(bundle: Bundle) -> bytes:
    """The same bundle always gives the same bytes."""
    listed, members = [], {}
    for number, step in enumerate(bundle.steps, 1):
        entry: dict[str, str] = {"rule": step.rule}
        if step.rule in _EXTENSIONS:
            name, data = f"{number}.{_EXTENSIONS[step.rule]}", step.data
            # Zstandard is many times as fast as zip's own method, and makes proofs smaller too.
            packed = zstandard.compress(data, 1)
            if _LEAST_COMPRESSED_BYTES < len(data) < refusal.MAX_RATIO * len(packed):
                name, data = f"{name}.zst", packed
            entry["file"], members[name] = name, data
        listed.append(entry)
    index = json.dumps({"format": FORMAT, "proves": bundle.proves, "steps": listed}, indent=1) + "\n"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in {_INDEX: index.encode(), **members}.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data)
    return file.getvalue()


def unpack(data: bytes, name: str) -> Bundle:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, naming(name):
            return _read(archive, len(data))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError) as error:
        raise InputError(f"{name}: the zip file is damaged, cut or encrypted ({error})") from None
    except ValueError as error:
        raise InputError(f"{name}: this is no bundle of evidence: {error}") from None


def _read(archive: zipfile.ZipFile, packed_size: int) -> Bundle:
    total = 0

    def member(name: object) -> bytes:
        nonlocal total
        if not isinstance(name, str) or name not in archive.namelist():
            raise ValueError(f"it has no file {name!r}")
        info = archive.getinfo(name)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is compressed by another method than Deflate")
        check_size(total + info.file_size, packed_size)
        with archive.open(info) as file:
            data = file.read(info.file_size + 1)
        if name.endswith(".zst"):
            data = decompressed(data)
        total += len(data)
        check_size(total, packed_size)
        return data

    index = json.loads(member(_INDEX))
    if not isinstance(index, dict) or index.get("format") != FORMAT:
        raise ValueError(f"{_INDEX} must have the `format` {FORMAT}; a higher one needs a newer qbf-gallery")
    if index.get("proves") not in ("sat", "unsat"):
        raise ValueError(f"`proves` in {_INDEX} must be sat or unsat")
    listed = index.get("steps")
    if not isinstance(listed, list) or len(listed) > MOST_STEPS or not all(isinstance(x, dict) for x in listed):
        raise ValueError(f"`steps` in {_INDEX} must be a list of at most {MOST_STEPS} objects")
    steps: list[Step] = []
    for entry in listed:
        if entry.get("rule") not in list(Rule):
            raise ValueError(f"the `rule` of step {len(steps) + 1} must be one of {', '.join(Rule)}")
        if steps and steps[-1].rule == Rule.FUNCTIONS:
            raise ValueError("no step may follow the functions")
        rule = Rule(entry["rule"])
        steps.append(Step(rule, member(entry.get("file")) if rule in _EXTENSIONS else b""))
    return Bundle(index["proves"], steps)
