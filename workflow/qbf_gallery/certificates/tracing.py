"""How DepQBF is asked for a trace that can be checked."""

import re
import subprocess
from pathlib import Path

from qbf_gallery.errors import GalleryError

_ALWAYS = ["--trace=bqrp", "--dep-man=simple", "--traditional-qcdcl", "--no-qbce-dynamic"]
# Without these, DepQBF 6 only warns, and writes leaves that nothing in the trace justifies.
_FROM_6 = ["--no-dynamic-nenofex", "--no-trivial-falsity", "--no-trivial-truth"]


def depqbf_trace_options(executable: Path) -> list[str]:
    """The options with which this DepQBF prints a binary trace on standard output."""
    printed = subprocess.run([executable, "--version"], capture_output=True, stdin=subprocess.DEVNULL, check=False)
    version = re.search(rb"DepQBF (\d+)\.", printed.stdout + printed.stderr)
    if version is None or int(version[1]) < 5:
        raise GalleryError(f"{executable}: traces need DepQBF 5 or newer, and `--version` does not say that this is")
    return _ALWAYS + (_FROM_6 if int(version[1]) >= 6 else [])
