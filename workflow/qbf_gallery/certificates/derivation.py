"""Checking the needed steps of a proof in order, while its strategy is built."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from qbf_gallery.certificates import hints
from qbf_gallery.certificates.aiger import MOST_NODES
from qbf_gallery.certificates.core import CLAUSE, CUBE, FORGET, KEEP, LEMMA
from qbf_gallery.certificates.game import Game
from qbf_gallery.certificates.kernels import Array, with_room
from qbf_gallery.certificates.leaves import Cubes, clause_table, find_clause
from qbf_gallery.certificates.outcome import InvalidError
from qbf_gallery.certificates.strategy import (
    AT,
    COUNTS,
    DETAIL,
    HASHED,
    LEMMAS,
    LINK,
    LOADED,
    MERGED,
    NODES,
    SIZE,
    WORDS,
    Work,
    hint,
    is_merged,
    justify_merge,
    merge,
    put,
    reduce,
    rehash,
)
from qbf_gallery.certificates.traces import ANTECEDENTS, FIELDS, ID, LITERALS, USES
from qbf_gallery.errors import UndecidedError
from qbf_gallery.jit import Kernel, helper, wide

_BLOCK_WORDS = 1 << 18
_GOING, _DONE, _NO_CLAUSE, _CONTRADICTORY, _DANGLING, _NO_PIVOT, _TWO_PIVOTS, _OUTER_MERGE, _NOT_DERIVED = range(9)
_FAULTS = {
    _NO_CLAUSE: "is a leaf, but no clause of the formula",
    _CONTRADICTORY: "is a leaf with both literals of variable {variable}",
    _DANGLING: "uses step {detail}, which is not in the trace",
    _NO_PIVOT: "resolves antecedents that have no pivot",
    _TWO_PIVOTS: "resolves antecedents that clash in more than the pivot: in variable {variable}",
    _OUTER_MERGE: "merges variable {variable}, which is outer to the pivot",
    _NOT_DERIVED: "is not what its antecedents give",
}


class Strategy(NamedTuple):
    gates: Array
    keys: Array
    hints: list[bytes]


class _Proof(NamedTuple):
    skolem: bool
    literals: Array
    starts: Array
    clauses: Array
    lemmas: Array
    """The steps that are needed again, fully reduced."""
    lemma_starts: Array
    lemma_ids: Array
    merges: Array
    """For each merge of one resolution: both literals, and the result."""
    gate_room: int
    word_room: int
    """What one resolution and its reduction can need."""


def derive(game: Game, skolem: bool, chunks: Iterable[Array]) -> Strategy:
    """Raises InvalidError at the first step that does not follow."""
    winners, size = game.winners(skolem), len(game.numbers)
    functions = int(winners.sum())
    variables = np.arange(size, dtype=np.int32)
    w = Work(
        counts=np.zeros(COUNTS, np.int64),
        winners=winners,
        levels=game.levels,
        members=np.empty(size, np.int32),
        held=np.zeros(size, np.int32),
        gates=np.tile(np.array([1, 0], np.int32), (size, 1)),
        keys=np.where(winners, 4 * game.levels + 2, 0).astype(np.int32),
        table=np.zeros(0, np.int32),
        none=np.ones(game.levels[-1] + 1, np.int32),
        last=np.stack([variables, 2 * variables], axis=1),
        path=np.empty((2 * size, 2), np.int32),
        words=np.empty(_BLOCK_WORDS + 80 * functions + size + 64, np.uint32),
    )
    w.counts[NODES] = size
    proof = _Proof(
        skolem,
        game.literals,
        game.starts,
        clauses=np.zeros((1, 2), np.int64) if skolem else clause_table(game, winners),
        lemmas=np.empty(0, np.int32),
        lemma_starts=np.zeros(1, np.int64),
        lemma_ids=np.empty(0, np.int32),
        merges=np.empty((size, 3), np.int32),
        gate_room=11 * functions + size,
        word_room=len(w.words) - _BLOCK_WORDS,
    )
    cubes, blocks, n = Cubes(game), [], w.counts
    for chunk in chunks:
        steps = cubes.completed(chunk) if skolem else chunk
        n[AT] = 0
        while n[AT] < len(steps):
            w, proof = _grown(w, proof)
            result = _derive(w, proof, steps)
            if result > _DONE:
                variable = game.numbers[min(n[DETAIL], size - 1)]
                fault = _FAULTS[result].format(detail=n[DETAIL], variable=variable)
                raise InvalidError(f"step {steps[n[AT] + ID]} {fault}")
            if result == _DONE or n[WORDS] >= _BLOCK_WORDS:
                blocks.append(hints.pack(w.words[: n[WORDS]]))
                n[WORDS] = 0
            if result == _DONE:
                return Strategy(w.gates[: n[NODES]], w.keys[: n[NODES]], blocks)
    raise InvalidError(f"the trace derives no empty {'cube' if skolem else 'clause'}")


def _grown(w: Work, proof: _Proof) -> tuple[Work, _Proof]:
    nodes, lemmas, room = int(w.counts[NODES]), int(w.counts[LEMMAS]), proof.gate_room + 4096
    if nodes >= MOST_NODES:
        raise UndecidedError(f"the certificate would have more than {MOST_NODES:,} gates")
    w = w._replace(gates=with_room(w.gates, nodes, room), keys=with_room(w.keys, nodes, room))
    if len(w.table) < (least := 2 * int(w.counts[HASHED]) + 2 * room):
        w = w._replace(table=np.zeros(1 << least.bit_length(), np.int32))
        rehash(w, w.keys[:nodes])
    return w, proof._replace(
        lemmas=with_room(proof.lemmas, proof.lemma_starts[lemmas], room),
        lemma_starts=with_room(proof.lemma_starts, lemmas + 1, 4096),
        lemma_ids=with_room(proof.lemma_ids, lemmas, 4096),
    )


@helper
def _variable(w: Work, literal: int) -> int:
    return w.gates[literal >> 1, 0] >> 1 if is_merged(w, literal) else literal >> 1


@helper
def _add(w: Work, clause: Array, pivot: int) -> None:
    """Add the literals of variables that the running clause lacks."""
    size = w.counts[SIZE]
    for literal in clause:
        variable = _variable(w, literal)
        if not w.held[variable] and variable != pivot:
            w.held[variable] = literal
            w.members[size] = variable
            size += 1
    w.counts[SIZE] = size


@helper
def _load_leaf(w: Work, proof: _Proof, leaf: Array) -> int:
    if proof.skolem:
        _add(w, leaf, len(w.held))
        for literal in leaf:
            if w.held[literal >> 1] != literal:
                w.counts[DETAIL] = literal >> 1
                return _CONTRADICTORY
        hint(w, CUBE, len(leaf))
        for literal in leaf:
            put(w, literal)
        return _GOING
    clause = find_clause(proof.clauses, leaf, w.winners)
    if clause < 0:
        return _NO_CLAUSE
    hint(w, CLAUSE, clause)
    _add(w, proof.literals[proof.starts[clause] : proof.starts[clause + 1]], len(w.held))
    return _GOING


@helper
def _resolve(w: Work, proof: _Proof, lemma: int, clause: Array) -> int:
    pivot = merges = 0
    for literal in clause:
        variable = _variable(w, literal)
        held = w.held[variable]
        if held and held != literal:
            if w.winners[variable]:
                proof.merges[merges, 0], proof.merges[merges, 1] = held, literal
                merges += 1
            elif pivot:
                w.counts[DETAIL] = variable
                return _TWO_PIVOTS
            else:
                pivot = wide(held)
    if not pivot:
        return _NO_PIVOT
    if merges:
        w.counts[MERGED] = 1
        for i in range(merges):
            variable = w.counts[DETAIL] = _variable(w, proof.merges[i, 0])
            if variable < pivot >> 1:
                return _OUTER_MERGE
            w.held[variable] = proof.merges[i, 2] = merge(w, variable, pivot, proof.merges[i, 0], proof.merges[i, 1])
        _justify_merges(w, proof.merges[:merges], lemma)
    else:
        hint(w, LEMMA, lemma)
    at = w.counts[SIZE] = w.counts[SIZE] - 1
    last = w.members[at]
    while w.members[at] != pivot >> 1:
        at -= 1
    w.members[at] = last
    w.held[pivot >> 1] = 0
    _add(w, clause, pivot >> 1)
    return _GOING


@helper
def _justify_merges(w: Work, merges: Array, lemma: int) -> None:
    """Put the merged literals into the running clause and into the lemma, and resolve the two."""
    hint(w, KEEP, 1)
    first = end = w.counts[LEMMAS] + 1
    for side in range(2):
        start = end
        for i in range(len(merges)):
            end += justify_merge(w, merges[i, side], merges[i, 2], side)
        hint(w, LEMMA, lemma if side else first - 1)
        for step in range(start, end):
            hint(w, LEMMA, step)
        if side:
            hint(w, LEMMA, start - 1)
        else:
            hint(w, KEEP, 1)
            end += 1
    hint(w, FORGET, end - first + 1)


@helper
def _gives(w: Work, claim: Array) -> bool:
    """Whether the running clause is the claimed one. The claim may keep more of the winner's literals."""
    missing = w.counts[SIZE]
    if w.counts[MERGED]:
        for variable in w.members[: w.counts[SIZE]]:
            missing += is_merged(w, w.held[variable])
    for literal in claim:
        held = w.held[literal >> 1]
        if held == literal or is_merged(w, held):
            missing -= 1
        elif not w.winners[literal >> 1]:
            return False
    return missing == 0


