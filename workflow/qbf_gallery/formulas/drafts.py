"""A formula as a file has it, in plain lists. Unlike `Cnf` and `Circuit`, it can hold what reading would repair."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal, NamedTuple

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf


class Line(NamedTuple):
    """A line of the prefix."""

    letter: str
    """`a`, `e`, `f` for QCIR's `free`, or `d` for a variable followed by its dependencies."""
    variables: list[int]


class Gate(NamedTuple):
    name: int
    kind: str
    """and, or, xor or ite."""


@dataclass(frozen=True)
class Draft:
    format: str
    prefix: list[Line]
    rows: list[list[int]]
    """The clauses, or the inputs of each gate."""
    gates: list[Gate] = field(default_factory=list)
    """Each comes after its inputs."""
    output: int = 0
    layout: frozenset[str] = frozenset()
    """The oddities that concern only the text. `oddities.written` applies them."""

    @classmethod
    def of(cls, formula: Cnf | Circuit) -> "Draft":
        prefix = [Line(quantifier, variables.tolist()) for quantifier, variables in formula.blocks]
        if isinstance(formula, Circuit):
            definitions = formula.definitions()
            gates = [Gate(name, kind) for name, kind, _ in definitions]
            return cls("qcir", prefix, [list(inputs) for _, _, inputs in definitions], gates, formula.output)
        explicit = formula.dependencies
        if explicit is None:
            return cls("qdimacs", prefix, formula.clauses())
        prefix = [Line(letter, [v for v in variables if v not in explicit]) for letter, variables in prefix]
        prefix += [Line("d", [variable, *reads.tolist()]) for variable, reads in explicit.items()]
        return cls("dqdimacs", [line for line in prefix if line.variables], formula.clauses())

    @classmethod
    def of_dimacs(cls, text: bytes, format: str) -> "Draft":
        """The lines and clauses of a file that `reading.parse` accepts, with nothing repaired but the layout."""
        body = re.split(rb"p\s+cnf\s+\d+\s+\d+[ \t]*(?:[\r\n]|\Z)", text.lower())[-1]
        prefix, rows, letter, numbers = [], [], "", list[int]()
        for word in re.sub(rb"c[^\r\n]*", b"", body).partition(b"%")[0].split():
            if word.isalpha():
                letter = word.decode()
            elif number := int(word):
                numbers.append(number)
            else:
                if letter:
                    prefix.append(Line(letter, numbers))
                else:
                    rows.append(numbers)
                letter, numbers = "", []
        return cls(format, prefix, rows)

    def declared(self) -> list[int]:
        """The variables of the prefix, from the outside in."""
        return [v for letter, variables in self.prefix for v in (variables[:1] if letter == "d" else variables)]

    def used(self) -> set[int]:
        """The variables and gates that occur in a row."""
        return set(map(abs, set(chain.from_iterable(self.rows))))

    def free(self) -> list[int]:
        """The variables that the prefix lacks."""
        return sorted(self.used().difference(self.declared(), (gate.name for gate in self.gates)))

    def names(self) -> set[int]:
        """All variables and gates."""
        return self.used().union(self.declared(), (gate.name for gate in self.gates))

    def variable_count(self) -> int:
        return len(self.names()) - len(self.gates)

    def literal_count(self) -> int:
        return sum(map(len, self.rows))

    def with_literals(self, literals: Mapping[int, int]) -> "Draft":
        """With the given literal in place of each of these variables, in the rows only."""
        both = {**literals, **{-variable: -literal for variable, literal in literals.items()}}
        return replace(self, rows=[[both.get(literal, literal) for literal in row] for row in self.rows])

    def renamed(self, literals: Mapping[int, int]) -> "Draft":
        """Every name gets a new one. A variable, but no gate, may also change its sign."""
        return replace(
            self.with_literals(literals),
            prefix=[Line(letter, [abs(literals[v]) for v in variables]) for letter, variables in self.prefix],
            gates=[Gate(literals[name], kind) for name, kind in self.gates],
            output=-literals[-self.output] if self.output < 0 else literals.get(self.output, 0),
        )

    def renumbered(self) -> "Draft":
        """With the names 1, 2, 3 and so on, in the order of their present numbers."""
        return self.renamed({name: number for number, name in enumerate(sorted(self.names()), 1)})

    def blocks(self) -> list[tuple[Literal["a", "e"], list[int]]]:
        """The prefix of a QBF, with its free variables outermost. Like neighbours are merged, and none is empty."""
        blocks: list[tuple[Literal["a", "e"], list[int]]] = []
        for letter, variables in (Line("e", self.free()), *self.prefix):
            quantifier: Literal["a", "e"] = "a" if letter == "a" else "e"
            if blocks and blocks[-1][0] == quantifier:
                blocks[-1][1].extend(variables)
            elif variables:
                blocks.append((quantifier, list(variables)))
        return [(quantifier, list(dict.fromkeys(variables))) for quantifier, variables in blocks]

    def plain_text(self) -> str:
        """The file in the usual layout."""
        largest = max(self.names(), default=0)
        if self.format != "qcir":
            lines = [f"p cnf {largest} {len(self.rows)}"]
            lines += [" ".join([letter, *map(str, variables), "0"]) for letter, variables in self.prefix]
            lines += [" ".join([*map(str, row), "0"]) for row in self.rows]
            return "\n".join(lines) + "\n"
        # A number in the header announces the cleansed form, which has only these two kinds of gate.
        is_cleansed = all(gate.kind in ("and", "or") for gate in self.gates)
        keywords = {"a": "forall", "e": "exists", "f": "free"}
        lines = [f"#QCIR-G14 {largest}" if is_cleansed else "#QCIR-G14"]
        lines += [f"{keywords[letter]}({', '.join(map(str, variables))})" for letter, variables in self.prefix]
        lines.append(f"output({self.output})")
        for (name, kind), row in zip(self.gates, self.rows, strict=True):
            lines.append(f"{name} = {kind}({', '.join(map(str, row))})")
        return "\n".join(lines) + "\n"
