"""Quantifier prefixes, as all three formats have them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import numpy as np

from qbf_gallery.formulas.cnf import Block
from qbf_gallery.formulas.refusal import FormulaError
from qbf_gallery.formulas.rows import Mask, Numbers, joined

Prefix = tuple[Block, ...]


def merged(blocks: Iterable[Block]) -> Prefix:
    """The prefix without empty blocks, and with like neighbours joined."""
    groups = groupby((block for block in blocks if len(block.variables)), lambda block: block.quantifier)
    return tuple(Block(quantifier, joined([block.variables for block in group])) for quantifier, group in groups)


def restricted(blocks: Iterable[Block], wanted: Mask) -> Prefix:
    return merged(Block(quantifier, variables[wanted[variables]]) for quantifier, variables in blocks)


def quantified(blocks: Iterable[Block], quantifiers: str = "ae") -> Numbers:
    return joined([block.variables for block in blocks if block.quantifier in quantifiers])


def repeated(variables: Numbers) -> Numbers:
    ordered = np.sort(variables)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def distinct(variables: Numbers) -> Numbers:
    """The first occurrence of each variable, in order."""
    return variables[np.sort(np.unique(variables, return_index=True)[1])]


def declared(lines: Sequence[Block], repairs: list[str], name_of: Callable[[int], str] = str) -> Prefix:
    """The prefix that a file's lines declare. A variable may be repeated within a block, where that is harmless."""
    if any(not len(line.variables) for line in lines):
        repairs.append("empty quantifier block")
    blocks = merged(lines)
    if len(repeated(quantified(blocks))):
        repairs.append("variable repeated in its block")
        blocks = tuple(Block(quantifier, distinct(variables)) for quantifier, variables in blocks)
        for variable in repeated(quantified(blocks))[:1].tolist():
            first, second, *_ = (place for place, line in enumerate(lines, 1) if variable in line.variables)
            raise FormulaError(
                f"variable {name_of(variable)} is quantified twice, in blocks {first} and {second} of the prefix"
            )
    return blocks
