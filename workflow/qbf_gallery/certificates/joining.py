"""Turning a bundle into functions of the original formula. Nothing here is trusted: the result is validated.

The steps are undone from the last to the first. For QRAT this follows Fazekas, Heule, Seidl and Biere (TAP 2017).
"""

import io
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from qbf_gallery.certificates import aiger, moves, qrat, writing
from qbf_gallery.certificates.bundles import Bundle, Rule
from qbf_gallery.certificates.evidence import after, clauses_of
from qbf_gallery.certificates.expansion import Expansion, members
from qbf_gallery.certificates.game import Subject
from qbf_gallery.certificates.kernels import Array
from qbf_gallery.formulas import prefix
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf

_FALSE, _TRUE = 0, 1

Functions = dict[int, int]
"""The AIGER literal of each of the winner's variables. One that is missing is false."""


class _Gates:
    """An and-inverter graph in which equal gates are shared."""

    def __init__(self, inputs: list[int]) -> None:
        self.inputs = {variable: 2 * place for place, variable in enumerate(inputs, 1)}
        self._known: dict[tuple[int, int], int] = {}

    def both(self, a: int, b: int) -> int:
        a, b = max(a, b), min(a, b)
        if b == _FALSE or a == b ^ 1:
            return _FALSE
        if b in (_TRUE, a):
            return a
        return self._known.setdefault((a, b), 2 * (len(self.inputs) + len(self._known) + 1))

    def all_of(self, literals: Iterable[int]) -> int:
        result = _TRUE
        for literal in sorted(literals):
            result = self.both(result, literal)
        return result

    def choice(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        return self.both(self.both(condition, then) ^ 1, self.both(condition ^ 1, otherwise) ^ 1) ^ 1

    def needed(self, outputs: list[int]) -> Array:
        """The gates that the outputs reach, and then one of its own for each output."""
        first = len(self.inputs) + 1
        gates = [*self._known, *((literal, literal) for literal in outputs)]
        wanted = [True] * first + [False] * len(self._known) + [True] * len(outputs)
        for node in reversed(range(first, len(wanted))):
            if wanted[node]:
                a, b = gates[node - first]
                wanted[a >> 1] = wanted[b >> 1] = True
        places = np.cumsum(wanted, dtype=np.int32) - 1
        kept = np.array(gates, np.int32).reshape(-1, 2)[np.array(wanted[first:], np.bool_)]
        return 2 * places[kept >> 1] + (kept & 1)


def join(formula: Cnf | Circuit, bundle: Bundle, binary: bool) -> bytes:
    """An AIGER certificate. For a false formula, QRAT and expansion give no functions, so it may well be invalid."""
    subject, skolem = Subject.of(formula), bundle.proves == "sat"
    inputs, outputs = writing.ends(subject, skolem)
    gates = _Gates(subject.game.numbers[inputs].tolist())
    formulas = [clauses_of(formula)]
    replays: dict[int, qrat.Replay] = {}
    for number, step in enumerate(bundle.steps):
        if step.rule == Rule.QRAT:
            replays[number] = qrat.replay(formulas[-1], step.data, "the proof", "sat" if skolem else None)
            formulas.append(clauses_of(replays[number].remains))
        elif step.rule != Rule.FUNCTIONS:
            formulas.append(clauses_of(after(formulas[-1], step, bundle.proves, "the bundle")))
    functions: Functions = {}
    for number, step in reversed(list(enumerate(bundle.steps))):
        if step.rule == Rule.FUNCTIONS:
            functions = _copied(gates, aiger.parse(step.data, "the functions"))
        elif step.rule == Rule.MOVE:
            functions |= {abs(literal): int(literal > 0) for literal in moves.from_text(step.data, "the move")}
        elif step.rule == Rule.QRAT and skolem:
            _undo_deletions(gates, replays[number].database, functions)
        elif skolem:
            functions = _from_copies(gates, Expansion(formulas[number]), functions)
        own = prefix.quantified(formulas[number].blocks, "e" if skolem else "a").tolist()
        functions = {variable: functions[variable] for variable in own if variable in functions}
    table = gates.needed([functions.get(variable, _FALSE) for variable in subject.game.numbers[outputs].tolist()])
    end = len(inputs) + 1 + len(table)
    file = io.BytesIO()
    writing.write_gates(file, subject, skolem, table, 2 * np.arange(end - len(outputs), end), binary)
    return file.getvalue()


def _copied(gates: _Gates, graph: aiger.Aiger) -> Functions:
    nodes = [_FALSE, *(gates.inputs.get(int(name), _FALSE) for name in graph.input_names)]
    for a, b in graph.gates.tolist():
        nodes.append(gates.both(nodes[a >> 1] ^ (a & 1), nodes[b >> 1] ^ (b & 1)))
    named = zip(graph.output_names, graph.outputs.tolist(), strict=True)
    return {int(name): nodes[literal >> 1] ^ (literal & 1) for name, literal in named if name != "result"}


def _from_copies(gates: _Gates, expansion: Expansion, copies: Functions) -> Functions:
    """The copies of an existential are its truth table."""
    functions = {}
    for variable, reads in expansion.reads.items():
        first = expansion.first_copy[variable]
        table = [copies.get(copy, _FALSE) for copy in range(first, first + (1 << reads.bit_count()))]
        for bit in members(reads):
            condition = gates.inputs[expansion.universals[bit.bit_length() - 1]]
            table = [gates.choice(condition, table[at + 1], table[at]) for at in range(0, len(table), 2)]
        functions[variable] = table[0]
    return functions


def _undo_deletions(gates: _Gates, database: qrat.Database, functions: Functions) -> None:
    """Make the pivot of each deleted clause true wherever that clause needs it, from the last deletion backwards."""
    table, levels = database.rows, database.levels.tolist()
    literals, starts, sizes = database.literals, table[:, qrat.START].tolist(), table[:, qrat.SIZE].tolist()
    added_rows = np.flatnonzero(table[:, qrat.UNTIL])
    removed_at = added_rows[np.argsort(table[added_rows, qrat.UNTIL])]
    waiting, until = removed_at.tolist(), table[removed_at, qrat.UNTIL].tolist()
    occurrences: dict[int, list[int]] = defaultdict(list)

    def clause(row: int) -> list[int]:
        return literals[starts[row] : starts[row] + sizes[row]].tolist()

    def value(literal: int) -> int:
        known = gates.inputs if levels[literal >> 1] % 2 else functions
        return known.get(literal >> 1, _FALSE) ^ (literal & 1)

    for row in reversed(np.flatnonzero(table[:, qrat.REACH]).tolist()):
        (pivot, *others), reach = clause(row), int(table[row, qrat.REACH]) - 1
        level = levels[pivot >> 1]
        outer = [x for x in others if levels[x >> 1] <= (level if levels[x >> 1] % 2 else reach)]
        conditions = [value(literal) ^ 1 for literal in outer]
        if len(outer) < len(others):
            # The pivot cannot see whether the clause is false, so it changes only where that harms no other clause.
            while waiting and until[-1] > row:
                until.pop()
                restored = waiting.pop()
                for literal in clause(restored):
                    occurrences[literal].append(restored)
            occurrences[pivot ^ 1] = [other for other in occurrences[pivot ^ 1] if other < row]
            for other in occurrences[pivot ^ 1]:
                part = (x for x in clause(other) if x != pivot ^ 1 and levels[x >> 1] <= reach)
                conditions.append(gates.all_of(value(literal) ^ 1 for literal in part) ^ 1)
        pivot_is_false = gates.both(value(pivot) ^ 1, gates.all_of(conditions) ^ 1)
        functions[pivot >> 1] = pivot_is_false ^ 1 ^ (pivot & 1)
