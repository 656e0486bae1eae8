"""A prenex CNF formula in flat arrays: QDIMACS, or DQDIMACS if it has dependency sets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Block(NamedTuple):
    quantifier: Literal["a", "e"]
    variables: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Cnf:
    """Variables keep the numbers of the file, and every variable of the matrix is in a block.

    Blocks run from the outermost inwards; none is empty, and neighbours differ in their quantifier.
    Clause `i` is `literals[starts[i]:starts[i + 1]]`.
    """

    variables: int
    """No variable has a larger number."""
    blocks: tuple[Block, ...]
    literals: NDArray[np.int32]
    starts: NDArray[np.int64]
    dependencies: dict[int, NDArray[np.int32]] | None = None
    """For DQDIMACS, the universals that each `d` line gives its variable. Other existentials read those above them."""

    @classmethod
    def build(
        cls,
        prefix: Iterable[tuple[Literal["a", "e"], Iterable[int]]],
        clauses: Sequence[Sequence[int]],
        dependencies: dict[int, Sequence[int]] | None = None,
    ) -> "Cnf":
        """Make a formula from lists, dropping empty blocks and merging like neighbours."""
        merged: list[tuple[Literal["a", "e"], list[int]]] = []
        for quantifier, variables in prefix:
            names = list(variables)
            if merged and merged[-1][0] == quantifier:
                merged[-1][1].extend(names)
            elif names:
                merged.append((quantifier, names))
        starts = np.zeros(len(clauses) + 1, np.int64)
        np.cumsum([len(clause) for clause in clauses], out=starts[1:])
        return cls(
            max((max(names) for _, names in merged), default=0),
            tuple(Block(quantifier, np.array(names, np.int32)) for quantifier, names in merged),
            np.fromiter(chain.from_iterable(clauses), np.int32, starts[-1]),
            starts,
            None if dependencies is None else {v: np.array(d, np.int32) for v, d in dependencies.items()},
        )

    def clauses(self) -> list[list[int]]:
        flat = self.literals.tolist()
        return [flat[start:end] for start, end in pairwise(self.starts.tolist())]
