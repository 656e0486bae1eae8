"""Writing a strategy as AIGER, in a form that the readers of every convention accept.

Each output is a gate of its own, there are symbols, and in ASCII an input's or output's variable is the formula's.
"""

from typing import BinaryIO

import numpy as np

from qbf_gallery.certificates import hints
from qbf_gallery.certificates.derivation import Strategy
from qbf_gallery.certificates.game import Subject
from qbf_gallery.certificates.kernels import Array
from qbf_gallery.jit import Kernel

_GATES_PER_BLOCK = 1 << 16


def ends(subject: Subject, skolem: bool) -> tuple[Array, Array]:
    """The variables that are inputs, and those that are outputs."""
    inputs = np.flatnonzero(subject.game.winners(not skolem) & ~subject.is_gate)
    return inputs, np.flatnonzero(subject.game.winners(skolem) & ~subject.is_gate)


def write(file: BinaryIO, subject: Subject, skolem: bool, strategy: Strategy, binary: bool) -> None:
    keys = strategy.keys
    inputs, outputs = ends(subject, skolem)
    literals = hints.gate_literals(keys, len(inputs))
    literals[inputs] = 2 * np.arange(1, len(inputs) + 1)
    gates = np.empty((np.count_nonzero(keys), 2), np.int32)
    _arrange(strategy.gates, keys, literals, len(inputs) + 1, gates)
    write_gates(file, subject, skolem, gates, literals[outputs], binary)
    file.write(hints.heading(keys))
    file.writelines(strategy.hints)


def write_gates(file: BinaryIO, subject: Subject, skolem: bool, gates: Array, functions: Array, binary: bool) -> None:
    """The gates are numbered as in binary AIGER. `functions` has the literal of each output's own gate."""
    game = subject.game
    inputs, outputs = ends(subject, skolem)
    first, count = len(inputs) + 1, len(gates)
    numbers = np.empty(0, np.int64)
    if binary:
        lines = [f"aig {len(inputs) + count} {len(inputs)} 0 {len(outputs)} {count}", *functions]
    else:
        numbers = np.arange(first + count) + (int(game.numbers.max()) - len(inputs))
        numbers[0] = 0
        nodes = np.concatenate([np.arange(1, first), functions >> 1])
        numbers[nodes] = game.numbers[np.concatenate([inputs, outputs])]
        lines = [f"aag {numbers.max()} {len(inputs)} 0 {len(outputs)} {count}", *2 * numbers[nodes]]
    file.write("".join(f"{line}\n" for line in lines).encode())
    buffer = np.empty(40 * min(count, _GATES_PER_BLOCK), np.uint8)
    for at in range(0, count, _GATES_PER_BLOCK):
        file.write(buffer[: _encode(gates[at : at + _GATES_PER_BLOCK], first + at, numbers, buffer)].data)
    for kind, variables in ("i", inputs), ("o", outputs):
        file.write("".join(f"{kind}{i} {name}\n" for i, name in enumerate(subject.names(variables))).encode())
    file.write(b"c\n" + (b"SAT\n" if skolem else b"UNSAT\n"))


@Kernel
def _arrange(nodes: Array, keys: Array, literals: Array, first: int, gates: Array) -> None:
    for node in range(len(keys)):
        if keys[node]:
            a, b = nodes[node, 0], nodes[node, 1]
            a, b = literals[a >> 1] + (a & 1), literals[b >> 1] + (b & 1)
            gate = (literals[node] >> 1) - first
            gates[gate, 0], gates[gate, 1] = max(a, b), min(a, b)


@Kernel
def _encode(gates: Array, first: int, numbers: Array, buffer: Array) -> int:
    """ASCII with these numbers for the nodes, or binary if there are none."""
    at = 0
    for gate in range(len(gates)):
        literal = 2 * (first + gate)
        for field in range(3):
            before, literal = literal, (gates[gate, field - 1] if field else literal)
            if len(numbers):
                value = rest = 2 * numbers[literal >> 1] + (literal & 1)
                while rest >= 10:
                    rest //= 10
                    at += 1
                digit, at = at, at + 2
                buffer[at - 1] = 10 if field == 2 else 32
                while True:
                    buffer[digit] = 48 + value % 10
                    digit, value = digit - 1, value // 10
                    if not value:
                        break
            elif field:
                value = before - literal
                while value >= 128:
                    buffer[at] = value & 127 | 128
                    at, value = at + 1, value >> 7
                buffer[at] = value
                at += 1
    return at
