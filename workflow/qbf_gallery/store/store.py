"""The store of runs: append-only journals with one writer each, so that it is safe on a network file system."""

import contextlib
import datetime
import json
import operator
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pydantic_core

from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.store.objects import Objects
from qbf_gallery.store.records import Record, Runs

FORMAT = 1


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
