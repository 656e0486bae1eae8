"""A small QBF solver by clausal abstraction, which saves starting a second program for each formula.

Each block has a SAT solver that proposes its player's move. When a move loses, the blocks below name the clauses that
are to blame, and the player must in future treat one of them otherwise.
A set of clauses is an integer with a bit for each.
"""

from collections.abc import Iterator, Sequence

from pysat.solvers import Minisat22

_CONFLICTS = 2000


class _OutOfRounds(Exception):
    pass


def _members(clauses: int) -> Iterator[int]:
    return (place for place, bit in enumerate(bin(clauses)[:1:-1]) if bit == "1")


class _Player:
    """Its solver has the block's variables, and two more for each clause that it has been told of.

    The existential player wants clauses satisfied, and the universal player wants them left open. `goal` says that this
    is so after the move, and `goal + 1` that the moves above have done the opposite.
    """

    def __init__(self, quantifier: str, variables: Sequence[int]) -> None:
        self.is_existential = quantifier == "e"
        self.numbers = {variable: number for number, variable in enumerate(variables, 1)}
        self.literals: dict[int, list[int]] = {}
        """What each clause has of this block, in the solver's numbers."""
        self.satisfies: dict[int, int] = {}
        """The clauses of each of those literals."""
        self._solver = Minisat22()
        self._goals: dict[int, int] = {}
        self._clause_of: dict[int, int] = {}
        self._known = 0

    def add(self, clause: int, literal: int) -> None:
        own = self.numbers[literal] if literal > 0 else -self.numbers[-literal]
        self.literals.setdefault(clause, []).append(own)
        self.satisfies[own] = self.satisfies.get(own, 0) | 1 << clause

    def require_one_of(self, clauses: int) -> None:
        self._solver.add_clause([self._goals.get(clause) or self._new_goal(clause) for clause in _members(clauses)])

    def _new_goal(self, clause: int) -> int:
        goal = self._goals[clause] = len(self.numbers) + 1 + 2 * len(self._goals)
        self._clause_of[goal + 1] = clause
        self._known |= 1 << clause
        literals = self.literals.get(clause, [])
        if self.is_existential:
            self._solver.add_clause([-goal, -(goal + 1), *literals])
        else:
            for literal in (goal + 1, *literals):
                self._solver.add_clause([-goal, -literal])
        return goal

    def move(self, satisfied: int) -> tuple[bool, int]:
        """If there is a move, the clauses that it satisfies. If not, those whose state above leaves none."""
        harder = self._known & (~satisfied if self.is_existential else satisfied)
        self._solver.conf_budget(_CONFLICTS)
        assumptions = [self._goals[clause] + 1 for clause in _members(harder)]
        # Without `expect_interrupt`, PySAT would turn a Ctrl-C into an error of its own.
        found = self._solver.solve_limited(assumptions, expect_interrupt=True)
        if found is None:
            raise _OutOfRounds
        clauses = 0
        if not found:
            for assumption in self._solver.get_core() or ():
                clauses |= 1 << self._clause_of[assumption]
            return False, clauses
        model = self._solver.get_model()
        for number in range(1, len(self.numbers) + 1):
            clauses |= self.satisfies.get(model[number - 1] if number <= len(model) else -number, 0)
        return True, clauses


class Abstraction:
    def __init__(self, blocks: Sequence[tuple[str, list[int]]], clauses: Sequence[list[int]]) -> None:
        """The blocks hold every variable, and no clause is a tautology."""
        self._players = [_Player(*block) for block in (("e", []), *blocks)]
        self._due = [0] * len(self._players)
        """For each block, the clauses that have no existential below it, so that its move must leave them satisfied."""
        self._rounds = 0
        levels = {variable: level for level, player in enumerate(self._players) for variable in player.numbers}
        for clause, literals in enumerate(clauses):
            last = 0
            for literal in literals:
                level = levels[abs(literal)]
                self._players[level].add(clause, literal)
                if level > last and self._players[level].is_existential:
                    last = level
            self._due[last] |= 1 << clause
            self._players[last].require_one_of(1 << clause)

    def solve(self, rounds: int) -> bool | None:
        """Whether the formula is true, or None if that takes more moves than `rounds`."""
        self._rounds = rounds
        try:
            return self._play(0, 0)[0]
        except _OutOfRounds:
            return None

    def _play(self, level: int, satisfied: int) -> tuple[bool, int]:
        """The value from this block on, and the clauses that it needs satisfied (true) or open (false) above."""
        if level == len(self._players):
            return True, 0
        player = self._players[level]
        while self._rounds > 0:
            self._rounds -= 1
            found, clauses = player.move(satisfied)
            if not found:
                return not player.is_existential, clauses
            is_true, reason = self._play(level + 1, satisfied | clauses)
            if is_true and player.is_existential:
                return True, (reason | self._due[level]) & ~clauses
            if not is_true and not player.is_existential:
                return False, reason
            player.require_one_of(reason)
        raise _OutOfRounds
