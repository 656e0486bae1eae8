"""The order of a circuit's gates, and which of them matter."""

from dataclasses import replace
from typing import Any

import numpy as np

from qbf_gallery.formulas import rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.rows import Mask, Numbers, Starts
from qbf_gallery.jit import Kernel

_NEW, _OPEN, _PLACED = range(3)


def definition_order(gates: Numbers, inputs: Numbers, starts: Starts, largest: int) -> tuple[Numbers, int]:
    """An order with each gate after its inputs, which moves only the rows it must; and a gate on a cycle, or 0."""
    row_after = np.zeros(largest + 1, np.int32)
    row_after[gates] = np.arange(1, len(gates) + 1, dtype=np.int32)
    order, stack = np.empty_like(gates), np.empty_like(gates)
    cyclic = _sort(inputs, starts, row_after, starts.copy(), np.zeros(len(gates), np.uint8), stack, order)
    return order, 0 if cyclic < 0 else int(gates[cyclic])


@Kernel
def _sort(inputs: Any, starts: Any, row_after: Any, cursors: Any, states: Any, stack: Any, order: Any) -> int:
    count = 0
    for root in range(len(states)):
        if states[root] != _NEW:
            continue
        stack[0], states[root], depth = root, _OPEN, 1
        while depth:
            row = stack[depth - 1]
            if cursors[row] == starts[row + 1]:
                order[count], states[row] = row, _PLACED
                count += 1
                depth -= 1
                continue
            child = row_after[abs(inputs[cursors[row]])] - 1
            cursors[row] += 1
            if child < root:  # a variable, or placed already
                continue
            if states[child] == _OPEN:
                return child
            if states[child] == _NEW:
                stack[depth], states[child] = child, _OPEN
                depth += 1
    return -1


def reached(gates: Numbers, inputs: Numbers, starts: Starts, output: int, largest: int) -> Mask:
    """For each number, whether the output reaches it. The gates must be in the order of definition."""
    marks = rows.mask_of([output], largest)
    _reach(inputs, starts, gates, marks)
    return marks


@Kernel
def _reach(inputs: Any, starts: Any, gates: Any, marks: Any) -> None:
    for row in range(len(gates) - 1, -1, -1):
        if marks[gates[row]]:
            for place in range(starts[row], starts[row + 1]):
                marks[abs(inputs[place])] = True


def pruned(circuit: Circuit) -> Circuit:
    """The circuit without the gates that its output does not reach."""
    wanted = reached(circuit.gates, circuit.inputs, circuit.starts, circuit.output, circuit.variables)[circuit.gates]
    inputs, starts = rows.select(circuit.inputs, circuit.starts, wanted)
    return replace(circuit, gates=circuit.gates[wanted], is_or=circuit.is_or[wanted], inputs=inputs, starts=starts)
