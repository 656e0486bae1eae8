"""A prenex circuit of and-gates and or-gates in flat arrays: cleansed QCIR."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from qbf_gallery.formulas import rows
from qbf_gallery.formulas.cnf import Block
from qbf_gallery.formulas.prefix import Prefix, merged, quantified
from qbf_gallery.formulas.rows import Mask, Numbers, Starts

Gate = tuple[int, Literal["and", "or"], Sequence[int]]


@dataclass(frozen=True, eq=False)
class Circuit:
    """Variables and gates share one range of numbers, and every variable is in a block.

    Gate `i` has the number `gates[i]` and the inputs `inputs[starts[i]:starts[i + 1]]`, which are literals of
    variables and of earlier gates. Blocks are as in `Cnf`.
    """

    variables: int
    """No variable or gate has a larger number."""
    blocks: Prefix
    output: int
    """A literal. After reading, it is a gate and not negated."""
    gates: Numbers
    is_or: Mask
    inputs: Numbers
    starts: Starts
    renamed: dict[str, int] = field(default_factory=dict)
    """The number of each variable whose name in the file is not a number."""

    @classmethod
    def build(
        cls, prefix: Iterable[tuple[Literal["a", "e"], Iterable[int]]], output: int, gates: Iterable[Gate]
    ) -> "Circuit":
        """Make a circuit from lists, dropping empty blocks and merging like neighbours."""
        listed = list(gates)
        blocks = merged(Block(quantifier, np.fromiter(variables, np.int32)) for quantifier, variables in prefix)
        numbers = np.array([number for number, _, _ in listed], np.int32)
        return cls(
            int(max(quantified(blocks).max(initial=0), numbers.max(initial=0))),
            blocks,
            output,
            numbers,
            np.array([kind == "or" for _, kind, _ in listed], np.bool_),
            *rows.from_lists([inputs for _, _, inputs in listed]),
        )

    @functools.cached_property
    def names(self) -> dict[str, int]:
        """Each variable's number, by its name in the file and by its name in the cleansed file."""
        return {str(variable): variable for variable in quantified(self.blocks).tolist()} | self.renamed

    def definitions(self) -> list[Gate]:
        """The gates as `build` takes them."""
        flat = self.inputs.tolist()
        spans = pairwise(self.starts.tolist())
        return [
            (number, "or" if is_or else "and", flat[start:end])
            for number, is_or, (start, end) in zip(self.gates.tolist(), self.is_or.tolist(), spans, strict=True)
        ]
