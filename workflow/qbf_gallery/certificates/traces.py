"""Reading the steps that a proof needs out of a trace: text QRP, binary QRP, or Qute's dialect.

The file is read backwards to find those steps, and then forwards to hand them on, a chunk at a time.
"""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from qbf_gallery.certificates.kernels import Array
from qbf_gallery.certificates.outcome import InvalidError
from qbf_gallery.errors import InputError
from qbf_gallery.jit import Kernel, helper, wide

# A step is handed on as these fields, its literals and its antecedents.
ID, USES, LITERALS, ANTECEDENTS, FIELDS = range(5)

_BINARY, _TEXT, _QUTE = range(3)
_CHUNK = 1 << 20
_OTHER_OUTPUT = 1 << 20
_BAD = -1
_FINE, _MALFORMED, _TOO_LARGE, _OUT_OF_ORDER, _LOOKS_AHEAD, _STRANGER = range(6)
_STEPS, _NEEDED, _LAST_ID, _IS_CUBE, _PLACE, _DETAIL, _WRITTEN = range(7)


class Trace:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file, self._name = file, name
        self.size = os.fstat(file.fileno()).st_size
        self._counts = np.zeros(7, np.int64)
        self._counts[_LAST_ID] = 1 << 31
        self._uses = np.zeros(min((1 << 26) + self.size, 1 << 31), np.uint8)
        self._chunks: list[tuple[int, int, Array]] = []
        self._buffer = np.empty(0, np.uint8)
        self._steps = np.empty(0, np.int32)
        begin, end, result = self._frame()
        while end > begin:
            end = self._scan_before(begin, end)
        self.steps, self.needed = int(self._counts[_STEPS]), int(self._counts[_NEEDED])
        if not self.steps and result is None:
            raise InputError(f"{name}: this is no trace: no line, ended by LF or CRLF, is a QRP header or a step")
        self.skolem = bool(self._counts[_IS_CUBE]) if result is None else result == b"SAT"

    def needed_steps(self, variables: Array) -> Iterator[Array]:
        """Chunks of steps, in the numbering that `variables` gives. A cube comes as the clause that negates it."""
        seen_in = np.zeros(2 * int(variables.max()) + 2, np.int32)
        counts = self._counts
        for begin, end, starts in reversed(self._chunks):
            data = self._read(begin, end)
            fault = _decode(data, starts, self._form, self.skolem, self._uses, variables, seen_in, self._steps, counts)
            self._raise(fault, begin)
            yield self._steps[: counts[_WRITTEN]]

    def _frame(self) -> tuple[int, int, bytes | None]:
        """Where the steps begin and end, and the result."""
        head = os.pread(self._file.fileno(), _OTHER_OUTPUT, 0)
        header = re.search(rb"p[ \t]+(b?)qrp[ \t]+\d+[ \t]+\d+[ \t\r]*[\0\n]", head, re.IGNORECASE)
        if header is None:
            if re.search(rb"(?m)^e[ \t].*\.e[ \t]+0[ \t\r]*$", head):
                raise InputError(f"{self._name}: it has Qute's own gate variables; give Qute the formula as QDIMACS")
            self._form = _QUTE
            return 3 * head.startswith(b"\xef\xbb\xbf"), self.size, None
        self._form = _BINARY if header[1] else _TEXT
        for length in (256, _OTHER_OUTPUT):
            begin = max(header.end() - 1, self.size - length)
            tail = os.pread(self._file.fileno(), length, begin)
            before = rb"\0" if header[1] else rb"\n"
            if results := list(re.finditer(before + rb"r[ \t]+(SAT|UNSAT)\b", tail, re.IGNORECASE)):
                return header.end(), begin + results[-1].start(), results[-1][1].upper()
        raise InputError(f"{self._name}: no `r SAT` or `r UNSAT` at the end: the trace is cut, or has no result")

    def _read(self, begin: int, end: int) -> Array:
        """These bytes, and a separator after them."""
        size = end - begin
        if size >= len(self._buffer):
            self._buffer = np.empty(size + 1, np.uint8)
            self._steps = np.empty(2 * size + 2 * FIELDS, np.int32)
        data = self._buffer[: size + 1]
        if os.preadv(self._file.fileno(), [data[:size].data], begin) != size:
            raise InputError(f"{self._name}: the file changed while it was read")
        data[size] = 0 if self._form == _BINARY else 10
        return data

    def _scan_before(self, begin: int, end: int) -> int:
        """Mark what the steps of the chunk that ends at `end` need, and return where they start."""
        length = _CHUNK
        while True:
            low = max(begin, end - length)
            data = self._read(low, end)
            separators = np.flatnonzero(data[:-1] == data[-1])
            if self._form == _BINARY:
                if data[-2] != 0 or (low == begin and len(separators) % 2):
                    raise InputError(f"{self._name}: a step before byte {end} is not ended by two zeros")
                separators = separators[1 - len(separators) % 2 : -1 : 2]
            starts = separators + 1
            if low == begin:
                starts = np.concatenate([[0], starts])
            if len(starts) and low + starts[0] < end:
                break
            if length >= 1 << 28:
                raise InputError(f"{self._name}: the step that ends at byte {end} is longer than 256 MiB")
            length *= 2
        first = int(starts[0])
        self._raise(_mark(data, starts, self._form, self._uses, self._steps, self._counts), low)
        if len(needed := starts[starts >= 0].astype(np.int32)):
            self._chunks.append((low + int(needed[0]), end, needed - needed[0]))
        return low + first

    def _raise(self, fault: int, offset: int) -> None:
        if fault == _FINE:
            return
        step, detail = self._steps[self._counts[_WRITTEN]], self._counts[_DETAIL]
        if fault == _LOOKS_AHEAD:
            raise InvalidError(f"step {step} uses step {detail}, which does not come before it")
        if fault == _STRANGER:
            raise InvalidError(f"step {step} has the variable {detail}, which is not in the formula")
        offset += int(self._counts[_PLACE])
        place = f"byte {offset}"
        if self._form != _BINARY:
            pieces = (os.pread(self._file.fileno(), min(_CHUNK, offset - at), at) for at in range(0, offset, _CHUNK))
            place = "line " + str(1 + sum(piece.count(b"\n") for piece in pieces))
        shape = "`id type literals 0 premises 0`, as Qute's are, and there is no `p qrp` line"
        cause = {
            _MALFORMED: f"this step is not {shape if self._form == _QUTE else '`id literals 0 antecedents 0`'}",
            _TOO_LARGE: f"the id {detail} is too large: a trace of this size may have ids below {len(self._uses)}",
            _OUT_OF_ORDER: f"the id {detail} is not smaller than that of the next step",
        }
        raise InputError(f"{self._name}, {place}: {cause[fault]}")


