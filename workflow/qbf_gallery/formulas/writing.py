"""Writing a formula as it is."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from qbf_gallery.formulas import rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.prefix import Prefix, restricted
from qbf_gallery.formulas.rows import Mask, Numbers, Starts
from qbf_gallery.jit import Kernel, helper


class Style(NamedTuple):
    """A row is written as: `before`, its head if it has one, an opener, its items between separators, `closer`."""

    before: bytes
    opener: bytes
    marked_opener: bytes
    separator: bytes
    closer: bytes
    empty_closer: bytes


_CLAUSE = Style(b"", b"", b"", b" ", b" 0\n", b"0\n")
_QDIMACS_BLOCK = Style(b"", b"e ", b"a ", b" ", b" 0\n", b"0\n")
_DEPENDENCY = Style(b"d ", b" ", b" ", b" ", b" 0\n", b"0\n")
_QCIR_BLOCK = Style(b"", b"exists(", b"forall(", b", ", b")\n", b")\n")
_GATE = Style(b"", b" = and(", b" = or(", b", ", b")\n", b")\n")


def to_bytes(formula: Cnf | Circuit) -> bytes:
    """QCIR for a circuit, DQDIMACS for a formula with dependency sets, and otherwise QDIMACS."""
    return b"".join(in_pieces(formula))


def in_pieces(formula: Cnf | Circuit) -> Iterator[Any]:
    """The same text as buffers, so that a large formula can be stored without holding all of it."""
    if isinstance(formula, Circuit):
        yield b"#QCIR-G14 %d\n" % formula.variables
        yield _blocks(formula.blocks, _QCIR_BLOCK)
        yield b"output(%d)\n" % formula.output
        yield text(formula.inputs, formula.starts, _GATE, formula.gates, formula.is_or)
        return
    yield b"p cnf %d %d\n" % (formula.variables, len(formula.starts) - 1)
    if formula.dependencies:
        heads = np.fromiter(formula.dependencies, np.int32)
        yield _blocks(restricted(formula.blocks, ~rows.mask_of(heads, formula.variables)), _QDIMACS_BLOCK)
        yield text(*rows.from_arrays(list(formula.dependencies.values())), _DEPENDENCY, heads)
    else:
        yield _blocks(formula.blocks, _QDIMACS_BLOCK)
    for first in range(0, len(formula.starts) - 1, rows.ROWS_AT_ONCE):
        starts = formula.starts[first : first + rows.ROWS_AT_ONCE + 1]
        yield text(formula.literals[starts[0] : starts[-1]], starts - starts[0], _CLAUSE)


def _blocks(blocks: Prefix, style: Style) -> Any:
    universal = np.array([block.quantifier == "a" for block in blocks], np.bool_)
    return text(*rows.from_arrays([block.variables for block in blocks]), style, marked=universal)


def text(items: Numbers, starts: Starts, style: Style, heads: Numbers | None = None, marked: Mask | None = None) -> Any:
    """Rows of numbers as a buffer of text."""
    count = len(starts) - 1
    heads = np.empty(0, np.int32) if heads is None else heads
    marked = np.zeros(count, np.bool_) if marked is None else marked
    width = 1 + len(str(max(-int(items.min(initial=0)), items.max(initial=0), heads.max(initial=0))))
    pieces = b"".join(style)
    out = np.empty(len(items) * (width + len(style.separator)) + len(heads) * width + count * len(pieces), np.uint8)
    bounds = rows.starts_of([len(piece) for piece in style])
    return out[: _write(out, items, starts, heads, marked, np.frombuffer(pieces, np.uint8), bounds)].data


@helper
def _put_number(out: Any, end: int, number: int) -> int:
    out[end] = 45
    end += number < 0
    rest = abs(number)
    end += 1 + (rest > 9) + (rest > 99) + (rest > 999) + (rest > 9_999) + (rest > 99_999)
    end += 0 + (rest > 999_999) + (rest > 9_999_999) + (rest > 99_999_999) + (rest > 999_999_999)
    place = end - 1
    while rest > 9:
        out[place] = 48 + rest % 10
        rest //= 10
        place -= 1
    out[place] = 48 + rest
    return end


@helper
def _put_piece(out: Any, end: int, pieces: Any, bounds: Any, piece: int) -> int:
    for place in range(bounds[piece], bounds[piece + 1]):
        out[end] = pieces[place]
        end += 1
    return end


@Kernel
def _write(out: Any, items: Any, starts: Any, heads: Any, marked: Any, pieces: Any, bounds: Any) -> int:
    end = 0
    for row in range(len(starts) - 1):
        end = _put_piece(out, end, pieces, bounds, 0)
        if len(heads):
            end = _put_number(out, end, heads[row])
        end = _put_piece(out, end, pieces, bounds, 2 if marked[row] else 1)
        for place in range(starts[row], starts[row + 1]):
            if place > starts[row]:
                end = _put_piece(out, end, pieces, bounds, 3)
            end = _put_number(out, end, items[place])
        end = _put_piece(out, end, pieces, bounds, 4 if starts[row + 1] > starts[row] else 5)
    return end
