"""Comparing the leaves of a proof with the matrix."""

import itertools

import numpy as np

from qbf_gallery.certificates.core import CUBES_AT_ONCE, failing_cubes
from qbf_gallery.certificates.game import Game
from qbf_gallery.certificates.kernels import Array, mix
from qbf_gallery.certificates.outcome import InvalidError
from qbf_gallery.certificates.traces import ANTECEDENTS, FIELDS, ID, LITERALS
from qbf_gallery.formulas.rows import sums
from qbf_gallery.jit import Kernel, helper, wide


def trivial_proof(game: Game, skolem: bool) -> list[Array]:
    """An empty leaf, if the matrix is empty or has a clause with nothing but innermost universals.

    Solvers get a stand-in for such a formula, so that their traces are not about it.
    """
    if skolem:
        trivial = len(game.starts) == 1
    else:
        innermost = game.literals.max(initial=0, where=~game.universal[game.literals >> 1])
        trivial = not sums(game.literals <= innermost, game.starts).all()
    return [np.array([1, 0, 0, 0], np.int32)] if trivial else []


class Cubes:
    """Makes sure that each leaf cube satisfies the matrix."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._cubes = np.zeros(2 * len(game.numbers), np.int64)

    def completed(self, steps: Array) -> Array:
        """The steps, with the existentials that a solver has reduced before printing a leaf put back."""
        game = self._game
        failing = np.empty(len(steps) // FIELDS + CUBES_AT_ONCE, np.int64)
        count = _find_failing(steps, game.literals, game.starts, self._cubes, failing)
        places: list[int] = []
        extra: list[int] = []
        for at in failing[:count].tolist():
            missing = self._missing(steps[at + FIELDS : at + FIELDS + steps[at + LITERALS]] ^ 1, steps[at + ID])
            steps[at + LITERALS] += len(missing)
            places += [at + FIELDS] * len(missing)
            extra += [literal ^ 1 for literal in missing]
        return np.insert(steps, places, extra) if count else steps

    def _missing(self, cube: Array, step: int) -> list[int]:
        from pysat.solvers import Cadical195

        game = self._game
        true = np.zeros(2 * len(game.numbers), np.bool_)
        true[cube] = True
        free = ~game.universal
        free[cube >> 1] = False
        free[: 1 + (cube >> 1)[game.universal[cube >> 1]].max(initial=0)] = False
        rest = []
        for clause in np.flatnonzero(sums(true[game.literals], game.starts) == 0):
            literals = game.literals[game.starts[clause] : game.starts[clause + 1]]
            rest.append([-(x >> 1) if x & 1 else x >> 1 for x in literals[free[literals >> 1]].tolist()])
        with Cadical195(bootstrap_with=filter(None, rest)) as solver:
            if not all(rest) or not solver.solve():
                raise InvalidError(f"step {step} is a leaf, but its cube does not satisfy the matrix")
            useful = set(itertools.chain.from_iterable(rest))
            return [2 * abs(x) + (x < 0) for x in solver.get_model() if x in useful]


@Kernel
def _find_failing(steps: Array, literals: Array, starts: Array, cubes: Array, failing: Array) -> int:
    at = count = pending = 0
    while at < len(steps):
        end = at + FIELDS + steps[at + LITERALS]
        if steps[at + ANTECEDENTS] == 0:
            for literal in steps[at + FIELDS : end]:
                cubes[literal ^ 1] |= 1 << pending
            failing[count + pending] = at
            pending += 1
        at = end + steps[at + ANTECEDENTS]
        if pending == CUBES_AT_ONCE or (pending and at == len(steps)):
            bits, first = failing_cubes(literals, starts, cubes, pending), count
            for slot in range(pending):
                if bits >> slot & 1:
                    failing[count] = failing[first + slot]
                    count += 1
            pending = 0
    return count


def clause_table(game: Game, winners: Array) -> Array:
    """A hash table of the matrix, for `find_clause`: rows of a digest and a clause number plus 1."""
    table = np.zeros((2 << len(game.starts).bit_length(), 2), np.int64)
    _fill(table, game.literals, game.starts, winners)
    return table


@helper
def _slot(table: Array, clause: Array, winners: Array) -> tuple[int, int]:
    """The digest depends neither on the order of the literals nor on those that can be reduced."""
    top = digest = 0
    for literal in clause:
        if not winners[literal >> 1]:
            top = max(top, literal)
    for literal in clause:
        if literal <= top:
            digest = (digest + mix(wide(literal))) & (2**62 - 1)
    slot = digest >> 30 & (len(table) - 1)
    while table[slot, 1] and table[slot, 0] != digest:
        slot = (slot + 1) & (len(table) - 1)
    return slot, digest


@Kernel
def _fill(table: Array, literals: Array, starts: Array, winners: Array) -> None:
    for clause in range(len(starts) - 1):
        slot, digest = _slot(table, literals[starts[clause] : starts[clause + 1]], winners)
        table[slot, 0], table[slot, 1] = digest, clause + 1


@helper
def find_clause(table: Array, leaf: Array, winners: Array) -> int:
    """The one clause of the matrix that can equal the leaf once both are reduced, or -1."""
    return table[_slot(table, leaf, winners)[0], 1] - 1
