"""A share of this machine's memory for one batch, so that the limits of all batches fit together."""

import contextlib
import math
import socket
import time
from collections.abc import Iterator

from qbf_gallery.execute import machine

_SHARES = 240


@contextlib.contextmanager
def own_memory(mebibytes: int) -> Iterator[None]:
    """Wait until so much memory is not promised to a batch of any edition or user, and hold it.

    Like a core, each share is a name in the abstract socket namespace, which is free again when its process ends.
    """
    wanted = min(math.ceil(mebibytes / machine.memory_mib() * _SHARES), _SHARES)
    while True:
        with contextlib.ExitStack() as held:
            count = 0
            for share in range(_SHARES):
                if count == wanted:
                    break
                lock = held.enter_context(socket.socket(socket.AF_UNIX))
                with contextlib.suppress(OSError):
                    lock.bind(f"\0qbf-gallery-memory-{share}")
                    count += 1
            if count == wanted:
                yield
                return
        time.sleep(0.2)
