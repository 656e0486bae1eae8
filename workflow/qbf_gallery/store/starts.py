"""Which runs the store had when a race or a budget began.

Their decisions must be the same whenever they are played again, although the store has grown by then. So they learn
from those runs, and otherwise only from the ones that they ask for.
"""

import base64
import zlib
from pathlib import Path

from qbf_gallery.files import read_json, write_json


class Starts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._new: dict[Path, bytes] = {}

    def of(self, key: str, now: bytes) -> bytes:
        """A bit for each run of the race or budget with this key. For one that has not begun, that is `now`."""
        path = self._folder / f"start-{key}.json"
        if path.exists():
            return zlib.decompress(base64.b64decode(read_json(path)["given"]))
        return self._new.setdefault(path, now)

    def freeze(self) -> None:
        """Call this before the first wave is started. Whoever only looks at an edition does not."""
        for path, given in self._new.items():
            write_json(path, {"given": base64.b64encode(zlib.compress(given)).decode()})
        self._new.clear()
