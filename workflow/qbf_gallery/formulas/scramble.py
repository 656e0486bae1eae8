"""Disguising a formula, so that a solver cannot recognise it."""

from typing import Any

import numpy as np

from qbf_gallery.formulas import graph, rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.rows import Numbers, Starts
from qbf_gallery.jit import Kernel


def renaming(formula: Cnf | Circuit, seed: int) -> Numbers:
    """At index `v`, the number that variable `v` has in `scramble(formula, seed)`."""
    random = np.random.default_rng([0, seed % 2**64])
    numbers = np.zeros(formula.variables + 1, np.int32)
    for _, variables in formula.blocks:
        numbers[variables] = random.permutation(variables)
    return numbers


def scramble(formula: Cnf | Circuit, seed: int) -> Cnf | Circuit:
    """Rename the variables within their blocks, and shuffle clauses or gates and their literals."""
    random = np.random.default_rng([1, seed % 2**64])
    numbers = renaming(formula, seed)
    blocks = tuple(Block(quantifier, np.sort(variables)) for quantifier, variables in formula.blocks)
    order = random.permutation(len(formula.starts) - 1)
    if isinstance(formula, Cnf):
        literals, starts = _shuffled(rows.renamed(formula.literals, numbers), formula.starts, order, random)
        dependencies = None
        if formula.dependencies is not None:
            renamed = {int(numbers[v]): np.sort(numbers[reads]) for v, reads in formula.dependencies.items()}
            dependencies = {v: renamed[v] for v in sorted(renamed)}
        return Cnf(formula.variables, blocks, literals, starts, dependencies)

    inputs, starts = _shuffled(formula.inputs, formula.starts, order, random)
    defined, _ = graph.definition_order(formula.gates[order], inputs, starts, formula.variables)
    inputs, starts = rows.reorder(inputs, starts, defined)
    order = order[defined]
    gates = np.sort(formula.gates)
    numbers[formula.gates[order]] = gates
    output = int(numbers[abs(formula.output)]) * (1 if formula.output > 0 else -1)
    return Circuit(
        formula.variables, blocks, output, gates, formula.is_or[order], rows.renamed(inputs, numbers), starts
    )


def _shuffled(items: Numbers, starts: Starts, order: Any, random: np.random.Generator) -> rows.Rows:
    """The rows in the given order, each with its items in a random one."""
    items, starts = rows.reorder(items, starts, order)
    _shuffle(items, starts, random.integers(2**32, size=len(items), dtype=np.uint32))
    return items, starts


@Kernel
def _shuffle(items: Any, starts: Any, draws: Any) -> None:
    for row in range(len(starts) - 1):
        for place in range(starts[row] + 1, starts[row + 1]):
            other = starts[row] + (draws[place] * (place - starts[row] + 1) >> 32)
            items[place], items[other] = items[other], items[place]
