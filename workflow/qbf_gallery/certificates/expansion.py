"""Expanding all universals of a QBF or DQBF, which leaves a propositional formula with the same value. Trusted.

An existential has one copy for each assignment to the universals that it may read. A clause has one copy for each
assignment to the universals that its existentials may read, except those that satisfy it.
"""

import functools
from collections.abc import Iterator

import numpy as np

from qbf_gallery.certificates.kernels import Array
from qbf_gallery.errors import UndecidedError
from qbf_gallery.formulas import prefix, rows
from qbf_gallery.formulas.cnf import Block, Cnf

MOST_LITERALS = 50_000_000


class Expansion:
    """A set of universals is an integer with one bit for each. The formula must have no tautology."""

    def __init__(self, cnf: Cnf) -> None:
        self._cnf = cnf
        self.universals: list[int] = prefix.quantified(cnf.blocks, "a").tolist()
        self._places = {variable: place for place, variable in enumerate(self.universals)}
        self.reads: dict[int, int] = {}
        self.first_copy: dict[int, int] = {}
        """Copy k of an existential has this number plus k. The bits of k are the values of what it reads, in order."""
        self._variables = above = 0
        explicit = cnf.dependencies or {}
        for quantifier, variables in cnf.blocks:
            if quantifier == "a":
                above += len(variables)
                continue
            for variable in variables.tolist():
                if variable in explicit:
                    reads = sum(1 << self._places[universal] for universal in set(explicit[variable].tolist()))
                else:
                    reads = (1 << above) - 1
                self.reads[variable], self.first_copy[variable] = reads, self._variables + 1
                self._variables += 1 << reads.bit_count()
                _check_size(self._variables)
        self.literals = 0 if self.universals else len(cnf.literals)
        for existentials, free, _ in self._clauses() if self.universals else ():
            self.literals += max(len(existentials), 1) << free.bit_count()
            _check_size(self.literals)

    def formula(self) -> Cnf:
        blocks = prefix.merged([Block("e", np.arange(1, self._variables + 1, dtype=np.int32))])
        if not self.universals:
            numbers = np.zeros(self._cnf.variables + 1, np.int32)
            numbers[list(self.first_copy)] = list(self.first_copy.values())
            return Cnf(self._variables, blocks, rows.renamed(self._cnf.literals, numbers), self._cnf.starts)
        offsets = functools.cache(_offsets)
        literals, sizes = [], []
        for existentials, free, true in self._clauses():
            copies = np.empty((1 << free.bit_count(), len(existentials)), np.int32)
            for place, literal in enumerate(existentials):
                reads = self.reads[abs(literal)]
                numbers = self.first_copy[abs(literal)] + offsets(reads, free, true & reads)
                copies[:, place] = numbers if literal > 0 else -numbers
            literals.append(copies.ravel())
            sizes.append(np.full(len(copies), len(existentials), np.int32))
        return Cnf(self._variables, blocks, rows.joined(literals), rows.starts_of(rows.joined(sizes)))

    def _clauses(self) -> Iterator[tuple[list[int], int, int]]:
        """Each clause's existential literals, the universals that vary among its copies, and those that are true."""
        for clause in self._cnf.clauses():
            existentials, read, fixed, true = [], 0, 0, 0
            for literal in clause:
                if abs(literal) in self._places:
                    fixed |= 1 << self._places[abs(literal)]
                    true |= (literal < 0) << self._places[abs(literal)]
                else:
                    existentials.append(literal)
                    read |= self.reads[abs(literal)]
            yield existentials, read & ~fixed, true


def members(universals: int) -> Iterator[int]:
    """The bits of a set, lowest first."""
    while universals:
        lowest = universals & -universals
        yield lowest
        universals ^= lowest


def _offsets(reads: int, free: int, true: int) -> Array:
    """Which copy of an existential belongs to each assignment to the free universals."""
    weights = {bit: 1 << rank for rank, bit in enumerate(members(reads))}
    offsets = np.array([sum(weights[bit] for bit in members(true))], np.int32)
    for bit in members(free):
        offsets = np.concatenate([offsets, offsets + weights.get(bit, 0)])
    return offsets


def _check_size(size: int) -> None:
    if size > MOST_LITERALS:
        raise UndecidedError(f"the expansion would have more than {MOST_LITERALS:,} literals or variables")
