"""The store of runs: append-only journals with one writer each, so that it is safe on a network file system."""

import contextlib
import datetime
import json
import operator
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import pydantic_core

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.running.objects import Objects
from qbf_gallery.running.programs import Program

FORMAT = 1


class Call(NamedTuple):
    """A run that is asked for."""

    program: Program
    input: str
    format: str
    time: float
    memory: int
    repetition: int = 1
    generation: int = 0

    def key(self) -> str:
        told = self.time if self.program.told else ""
        return f"{self.program.identity} {self.input} {self.memory} {self.repetition} {self.generation} {told}"


class Record(NamedTuple):
    """A run that was made."""

    tool: str
    input: str
    time: float
    memory: int
    repetition: int
    generation: int
    status: str
    answer: str = ""
    wall_s: float = 0.0
    cpu_s: float = 0.0
    memory_mib: float = 0.0
    exit_code: int | None = None
    cause: str = ""
    remeasured: bool = False
    cpu_model: str = ""
    at: float = 0.0
    log: str = ""
    made: dict[str, Any] | None = None
    """What a preprocessor, converter or certification made."""

    @classmethod
    def of(cls, call: Call, status: str, **fields: Any) -> "Record":
        return cls(call.program.identity, call.input, *call[3:], status, **fields)

    def under(self, limit: float) -> "Record | None":
        """What this run would have been under another time limit, if it shows that."""
        if self.status != "timeout" and min(self.wall_s, self.time) <= limit:
            return self
        if self.time <= limit:
            return self if self.time == limit else None
        return self.timed_out(limit)

    def timed_out(self, limit: float) -> "Record":
        return self._replace(
            status="timeout",
            answer="",
            wall_s=limit,
            cpu_s=min(self.cpu_s, limit),
            exit_code=None,
            cause="",
            made=None,
        )


