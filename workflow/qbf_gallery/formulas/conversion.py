"""Conversion between the formats, and to SMT-LIB."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from qbf_gallery.formulas import graph, prefix, rows
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cleansing import cleansed
from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.formulas.refusal import FormulaError
from qbf_gallery.formulas.smtlib import to_smtlib
from qbf_gallery.formulas.writing import in_pieces

TARGETS = ("qdimacs", "qcir", "dqdimacs", "smt2")


def convert(formula: Cnf | Circuit, target: str) -> bytes:
    """The formula in one of `TARGETS`, cleansed, with the same truth value."""
    return b"".join(converted_in_pieces(formula, target))


def converted_in_pieces(formula: Cnf | Circuit, target: str) -> Iterable[Any]:
    """The same text as buffers."""
    if target not in TARGETS:
        raise FormulaError(f"cannot convert to {target!r}; the formats are {', '.join(TARGETS)}")
    if target == "smt2":
        return [to_smtlib(graph.pruned(formula) if isinstance(formula, Circuit) else cleansed(formula))]
    if target == "qcir" and isinstance(formula, Circuit):
        return in_pieces(cleansed(formula))
    cnf = cleansed(to_cnf(formula) if isinstance(formula, Circuit) else formula)
    if target == "dqdimacs":
        return in_pieces(replace(cnf, dependencies=cnf.dependencies or {}))
    if cnf.dependencies is not None:
        cnf = cleansed(linearised(cnf))
    return in_pieces(to_circuit(cnf) if target == "qcir" else cnf)


def to_cnf(circuit: Circuit) -> Cnf:
    """Tseitin's encoding. Variables keep their numbers, and each reachable gate is an innermost existential."""
    circuit = graph.pruned(circuit)
    count, lengths = len(circuit.gates), np.diff(circuit.starts)
    # An or-gate is an and-gate with all its literals negated. Each gives its binary clauses and then its long one.
    signs = np.where(circuit.is_or, np.int32(-1), np.int32(1))
    heads = circuit.gates * signs
    inputs = circuit.inputs * np.repeat(signs, lengths)
    firsts = 1 + 3 * circuit.starts[:-1] + np.arange(count)
    literals = np.empty(1 + 3 * len(inputs) + count, np.int32)
    literals[0] = circuit.output
    places = np.repeat(firsts - 2 * circuit.starts[:-1], lengths) + 2 * np.arange(len(inputs))
    literals[places] = -np.repeat(heads, lengths)
    literals[places + 1] = inputs
    firsts += 2 * lengths
    literals[firsts] = heads
    literals[np.repeat(firsts + 1 - circuit.starts[:-1], lengths) + np.arange(len(inputs))] = -inputs
    sizes = np.full(1 + len(inputs) + count, 2)
    sizes[0] = 1
    sizes[1 + circuit.starts[1:] + np.arange(count)] = lengths + 1
    blocks = prefix.merged([*circuit.blocks, Block("e", circuit.gates)])
    return Cnf(circuit.variables, blocks, literals, rows.starts_of(sizes))


def to_circuit(cnf: Cnf) -> Circuit:
    """An or-gate for each clause of a QBF, under one and-gate."""
    output = cnf.variables + len(cnf.starts)
    gates = np.arange(cnf.variables + 1, output + 1, dtype=np.int32)
    inputs = rows.joined([cnf.literals, gates[:-1]])
    return Circuit(output, cnf.blocks, output, gates, gates != output, inputs, np.append(cnf.starts, len(inputs)))


def linearised(cnf: Cnf) -> Cnf:
    """The QBF that a DQBF is if, of any two dependency sets, one holds the other."""
    universals = prefix.quantified(cnf.blocks, "a")
    explicit = cnf.dependencies or {}
    readers = [(reads, np.array([variable], np.int32)) for variable, reads in explicit.items()]
    above = 0
    for quantifier, variables in prefix.restricted(cnf.blocks, ~rows.mask_of(list(explicit), cnf.variables)):
        if quantifier == "a":
            above += len(variables)
        else:
            readers.append((universals[:above], variables))
    placed = np.zeros(cnf.variables + 1, np.bool_)
    blocks: list[Block] = []
    above = 0
    for reads, variables in sorted(readers, key=lambda reader: len(reader[0])):
        new = reads[~placed[reads]]
        above += len(new)
        if above != len(reads):
            raise FormulaError(
                f"not a QBF: the dependency sets of variables {blocks[-1].variables[0]} and {variables[0]} "
                "each hold a universal that the other lacks"
            )
        placed[new] = True
        blocks += [Block("a", new), Block("e", variables)]
    blocks.append(Block("a", universals[~placed[universals]]))
    return Cnf(cnf.variables, prefix.merged(blocks), cnf.literals, cnf.starts)
