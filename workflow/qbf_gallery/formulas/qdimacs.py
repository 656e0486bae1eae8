"""Reading QDIMACS and DQDIMACS."""

import re
from typing import Any

import numpy as np

from qbf_gallery.formulas import prefix, rows
from qbf_gallery.formulas.cleansing import simplify_in_place
from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.refusal import MAX_VARIABLE, FormulaError, check_prefix_lines, line_at, word_at
from qbf_gallery.formulas.rows import Numbers, Starts
from qbf_gallery.jit import Kernel

_HEADER = re.compile(rb"[ \t]*p[ \t]+cnf[ \t]+(\d{1,30})[ \t]+(\d{1,30})[ \t\r]*(?:\n|\Z)", re.IGNORECASE)
_PLAIN_HEADER = re.compile(rb"p cnf (0|[1-9]\d*) (0|[1-9]\d*) *\r?\n?")
_SATLIB_TRAILER = re.compile(rb"%\s*0?\s*\Z")
_BEGINS_NUMBER = sum(1 << byte for byte in b"+-0123456789")  # one test, so that a sign costs no mispredicted branch

# What the scanner notes, as bits.
_NOTES = (
    "blank line",
    "irregular spacing",
    "comment after the header",
    "clause or block not on a line of its own",
    "plus sign or leading zero",
    "upper-case keyword",
)
_BLANK, _SPACING, _COMMENT, _WRAPPED, _ZERO, _UPPER = (1 << bit for bit in range(len(_NOTES)))
_OPEN_BLOCK = 1 << len(_NOTES)

# Why it stops.
_DONE, _BAD_WORD, _TOO_LARGE, _NEGATED, _LATE_BLOCK, _UNCLOSED = range(6)
_CAUSES = {
    _BAD_WORD: "{} is not a literal",
    _TOO_LARGE: f"{{}} is past the limit of {MAX_VARIABLE:,} variables",
    _NEGATED: "{} is negative, but is in a quantifier block (is the block's final 0 missing?)",
    _LATE_BLOCK: "a quantifier block follows a clause, so its place in the prefix is unclear",
    _UNCLOSED: "a quantifier block begins before the line above is closed by 0",
}


def parse_cnf(data: bytes, start: int, repairs: list[str], named_dqdimacs: bool) -> tuple[Cnf, int]:
    """The formula whose header line begins at `start`, and how many clauses the file has. Adds to `repairs`."""
    body, header_variables, header_clauses = _header(data, start, repairs)
    numbers, starts, letters, largest, wrapped_block = _tokens(data, body, repairs)
    lines = list(zip(letters.decode(), np.split(numbers, starts[1 : len(letters) + 1]), strict=False))
    literals, starts = numbers[starts[len(letters)] :], starts[len(letters) :]
    starts -= starts[0]
    _check_clause_count(starts, header_clauses, wrapped_block, repairs)
    if largest > header_variables:
        repairs.append("variable above the declared maximum")
    elif header_variables > 2 * largest + 1_000_000:  # solvers allocate by the header
        repairs.append("declared maximum far above the largest variable")

    count = len(starts)
    literals, starts, used, had_duplicates = simplify_in_place(literals, starts, largest)
    blocks = _blocks(lines, repairs)
    dependencies = _dependencies(lines, blocks, largest, repairs)
    blocks = prefix.merged([*blocks, Block("e", np.fromiter(dependencies, np.int32))])
    bound = prefix.quantified(blocks)
    all_used = used[bound].all()
    used[bound] = False
    free = np.flatnonzero(used).astype(np.int32)
    found = {
        "tautological clause": len(starts) < count,
        "duplicate literal": had_duplicates,
        "no clauses": count == 1,
        "empty clause": (starts[1:] == starts[:-1]).any(),
        "free variable": len(free),
        "unused quantified variable": not all_used,
        "innermost block universal": blocks and blocks[-1].quantifier == "a",
    }
    repairs.extend(repair for repair, present in found.items() if present)
    blocks = prefix.merged([Block("e", free), *blocks])
    return Cnf(largest, blocks, literals, starts, dependencies if dependencies or named_dqdimacs else None), count - 1


def _header(data: bytes, start: int, repairs: list[str]) -> tuple[int, int, int]:
    header = _HEADER.match(data, start)
    if not header:
        raise FormulaError(f"line {line_at(data, start)}: the header is not 'p cnf VARIABLES CLAUSES'")
    if not _PLAIN_HEADER.fullmatch(header[0]):
        repairs.append("irregular header")
    if int(header[1]) > MAX_VARIABLE:
        raise FormulaError(
            f"line {line_at(data, start)}: the header declares {int(header[1]):,} variables; "
            f"the limit is {MAX_VARIABLE:,}"
        )
    return header.end(), int(header[1]), int(header[2])