class Runs:
    """Records by tool and input."""

    def __init__(self) -> None:
        self.by_pair: dict[tuple[str, str], list[Record]] = {}

    def add(self, record: Record) -> None:
        records = self.by_pair.setdefault((record.tool, record.input), [])
        records.append(record)
        if len(records) > 1:
            records.sort(key=lambda other: (other.at, other.log))

    def remove(self, record: Record) -> None:
        pair = record.tool, record.input
        self.by_pair[pair] = [other for other in self.by_pair[pair] if other.log != record.log]

    def __iter__(self) -> Iterator[Record]:
        return (record for records in self.by_pair.values() for record in records)

    def find(self, call: Call) -> Record | None:
        """The earliest record that answers the call, so that later runs never change a result."""
        for record in self.by_pair.get((call.program.identity, call.input), ()):
            if call.program.kind == "converter":
                return record
            if record[3:6] == call[4:] and (record.time == call.time or not call.program.told):
                seen = record.under(call.time)
                if seen:
                    return seen
        return None


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.objects = Objects(folder / "objects")
        version = self._read("format", {"format": FORMAT})["format"]
        if version > FORMAT:
            raise InputError(f"{folder} has store format {version}; this qbf-gallery reads up to {FORMAT}. Upgrade it.")

    def create(self) -> None:
        write_json(self.folder / "format.json", {"format": FORMAT})

    def _read(self, name: str, default: Any) -> Any:
        path = self.folder / f"{name}.json"
        return read_json(path) if path.exists() else default

    def journals(self, prefix: str = "") -> list[Path]:
        return sorted((self.folder / "runs").glob(f"{prefix}*.jsonl"))

    def runs(self, prefix: str = "") -> Runs:
        records: list[Record] = []
        retracted: set[str] = set()
        fields = operator.itemgetter(*Record._fields)
        for entry in (entry for journal in self.journals(prefix) for entry in _entries(journal)):
            if "retract" in entry:
                retracted.add(entry["retract"])
            else:
                records.append(Record._make(fields(entry)))
        runs = Runs()
        for record in records:
            if record.log not in retracted:
                runs.add(record)
        return runs

    def signature(self) -> str:
        """Changes with every run and rerun."""
        return fingerprint([(path.name, path.stat().st_size) for path in self.journals()], len(self.reruns()))

    def log(self, reference: str) -> str:
        match = re.fullmatch(r"([\w-]+):(\d+):(\d+)", reference)
        path = self.folder / "runs" / f"{match[1]}.log" if match else None
        if not match or not path or not path.is_file():
            raise InputError(f"{self.folder} has no log '{reference}'; take one from the `log` column of runs.csv")
        with path.open("rb") as file:
            file.seek(int(match[2]))
            return file.read(int(match[3])).decode(errors="replace")

    def reruns(self) -> list[dict[str, Any]]:
        return self._read("reruns", [])

    def add_rerun(self, **what: str) -> None:
        """Generations are counted over the whole edition, so no two reruns share runs."""
        entry = {"generation": len(self.reruns()) + 1, "date": datetime.date.today().isoformat(), **what}
        write_json(self.folder / "reruns.json", [*self.reruns(), entry], indent=1)

    def finish_reruns(self, generations: set[int]) -> None:
        if reruns := [{**r, "finished": True} if r["generation"] in generations else r for r in self.reruns()]:
            write_json(self.folder / "reruns.json", reruns, indent=1)

    def hardware(self) -> str:
        return self._read("hardware", {}).get("cpu_model", "")

    def keep_to(self, model: str) -> None:
        """The first batch decides the edition's CPU model."""
        if not self.hardware():
            offer = self.folder / f".partial-{os.urandom(6).hex()}"
            write_json(offer, {"cpu_model": model})
            with contextlib.suppress(FileExistsError):
                os.link(offer, self.folder / "hardware.json")
            offer.unlink()
        if self.hardware() != model:
            raise GalleryError(
                f"this edition is measured on '{self.hardware()}', but this machine has '{model}', and their times "
                "are not comparable. Set a node constraint in the profile, or write `mixed_hardware: true`."
            )

    def notes(self, kind: str) -> list[Any]:
        """Small facts that any job may add, such as the files `written` by tools."""
        return [read_json(path) for path in sorted((self.folder / kind).glob("[!.]*.json"))]

    def add_note(self, kind: str, value: Any) -> None:
        write_json(self.folder / kind / f"{os.urandom(8).hex()}.json", value)


def _entries(path: Path) -> list[dict[str, Any]]:
    """A line that a crash has torn loses its own run and no other."""
    lines = path.read_bytes().split(b"\n")[:-1]
    try:
        return pydantic_core.from_json(b"[" + b",".join(lines) + b"]")  # it is quicker, and shares equal texts
    except ValueError:
        return list(_intact(lines))


def _intact(lines: list[bytes]) -> Iterator[Any]:
    for line in lines:
        with contextlib.suppress(ValueError):
            yield json.loads(line)


class Journal:
    """One writer's records, and their logs in a second file."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._name = f"{prefix}-{os.urandom(3).hex()}"
        self._folder = store.folder / "runs"
        self._files: list[int] = []
        self._offset = 0
        self._synced = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files:
            os.fsync(file)
            os.close(file)

    def add(self, record: Record, log: bytes) -> Record:
        record = record._replace(at=time.time(), log=f"{self._name}:{self._offset}:{len(log)}")
        self._append(log, record._asdict())
        return record

    def retract(self, record: Record) -> None:
        self._append(b"", {"retract": record.log})

    def _append(self, log: bytes, entry: dict[str, Any]) -> None:
        if not self._files:
            self._folder.mkdir(parents=True, exist_ok=True)
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            self._files = [os.open(self._folder / f"{self._name}.{end}", flags, 0o666) for end in ("log", "jsonl")]
        sync = time.monotonic() - self._synced > 1
        for file, data in zip(
            self._files, (log, json.dumps(entry, separators=(",", ":")).encode() + b"\n"), strict=True
        ):
            while data:
                data = data[os.write(file, data) :]
            if sync:
                os.fsync(file)
                self._synced = time.monotonic()
        self._offset += len(log)
