"""The trusted core: it replays hints, which it does not trust, to show that no play beats a certificate.

Suppose that one does: the matrix is true under Herbrand functions, or false under Skolem functions. Each hint derives
a clause that this play satisfies, mostly by resolving the *running clause* with another. The empty clause ends the
supposition. A hint that does not apply ends the replay without a result.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from qbf_gallery.certificates.game import Game
from qbf_gallery.certificates.kernels import Array, with_room
from qbf_gallery.jit import Kernel, helper, wide

# A hint is the word 16 * argument + rule, and for two rules further words. The first five resolve with a clause.
CLAUSE = 0  # i: clause i of the matrix. Herbrand only.
CUBE = 1  # n, and n literals: their clause, if their negations satisfy the matrix. Skolem only.
LEMMA = 2  # i: the clause that was kept as lemma i.
GATE = 3  # g = a ∧ b: the clause g ∨ ¬a ∨ ¬b.
IMPLY = 4  # a, and b: the clause ¬a ∨ b, if b is an operand of the gate a, or is what a comes down to.
KEEP = 5  # c: keep the running clause as the next lemma, and start a new one if c.
FORGET = 6  # n: drop the last n lemmas.
DROP = 7  # x: put x in place of each literal that comes down to a gate whose lower operand implies x along a chain.
FOLD = 8  # h: if the running clause is h ∨ C, and h is a tree of gates that means C, then h is known and C is left.
SETTLE = 9  # a: a is known if the known values of its gate's operands make it true.

CUBES_AT_ONCE = 63
"""Cubes are tested against the matrix together, each as one bit of a signed word."""

_GOING, _PROVED, _FAILED = range(3)
_AT, _SIZE, _LEMMAS, _CUBES = range(4)


class _Replay(NamedTuple):
    skolem: bool
    literals: Array
    starts: Array
    names: Array
    """The literal that each node of the hints stands for. The formula's variables come first."""
    operands: Array
    """Each gate's two literals, both of earlier nodes; -1 for a node that is no gate."""
    chains: Array
    """Nodes with one number here are consecutive, and each is an operand of the next, so that it is implied by it."""
    known: Array
    """Literals that the play makes true."""
    equals: Array
    """For each node, a literal that has its value in the play."""
    running: Array
    inside: Array
    other: Array
    lemmas: Array
    lemma_starts: Array
    cubes: Array
    """For each literal of the formula, which of the last `CUBES_AT_ONCE` cubes hold it. These are yet to be tested."""
    counts: Array


def proves(game: Game, skolem: bool, operands: Array, names: Array, hints: Iterable[Array], most: int) -> bool:
    """Whether the hints show that the functions win. `names[v]` is the literal that variable v has been replaced by.

    The lemmas may have `most` literals.
    """
    nodes = np.arange(len(operands), dtype=np.int32)
    if names.min() < 0 or names.max() >= 2 * len(nodes) or len(names) < len(game.numbers):
        return False
    state = _Replay(
        skolem,
        game.literals,
        game.starts,
        names,
        operands,
        chains=np.cumsum(operands[:, 0] != 2 * nodes - 2, dtype=np.int32),
        known=np.zeros(2 * len(nodes), np.bool_),
        equals=2 * nodes,
        running=np.empty(2 * len(nodes), np.int32),
        inside=np.zeros(2 * len(nodes), np.uint8),
        other=np.empty(2 * len(nodes) + 2 * len(game.numbers), np.int32),
        lemmas=np.empty(0, np.int32),
        lemma_starts=np.zeros(1, np.int64),
        cubes=np.zeros(2 * len(game.numbers), np.int64),
        counts=np.zeros(4, np.int64),
    )
    del nodes
    state.known[1] = True
    for words in hints:
        state.counts[_AT] = 0
        while state.counts[_AT] < len(words):
            kept = state.counts[_LEMMAS]
            if state.lemma_starts[kept] > most:
                return False
            state = state._replace(
                lemmas=with_room(state.lemmas, state.lemma_starts[kept], state.counts[_SIZE] + 1024),
                lemma_starts=with_room(state.lemma_starts, kept + 1, 1024),
            )
            if (result := _replay(state, words)) != _GOING:
                return bool(result == _PROVED)
    return False


@helper
def failing_cubes(literals: Array, starts: Array, cubes: Array, count: int) -> int:
    """A bit for each of the `count` cubes that misses a clause. Empties `cubes`."""
    good = -1
    for clause in range(len(starts) - 1 if count else 0):
        hit = 0
        for at in range(starts[clause], starts[clause + 1]):
            hit |= cubes[literals[at]]
        good &= hit
    for literal in range(len(cubes)):
        cubes[literal] = 0
    return ~(good | -1 << count)


@helper
def _comes_down_to(s: _Replay, literal: int) -> int:
    """Pass through gates whose lower operand is known."""
    equal = s.equals[literal >> 1]
    while s.operands[equal >> 1, 1] >= 0 and s.known[s.operands[equal >> 1, 1]]:
        equal = s.operands[equal >> 1, 0] ^ (equal & 1)
    s.equals[literal >> 1] = equal
    return equal ^ (literal & 1)


@helper
def _remove(s: _Replay, literal: int) -> None:
    at = s.counts[_SIZE] = s.counts[_SIZE] - 1
    last = s.running[at]
    while s.running[at] != literal:
        at -= 1
    s.running[at] = last
    s.inside[literal] = 0


