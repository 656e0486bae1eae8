"""Validating a certificate against its formula. Trusted, and independent of how certificates are made."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from qbf_gallery.certificates import aiger, core, hints, search
from qbf_gallery.certificates.aiger import Aiger
from qbf_gallery.certificates.game import Subject
from qbf_gallery.certificates.kernels import Array
from qbf_gallery.certificates.outcome import Answer, InvalidError, Outcome, RefutedError
from qbf_gallery.errors import UndecidedError
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.jit import Kernel

_SHOWN_LITERALS = 200
# A few compressed hints could otherwise fill any memory.
_LEMMA_LITERALS_ALWAYS, _LEMMA_LITERALS_PER_BYTE = 1 << 24, 256


def check(formula: Cnf | Circuit, certificate: bytes, name: str, *, seconds: float | None = None) -> Outcome:
    """Raises InputError if the certificate is unreadable. The time limit is looked at between pieces of work."""
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    gates = None
    try:
        graph = aiger.parse(certificate, name)
        gates = len(graph.gates)
        outcome = _validate(Subject.of(formula), graph, certificate, deadline)
    except RefutedError as error:
        outcome = Outcome("invalid", reason=str(error), refuted=True, refuted_for=error.meant_for)
    except InvalidError as error:
        outcome = Outcome("invalid", reason=str(error))
    except UndecidedError as error:
        outcome = Outcome("undecided", reason=str(error))
    except MemoryError:
        outcome = Outcome("undecided", reason="out of memory")
    return replace(outcome, certificate_gates=gates)


def _validate(subject: Subject, graph: Aiger, certificate: bytes, deadline: float) -> Outcome:
    game, claim = subject.game, None
    if graph.outputs_implied:
        kept = [at for at, name in enumerate(graph.output_names) if subject.variable(name)]
        graph = graph._replace(outputs=graph.outputs[kept], output_names=[graph.output_names[at] for at in kept])
    if graph.output_names and graph.output_names[-1] == "result" and not _is_variable_result(subject, graph):
        if graph.outputs[-1] > 1:
            raise InvalidError("the output `result` is not a constant")
        claim = bool(graph.outputs[-1])
        graph = graph._replace(outputs=graph.outputs[:-1], output_names=graph.output_names[:-1])
    inputs, outputs = _variables(subject, graph.input_names, "input"), _variables(subject, graph.output_names, "output")
    kinds, failures = _kinds(subject, inputs, outputs, claim), []
    for skolem in kinds:
        # A variable of the loser that is no input, or of a circuit's encoding, is a node of its own after the gates.
        free = game.winners(not skolem) | subject.is_gate
        free[inputs] = False
        first, end = 1 + len(inputs), 1 + len(inputs) + len(graph.gates)
        operands = np.full((end + np.count_nonzero(free), 2), -1, np.int32)
        operands[first:end] = graph.gates
        graph = graph._replace(gates=operands[first:end])
        values = np.zeros(len(game.numbers), np.int32)
        values[inputs], values[outputs] = 2 * np.arange(1, first), graph.outputs
        values[free] = 2 * np.arange(end, len(operands))
        _check_dependencies(subject, skolem, operands, inputs, outputs, values)
        if not _follow_hints(subject, skolem, operands, values, graph, certificate, deadline):
            play = search.winning_play(subject, skolem, operands, values, deadline)
            if play is not None:
                failures.append(_counterexample(subject, skolem, play))
                continue
        if skolem:
            return Outcome("valid", "sat", "its Skolem functions prove the formula true")
        return Outcome("valid", "unsat", "its Herbrand functions prove the formula false")
    raise RefutedError(", and ".join(failures), _answer_of(kinds[0]) if len(kinds) == 1 else None)


def _answer_of(skolem: bool) -> Answer:
    return "sat" if skolem else "unsat"


def _is_variable_result(subject: Subject, graph: Aiger) -> bool:
    """A circuit may have a variable of that name."""
    named_before = "result" in graph.input_names or "result" in graph.output_names[:-1]
    return "result" in subject.renamed and not named_before and graph.outputs[-1] > 1


def _variables(subject: Subject, names: Iterable[str | int], role: str) -> Array:
    found: dict[int, None] = {}
    for name in names:
        variable = subject.variable(name)
        if not variable:
            raise InvalidError(f"an {role} is named {str(name)[:80]!r}, which is no variable of the formula")
        if variable in found:
            raise InvalidError(f"variable {name} is an {role} twice")
        found[variable] = None
    return np.fromiter(found, np.int32)


def _kinds(subject: Subject, inputs: Array, outputs: Array, claim: bool | None) -> list[bool]:
    """Whether the functions are Skolem functions. A certificate that has nothing to tell it by may be either."""
    universal = subject.game.universal
    if len(outputs):
        skolem = not universal[outputs[0]]
    elif len(inputs):
        skolem = bool(universal[inputs[0]])
    elif claim is None:
        return [True] if subject.dependencies else [True, False]
    else:
        skolem = claim
    kind = "Skolem" if skolem else "Herbrand"
    for role, wrong in (
        ("input", inputs[universal[inputs] != skolem]),
        ("output", outputs[universal[outputs] == skolem]),
    ):
        if len(wrong):
            quantifier = "universal" if universal[wrong[0]] else "existential"
            raise InvalidError(f"the {quantifier} variable {subject.name(wrong[0])} is an {role} of {kind} functions")
    if claim not in (None, skolem):
        raise InvalidError(f"these are {kind} functions, but the output `result` is {int(not skolem)}")
    if subject.dependencies and not skolem:
        raise InvalidError("these are Herbrand functions, and only Skolem functions are accepted for a DQBF")
    return [skolem]


def _check_dependencies(
    subject: Subject, skolem: bool, operands: Array, inputs: Array, outputs: Array, values: Array
) -> None:
    def refuse(output: int, read: int) -> RefutedError:
        names = subject.names([output, read])
        return RefutedError(
            f"the function of variable {names[0]} reads variable {names[1]}, on which it may not depend",
            _answer_of(skolem),
        )

    game = subject.game
    explicit = np.isin(game.numbers[outputs], list(subject.dependencies))
    reads = np.zeros(len(operands), np.int64)
    reads[1 : len(inputs) + 1] = inputs
    _spread(operands, reads, False)
    # Variables are numbered in the order of the prefix, so a function may read only those with smaller numbers.
    offenders = outputs[~explicit & (reads[values[outputs] >> 1] > outputs)]
    if len(offenders):
        raise refuse(offenders[0], reads[values[offenders[0]] >> 1])
    outputs = outputs[explicit]
    if not len(outputs):
        return

    # The rest have dependency sets. We follow 63 inputs at a time through the gates, each as one bit of a word.
    sets = [game.variables[subject.dependencies[number]] for number in game.numbers[outputs].tolist()]
    owners, members = np.repeat(np.arange(len(sets)), [len(found) for found in sets]), np.concatenate(sets)
    for at in range(0, len(inputs), 63):
        group = inputs[at : at + 63]
        bits, allowed = np.zeros(len(values), np.int64), np.zeros(len(outputs), np.int64)
        reads[:] = 0
        reads[values[group] >> 1] = bits[group] = 1 << np.arange(len(group))
        _spread(operands, reads, True)
        np.bitwise_or.at(allowed, owners, bits[members])
        forbidden = reads[values[outputs] >> 1] & ~allowed
        if forbidden.any():
            index = np.flatnonzero(forbidden)[0]
            raise refuse(outputs[index], group[int(forbidden[index]).bit_length() - 1])


@Kernel
def _spread(operands: Array, reads: Array, as_bits: bool) -> None:
    """Give each gate the union, or else the maximum, of what its operands read."""
    for node in range(len(operands)):
        if operands[node, 0] >= 0:
            a, b = reads[operands[node, 0] >> 1], reads[operands[node, 1] >> 1]
            reads[node] = a | b if as_bits else max(a, b)


def _follow_hints(
    subject: Subject, skolem: bool, operands: Array, values: Array, graph: Aiger, certificate: bytes, deadline: float
) -> bool:
    keys, blocks = hints.read(certificate, graph.comments, len(values) + len(graph.gates)) or (values[:0], [])
    if len(keys) < len(values):
        return False
    names = hints.gate_literals(keys, len(graph.input_names))
    # Any values of a circuit's encoding that satisfy it show that the circuit is true, so the hints may choose them.
    np.copyto(names[: len(values)], values, where=~(subject.is_gate & skolem))
    timed = (block for block in blocks if search.in_time(deadline))
    return core.proves(
        subject.game,
        skolem,
        operands,
        names,
        timed,
        _LEMMA_LITERALS_ALWAYS + _LEMMA_LITERALS_PER_BYTE * len(certificate),
    )


def _counterexample(subject: Subject, skolem: bool, play: Array) -> str:
    variables = np.flatnonzero(subject.game.winners(not skolem) & ~subject.is_gate)
    shown = variables[:_SHOWN_LITERALS]
    words = [name if value else f"-{name}" for name, value in zip(subject.names(shown), play[shown], strict=True)]
    if len(variables) > len(shown):
        words.append(f"and {len(variables) - len(shown):,} more")
    failure = "Skolem functions leave the matrix false" if skolem else "Herbrand functions leave the matrix true"
    return f"the {failure}" + (f"; counterexample: {' '.join(words)}" if words else "")
