"""Reading combinational AIGER, in ASCII or binary."""

import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qbf_gallery.certificates.kernels import Array
from qbf_gallery.errors import InputError
from qbf_gallery.jit import Kernel, wide

MOST_NODES = 100_000_000

_HEADER = re.compile(rb"(?:^|\A\xef\xbb\xbf)[ \t]*(aag|aig)((?:[ \t]+\d{1,18}){5,9})[ \t\r]*(?:\n|\Z)", re.M | re.I)
_SYMBOL = re.compile(rb"([io])(\d{1,10})[ \t]+(.+)")
_OTHER_OUTPUT = 1 << 20


class Aiger(NamedTuple):
    """Node 0 is the constant; then come the inputs; then the gates, each after its operands."""

    gates: Array
    """Each gate's two literals, the larger first."""
    outputs: Array
    input_names: Sequence[str | int]
    output_names: Sequence[str | int]
    """A name is the symbol or, in a file without symbols, the AIGER variable."""
    comments: int = 0
    """Where the comment section starts in the file."""
    outputs_implied: bool = False
    """Whether the file has only gates, as CADET's models do. Each is then taken for an output."""


class _UnreadableError(Exception):
    pass


def parse(data: bytes, name: str) -> Aiger:
    try:
        return _parse(data)
    except _UnreadableError as error:
        raise InputError(f"{name}: {error}") from None


def _parse(data: bytes) -> Aiger:
    header = _HEADER.search(data, 0, _OTHER_OUTPUT)
    if header is None:
        raise _UnreadableError("this is no AIGER file: no line, ended by LF or CRLF, is `aag` or `aig` and M I L O A")
    largest, inputs, latches, outputs, gates, *properties = map(int, header[2].split())
    if latches or any(properties):
        raise _UnreadableError("the header declares latches or properties, but a certificate is combinational")
    if inputs + gates > MOST_NODES or largest >= 1 << 40:
        raise _UnreadableError(f"the header is beyond the limits: {MOST_NODES:,} inputs and gates, numbered below 2^40")
    if 2 * (outputs + gates) > len(data):
        raise _UnreadableError("the file is too short for what its header declares, so it may be cut")
    file = io.BytesIO(data)
    file.seek(header.end())
    variables: Sequence[int]
    implied = False
    if header[1].lower() == b"aig":
        if largest != inputs + gates:
            raise _UnreadableError("the header of a binary file must have M = I + L + A")
        literals = written = _rows(file, outputs, 1, "outputs", largest).ravel()
        operands = np.empty((gates, 2), np.int32)
        done, end = _decode(np.frombuffer(data, np.uint8), file.tell(), inputs, operands)
        if done < gates:
            cause = "the file is cut" if end == len(data) else "an operand is not an earlier node"
            raise _UnreadableError(f"byte {end}, gate {done + 1} of {gates}: {cause}")
        file.seek(end)
        variables = range(1, inputs + 1)
    else:
        declared = _rows(file, inputs, 1, "inputs", largest).ravel()
        written = _rows(file, outputs, 1, "outputs", largest).ravel()
        definitions = _rows(file, gates, 3, "gates", largest)
        if inputs == outputs == 0:
            written, implied = definitions[:, 0], True
        operands, literals = _renumbered(declared, written, definitions)
        variables = (declared >> 1).tolist()
    symbols = _symbols(file, inputs, outputs)
    literals = literals.astype(np.int32)
    output_names: list[str | int] = [symbols.get(("o", i), int(x) >> 1) for i, x in enumerate(written)]
    if set(symbols.values()) <= {"result"}:  # the AIGER variable is the formula's, whatever the sign of the output
        literals ^= (written & 1) * np.array([isinstance(x, int) for x in output_names], np.bool_)
        return Aiger(operands, literals, variables, output_names, file.tell(), implied)
    for kind, count in ("i", inputs), ("o", outputs):
        if (lacking := next((i for i in range(count) if (kind, i) not in symbols), None)) is not None:
            raise _UnreadableError(f"the file has symbols, but none for {kind}{lacking}, so it may be cut")
    return Aiger(operands, literals, [symbols["i", i] for i in range(inputs)], output_names, file.tell())


def _line_number(file: io.BytesIO) -> int:
    return file.getvalue().count(b"\n", 0, file.tell() - 1) + 1


def _lines(file: io.BytesIO) -> Iterator[bytes]:
    return filter(bytes.strip, file)


