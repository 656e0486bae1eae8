"""From satisfiability in K_m to QBF.

A satisfiable formula has a tree model, whose branches can be checked one at a time. The existential player describes
one world per level, and the universal player picks the diamond to follow. A subformula's variable implies the
subformula and not the other way round, so a level that no diamond reaches can set all of them to false.
"""

from collections.abc import Hashable, Iterator
from itertools import count

from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.generators.modal.formula import Clause, Formula, Literal
from qbf_gallery.generators.prefix import Prefix, over_used_variables


class _World:
    """The variables of one level. Equal subformulas share theirs."""

    def __init__(self, fresh: Iterator[int], clauses: list[list[int]]) -> None:
        self.fresh, self.clauses = fresh, clauses
        self.numbers: dict[Hashable, int] = {}
        self.modal: dict[Literal, int] = {}

    def variable(self, key: Hashable) -> int:
        if key not in self.numbers:
            self.numbers[key] = next(self.fresh)
        return self.numbers[key]

    def literal(self, x: Literal) -> int:
        if not x.box:
            return self.variable(x.operand) * (1 if x.positive else -1)
        return self.modal.setdefault(x, self.variable(x))

    def clause(self, clause: Clause, holds: bool) -> int:
        """A literal that implies the clause, or its negation."""
        if len(clause) == 1:
            return self.literal(clause[0] if holds else clause[0].negated())
        known = (clause, holds) in self.numbers
        y = self.variable((clause, holds))
        if not known:
            parts = dict.fromkeys(self.literal(x if holds else x.negated()) for x in clause)
            if not holds:
                self.clauses += [[-y, part] for part in parts]
            elif not any(-part in parts for part in parts):
                self.clauses.append([-y, *parts])
        return y


def to_qbf(formula: Formula) -> Cnf:
    """A QBF with at most 2d + 1 blocks that is true exactly if the formula is satisfiable."""
    fresh = count(1)
    clauses: list[list[int]] = []
    world = _World(fresh, clauses)
    root = world.variable("root")
    clauses.append([root])
    for clause in formula:
        clauses.append([-root, world.clause(clause, True)])
    prefix: Prefix = [("e", list(world.numbers.values()))]
    while diamonds := [(x, y) for x, y in world.modal.items() if not x.positive]:
        bits = [next(fresh) for _ in range((len(diamonds) - 1).bit_length())]
        successor = _World(fresh, clauses)
        steps: dict[int, int] = {}
        for number, (x, y) in enumerate(diamonds):
            another = [-bit if number >> place & 1 else bit for place, bit in enumerate(bits)]
            clauses.append([*another, -y, successor.clause(x.operand, False)])
            steps[x.box] = successor.variable(("step", x.box))
            clauses.append([*another, -y, steps[x.box]])
        for x, y in world.modal.items():
            if x.positive and x.box in steps:
                clauses.append([-steps[x.box], -y, successor.clause(x.operand, True)])
        world = successor
        prefix += [("a", bits), ("e", list(world.numbers.values()))]
    return over_used_variables(prefix, clauses)
