"""One controller for each edition. The lock ends with its process, so nothing is ever left to unlock."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from qbf_gallery import leases
from qbf_gallery.errors import GalleryError


@contextlib.contextmanager
def lock_edition(results: Path) -> Iterator[None]:
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(leases.holding(results / "work" / "controller"))
        except leases.Held as other:
            advice = "follow it with `qbf-gallery status`, or stop it first"
            if other.holder.node != leases.Holder.this_process().node:
                advice += f". If it has been killed, its lock ends within {leases.EXPIRY_S:.0f} s"
            raise GalleryError(f"the edition in {results} is already running, as {other}; {advice}") from None
        yield
