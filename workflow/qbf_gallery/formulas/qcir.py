"""Reading QCIR into a cleansed prenex circuit."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.formulas import graph, prefix, rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cleansing import simplify_in_place, with_gate_as_output
from qbf_gallery.formulas.cnf import Block
from qbf_gallery.formulas.prenexing import prenex
from qbf_gallery.formulas.qcir_syntax import AND, EXISTS, FORALL, FREE, ITE, OR, OUTPUT, XOR, Statements, scan
from qbf_gallery.formulas.qcir_truncation import check_not_cut
from qbf_gallery.formulas.refusal import MAX_REPEATED_GATES, MAX_VARIABLE, FormulaError, check_prefix_lines
from qbf_gallery.formulas.rows import Mask, Numbers, Starts

_HEADER = re.compile(rb"#QCIR-G14(?: +(\d{1,30}))? *\r?\n")
_ANY_HEADER = re.compile(rb"^[ \t]*+#?[ \t]*+QCIR\b.*+", re.IGNORECASE | re.MULTILINE)


class _Gates(NamedTuple):
    numbers: Numbers
    kinds: NDArray[np.uint8]
    inputs: Numbers
    starts: Starts

    def select(self, wanted: Mask) -> "_Gates":
        return _Gates(self.numbers[wanted], self.kinds[wanted], *rows.select(self.inputs, self.starts, wanted))


def parse_circuit(data: bytes, start: int, repairs: list[str]) -> tuple[Circuit, int]:
    """The circuit whose first statement begins at `start`, and how many gates the file has. Adds to `repairs`."""
    # Only text above the header is passed over: below it, a line that is no statement may be a mistyped one.
    header = _ANY_HEADER.search(data, 0, start)
    file = scan(data, header.end() if header else 0, repairs)
    _check_header(file, repairs)
    _check_statements(file)
    blocks, output = _declarations(file, repairs)
    gates = _distinct_gates(file, repairs)
    known = _known_names(file, gates, blocks)
    if not known[abs(output)]:
        raise FormulaError(f"the output {file.name(abs(output))} is never defined, so the file may be truncated")

    gates, in_order = _in_definition_order(file, gates)
    if not in_order:
        repairs.append("gate used before its definition")
    if not known[np.abs(gates.inputs)].all():
        repairs.append("undeclared variable")
        bottom_up = in_order and gates.numbers[0] != abs(output)
        used = graph.reached(gates.numbers, gates.inputs, gates.starts, output, file.largest)
        gates = gates.select(used[gates.numbers])
        free = np.flatnonzero(used & ~_known_names(file, gates, blocks)).astype(np.int32)
        check_not_cut(file, free, gates.numbers, prefix.quantified(blocks), bottom_up)
        blocks = prefix.merged([Block("e", free), *blocks])

    largest = file.largest
    if ((gates.kinds == XOR) | (gates.kinds == ITE)).any():
        repairs.append("xor or ite gate")
        gates, largest = _without_xor_and_ite(gates, largest)
    if (gates.kinds >= EXISTS).any():
        repairs.append("not prenex")
        circuit = prenex(blocks, output, *gates, largest)
    else:
        circuit = Circuit(largest, blocks, output, gates.numbers, gates.kinds == OR, gates.inputs, gates.starts)
    return _finished(circuit, file, repairs), int(np.count_nonzero(file.heads))


def _check_header(file: Statements, repairs: list[str]) -> None:
    header = _HEADER.match(file.data)
    if not header:
        repairs.append("no #QCIR-G14 header on the first line")
    if header and header[1]:
        declared = int(header[1])
        if declared > MAX_VARIABLE:
            raise FormulaError(f"line 1: the header declares {declared:,} names; the limit is {MAX_VARIABLE:,}")
        if declared < file.numeric:
            repairs.append("name above the declared maximum")
        elif declared > 2 * file.largest + 1_000_000:  # solvers allocate by the header
            repairs.append("declared maximum far above the largest name")


def _check_statements(file: Statements) -> None:
    check_prefix_lines(int(np.count_nonzero((file.heads == 0) & (file.kinds != OUTPUT))))
    lengths = np.diff(file.starts)
    for kind, word, arity in ((XOR, "xor", 2), (ITE, "ite", 3), (OUTPUT, "output", 1)):
        for row in np.flatnonzero((file.kinds == kind) & (lengths != arity))[:1]:
            raise file.error(row, f"{word} takes {arity} literal{'s' * (arity > 1)}, not {lengths[row]}")
    for row in np.flatnonzero((file.kinds >= EXISTS) & (file.kinds != OUTPUT)):
        if (file.items[file.starts[row] : file.starts[row + 1] - bool(file.heads[row])] < 0).any():
            raise file.error(row, "a quantified name is negated")


def _declarations(file: Statements, repairs: list[str]) -> tuple[prefix.Prefix, int]:
    """The prefix and the output."""
    outputs = np.flatnonzero(file.kinds == OUTPUT)
    if not len(outputs):
        raise FormulaError("no output statement, so the file may be truncated")
    if len(outputs) > 1:
        raise file.error(outputs[1], "a second output statement")
    places = np.flatnonzero(file.heads == 0)
    if not outputs[0] == places[-1] == len(places) - 1:
        repairs.append("prefix, output and gates out of order")
    if (file.kinds == FREE).any():
        repairs.append("free variable")
    lines = [
        Block("a" if file.kinds[row] == FORALL else "e", file.items[file.starts[row] : file.starts[row + 1]])
        for row in sorted(places[places != outputs[0]], key=lambda row: file.kinds[row] != FREE)
    ]
    return prefix.declared(lines, repairs, file.name), int(file.items[file.starts[outputs[0]]])


def _distinct_gates(file: Statements, repairs: list[str]) -> _Gates:
    """The gates, without any that repeats an earlier definition."""

    def meaning(row: int) -> tuple[int, object]:
        inputs = file.items[file.starts[row] : file.starts[row + 1]].tolist()
        return file.kinds[row], set(inputs) if file.kinds[row] in (AND, OR) else inputs

    wanted = file.heads != 0
    repeats = prefix.repeated(file.heads[wanted])
    if len(repeats) > MAX_REPEATED_GATES:
        raise FormulaError(f"{len(repeats):,} gates are defined again; the limit is {MAX_REPEATED_GATES:,}")
    twice = rows.mask_of(repeats, file.largest)
    first: dict[int, int] = {}
    for row in np.flatnonzero(twice[file.heads]).tolist():
        gate = int(file.heads[row])
        if first.setdefault(gate, row) != row:
            if meaning(row) != meaning(first[gate]):
                raise file.error(row, f"gate {file.name(gate)} is defined differently on line {file.line(first[gate])}")
            wanted[row] = False
    if first:
        repairs.append("repeated gate definition")
    return _Gates(file.heads, file.kinds, file.items, file.starts).select(wanted)


def _known_names(file: Statements, gates: _Gates, blocks: prefix.Prefix) -> Mask:
    """For each number, whether it is a gate or is bound by the prefix or by a quantifier gate. None may be both."""
    quantifiers = gates.select(gates.kinds >= EXISTS)
    bound = np.delete(quantifiers.inputs, quantifiers.starts[1:] - 1)
    known = rows.mask_of(rows.joined([bound, prefix.quantified(blocks)]), file.largest)
    for row in np.flatnonzero(known[file.heads])[:1]:
        raise file.error(row, f"{file.name(int(file.heads[row]))} is both a gate and a variable")
    known[gates.numbers] = True
    return known


def _in_definition_order(file: Statements, gates: _Gates) -> tuple[_Gates, bool]:
    order, cyclic = graph.definition_order(gates.numbers, gates.inputs, gates.starts, file.largest)
    if cyclic:
        raise file.error(np.argmax(file.heads == cyclic), f"gate {file.name(cyclic)} is on a cycle")
    if (order[1:] > order[:-1]).all():
        return gates, True
    return _Gates(gates.numbers[order], gates.kinds[order], *rows.reorder(gates.inputs, gates.starts, order)), False


def _without_xor_and_ite(gates: _Gates, largest: int) -> tuple[_Gates, int]:
    """Write ite(c, t, e) as or(and(c, t), and(-c, e)), and xor(a, b) as ite(a, -b, b)."""
    chosen = (gates.kinds == XOR) | (gates.kinds == ITE)
    first, last = gates.starts[:-1][chosen], gates.starts[1:][chosen] - 1
    condition, then, otherwise = gates.inputs[first], gates.inputs[first + 1], gates.inputs[last]
    then[gates.kinds[chosen] == XOR] *= -1
    pairs = np.stack([condition, then, -condition, otherwise], axis=1).reshape(-1, 2)
    false = pairs[:, 0] == -pairs[:, 1]  # written as or(), since Qute is wrong on complementary inputs
    fresh = np.arange(largest + 1, largest + 1 + len(pairs), dtype=np.int32)
    rest = gates.select(~chosen)
    expanded = _Gates(
        rows.joined([rest.numbers, gates.numbers[chosen], fresh]),
        np.concatenate([rest.kinds, np.full(len(first), OR), np.where(false, OR, AND)]).astype(np.uint8),
        *rows.stacked(
            (rest.inputs, rest.starts),
            (fresh, np.arange(0, len(fresh) + 1, 2)),
            (pairs[~false].ravel(), rows.starts_of(2 * ~false)),
        ),
    )
    # Back into the file's order, with the new gates just above the one that they serve.
    places = np.flatnonzero(chosen)
    order = np.argsort(
        np.concatenate([2 * np.flatnonzero(~chosen), 2 * places, np.repeat(2 * places - 1, 2)]), stable=True
    )
    inputs, starts = rows.reorder(expanded.inputs, expanded.starts, order)
    return _Gates(expanded.numbers[order], expanded.kinds[order], inputs, starts), largest + len(fresh)


def _finished(circuit: Circuit, file: Statements, repairs: list[str]) -> Circuit:
    inputs, starts, _, had_duplicates = simplify_in_place(circuit.inputs, circuit.starts, circuit.variables, False)
    if had_duplicates:
        repairs.append("duplicate literal")
    if circuit.output not in circuit.gates:
        repairs.append("output negated or not a gate")
    variables = prefix.quantified(circuit.blocks)
    named = variables[(variables > file.numeric) & (variables <= file.largest)].tolist()
    renamed = {file.name(variable): variable for variable in named}
    return with_gate_as_output(replace(circuit, inputs=inputs, starts=starts, renamed=renamed))