@helper
def _varint(data: Array, at: int) -> tuple[int, int]:
    value, shift = wide(data[at]), 7
    if value < 128:
        return value, at + 1
    value &= 127
    while shift < 35:
        at += 1
        byte = wide(data[at])
        value |= (byte & 127) << shift
        if byte < 128:
            return (value if byte and value < 1 << 31 else _BAD), at + 1
        shift += 7
    return _BAD, at


@helper
def _decimal(data: Array, at: int, literal: bool) -> tuple[int, int]:
    """The next number of this line; a literal is coded as in a binary trace."""
    while data[at] == 32 or data[at] == 9:
        at += 1
    negative = data[at] == 45 and literal
    at += negative
    first, value = at, 0
    while 48 <= data[at] <= 57 and value < 1 << 31:
        value = 10 * value + data[at] - 48
        at += 1
    if literal:
        value = 2 * value + negative
    return (value if at > first and data[at] <= 32 and value < 1 << 31 else _BAD), at


@helper
def _parse(data: Array, at: int, form: int, step: Array) -> bool:
    """Write the step at `at` as it stands. In place of its uses comes Qute's type."""
    step[ID], at = _varint(data, at) if form == _BINARY else _decimal(data, at, False)
    step[USES] = 0
    if form == _QUTE:
        step[USES], at = _decimal(data, at, False)
    end = FIELDS
    for field in range(LITERALS, FIELDS):
        first = end
        while True:
            value, at = _varint(data, at) if form == _BINARY else _decimal(data, at, field == LITERALS)
            if value <= 0:
                break
            step[end] = value
            end += 1
        if value < 0:
            return False
        step[field] = end - first
    while form != _BINARY and data[at] != 10:
        if data[at] > 32:
            return False
        at += 1
    return 0 <= step[USES] <= 1


@Kernel
def _mark(data: Array, starts: Array, form: int, uses: Array, step: Array, counts: Array) -> int:
    """Count, up to 2, the uses of each step from the last empty one down. Set the starts of the others to -1."""
    for index in range(len(starts) - 1, -1, -1):
        at = counts[_PLACE] = starts[index]
        starts[index] = -1
        while form != _BINARY and (data[at] == 32 or data[at] == 9):
            at += 1
        if data[at] == 0 if form == _BINARY else not 48 <= data[at] <= 57:
            continue  # a block of the prefix, or a solver's other output
        number = counts[_DETAIL] = (_varint(data, at) if form == _BINARY else _decimal(data, at, False))[0]
        if number <= 0:
            return _MALFORMED
        if number >= len(uses):
            return _TOO_LARGE
        if number >= counts[_LAST_ID]:
            return _OUT_OF_ORDER
        counts[_LAST_ID] = number
        counts[_STEPS] += 1
        if counts[_NEEDED] and not uses[number]:
            continue
        if not _parse(data, at, form, step):
            return _MALFORMED
        if not counts[_NEEDED]:
            if step[LITERALS]:
                continue
            counts[_IS_CUBE] = step[USES]
        counts[_NEEDED] += 1
        starts[index] = at
        first = FIELDS + step[LITERALS]
        for antecedent in step[first : first + step[ANTECEDENTS]]:
            if antecedent >= number:
                counts[_DETAIL] = antecedent
                return _LOOKS_AHEAD
            uses[antecedent] = min(uses[antecedent] + 1, 2)
    return _FINE


@Kernel
def _decode(
    data: Array,
    starts: Array,
    form: int,
    negate: bool,
    uses: Array,
    variables: Array,
    seen_in: Array,
    steps: Array,
    counts: Array,
) -> int:
    """Write the steps one after another, each literal once."""
    counts[_WRITTEN] = 0
    for at in starts:
        counts[_PLACE] = at
        step = steps[counts[_WRITTEN] :]
        if not _parse(data, at, form, step) or not 0 < step[ID] < len(uses):
            return _MALFORMED
        number, first, end = step[ID], FIELDS + step[LITERALS], FIELDS
        step[USES] = uses[number]
        for raw in step[FIELDS:first]:
            variable = variables[raw >> 1] if raw >> 1 < len(variables) else 0
            if not variable:
                counts[_DETAIL] = raw >> 1
                return _STRANGER
            literal = 2 * variable + ((raw & 1) ^ negate)
            if seen_in[literal] != number:
                seen_in[literal] = number
                step[end] = literal
                end += 1
        step[LITERALS] = end - FIELDS
        for i in range(step[ANTECEDENTS]):
            step[end + i] = step[first + i]
        counts[_WRITTEN] += end + step[ANTECEDENTS]
    return _FINE