def _rows(file: io.BytesIO, count: int, width: int, what: str, largest: int) -> Array:
    start = file.tell()
    if not count:
        return np.empty((0, width), np.int64)
    lines = itertools.islice(_lines(file), min(count, len(file.getvalue())))
    try:
        rows = np.loadtxt(itertools.chain([b"0 " * width], lines), np.int64, comments=None, ndmin=2)[1:]
    except ValueError:
        shape = "one literal" if width == 1 else "three literals"
        raise _UnreadableError(f"line {_line_number(file)}: each of the {count} {what} must be {shape}") from None
    if len(rows) < count:
        raise _UnreadableError(f"the file ends after {len(rows)} of its {count} {what}, so it may be cut")
    if len(wrong := np.argwhere((rows < 0) | (rows > 2 * largest + 1))):
        file.seek(start)
        next(itertools.islice(_lines(file), int(wrong[0, 0]), None))
        raise _UnreadableError(f"line {_line_number(file)}: {rows[*wrong[0]]} is no literal, as M is {largest}")
    return rows


def _renumbered(inputs: Array, outputs: Array, gates: Array) -> tuple[Array, Array]:
    """Close the gaps and sort the gates. Gates that are in order stay so."""
    defined = np.concatenate([[0], inputs, gates[:, 0]])
    if len(odd := defined[defined & 1 == 1]):
        raise _UnreadableError(f"the odd literal {odd[0]} is an input or the left side of a gate")
    order = np.argsort(defined, kind="stable").astype(np.int32)
    defined = defined[order]
    if len(twice := defined[1:][defined[1:] == defined[:-1]]):
        raise _UnreadableError(f"the literal {twice[0]} is defined twice")

    def dense(literals: Array) -> Array:
        places = np.searchsorted(defined, literals, "right") - 1
        if len(loose := literals[defined[places] != literals & ~1]):
            raise _UnreadableError(f"the literal {loose[0]} is used, but is neither an input nor a gate")
        return 2 * order[places] + (literals & 1).astype(np.int32)

    operands, places = np.empty((len(gates), 2), np.int32), np.zeros(len(order), np.int32)
    cyclic = _sort(dense(gates[:, 1:]), len(inputs), places, np.empty(len(gates), np.int32), operands)
    if cyclic >= 0:
        raise _UnreadableError(f"the gate {gates[cyclic, 0]} is on a cycle")
    literals = dense(outputs)
    return operands, 2 * places[literals >> 1] + (literals & 1)


def _symbols(file: io.BytesIO, inputs: int, outputs: int) -> dict[tuple[str, int], str]:
    symbols: dict[tuple[str, int], str] = {}
    for line in map(bytes.strip, _lines(file)):
        if line.split()[0] in (b"c", b"r", b"s"):  # the comments, or a solver's result
            break
        found = _SYMBOL.fullmatch(line)
        if found is None:
            raise _UnreadableError(f"line {_line_number(file)}: after the gates come only symbols and comments")
        key = found[1].decode(), int(found[2])
        if key in symbols or key[1] >= (inputs if key[0] == "i" else outputs):
            cause = "has two symbols" if key in symbols else "is not in the file"
            raise _UnreadableError(f"line {_line_number(file)}: {key[0]}{key[1]} {cause}")
        symbols[key] = found[3].decode(errors="replace")
    return symbols


@Kernel
def _decode(data: Array, at: int, inputs: int, operands: Array) -> tuple[int, int]:
    """Returns how many gates are good, and where reading stopped."""
    for gate in range(len(operands)):
        literal = 2 * (inputs + gate + 1)
        for side in range(2):
            delta, shift, byte = 0, 0, 128
            while byte >= 128:
                if at == len(data) or shift > 35:
                    return gate, at
                byte = wide(data[at])
                delta |= (byte & 127) << shift
                shift += 7
                at += 1
            literal -= delta
            if literal < 0 or side + delta == 0:
                return gate, at - 1
            operands[gate, side] = literal
    return len(operands), at


@Kernel
def _sort(gates: Array, inputs: int, places: Array, stack: Array, operands: Array) -> int:
    """A depth-first search that fills `places` and `operands`. Returns a gate on a cycle, or -1."""
    for node in range(inputs + 1):
        places[node] = node
    done = 0
    for root in range(inputs + 1, len(places)):
        stack[0], depth = root, wide(places[root] == 0)
        while depth:
            node = stack[depth - 1]
            places[node] = -1
            a, b = gates[node - inputs - 1, 0], gates[node - inputs - 1, 1]
            waiting = a >> 1 if a > 1 and places[a >> 1] <= 0 else b >> 1 if places[b >> 1] <= 0 else 0
            if not waiting:
                a, b = 2 * places[a >> 1] + (a & 1), 2 * places[b >> 1] + (b & 1)
                operands[done, 0], operands[done, 1] = max(a, b), min(a, b)
                done += 1
                places[node] = inputs + done
                depth -= 1
            elif places[waiting]:
                return node - inputs - 1
            else:
                stack[depth] = waiting
                depth += 1
    return -1