@helper
def _keep(w: Work, proof: _Proof, step: int, clear: bool) -> None:
    n = w.counts
    start = proof.lemma_starts[n[LEMMAS]]
    for i in range(n[SIZE]):
        proof.lemmas[start + i] = w.held[w.members[i]]
        w.held[w.members[i]] *= not clear
    proof.lemma_ids[n[LEMMAS]] = step
    n[LEMMAS] += 1
    proof.lemma_starts[n[LEMMAS]] = start + n[SIZE]
    n[SIZE] *= not clear
    hint(w, KEEP, wide(clear))


@helper
def _continues(steps: Array, step: int) -> bool:
    """Whether the first of these steps starts from that one. The order of two antecedents is free."""
    if len(steps) == 0 or steps[ANTECEDENTS] == 0:
        return False
    first = FIELDS + steps[LITERALS]
    if steps[ANTECEDENTS] == 2 and steps[first + 1] == step:
        steps[first], steps[first + 1] = steps[first + 1], steps[first]
    return steps[first] == step


@Kernel
def _derive(w: Work, proof: _Proof, steps: Array) -> int:
    """Work through the steps, one antecedent at a time, until they end or something needs room."""
    n = w.counts
    while (
        n[AT] < len(steps)
        and n[WORDS] + proof.word_room < len(w.words)
        and n[NODES] + proof.gate_room <= min(len(w.gates), len(w.keys))
        and 2 * (n[HASHED] + proof.gate_room) <= len(w.table)
        and n[LEMMAS] + 2 <= min(len(proof.lemma_starts), len(proof.lemma_ids))
        and proof.lemma_starts[n[LEMMAS]] + len(w.held) <= len(proof.lemmas)
    ):
        step = steps[n[AT] :]
        first = FIELDS + step[LITERALS]
        fault = _GOING
        if step[ANTECEDENTS] == 0:
            fault = _load_leaf(w, proof, step[FIELDS:first])
            reduce(w)
        elif n[LINK] or not n[LOADED]:
            wanted = n[DETAIL] = step[first + n[LINK]]
            lemma, width = 0, n[LEMMAS]
            while width > 1:
                half = width >> 1
                lemma += half * (proof.lemma_ids[lemma + half] <= wanted)
                width -= half
            if width == 0 or proof.lemma_ids[lemma] != wanted:
                return _DANGLING
            clause = proof.lemmas[proof.lemma_starts[lemma] : proof.lemma_starts[lemma + 1]]
            if n[LINK]:
                fault = _resolve(w, proof, lemma, clause)
                reduce(w)
            else:
                hint(w, LEMMA, lemma)
                _add(w, clause, len(w.held))
        if fault:
            return fault
        n[LINK] += 1
        if n[LINK] < step[ANTECEDENTS]:
            continue
        if not _gives(w, step[FIELDS:first]):
            return _NOT_DERIVED
        if n[SIZE] == 0:
            return _DONE
        n[AT] += first + step[ANTECEDENTS]
        n[LINK] = 0
        n[LOADED] = _continues(steps[n[AT] :], step[ID])
        if step[USES] > 1 or not n[LOADED]:
            _keep(w, proof, step[ID], not n[LOADED])
    return _GOING
