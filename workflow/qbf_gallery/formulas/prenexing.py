"""Moving the quantifier gates of a circuit into its prefix.

A gate is copied for each binding of its free names that reaches it and, if it has a quantifier in or below it, for
each polarity. Every copy of a quantifier gate then occurs in one polarity only, so it can be pulled out to any place
after the quantifiers that bind its free names. It gets the outermost such place that follows the file's own prefix.
"""

from collections import defaultdict
from collections.abc import Generator
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.formulas.circuit import Circuit, Gate
from qbf_gallery.formulas.prefix import Prefix
from qbf_gallery.formulas.qcir_syntax import EXISTS, FORALL, OR
from qbf_gallery.formulas.refusal import FormulaError
from qbf_gallery.formulas.rows import Numbers, Starts

SPARE_STEPS = 10_000_000
STEPS_PER_ITEM = 100
_STEPS_PER_COPY = 25

_Request = tuple[int, bool]
"""A literal, and whether it occurs positively."""


def prenex(
    blocks: Prefix, output: int, gates: Numbers, kinds: NDArray[np.uint8], items: Numbers, starts: Starts, largest: int
) -> Circuit:
    """The gates are in the order of definition. A quantifier gate's items are its names and then its literal."""
    flat = items.tolist()
    spans = zip(gates.tolist(), kinds.tolist(), pairwise(starts.tolist()), strict=True)
    definitions = {gate: (kind, flat[start:end]) for gate, kind, (start, end) in spans}
    return _Prenexer(blocks, definitions, largest).circuit(output)


class _Prenexer:
    def __init__(self, blocks: Prefix, definitions: dict[int, tuple[int, list[int]]], largest: int) -> None:
        self.definitions = definitions
        self.largest = largest
        self.steps = SPARE_STEPS + STEPS_PER_ITEM * sum(1 + len(items) for _, items in definitions.values())
        self.prefix: list[tuple[Literal["a", "e"], list[int]]] = [("e", [])]
        self.prefix += [(quantifier, variables.tolist()) for quantifier, variables in blocks]
        self.innermost = len(self.prefix) - 1
        self.taken = {variable for _, variables in self.prefix for variable in variables}
        self.outer = {variable: variable for variable in self.taken}
        self.gates: list[Gate] = []
        self.copies: dict[tuple[int, ...], int] = {}
        self.levels: list[int] = []  # for each copy of a quantifier gate, its block
        self.bindings: list[dict[int, int]] = []  # and the variables that it gives to its names

        # Names that the same gates bind always change their binding together, and are tracked as one group.
        binders = defaultdict(list)
        for gate, (kind, items) in definitions.items():
            for name in set(items[:-1]) if kind >= EXISTS else ():
                binders[name].append(gate)
        groups: dict[tuple[int, ...], int] = {}
        self.group = {name: groups.setdefault(tuple(gates), len(groups)) for name, gates in binders.items()}
        self.scopes = [[-1] for _ in groups]  # for each group, the copies that bind it on the current path
        self.free = {name: frozenset([group]) for name, group in self.group.items()}
        self.quantifying: set[int] = set()
        self._analyse()

    def _spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise FormulaError(
                "past the limit for prenexing: its quantifier gates are shared or nested too intricately"
            )

    def _analyse(self) -> None:
        """Find the groups that are free in each gate, and the gates with a quantifier in or below them."""
        nothing: frozenset[int] = frozenset()
        for gate, (kind, items) in self.definitions.items():
            inputs = [abs(literal) for literal in (items[-1:] if kind >= EXISTS else items)]
            parts = {self.free.get(name, nothing) for name in inputs}
            self._spend(sum(map(len, parts)))
            free = parts.pop() if len(parts) == 1 else nothing.union(*parts)
            self.free[gate] = free - {self.group[name] for name in items[:-1]} if kind >= EXISTS else free
            if kind >= EXISTS or not self.quantifying.isdisjoint(inputs):
                self.quantifying.add(gate)

    def circuit(self, output: int) -> Circuit:
        stack = [self._copy(output, True)]
        result = None
        while stack:  # recursion without Python's limit
            try:
                stack.append(self._copy(*stack[-1].send(result)))  # type: ignore[arg-type]
                result = None
            except StopIteration as finished:
                stack.pop()
                result = finished.value
        assert result is not None
        return Circuit.build(self.prefix, result, self.gates)

    def _number(self, name: int) -> int:
        """The name's own number for its first copy, and a new one for any other."""
        if name in self.taken:
            self.largest += 1
            return self.largest
        self.taken.add(name)
        return name

    def _variable(self, name: int) -> int:
        if name not in self.group:
            return name
        binder = self.scopes[self.group[name]][-1]
        if binder >= 0:
            return self.bindings[binder][name]
        if name not in self.outer:  # used outside the gates that bind it, so it is free
            self.outer[name] = self._number(name)
            self.prefix[0][1].append(self.outer[name])
        return self.outer[name]

    def _copy(self, literal: int, positive: bool) -> Generator[_Request, int, int]:
        name, sign = abs(literal), 1 if literal > 0 else -1
        if name not in self.definitions:
            return sign * self._variable(name)
        positive = positive == (literal > 0)
        binders = [self.scopes[group][-1] for group in self.free[name]]
        key = (name, positive and name in self.quantifying, *binders)
        self._spend(len(binders))
        if key not in self.copies:
            kind, items = self.definitions[name]
            self._spend(_STEPS_PER_COPY + len(items))
            if kind >= EXISTS:
                groups = self._bind(items[:-1], "a" if (kind == FORALL) == positive else "e", binders)
                self.copies[key] = yield items[-1], positive
                for group in groups:
                    self.scopes[group].pop()
            else:
                inputs = []
                for item in items:
                    inputs.append((yield item, positive))
                self.copies[key] = self._number(name)
                self.gates.append((self.copies[key], "or" if kind == OR else "and", inputs))
        return sign * self.copies[key]

    def _bind(self, names: list[int], quantifier: Literal["a", "e"], binders: list[int]) -> set[int]:
        """Put fresh variables for the names into the prefix, and open their scope."""
        level = max((self.levels[binder] for binder in binders if binder >= 0), default=self.innermost)
        level += self.prefix[level][0] != quantifier
        if level == len(self.prefix):
            self.prefix.append((quantifier, []))
        binding = {name: self._number(name) for name in dict.fromkeys(names)}
        self.prefix[level][1].extend(binding.values())
        groups = {self.group[name] for name in names}
        for group in groups:
            self.scopes[group].append(len(self.levels))
        self.levels.append(level)
        self.bindings.append(binding)
        return groups
