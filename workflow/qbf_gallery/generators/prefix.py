"""Quantifier prefixes as generators write them."""

from collections.abc import Iterable
from typing import Literal

from qbf_gallery.formulas.cnf import Cnf

Prefix = list[tuple[Literal["a", "e"], Iterable[int]]]


def over_used_variables(prefix: Prefix, clauses: list[list[int]]) -> Cnf:
    """The formula without variables that no clause holds, which QDIMACS does not allow in a prefix."""
    used = {abs(literal) for clause in clauses for literal in clause}
    return Cnf.build([(quantifier, filter(used.__contains__, block)) for quantifier, block in prefix], clauses)
