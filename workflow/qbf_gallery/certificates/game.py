"""A formula as the checker sees it. Trusted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbf_gallery.certificates.kernels import Array
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.conversion import to_cnf
from qbf_gallery.jit import Kernel


class Game(NamedTuple):
    """Variables are numbered from 1 in the order of the prefix; a literal is twice that, plus 1 if negative.

    The matrix has no tautology and no repeated literal.
    """

    numbers: Array
    """Each variable's number in the formula."""
    variables: Array
    """The inverse of `numbers`, and 0 for a number that the formula does not use."""
    universal: Array
    levels: Array
    """Each variable's block, counted from 1."""
    literals: Array
    starts: Array

    @classmethod
    def of(cls, cnf: Cnf) -> "Game":
        numbers = np.concatenate([np.zeros(1, np.int32), *(block.variables for block in cnf.blocks)], dtype=np.int32)
        variables = np.zeros(int(numbers.max()) + 1, np.int32)
        variables[numbers] = np.arange(len(numbers))
        sizes = [1, *(len(block.variables) for block in cnf.blocks)]
        universal = np.repeat([False, *(block.quantifier == "a" for block in cnf.blocks)], sizes)
        levels = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        literals = 2 * variables[np.abs(cnf.literals)] + (cnf.literals < 0)
        if not np.all(literals > 1):
            raise ValueError("a variable of the matrix is in no block")
        starts = np.zeros(len(cnf.starts), np.int64)
        clauses = _tidy(literals, cnf.starts.astype(np.int64), starts, np.zeros(2 * len(numbers), np.int64))
        return cls(numbers, variables, universal, levels, literals[: starts[clauses]], starts[: clauses + 1])

    def winners(self, skolem: bool) -> Array:
        """Which variables get a function."""
        return (self.universal != skolem) & (self.levels > 0)


class Subject(NamedTuple):
    """What a certificate is about. A circuit is its Tseitin encoding, whose first clause asserts the output."""

    game: Game
    is_circuit: bool
    is_gate: Array
    """The variables of the encoding, which a certificate neither reads nor defines."""
    renamed: dict[str, int]
    dependencies: dict[int, Array]

    @classmethod
    def of(cls, formula: Cnf | Circuit) -> "Subject":
        if isinstance(formula, Cnf):
            game = Game.of(formula)
            return cls(game, False, np.zeros(len(game.numbers), np.bool_), {}, formula.dependencies or {})
        game = Game.of(to_cnf(formula))
        variables = sum(len(block.variables) for block in formula.blocks)
        return cls(game, True, np.arange(len(game.numbers)) > variables, formula.renamed, {})

    def variable(self, name: str | int) -> int:
        """The variable of that name, or 0."""
        if isinstance(name, str):
            name = self.renamed.get(name) or (int(name) if name.isascii() and name.isdigit() and len(name) < 11 else 0)
        variable = int(self.game.variables[name]) if name < len(self.game.variables) else 0
        return 0 if self.is_gate[variable] else variable

    def name(self, variable: int) -> str:
        return self.names([variable])[0]

    def names(self, variables: Sequence[int] | Array) -> list[str]:
        names = {number: name for name, number in self.renamed.items()}
        return [names.get(number) or str(number) for number in self.game.numbers[variables].tolist()]


@Kernel
def _tidy(literals: Array, starts: Array, new_starts: Array, seen_in: Array) -> int:
    clauses = 0
    for clause in range(1, len(starts)):
        end = new_starts[clauses]
        tautology = False
        for at in range(starts[clause - 1], starts[clause]):
            literal = literals[at]
            tautology |= seen_in[literal ^ 1] == clause
            if seen_in[literal] != clause:
                seen_in[literal] = clause
                literals[end] = literal
                end += 1
        if not tautology:
            clauses += 1
            new_starts[clauses] = end
    return clauses
