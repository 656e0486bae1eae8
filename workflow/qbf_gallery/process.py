"""Settings for every process that we start as a command or a job."""

import atexit
import gc
import os


def tune() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start idle threads that spin
    gc.set_threshold(100_000, 50, 100)  # an edition is millions of small objects, and none of them is garbage
    atexit.register(gc.freeze)  # nor need they be searched at the end
