"""Which runs the store had when a race or a budget began.

Their decisions must be the same whenever they are played again, although the store has grown by then. So they learn
from those runs, and otherwise only from the ones that they ask for.
"""

import base64
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from qbf_gallery.files import fingerprint, read_json, write_json


class Start(NamedTuple):
    given: bytes
    """A bit for each run: whether its result was there."""
    tried: bytes = b""
    """A little-endian double for each run: the longest short limit under which it had timed out. Empty if none had."""
    deducted: float = 0.0
    """The seconds of a budget that went to runs which its sequence no longer has."""


class Starts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._new: dict[Path, dict[str, Any]] = {}

    def of(self, key: str) -> Start | None:
        """The start of the race or budget with this key, if it has begun."""
        found = self._read(self._folder / f"start-{key}.json")
        if not found:
            return None
        return Start(_unpacked(found["given"]), _unpacked(found.get("tried", "")), found.get("deducted", 0.0))

    def note(self, key: str, start: Start) -> None:
        value = {"given": _packed(start.given), "tried": _packed(start.tried), "deducted": start.deducted}
        self._new[self._folder / f"start-{key}.json"] = value

    def ledger(self, track: str) -> dict[str, Any]:
        """What the track's budget has asked for. No decision that was made depends on it, so archives leave it out."""
        return self._read(self._ledger_path(track))

    def note_ledger(self, track: str, ledger: dict[str, Any]) -> None:
        self._new[self._ledger_path(track)] = ledger

    def freeze(self) -> None:
        """Call this before a wave is started. Whoever only looks at an edition does not."""
        for path, value in self._new.items():
            write_json(path, value)
        self._new.clear()

    def _ledger_path(self, track: str) -> Path:
        return self._folder / "ledgers" / f"{fingerprint(track)}.json"

    def _read(self, path: Path) -> dict[str, Any]:
        if path in self._new:
            return self._new[path]
        return read_json(path) if path.exists() else {}


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode() if data else ""


def _unpacked(text: str) -> bytes:
    return zlib.decompress(base64.b64decode(text)) if text else b""
