"""CNF□m formulas as nested tuples, and their text."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Literal(NamedTuple):
    """A variable if `box` is 0, and otherwise that box around a clause."""

    box: int
    operand: Any
    """The variable's number, or the clause."""
    positive: bool

    @property
    def atom(self) -> tuple[int, Any]:
        return self[:2]

    def negated(self) -> "Literal":
        return Literal(self.box, self.operand, not self.positive)


Clause = tuple[Literal, ...]
"""A disjunction, sorted so that equal clauses compare equal."""
Formula = tuple[Clause, ...]


def to_intohylo(formula: Formula) -> str:
    def clause(literals: Clause) -> str:
        return f"({' | '.join(map(literal, literals))})"

    def literal(x: Literal) -> str:
        return ("" if x.positive else "~") + (f"[r{x.box}]{clause(x.operand)}" if x.box else f"p{x.operand}")

    return f"begin\n{' & '.join(map(clause, formula))}\nend\n"


def to_lwb(formula: Formula) -> str:
    """The negation, since LWB's provers decide validity. Its syntax has one box only."""

    def literal(x: Literal) -> str:
        atom = f"(box({_nested(x.operand, 'v', literal)}))" if x.box else f"p{x.operand}"
        return atom if x.positive else f"(~{atom})"

    conjunction = _nested(formula, "&", lambda clause: f"({_nested(clause, 'v', literal)})")
    return f"benchmark formulas modal.txt\nbegin\n1: ~({conjunction})\nend\n"


def _nested(operands: tuple[Any, ...], operator: str, text: Callable[[Any], str]) -> str:
    """Join operands two at a time, as a balanced tree so that recursive parsers can read many."""
    if len(operands) == 1:
        return text(operands[0])
    middle = (len(operands) + 1) // 2
    halves = (operands[:middle], operands[middle:])
    return f" {operator} ".join(f"({_nested(h, operator, text)})" if len(h) > 1 else text(h[0]) for h in halves)
