"""Rewriting a formula into the part of its format that every solver reads correctly."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from qbf_gallery.formulas import rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.prefix import quantified, restricted
from qbf_gallery.formulas.rows import Mask, Numbers, Starts
from qbf_gallery.jit import Kernel

Formula = TypeVar("Formula", Cnf, Circuit)

_USED, _POSITIVE, _NEGATIVE = 1, 2, 4


class Simplified(NamedTuple):
    literals: Numbers
    starts: Starts
    used: Mask
    """For each variable, whether it occurs in what is left."""
    had_duplicates: bool


def simplify_in_place(literals: Numbers, starts: Starts, largest: int, drop_tautologies: bool = True) -> Simplified:
    """Drop the repeated literals of each row, and the rows that hold a literal and its negation."""
    marks = np.zeros(largest + 1, np.uint8)
    count, duplicates = _simplify(literals, starts, marks, drop_tautologies)
    return Simplified(literals[: starts[count]], starts[: count + 1], marks.view(np.bool_), duplicates > 0)


@Kernel
def _simplify(literals: Any, starts: Any, marks: Any, drop_tautologies: bool) -> tuple[int, int]:
    count = duplicates = end = start = 0
    for row in range(len(starts) - 1):
        first, stop = end, starts[row + 1]
        clash = 0
        for place in range(start, stop):
            literal = literals[place]
            sign = _POSITIVE if literal > 0 else _NEGATIVE
            mark = marks[abs(literal)]
            if mark & sign:
                duplicates += 1
            else:
                clash |= mark
                marks[abs(literal)] = mark | sign
                literals[end] = literal
                end += 1
        start = stop
        if clash > _USED and drop_tautologies:
            for place in range(first, end):
                marks[abs(literals[place])] &= _USED
            end = first
        else:
            for place in range(first, end):
                marks[abs(literals[place])] = _USED
            count += 1
            starts[count] = end
    return count, duplicates


def simplified(cnf: Cnf) -> Simplified:
    """If there is nothing to drop, the result shares the formula's arrays, which may be most of the memory in use."""
    marks = np.zeros(cnf.variables + 1, np.uint8)
    if _is_simple(cnf.literals, cnf.starts, marks):
        return Simplified(cnf.literals, cnf.starts, marks.view(np.bool_), False)
    return simplify_in_place(cnf.literals.copy(), cnf.starts.copy(), cnf.variables)


@Kernel
def _is_simple(literals: Any, starts: Any, marks: Any) -> int:
    """Whether no row holds a variable twice. If so, the variables that occur are marked as used."""
    for row in range(len(starts) - 1):
        for place in range(starts[row], starts[row + 1]):
            if marks[abs(literals[place])] == _POSITIVE:
                return 0
            marks[abs(literals[place])] = _POSITIVE
        for place in range(starts[row], starts[row + 1]):
            marks[abs(literals[place])] = _USED
    return 1


def with_variables(cnf: Cnf, wanted: Mask) -> Cnf:
    """The formula with only the wanted variables in its prefix and dependency sets."""
    blocks = restricted(cnf.blocks, wanted)
    dependencies = None
    if cnf.dependencies is not None:
        dependencies = {v: reads[wanted[reads]] for v, reads in cnf.dependencies.items() if wanted[v]}
    return Cnf(int(quantified(blocks).max(initial=0)), blocks, cnf.literals, cnf.starts, dependencies)


def cleansed(formula: Formula) -> Formula:
    """The formula with the same truth value, variable numbers and order, fit for any solver."""
    if isinstance(formula, Circuit):
        return _cleansed_circuit(formula)
    return _cleansed_cnf(formula)


def _cleansed_cnf(cnf: Cnf) -> Cnf:
    literals, starts, used, _ = simplified(cnf)
    cnf = with_variables(replace(cnf, literals=literals, starts=starts), used)
    if cnf.blocks and cnf.blocks[-1].quantifier == "a" and not cnf.dependencies:
        used[cnf.blocks[-1].variables] = False
        literals, starts = rows.thin(literals, starts, used[np.abs(literals)])
        cnf = with_variables(replace(cnf, literals=literals, starts=starts), used)
    if len(starts) > 1 and (starts[1:] > starts[:-1]).all():
        return cnf
    # The standard has neither an empty matrix nor an empty clause, and some tools crash on them.
    clauses = [[1]] if len(starts) == 1 else [[1], [-1]]
    return Cnf.build([("e", [1])], clauses, None if cnf.dependencies is None else {})


def _cleansed_circuit(circuit: Circuit) -> Circuit:
    inputs, starts, _, _ = simplify_in_place(circuit.inputs.copy(), circuit.starts.copy(), circuit.variables, False)
    return with_gate_as_output(replace(circuit, inputs=inputs, starts=starts))


def with_gate_as_output(circuit: Circuit) -> Circuit:
    """The circuit with one more gate if its output is negated or a variable, which Qute cannot read."""
    if circuit.output in circuit.gates:
        return circuit
    gate = circuit.variables + 1
    return replace(
        circuit,
        variables=gate,
        output=gate,
        gates=np.append(circuit.gates, np.int32(gate)),
        is_or=np.append(circuit.is_or, False),
        inputs=np.append(circuit.inputs, np.int32(circuit.output)),
        starts=np.append(circuit.starts, circuit.starts[-1] + 1),
    )
