"""The store of runs: append-only journals with one writer each, so that it is safe on a network file system."""

import contextlib
import datetime
import os
import re
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from qbf_gallery.errors import InputError
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.store.hardware import OtherHardware
from qbf_gallery.store.lines import Content, read_journal
from qbf_gallery.store.objects import Objects
from qbf_gallery.store.records import Runs

FORMAT = 2
REOPENED = "reopened"
"""The name of the journals that take back runs to be measured again. Every reader needs them."""
LOST_LOG = "[this log is lost]\n"
_LONGEST_LOG = 1 << 26

Stamp = tuple[int, int]
"""A file's size, and the time of its last change."""
Value = TypeVar("Value")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.objects = Objects(folder / "objects")
        self._contents: dict[Path, tuple[Stamp, Content]] = {}
        self._checksums: dict[Path, tuple[Stamp, int]] = {}
        self._reading = threading.Lock()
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
        """The result is the caller's own. Only the journals that have changed since the last call are read again."""
        journals = sorted({*self.journals(prefix), *self.journals(f"{REOPENED}-")})
        contents = [self._content(path) for path in journals]
        retracted = set().union(*(content.retracted for content in contents))
        runs = Runs()
        for content in contents:
            for record in content.records:
                if record.log not in retracted:
                    runs.add(record)
        return runs

    def _content(self, journal: Path) -> Content:
        return self._from_file(self._contents, journal, read_journal)

    def _from_file(self, known: dict[Path, tuple[Stamp, Value]], path: Path, derive: Callable[[bytes], Value]) -> Value:
        # The file is opened first, since only that makes NFS ask the server for its size.
        with self._reading, path.open("rb") as file:
            status = os.fstat(file.fileno())
            stamp = status.st_size, status.st_mtime_ns
            if path not in known or known[path][0] != stamp:
                known[path] = stamp, derive(file.read())
            return known[path][1]

    def signature(self) -> str:
        """Changes with every run and rerun, and with any damage to a journal or loss of logs."""
        journals = [
            (path.name, self._from_file(self._checksums, path, zlib.crc32), _size(path.with_suffix(".log")))
            for path in self.journals()
        ]
        return fingerprint(journals, len(self.reruns()))

    def damage(self) -> list[str]:
        """A sentence for each damaged file of runs or logs."""
        found = []
        for journal in self.journals():
            content, logs = self._content(journal), journal.with_suffix(".log")
            if content.damaged:
                count = "1 line is" if content.damaged == 1 else f"{content.damaged:,} lines are"
                found.append(f"{journal}: {count} damaged and left out. Runs that are missing now are measured again.")
            if content.records and _size(logs) < sum(log_place(content.records[-1].log)[1:]):
                found.append(f"{logs} is missing or cut short. Its runs still count, but their output is lost.")
        return found

    def log_bytes(self, reference: str) -> bytes | None:
        """Nothing if the log has been lost."""
        journal, offset, length = log_place(reference)
        try:
            with (self.folder / "runs" / f"{journal}.log").open("rb") as file:
                data = os.pread(file.fileno(), min(length, _LONGEST_LOG), offset)
        except FileNotFoundError:
            return None
        return data if len(data) == length else None

    def log(self, reference: str) -> str:
        if (data := self.log_bytes(reference)) is not None:
            return data.decode(errors="replace")
        if not (self.folder / "runs" / f"{log_place(reference)[0]}.jsonl").exists():
            raise InputError(f"{self.folder} has no log '{reference}'; take one from the `log` column of runs.csv")
        return LOST_LOG

    def reruns(self) -> list[dict[str, Any]]:
        return self._read("reruns", [])

    def ruled_files(self) -> dict[str, str]:
        """By the key of each ruling, the hash of the submitted file that it was made on."""
        path = self.folder / "rulings.json"
        return read_json(path) if path.exists() else {}

    def write_ruled_files(self, files: dict[str, str]) -> None:
        write_json(self.folder / "rulings.json", files, indent=1)

    def add_rerun(self, **what: Any) -> None:
        """Generations are counted over the whole edition, so no two reruns share runs."""
        generation = max((rerun["generation"] for rerun in self.reruns()), default=0) + 1
        entry = {"generation": generation, "date": datetime.date.today().isoformat(), **what}
        self.write_reruns([*self.reruns(), entry])

    def finish_reruns(self, generations: set[int]) -> None:
        if reruns := [{**r, "finished": True} if r["generation"] in generations else r for r in self.reruns()]:
            self.write_reruns(reruns)

    def write_reruns(self, reruns: list[dict[str, Any]]) -> None:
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
            raise OtherHardware(self.hardware(), model)

    def choose_hardware(self, model: str) -> None:
        write_json(self.folder / "hardware.json", {"cpu_model": model})

    def add_ulimits(self, limits: dict[str, int]) -> None:
        """Each distinct set of ulimits that runs were made under is kept once."""
        write_json(self.folder / "ulimits" / f"{fingerprint(limits)}.json", limits, indent=1)

    def notes(self, kind: str) -> list[Any]:
        """Small facts that any job may add, such as the files `written` by tools."""
        return [read_json(path) for path in sorted((self.folder / kind).glob("[!.]*.json"))]

    def add_note(self, kind: str, value: Any) -> None:
        write_json(self.folder / kind / f"{os.urandom(8).hex()}.json", value)


def log_place(reference: str) -> tuple[str, int, int]:
    """The journal, offset and length that a `log` cell names."""
    match = re.fullmatch(r"([\w-]+):(\d{1,15}):(\d{1,15})", reference)
    if not match:
        raise InputError(f"there is no log '{reference}'; take one from the `log` column of runs.csv")
    return match[1], int(match[2]), int(match[3])


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
