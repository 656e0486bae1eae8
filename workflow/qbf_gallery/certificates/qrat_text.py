"""Reading a QRAT proof: one clause to a line, after `d` if it is deleted and `u` if it loses its first literal."""

import codecs
import re
from typing import NamedTuple

import numpy as np

from qbf_gallery.certificates.kernels import Array
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.rows import count_of
from qbf_gallery.jit import Kernel, wide

ADD, DELETE, REDUCE = range(3)
MOST_BYTES = 2**31 - 1

_NEW_VARIABLES_ALWAYS = 1 << 16
_PIECE_BYTES = 1 << 18
_FIRST_STEP = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|c[^\n]*+\n)*+(?:[du][ \t]++)?(?:-?[1-9]\d*+[ \t]++)*+0(?![ \t]*+[-\d])"
)
_FINE, _MALFORMED, _TOO_LARGE = range(3)
_SPACE, _TAB, _CR, _LF, _MINUS, _ZERO, _NINE, _C, _D, _U = b" \t\r\n-09cdu"


class Steps(NamedTuple):
    """Step i is `literals[starts[i]:starts[i + 1]]`. A literal is twice its variable, plus 1 if negative."""

    kinds: Array
    starts: Array
    literals: Array
    lines: Array


def deletes_most(proof: bytes, clauses: int) -> bool:
    """Whether the proof has enough deletions to leave no clause. It is then likely to be a proof of truth."""
    text, line_starts = np.frombuffer(proof, np.uint8), [np.zeros(1, np.int64)]
    for at in range(0, len(text) - 1, _PIECE_BYTES):  # Pieces spare us a second array of the proof's size.
        line_starts.append(at + 1 + np.flatnonzero(text[:-1][at : at + _PIECE_BYTES] == _LF))
    firsts = text[np.concatenate(line_starts)]
    deletions, reductions = np.count_nonzero(firsts == _D), np.count_nonzero(firsts == _U)
    return bool(deletions >= clauses + len(firsts) - deletions - reductions)


def looks_like_qrat(head: bytes) -> bool:
    """Whether a trace starts as a QRAT proof does. The steps of other traces have more numbers after the first 0."""
    return _FIRST_STEP.match(head) is not None


def parse(proof: bytes, name: str, variables: int, room: int = 0) -> Steps:
    """`variables` is the largest number that the formula uses. So much `room` is left before the first literal."""
    if len(proof) + 2 * room > MOST_BYTES:
        raise InputError(f"{name}: a QRAT proof may have at most 2 GiB, less two bytes for each literal of its formula")
    proof = proof.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in proof:
        proof = proof.replace(b"\r", b"\n")
    text = np.frombuffer(proof if proof.endswith(b"\n") else proof + b"\n", np.uint8)
    lines = count_of(b"\n", text)
    steps = Steps(
        kinds=np.empty(lines, np.int8),
        starts=np.full(lines + 1, room, np.int32),
        literals=np.empty(room + len(text) // 2, np.int32),
        lines=np.empty(lines, np.int32),
    )
    largest = min(variables + _NEW_VARIABLES_ALWAYS + len(proof) // 4, 2**29)
    fault, count, line = _parse(text, steps, largest)
    if fault == _MALFORMED:
        raise InputError(f"{name}, line {line}: this is not a clause that ends with 0, after an optional `d` or `u`")
    if fault == _TOO_LARGE:
        raise InputError(f"{name}, line {line}: a proof of this size may number its variables up to {largest:,}")
    starts = steps.starts[: count + 1]
    return Steps(steps.kinds[:count], starts, steps.literals[: starts[-1]], steps.lines[:count])


@Kernel
def _parse(text: Array, steps: Steps, largest: int) -> tuple[int, int, int]:
    """Returns the fault, the number of steps, and the last line that was read. The text ends with a line feed."""
    at = count = line = 0
    end = wide(steps.starts[0])
    while at < len(text):
        line += 1
        while text[at] == _SPACE or text[at] == _TAB or text[at] == _CR:
            at += 1
        if text[at] != _LF and text[at] != _C:
            kind = DELETE if text[at] == _D else REDUCE if text[at] == _U else ADD
            if kind != ADD:
                at += 1
            while True:
                while text[at] == _SPACE or text[at] == _TAB:
                    at += 1
                negative = wide(text[at] == _MINUS)
                at += negative
                first, variable = at, 0
                while _ZERO <= text[at] <= _NINE and variable <= largest:
                    variable = 10 * variable + wide(text[at]) - _ZERO
                    at += 1
                if variable > largest:
                    return _TOO_LARGE, count, line
                if at == first or text[at] > _SPACE:
                    return _MALFORMED, count, line
                if variable == 0:
                    break
                steps.literals[end] = 2 * variable + negative
                end += 1
            if kind == REDUCE and end == steps.starts[count]:
                return _MALFORMED, count, line
            steps.kinds[count], steps.lines[count] = kind, line
            count += 1
            steps.starts[count] = end
        while text[at] != _LF:  # Bloqqer writes the name of its technique after the 0.
            at += 1
        at += 1
    return _FINE, count, line