@helper
def _add(s: _Replay, literal: int) -> None:
    if literal != 0 and not s.inside[literal]:
        s.inside[literal] = 1
        s.running[s.counts[_SIZE]] = literal
        s.counts[_SIZE] += 1


@helper
def _resolve(s: _Replay, clause: Array) -> None:
    """Resolve on the first literal that clashes. If none does, the result is the union."""
    pivot = -1
    for literal in clause:
        if s.inside[literal ^ 1]:
            pivot = literal
            _remove(s, literal ^ 1)
            break
    for literal in clause:
        if literal != pivot:
            _add(s, literal)


@helper
def _drop(s: _Replay, implied: int) -> None:
    size, kept = s.counts[_SIZE], 0
    for at in range(size):
        literal = s.running[at]
        gate = _comes_down_to(s, literal) if literal > implied else 1
        lower = s.operands[gate >> 1, 1]
        if (gate | lower | implied) & 1 == 0 and lower >= implied and s.chains[lower >> 1] == s.chains[implied >> 1]:
            s.inside[literal] = 0
        else:
            s.running[kept] = literal
            kept += 1
    s.counts[_SIZE] = kept
    if kept < size:
        _add(s, implied)


@helper
def _fold(s: _Replay, head: int) -> bool:
    if not s.inside[head]:
        return False
    if s.counts[_SIZE] > 1:
        _remove(s, head)
        s.other[0], depth, found = head ^ 1, 1, 0
        while depth:
            depth -= 1
            literal = s.other[depth]
            if s.inside[literal ^ 1] == 1:
                s.inside[literal ^ 1] = 2
                found += 1
            elif literal & 1 == 0 and s.operands[literal >> 1, 0] >= 0:
                s.other[depth], s.other[depth + 1] = s.operands[literal >> 1, 0], s.operands[literal >> 1, 1]
                depth += 2
            else:
                return False
        if found != s.counts[_SIZE]:
            return False
        for at in range(found):
            s.inside[s.running[at]] = 1
    s.known[head] = True
    return True


@helper
def _named(s: _Replay, word: int) -> int:
    """Any literal may be named, so a word that names none may as well stand for false."""
    return s.names[word >> 1] ^ (word & 1) if word >> 1 < len(s.names) else 0


@Kernel
def _replay(s: _Replay, words: Array) -> int:
    """Replay until the words end or the lemmas need room."""
    n = s.counts
    while n[_AT] < len(words):
        at = n[_AT] + 1
        rule, argument = wide(words[at - 1]) & 15, wide(words[at - 1]) >> 4
        named = _named(s, argument) if GATE <= rule <= IMPLY or rule >= DROP else 0
        a, b = s.operands[named >> 1, 0], s.operands[named >> 1, 1]
        clause = s.other[:0]
        if rule == CLAUSE and not s.skolem and argument < len(s.starts) - 1:
            clause = s.other[: s.starts[argument + 1] - s.starts[argument]]
            for i in range(len(clause)):
                clause[i] = _named(s, wide(s.literals[s.starts[argument] + i]))
        elif rule == CUBE and s.skolem and argument <= min(len(words) - at, len(s.other)):
            clause = s.other[:argument]
            for i in range(argument):
                word = wide(words[at + i])
                if word >= len(s.cubes):
                    return _FAILED
                s.cubes[word ^ 1] |= 1 << n[_CUBES]
                clause[i] = _named(s, word)
            at += argument
            n[_CUBES] = (n[_CUBES] + 1) % CUBES_AT_ONCE
            if n[_CUBES] == 0 and failing_cubes(s.literals, s.starts, s.cubes, n[_CUBES] + CUBES_AT_ONCE):
                return _FAILED
        elif rule == LEMMA and argument < n[_LEMMAS]:
            clause = s.lemmas[s.lemma_starts[argument] : s.lemma_starts[argument + 1]]
        elif rule == GATE and named & 1 == 0 and a >= 0:
            clause = s.other[:3]
            clause[0], clause[1], clause[2] = named, a ^ 1, b ^ 1
        elif rule == IMPLY and at < len(words):
            implied = _named(s, wide(words[at]))
            if not (named & 1 == 0 and ((implied == a) | (implied == b))) and implied != _comes_down_to(s, named):
                return _FAILED
            clause = s.other[:2]
            clause[0], clause[1] = named ^ 1, implied
            at += 1
        elif rule == KEEP and n[_SIZE] > 0:
            start = s.lemma_starts[n[_LEMMAS]]
            if start + n[_SIZE] > len(s.lemmas) or n[_LEMMAS] + 2 > len(s.lemma_starts):
                return _GOING
            for i in range(n[_SIZE]):
                s.lemmas[start + i] = s.running[i]
                s.inside[s.running[i]] = argument == 0
            n[_LEMMAS] += 1
            s.lemma_starts[n[_LEMMAS]] = start + n[_SIZE]
            n[_SIZE] *= argument == 0
        elif rule == FORGET and argument <= n[_LEMMAS]:
            n[_LEMMAS] -= argument
        elif rule == DROP:
            _drop(s, named)
        elif rule == SETTLE and a >= 0:
            s.known[named] |= s.known[a ^ 1] | s.known[b ^ 1] if named & 1 else s.known[a] & s.known[b]
        elif rule != FOLD or not _fold(s, named):
            return _FAILED
        if rule <= IMPLY:
            _resolve(s, clause)
            if n[_SIZE] == 0:
                return _FAILED if failing_cubes(s.literals, s.starts, s.cubes, n[_CUBES]) else _PROVED
        n[_AT] = at
    return _GOING
