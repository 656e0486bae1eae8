"""Hashes that ignore order, and answers that need no solver."""

import hashlib
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.formulas import rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cleansing import simplified, simplify_in_place
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.prefix import quantified, restricted
from qbf_gallery.jit import LOW_BITS, Kernel, helper, low_product


def clause_set_hash(cnf: Cnf) -> str:
    """Equal for the same set of non-tautological clauses, each taken as a set of literals. The prefix is ignored."""
    literals, starts, _, _ = simplified(cnf)
    return _digest_in_place(_row_hashes(literals, starts))


def content_hash(formula: Cnf | Circuit) -> str:
    """Equal for formulas that differ only in the order of clauses, gates, literals and the variables of a block."""
    blocks = formula.blocks
    if isinstance(formula, Circuit):
        keys = np.zeros(formula.variables + 1, np.int64)
        variables = quantified(blocks)
        keys[variables] = _mixed(variables.astype(np.int64))
        for name, variable in formula.renamed.items():
            keys[variable] = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
        parts = [_digest(keys[block.variables]) for block in blocks]
        inputs, starts, _, _ = simplify_in_place(formula.inputs.copy(), formula.starts.copy(), formula.variables, False)
        _hash_gates(inputs, starts, formula.gates, formula.is_or, keys)
        parts += ["circuit", str(formula.output > 0), str(keys[abs(formula.output)])]
    else:
        explicit = formula.dependencies or {}
        heads = np.fromiter(explicit, np.int64)
        blocks = restricted(blocks, ~rows.mask_of(heads, formula.variables))
        parts = [_digest(block.variables) for block in blocks]
        reads = _row_hashes(*rows.from_arrays(list(explicit.values())))
        parts += [_digest(_mixed(reads ^ heads)), clause_set_hash(formula)]
    parts += [block.quantifier for block in blocks]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def evident_answer(formula: Cnf | Circuit) -> Literal["sat", "unsat"] | None:
    """The truth value of an empty matrix, a matrix with an empty clause, or an output gate without inputs."""
    empty = formula.starts[1:] == formula.starts[:-1]
    if isinstance(formula, Cnf):
        return "sat" if not len(empty) else "unsat" if empty.any() else None
    for is_or in formula.is_or[empty & (formula.gates == abs(formula.output))]:
        return "sat" if is_or == (formula.output < 0) else "unsat"
    return None


def _digest(numbers: NDArray[Any]) -> str:
    """The hash of a set of numbers."""
    return _digest_in_place(numbers.astype("<i8"))


def _digest_in_place(numbers: NDArray[np.int64]) -> str:
    """The same, without a copy of the numbers. It sorts them."""
    numbers.sort()
    digest = hashlib.sha256(numbers[:1].data)
    for start in range(0, len(numbers), rows.ROWS_AT_ONCE):
        part = numbers[start : start + rows.ROWS_AT_ONCE + 1]
        digest.update(part[1:][part[1:] != part[:-1]].data)
    return digest.hexdigest()


def _row_hashes(items: rows.Numbers, starts: rows.Starts) -> NDArray[np.int64]:
    hashes = np.empty(len(starts) - 1, np.int64)
    _hash_rows(items, starts, hashes)
    return hashes


@helper
def _mixed(number: Any) -> Any:
    """Scatter the bits of a number, or of each number of an array, one to one."""
    number = (number + 0x1E3779B97F4A7C15) & LOW_BITS
    number = low_product(number ^ (number >> 30), 0x3F58476D1CE4E5B9)
    number = low_product(number ^ (number >> 27), 0x14D049BB133111EB)
    return number ^ (number >> 31)


@Kernel
def _hash_rows(items: Any, starts: Any, hashes: Any) -> None:
    for row in range(len(hashes)):
        total = 0
        for place in range(starts[row], starts[row + 1]):
            total = (total + _mixed(items[place])) & LOW_BITS
        hashes[row] = total


@Kernel
def _hash_gates(inputs: Any, starts: Any, gates: Any, is_or: Any, keys: Any) -> None:
    for row in range(len(gates)):
        total = 2**40 + is_or[row]
        for place in range(starts[row], starts[row + 1]):
            total = (total + _mixed(keys[abs(inputs[place])] + (inputs[place] < 0))) & LOW_BITS
        keys[gates[row]] = _mixed(total)
