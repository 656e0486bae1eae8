"""Splitting QCIR text into statements, with a number for every name."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.formulas.qcir_names import numbered
from qbf_gallery.formulas.refusal import MAX_VARIABLE, FormulaError, line_at, word_at
from qbf_gallery.formulas.rows import Numbers, Starts, count_of
from qbf_gallery.jit import Kernel, helper

_KEYWORDS = (b"and", b"or", b"xor", b"ite", b"exists", b"forall", b"free", b"output")
AND, OR, XOR, ITE, EXISTS, FORALL, FREE, OUTPUT = range(len(_KEYWORDS))
_KEYWORD_CODES = tuple(int.from_bytes(keyword) for keyword in _KEYWORDS)
_NAME = re.compile(rb"\w+")
_NAMED = MAX_VARIABLE + 1

# What the scanner notes, as bits.
_NOTES = (
    "blank line",
    "irregular spacing",
    "statement not on a line of its own",
    "comment after a statement",
    "upper-case keyword",
)
_BLANK, _SPACING, _WRAPPED, _COMMENT, _UPPER = (1 << bit for bit in range(len(_NOTES)))

# What it expects next.
_STATEMENT, _EQUALS, _KIND, _OPENING, _FIRST, _ITEM, _NEGATED, _SEPARATOR = range(8)
_EXPECTED = (
    "a gate, a quantifier block or the output",
    "'='",
    "and, or, xor, ite, exists or forall",
    "'('",
    "a name or ')'",
    "a name",
    "a name",
    "',' or ')', and one ';' before the last literal of a quantifier gate",
)


@dataclass(frozen=True, eq=False)
class Statements:
    """Statement `i` is `heads[i] = kinds[i](items[starts[i]:starts[i + 1]])`, where the head is 0 unless it is a gate.

    A name that is a number keeps it. The others are numbered from `numeric + 1` to `largest` as they appear.
    """

    kinds: NDArray[np.uint8]
    heads: Numbers
    items: Numbers
    starts: Starts
    numeric: int
    largest: int
    data: bytes
    positions: NDArray[np.int64]
    name_positions: NDArray[np.int64]

    def name(self, number: int) -> str:
        index = number - self.numeric - 1
        match = _NAME.match(self.data, self.name_positions[index]) if index >= 0 else None
        return match[0].decode() if match else str(number)

    def line(self, statement: int | np.integer[Any]) -> int:
        return line_at(self.data, int(self.positions[statement]))

    def error(self, statement: int | np.integer[Any], cause: str) -> FormulaError:
        return FormulaError(f"line {self.line(statement)}: {cause}")


def scan(data: bytes, start: int, repairs: list[str]) -> Statements:
    items = np.empty(len(data) // 2, np.int32)  # pages that are never written cost nothing
    mentions = np.empty(len(data) // 2 + 1, np.int64)
    text = np.frombuffer(data, np.uint8)
    most = count_of(b"(", text) + 1
    kinds, heads = np.empty(most, np.uint8), np.empty(most, np.int32)
    starts, positions = np.zeros(most, np.int64), np.empty(most, np.int64)
    expected, position, count, numeric, mentioned, notes = _scan(
        text, start, kinds, heads, items, starts, positions, mentions
    )
    if position < len(data):
        cause = f"expected {_EXPECTED[expected]}, at {word_at(data, position)}"
        raise FormulaError(f"line {line_at(data, position)}: {cause}")
    if expected != _STATEMENT:
        line = line_at(data, positions[count])
        raise FormulaError(f"line {line}: the last statement is not closed, so the file may be truncated")
    repairs.extend(note for bit, note in enumerate(_NOTES) if notes >> bit & 1)
    items, heads = items[: starts[count]], heads[:count]
    name_positions = np.empty(0, np.int64)
    if mentioned:
        repairs.append("name that is not a positive number")
        numbers, name_positions = numbered(text, mentions[:mentioned], count)
        if len(name_positions) > MAX_VARIABLE:
            raise FormulaError(f"more than the limit of {MAX_VARIABLE:,} variables and gates")
        _put_names(items, heads, starts, numbers, numeric + 1)
    largest = numeric + len(name_positions)
    return Statements(
        kinds[:count], heads, items, starts[: count + 1], numeric, largest, data, positions, name_positions
    )


@helper
def _in_name(byte: int) -> bool:
    return 48 <= byte <= 57 or 97 <= byte <= 122 or 65 <= byte <= 90 or byte == 95


@helper
def _keyword(data: Any, first: int, end: int) -> int:
    code = 0
    for place in range(first, min(end, first + 7)):
        code = code * 256 + (data[place] | 32)
    found = -1
    for kind in range(len(_KEYWORD_CODES)):
        if code == _KEYWORD_CODES[kind]:
            found = kind
    return found


@Kernel
def _scan(
    data: Any,
    position: int,
    kinds: Any,
    heads: Any,
    items: Any,
    starts: Any,
    positions: Any,
    mentions: Any,
) -> tuple[int, ...]:
    """A name that is not a number becomes `_NAMED`, and its position goes into `mentions`. Stops at a syntax error."""
    end = len(data)
    expected = _STATEMENT
    count = size = numeric = mentioned = notes = 0
    closed = 0  # the statements closed above this line
    body = -1  # which item follows this statement's semicolon
    while position < end:
        byte = data[position]
        if _in_name(byte):
            first = position
            number = 0
            while position < end and 48 <= data[position] <= 57 and number <= MAX_VARIABLE:
                number = number * 10 + data[position] - 48
                position += 1
            digits_end = position
            while position < end and _in_name(data[position]):
                position += 1
            is_keyword = expected == _KIND
            if expected == _STATEMENT:
                positions[count], heads[count], body = first, 0, -1
                if count > closed:
                    notes |= _WRAPPED
                if digits_end == first:
                    after = position
                    while after < end and data[after] <= 32:
                        after += 1
                    is_keyword = after < end and data[after] == 40
            if is_keyword:
                kind = _keyword(data, first, position)
                if kind < (0 if heads[count] else EXISTS) or kind > (FORALL if heads[count] else OUTPUT):
                    position = first
                    break
                for place in range(first, position):
                    if data[place] < 97:
                        notes |= _UPPER
                kinds[count], expected = kind, _OPENING
                continue
            if expected != _STATEMENT and not _FIRST <= expected <= _NEGATED:
                position = first
                break
            if digits_end == position and byte != 48 and number <= MAX_VARIABLE:
                numeric = max(numeric, number)
            else:
                mentions[mentioned], number = first, _NAMED
                mentioned += 1
            if expected == _STATEMENT:
                heads[count], expected = number, _EQUALS
            else:
                items[size] = -number if expected == _NEGATED else number
                size += 1
                expected = _SEPARATOR
            continue
        if byte == 32:
            if expected != _ITEM and expected != _EQUALS and expected != _KIND:
                notes |= _SPACING
        elif byte == 44 and expected == _SEPARATOR and body < 0:  # ,
            expected = _ITEM
        elif byte == 45 and _FIRST <= expected <= _ITEM:  # -
            expected = _NEGATED
        elif byte == 61 and expected == _EQUALS:
            expected = _KIND
        elif byte == 40 and expected == _OPENING:
            expected = _FIRST
        elif byte == 41 and (expected == _SEPARATOR or expected == _FIRST):  # noqa: SIM109
            if (heads[count] != 0 and kinds[count] >= EXISTS) != (body >= 0):
                expected = _SEPARATOR
                break
            count += 1
            starts[count], expected = size, _STATEMENT
        elif byte == 10:
            if expected != _STATEMENT:
                notes |= _WRAPPED
            elif position == 0 or data[position - 1] == 10:
                notes |= _BLANK
            closed = count
        elif byte == 59 and (expected == _SEPARATOR or expected == _FIRST) and body < 0:  # noqa: SIM109
            expected, body = _ITEM, size
        elif byte == 35:  # a comment
            if count > closed:
                notes |= _COMMENT
            while position + 1 < end and data[position + 1] != 10:
                position += 1
        elif 9 <= byte <= 13:
            if byte != 13:
                notes |= _SPACING
        else:
            break
        position += 1
    return expected, position, count, numeric, mentioned, notes


@Kernel
def _put_names(items: Any, heads: Any, starts: Any, numbers: Any, offset: int) -> None:
    mention = 0
    for row in range(len(heads)):
        if heads[row] == _NAMED:
            heads[row] = offset + numbers[mention]
            mention += 1
        for place in range(starts[row], starts[row + 1]):
            if abs(items[place]) == _NAMED:
                items[place] = (offset + numbers[mention]) * (1 if items[place] > 0 else -1)
                mention += 1
