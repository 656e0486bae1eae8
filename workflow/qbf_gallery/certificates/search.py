"""Asking a SAT solver for a play that beats a certificate. Trusted where there are no hints, or they fail."""

import itertools
import time

import numpy as np

from qbf_gallery.certificates.game import Subject
from qbf_gallery.certificates.kernels import Array
from qbf_gallery.errors import UndecidedError

_CONFLICTS_BETWEEN_LOOKS = 5_000
_GATES_BETWEEN_LOOKS = 1 << 15


def in_time(deadline: float) -> bool:
    if time.monotonic() >= deadline:
        raise UndecidedError("out of time")
    return True


def winning_play(subject: Subject, skolem: bool, operands: Array, values: Array, deadline: float) -> Array | None:
    """Values of the loser's variables for which the matrix is false (Skolem) or true (Herbrand), if there are any."""
    from pysat.solvers import Cadical195

    game = subject.game
    flat = _dimacs(values[game.literals >> 1] ^ (game.literals & 1)).tolist()
    clauses = [flat[start:end] for start, end in itertools.pairwise(game.starts.tolist())]
    attempts: list[list[int]]
    if not skolem:
        facts, attempts = clauses, [[]]
    else:
        # A clause with the literal -1, which is the constant true, cannot fail.
        goals = 1 if subject.is_circuit else len(clauses)
        facts, attempts = clauses[goals:], [[-x for x in clause] for clause in clauses[:goals] if -1 not in clause]
    with Cadical195() as solver:
        solver.add_clause([-1])
        gates = np.flatnonzero(operands[:, 0] >= 0)
        for at in range(0, len(gates), _GATES_BETWEEN_LOOKS):
            in_time(deadline)
            block = gates[at : at + _GATES_BETWEEN_LOOKS]
            for gate, a, b in zip((block + 1).tolist(), *_dimacs(operands[block].T).tolist(), strict=True):
                solver.add_clause([-gate, a])
                solver.add_clause([-gate, b])
                solver.add_clause([gate, -a, -b])
        for clause in facts:
            solver.add_clause(clause or [1])
        for assumptions in attempts:
            found = None
            while found is None and in_time(deadline):
                solver.conf_budget(_CONFLICTS_BETWEEN_LOOKS)
                found = solver.solve_limited(assumptions)
            if found:
                model = np.array(solver.get_model())
                return np.isin(_dimacs(values), model)
    return None


def _dimacs(literals: Array) -> Array:
    """Node n is variable n + 1."""
    return ((literals >> 1) + 1) * (1 - 2 * (literals & 1))
