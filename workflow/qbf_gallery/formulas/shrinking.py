"""Delta debugging: making a formula small while it keeps a property."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qbf_gallery.formulas import graph, rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cleansing import cleansed
from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.prefix import quantified, restricted
from qbf_gallery.formulas.substitution import assign
from qbf_gallery.formulas.writing import to_bytes


class _Reduction(NamedTuple):
    count: Callable[[Any], int]
    """How many parts a formula has."""
    apply: Callable[[Any, slice], Any]
    """The formula without some of them."""


def shrink(formula: Cnf | Circuit, still_fails: Callable[[Cnf | Circuit], bool], seconds: float) -> Cnf | Circuit:
    """The smallest formula found for which `still_fails` holds, or the given one. No trial starts after `seconds`.

    Candidates are cleansed, so `to_bytes` writes each as a file that any solver may be given.
    """
    deadline = time.monotonic() + seconds
    tried: set[int] = set()

    def accepted(candidate: Cnf | Circuit) -> bool:
        key = hash(to_bytes(candidate))
        if key in tried or time.monotonic() >= deadline:
            return False
        tried.add(key)
        return still_fails(candidate)

    reductions = _CIRCUIT_REDUCTIONS if isinstance(formula, Circuit) else _CNF_REDUCTIONS
    before = None
    while formula is not before:
        before = formula
        for count, apply in reductions:
            width = count(formula)
            while width:
                end = count(formula)  # from the back, so that a success does not move the parts yet to be tried
                while end > 0 and time.monotonic() < deadline:
                    candidate = _tidied(apply(formula, slice(max(end - width, 0), end)))
                    if _size(candidate) < _size(formula) and accepted(candidate):
                        formula = candidate
                    end = min(end - width, count(formula))
                width = min(width // 2, count(formula))
        compact = _renumbered(formula)
        if compact.variables < formula.variables and accepted(compact):
            formula = compact
    return formula


def _size(formula: Cnf | Circuit) -> int:
    reads = _dependency_count(formula) if isinstance(formula, Cnf) else 0
    return len(formula.starts) + int(formula.starts[-1]) + len(quantified(formula.blocks)) + reads


def _tidied(formula: Cnf | Circuit) -> Cnf | Circuit:
    if isinstance(formula, Cnf):
        return cleansed(formula)
    circuit = cleansed(graph.pruned(formula))
    return replace(
        circuit, blocks=restricted(circuit.blocks, rows.mask_of(circuit.inputs, circuit.variables)), renamed={}
    )


def _renumbered(formula: Cnf | Circuit) -> Cnf | Circuit:
    """The formula with its names numbered from 1, in the order of their present numbers."""
    formula = _tidied(formula)
    names = np.sort(
        rows.joined([quantified(formula.blocks), *([formula.gates] if isinstance(formula, Circuit) else [])])
    )
    numbers = np.zeros(formula.variables + 1, np.int32)
    numbers[names] = np.arange(1, len(names) + 1)
    blocks = tuple(Block(quantifier, numbers[variables]) for quantifier, variables in formula.blocks)
    if isinstance(formula, Circuit):
        output, inputs = int(numbers[formula.output]), rows.renamed(formula.inputs, numbers)
        return Circuit(len(names), blocks, output, numbers[formula.gates], formula.is_or, inputs, formula.starts)
    dependencies = formula.dependencies and {int(numbers[v]): numbers[d] for v, d in formula.dependencies.items()}
    return Cnf(len(names), blocks, rows.renamed(formula.literals, numbers), formula.starts, dependencies)


def _all_but(count: int, part: slice) -> rows.Mask:
    wanted = np.ones(count, np.bool_)
    wanted[part] = False
    return wanted


def _row_count(formula: Cnf | Circuit) -> int:
    return len(formula.starts) - 1


def _literal_count(formula: Cnf | Circuit) -> int:
    return int(formula.starts[-1])


def _variable_count(formula: Cnf | Circuit) -> int:
    return len(quantified(formula.blocks))


def _dependency_count(cnf: Cnf) -> int:
    return sum(map(len, (cnf.dependencies or {}).values()))


def _drop_clauses(cnf: Cnf, part: slice) -> Cnf:
    literals, starts = rows.select(cnf.literals, cnf.starts, _all_but(_row_count(cnf), part))
    return replace(cnf, literals=literals, starts=starts)


def _drop_literals(cnf: Cnf, part: slice) -> Cnf:
    literals, starts = rows.thin(cnf.literals, cnf.starts, _all_but(len(cnf.literals), part))
    return replace(cnf, literals=literals, starts=starts)


def _drop_dependencies(cnf: Cnf, part: slice) -> Cnf:
    explicit = cnf.dependencies or {}
    reads, starts = rows.thin(*rows.from_arrays(list(explicit.values())), _all_but(_dependency_count(cnf), part))
    return replace(cnf, dependencies=dict(zip(explicit, np.split(reads, starts[1:-1]), strict=True)))


def _set_true(cnf: Cnf, part: slice) -> Cnf:
    return assign(cnf, quantified(cnf.blocks)[part].tolist())


def _set_false(cnf: Cnf, part: slice) -> Cnf:
    return assign(cnf, (-quantified(cnf.blocks)[part]).tolist())


def _with_inputs(circuit: Circuit, wanted: rows.Mask) -> Circuit:
    inputs, starts = rows.thin(circuit.inputs, circuit.starts, wanted)
    return replace(circuit, inputs=inputs, starts=starts)


def _drop_inputs(circuit: Circuit, part: slice) -> Circuit:
    return _with_inputs(circuit, _all_but(len(circuit.inputs), part))


def _drop_variables(circuit: Circuit, part: slice) -> Circuit:
    dropped = rows.mask_of(quantified(circuit.blocks)[part], circuit.variables)
    return _with_inputs(circuit, ~dropped[np.abs(circuit.inputs)])


def _lower_output(circuit: Circuit, part: slice) -> Circuit:
    return replace(circuit, output=int(circuit.gates[part.start]))


def _bypass_gates(circuit: Circuit, part: slice) -> Circuit:
    """Use the first input of each of these gates in its place."""
    literals = np.arange(circuit.variables + 1, dtype=np.int32)
    for row in range(part.start, part.stop):
        for first in circuit.inputs[circuit.starts[row] : circuit.starts[row + 1]][:1]:
            literals[circuit.gates[row]] = literals[abs(first)] * np.sign(first)
    return replace(circuit, inputs=rows.renamed(circuit.inputs, literals))


_CNF_REDUCTIONS = (
    _Reduction(_row_count, _drop_clauses),
    _Reduction(_variable_count, _set_true),
    _Reduction(_variable_count, _set_false),
    _Reduction(_literal_count, _drop_literals),
    _Reduction(_dependency_count, _drop_dependencies),
)
_CIRCUIT_REDUCTIONS = (
    _Reduction(_literal_count, _drop_inputs),
    _Reduction(_row_count, _lower_output),
    _Reduction(_variable_count, _drop_variables),
    _Reduction(_row_count, _bypass_gates),
)
