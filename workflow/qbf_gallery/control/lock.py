"""One controller for each edition. The lock ends with its process, so nothing is ever left to unlock."""

import fcntl
from pathlib import Path
from typing import IO

from qbf_gallery.errors import GalleryError


def lock_edition(results: Path) -> IO[str]:
    (results / "work").mkdir(parents=True, exist_ok=True)
    file = (results / "work" / "lock").open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise GalleryError(
            f"the edition in {results} is already running; follow it with `qbf-gallery status`, or stop it first"
        ) from None
    return file
