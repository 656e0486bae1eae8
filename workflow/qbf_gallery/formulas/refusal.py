"""Why a file is refused, and the limits past which it is."""

import contextlib
from collections.abc import Iterator

from qbf_gallery.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_VARIABLE = 100_000_000
MAX_PREFIX_LINES = 5_000_000
MAX_REPEATED_GATES = 500_000
MAX_SMT_ARGUMENTS = 100_000_000
MAX_RATIO = 500
"""How many times its compressed size a file may grow to, once it is past `BYTES_AT_ANY_RATIO`."""
BYTES_AT_ANY_RATIO = 64 * 2**20


class FormulaError(InputError):
    """A formula that is ambiguous, may be truncated or is past a limit."""

    def __init__(self, reason: str, name: str = "") -> None:
        super().__init__(f"{name}: {reason}" if name else reason)
        self.reason = reason


class NotAFormula(FormulaError):
    """A file in none of the formats."""


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the reason of a refusal."""
    try:
        yield
    except FormulaError as error:
        raise type(error)(error.reason, name) from None


def check_prefix_lines(count: int) -> None:
    if count > MAX_PREFIX_LINES:
        raise FormulaError(f"{count:,} lines in the prefix; the limit is {MAX_PREFIX_LINES:,}")


def line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def word_at(data: bytes, position: int) -> str:
    """The word around a position, quoted for a message."""
    before = data[max(0, position - 20) : position + 1].split()[-1:] or [b""]
    after = data[position : position + 20].split()[:1] or [b""]
    return repr((before[0][:-1] + after[0]).decode(errors="replace"))