def _tokens(data: bytes, body: int, repairs: list[str]) -> tuple[Numbers, Starts, bytes, int, bool]:
    """The blocks and then the clauses as rows, each block's letter, the largest variable, and if a block wraps."""
    numbers = np.empty(len(data) // 2, np.int32)  # pages that are never written cost nothing
    text = np.frombuffer(data, np.uint8)
    starts = np.zeros(rows.count_of(b"0", text) + 1, np.int64)
    letters = np.empty(len(starts), np.uint8)
    cause, position, size, count, blocks, largest, notes = _scan(text, body, numbers, starts, letters)
    if cause == _BAD_WORD and _SATLIB_TRAILER.match(data, position):
        repairs.append("'%' after the last clause")
    elif cause == _BAD_WORD and _HEADER.match(data, position):
        raise FormulaError(f"line {line_at(data, position)}: a second header")
    elif cause != _DONE:
        raise FormulaError(f"line {line_at(data, position)}: {_CAUSES[cause].format(word_at(data, position))}")
    check_prefix_lines(blocks)
    if size > starts[count] or blocks > count:
        raise FormulaError(
            f"line {line_at(data, len(data) - 1)}: the last line is not closed by 0, so the file may be truncated"
        )
    repairs.extend(note for bit, note in enumerate(_NOTES) if notes >> bit & 1)
    numbers.resize(size, refcheck=False)
    starts.resize(count + 1, refcheck=False)
    return numbers, starts, letters[:blocks].tobytes(), largest, bool(notes & _OPEN_BLOCK)


def _check_clause_count(starts: Starts, declared: int, wrapped_block: bool, repairs: list[str]) -> None:
    count = len(starts) - 1
    if count < declared:
        raise FormulaError(f"only {count:,} of the {declared:,} declared clauses, so the file may be truncated")
    if count > declared:
        excess = f"{count:,} clauses where the header declares {declared:,}"
        empty = starts[1:] == starts[:-1]
        if empty.any():
            raise FormulaError(f"{excess}, and clause {empty.argmax() + 1:,} is a lone 0: an empty clause or a stray 0")
        if wrapped_block:
            raise FormulaError(f"{excess}, and a quantifier line has no final 0, so it is unclear where the block ends")
        repairs.append("more clauses than declared")


def _blocks(lines: list[tuple[str, Numbers]], repairs: list[str]) -> prefix.Prefix:
    letters = "".join(letter for letter, _ in lines)
    if "aa" in letters or "ee" in letters:
        repairs.append("adjacent like blocks")
    blocks = [Block("a" if letter == "a" else "e", variables) for letter, variables in lines if letter != "d"]
    return prefix.declared(blocks, repairs)


def _dependencies(
    lines: list[tuple[str, Numbers]], blocks: prefix.Prefix, largest: int, repairs: list[str]
) -> dict[int, Numbers]:
    sets = [variables for letter, variables in lines if letter == "d"]
    if not sets:
        return {}
    if not all(map(len, sets)):
        raise FormulaError("a d line names no variable")
    heads = np.array([variables[0] for variables in sets], np.int32)
    for variable in prefix.repeated(rows.joined([prefix.quantified(blocks), heads]))[:1]:
        raise FormulaError(f"variable {variable} is quantified twice, once by a d line")
    reads, starts = rows.from_arrays([variables[1:] for variables in sets])
    universal = rows.mask_of(prefix.quantified(blocks, "a"), largest)
    for place in np.flatnonzero(~universal[reads])[:1]:
        head = heads[np.searchsorted(starts, place, "right") - 1]
        raise FormulaError(f"the d line of variable {head} depends on {reads[place]}, which is not universal")
    for letter, variables in lines:  # `universal` now marks those that are yet to be declared
        if letter == "a":
            universal[variables] = False
        elif letter == "d" and universal[variables].any():
            repairs.append("d line above its universals")
            break
    reads, starts, _, had_duplicates = simplify_in_place(reads, starts, largest)
    if had_duplicates:
        repairs.append("duplicate dependency")
    return dict(zip(heads.tolist(), np.split(reads, starts[1:-1]), strict=True))


@Kernel
def _scan(data: Any, position: int, numbers: Any, starts: Any, letters: Any) -> tuple[int, ...]:
    """Split the text into rows closed by 0. The first `blocks` rows have letters."""
    end = len(data)
    cause = _DONE
    size = count = blocks = largest = notes = 0
    line = position  # where this line begins
    closed = 0  # the rows closed above this line
    while position < end:
        byte = data[position]
        if byte < 58 and _BEGINS_NUMBER >> byte & 1:
            negative = byte == 45
            position += byte < 48
            if byte == 43:
                notes |= _ZERO
            first = position
            value = 0
            while position < end:
                byte = data[position]
                if byte < 48 or byte > 57 or value > MAX_VARIABLE:
                    break
                value = value * 10 + byte - 48
                position += 1
            if value > MAX_VARIABLE:
                cause = _TOO_LARGE
            elif position == first or (byte > 32 and position < end):
                cause = _BAD_WORD
            elif value:
                if data[first] == 48:
                    notes |= _ZERO
                if count > closed:
                    notes |= _WRAPPED
                if blocks > count and negative:
                    cause = _NEGATED
                largest = max(largest, value)
                numbers[size] = -value if negative else value
                size += 1
            elif negative:
                cause = _BAD_WORD
            else:
                if position > first + 1:
                    notes |= _ZERO
                if count > closed:
                    notes |= _WRAPPED
                count += 1
                starts[count] = size
            if cause != _DONE:
                position -= 1
                break
            position += byte == 32
        elif byte == 10:
            if blocks > count:
                notes |= _WRAPPED | _OPEN_BLOCK
            elif size > starts[count]:
                notes |= _WRAPPED
            elif count == closed:
                notes |= _BLANK
            position += 1
            line, closed = position, count
        elif byte == 32 or 9 <= byte <= 13:
            if (byte != 32 and byte != 13) or position == line:
                notes |= _SPACING
            position += 1
        elif byte | 32 == 99:  # c
            notes |= _COMMENT
            if position == line:
                closed = -1  # not a blank line
            while position < end and data[position] != 10:
                position += 1
        elif 97 <= byte | 32 <= 101 and byte | 32 != 98 and (position + 1 == end or data[position + 1] <= 32):  # a d e
            if blocks != count or size > starts[count]:
                cause = _UNCLOSED if blocks > count else _LATE_BLOCK
                break
            if count > closed:
                notes |= _WRAPPED
            if byte < 97:
                notes |= _UPPER
            letters[blocks] = byte | 32
            blocks += 1
            position += 1
        else:
            cause = _BAD_WORD
            break
    return cause, position, size, count, blocks, largest, notes
