"""The parameters of the modal generator, the distributions that they stand for, and which of them are possible."""

import math
import re
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from qbf_gallery.errors import InputError
from qbf_gallery.generators.parameters import Parameters, listed, lower_case

LONGEST_CLAUSE = 100
MOST_LITERALS = 2_000_000
_PLENTY = 10**9  # the number of clauses is doubly exponential in the depth, so counting stops here

Shapes = dict[tuple[int, int], Fraction]
"""The probability of each pair of a clause's length and its number of variables."""


def _number(value: Any) -> Fraction:
    if not re.fullmatch(r"\d{1,15}(\.\d{0,20}|/[1-9]\d{0,15})?|\.\d{1,20}", text := str(value).strip()):
        raise ValueError(f"should hold numbers from 0 up, such as 2.5 or 1/3, not {text:.30}")
    return Fraction(text)


def _number_or_lists(depth: int, example: str) -> BeforeValidator:
    def lists(value: Any, depth: int) -> Any:
        if isinstance(value, list | tuple) != (depth > 0):
            raise ValueError(f"should be a number, or lists nested as in {example}")
        return tuple(lists(item, depth - 1) for item in value) if depth else _number(value)

    def parse(value: Any) -> Any:
        value = listed(value)
        return lists(value, depth) if value and not isinstance(value, str | float | int) else _number(value)

    return BeforeValidator(parse)


def _around(mean: Fraction) -> dict[int, Fraction]:
    """The distribution on the two nearest whole numbers that has this mean."""
    below = math.floor(mean)
    return {n: share for n, share in ((below, below + 1 - mean), (below + 1, mean - below)) if share}


def _normalised(weights: tuple[Fraction, ...], first: int, what: str) -> dict[int, Fraction]:
    if not (total := sum(weights)):
        raise InputError(f"{what} has no weight above 0")
    return {n: weight / total for n, weight in enumerate(weights, first) if weight}


class ModalParameters(Parameters, frozen=True):
    symbols: ClassVar = {"d": "depth", "m": "boxes", "n": "variables", "c": "length", "p": "propositional"}

    depth: int = Field(2, ge=0, le=50, description="d: the most boxes around a clause")
    boxes: int = Field(1, ge=1, le=1_000, description="m: the number of different boxes")
    variables: int = Field(4, ge=1, le=100_000, description="N: the number of variables")
    length: Annotated[Any, _number_or_lists(2, "[[1,8,1]]")] = Field(
        Fraction(3), description="C: the mean length of a clause, or weights by level and length"
    )
    propositional: Annotated[Any, _number_or_lists(3, "[[[1,0],[0,3,0]]]")] = Field(
        Fraction(1, 2), description="p: the share of variables in a clause, or weights by level, length and number"
    )
    method: Annotated[Literal["new", "old", "earliest"], BeforeValidator(lower_case)] = Field(
        "new", description="new, old (each atom is a variable with probability p) or earliest (old, with repeats)"
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        length, share = self.length, self.propositional
        if isinstance(length, Fraction) and not 1 <= length <= LONGEST_CLAUSE:
            raise InputError(f"length must be between 1 and {LONGEST_CLAUSE}, not {float(length):g}")
        if isinstance(length, tuple) and max(map(len, length)) > LONGEST_CLAUSE:
            raise InputError(f"length lists weights for clauses longer than the limit of {LONGEST_CLAUSE}")
        if isinstance(share, Fraction) and share > 1:
            raise InputError(f"propositional must be between 0 and 1, not {float(share):g}")
        if self.method != "new" and (isinstance(length, tuple) or isinstance(share, tuple) or length.denominator > 1):
            raise InputError(f"the {self.method} method needs a whole number as length and a number as propositional")
        return self

    @cached_property
    def levels(self) -> list[Shapes]:
        """The shapes of clauses at each level that can occur, from the top."""
        levels: list[Shapes] = []
        while not levels or any(variables < length for length, variables in levels[-1]):
            level = len(levels)
            levels.append(
                {
                    (length, variables): share * part
                    for length, share in self._lengths(level).items()
                    for variables, part in self._variables(level, length).items()
                }
            )
        return levels

    def _lengths(self, level: int) -> dict[int, Fraction]:
        if isinstance(self.length, Fraction):
            return _around(self.length)
        return _normalised(self.length[min(level, len(self.length) - 1)], 1, f"length at level {level}")

    def _variables(self, level: int, length: int) -> dict[int, Fraction]:
        p = self.propositional
        if level == self.depth:
            return {length: Fraction(1)}
        if self.method != "new":
            binomial = tuple(math.comb(length, j) * p**j * (1 - p) ** (length - j) for j in range(length + 1))
            return _normalised(binomial, 0, "propositional")
        if isinstance(p, Fraction):
            return _around(p * length)
        by_length, what = p[min(level, len(p) - 1)], f"propositional for length {length} at level {level}"
        weights = by_length[length - 1] if length <= len(by_length) else ()
        if len(weights) != length + 1:
            raise InputError(f"{what} needs {length + 1} weights, for 0 to {length} variables, not {len(weights)}")
        return _normalised(weights, 0, what)

    def distinct_clauses(self) -> int:
        """How many top-level clauses without a repeated atom there are. A shape that has none is refused."""
        clauses = 0
        for level, shapes in reversed(list(enumerate(self.levels))):
            atoms = self.boxes * clauses
            ways = {(k, p): math.comb(self.variables, p) * math.comb(atoms, k - p) * 2**k for k, p in shapes}
            impossible = [shape for shape, number in ways.items() if not number]
            # The old method draws the kind of an atom again, so one possible shape is enough for it.
            if impossible and (self.method == "new" or len(impossible) == len(ways)):
                length, variables = impossible[-1]
                needs = (
                    f"{variables} different variables, and there are {self.variables}"
                    if variables > self.variables
                    else f"{length - variables} different modal atoms, and there are {atoms}"
                )
                raise InputError(f"a clause of length {length} at level {level} needs {needs}")
            clauses = min(sum(ways.values()), _PLENTY)
        return clauses

    @cached_property
    def literals_per_clause(self) -> float:
        """The mean for a top-level clause, counting those inside its boxes."""
        mean = 0.0
        for shapes in reversed(self.levels):
            mean = sum(float(share) * (k + (k - p) * mean) for (k, p), share in shapes.items())
        return mean

    def identity(self) -> str:
        levels = [[(*shape, str(share)) for shape, share in sorted(shapes.items())] for shapes in self.levels]
        return repr((self.method, self.boxes, self.variables, levels))

    def check_sizes(self, smallest: int, largest: int) -> None:
        if self.method != "earliest" and largest > (distinct := self.distinct_clauses()):
            raise InputError(f"{largest} clauses are asked for, but only {distinct} different ones exist")
        if (total := largest * self.literals_per_clause) > MOST_LITERALS:
            raise InputError(f"{largest} clauses would hold about {total:.3g} literals; the limit is {MOST_LITERALS:,}")
