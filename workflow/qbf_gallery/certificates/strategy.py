"""Building a strategy's gates, and the hints that justify them, at each reduction and merge of a proof.

A cube is handled as the clause that negates it. Each reduction to a clause C is a rule: if C is false and no earlier
rule has applied, make the reduced literals false. Each block of the winner has a chain of gates, *none*, that say that
none of its rules so far applies. A variable's decision list has one gate for each run of rules that agree on its value:
`literal = none ∧ rest`, with the *none* of the run's last rule.

A merged literal of u has a phase φ, a function of outer pivots, and is the pair p = u ∧ ¬φ and q = ¬u ∧ φ; its rule
sets u to φ. A clause holds only p, from which the others follow. The phase of u is false, and that of ¬u is true.

A node's key sorts it among the gates: for block b, 4b is *none*, 4b + 2 a decision list, and odd keys are what reads
these. The loser's variables have the key 0.
"""

from typing import NamedTuple

from qbf_gallery.certificates.core import DROP, FOLD, FORGET, GATE, IMPLY, KEEP, LEMMA, SETTLE
from qbf_gallery.certificates.kernels import Array, mix
from qbf_gallery.jit import Kernel, helper

SIZE, NODES, HASHED, WORDS, LEMMAS, PATH, MERGED, AT, LINK, LOADED, DETAIL, COUNTS = range(12)


class Work(NamedTuple):
    counts: Array
    winners: Array
    levels: Array
    members: Array
    """The variables of the running clause."""
    held: Array
    """Each variable's literal in the running clause, or 0."""
    gates: Array
    """Each node's operands. The variables are the first nodes."""
    keys: Array
    table: Array
    """A hash table of the nodes with odd keys."""
    none: Array
    last: Array
    """For each variable, the last gate of its decision list and the literal that this gate makes false."""
    path: Array
    """The gates of the last guard, and their literals: the next one mostly starts alike."""
    words: Array


@helper
def put(w: Work, word: int) -> None:
    w.words[w.counts[WORDS]] = word
    w.counts[WORDS] += 1


@helper
def hint(w: Work, rule: int, argument: int) -> None:
    put(w, 16 * argument + rule)


@helper
def _imply(w: Work, a: int, b: int) -> None:
    hint(w, IMPLY, a)
    put(w, b)


@helper
def _new(w: Work, a: int, b: int, key: int) -> int:
    node = w.counts[NODES]
    w.gates[node, 0], w.gates[node, 1], w.keys[node] = a, b, key
    w.counts[NODES] += 1
    return 2 * node


@helper
def _slot(w: Work, a: int, b: int) -> int:
    mask = len(w.table) - 1
    slot = mix(a << 31 | b) >> 30 & mask
    while w.table[slot] and (w.gates[w.table[slot], 0] != a or w.gates[w.table[slot], 1] != b):
        slot = (slot + 1) & mask
    return slot


@Kernel
def rehash(w: Work, keys: Array) -> None:
    for node in range(len(keys)):
        if keys[node] & 1:
            w.table[_slot(w, w.gates[node, 0], w.gates[node, 1])] = node


@helper
def _and(w: Work, a: int, b: int) -> int:
    slot = _slot(w, a, b)
    if not w.table[slot]:
        w.table[slot] = _new(w, a, b, max(w.keys[a >> 1], w.keys[b >> 1]) | 1) >> 1
        w.counts[HASHED] += 1
    return 2 * w.table[slot]


@helper
def is_merged(w: Work, literal: int) -> bool:
    return literal >= 2 * len(w.held)


@helper
def _phase(w: Work, literal: int) -> int:
    return w.gates[literal >> 1, 1] ^ 1 if is_merged(w, literal) else literal & 1


@helper
def merge(w: Work, variable: int, pivot: int, first: int, second: int) -> int:
    """The merged literal of a clause with `pivot` and `first`, and one with the negated pivot and `second`."""
    when_first, when_second = _and(w, pivot ^ 1, _phase(w, first)), _and(w, pivot, _phase(w, second))
    return _and(w, 2 * variable, _and(w, when_first ^ 1, when_second ^ 1))


@helper
def justify_merge(w: Work, old: int, new: int, side: int) -> int:
    """Keep lemmas that turn one side's literals into the merged ones, given that side's pivot. Returns how many."""
    u, not_phase = w.gates[new >> 1, 0], w.gates[new >> 1, 1]
    this, other = w.gates[not_phase >> 1, side] ^ 1, w.gates[not_phase >> 1, 1 - side] ^ 1
    phase = _phase(w, old)
    if phase != 1:
        hint(w, GATE, new)
        hint(w, GATE, not_phase)
        _imply(w, other, w.gates[other >> 1, 0])
        _imply(w, this, phase)
        if phase > 1:
            _imply(w, old, phase ^ 1)
            _imply(w, old, u)
        hint(w, KEEP, 1)
    if phase != 0:
        hint(w, GATE, this)
        _imply(w, not_phase, this ^ 1)
        hint(w, GATE, _and(w, u ^ 1, not_phase ^ 1))
        if phase > 1:
            q = _and(w, u ^ 1, phase)
            _imply(w, q, phase)
            _imply(w, q, u ^ 1)
        hint(w, KEEP, 1)
    return 2 if phase > 1 else 1


@helper
def _append(w: Work, literal: int, condition: int) -> int:
    """Add to a decision list: the literal is false unless the condition holds."""
    variable = literal >> 1
    gate = _new(w, condition, condition, 4 * w.levels[variable] + 2)
    w.gates[w.last[variable, 0], 1] = gate ^ literal ^ w.last[variable, 1]
    w.last[variable, 0], w.last[variable, 1] = gate >> 1, literal
    return gate


@helper
def _reduce_merged(w: Work, p: int, none: int) -> None:
    """Add the rule that sets u to its phase, and keep the lemmas ¬p ∨ none and ¬q ∨ none."""
    u, phase = w.gates[p >> 1, 0], _phase(w, p)
    q = _and(w, u ^ 1, phase)
    set_false, set_true = _and(w, none ^ 1, phase ^ 1), _and(w, none ^ 1, phase)
    first, second = _append(w, u, set_false ^ 1), _append(w, u ^ 1, set_true ^ 1)
    _imply(w, p, u)
    _imply(w, u, first)
    _imply(w, first, set_false ^ 1)
    hint(w, GATE, set_false)
    _imply(w, p, phase ^ 1)
    hint(w, KEEP, 1)
    _imply(w, q, u ^ 1)
    _imply(w, u ^ 1, first ^ 1)
    hint(w, GATE, first)
    _imply(w, second, set_true ^ 1)
    hint(w, GATE, set_true)
    _imply(w, set_false, phase ^ 1)
    _imply(w, q, phase)
    hint(w, KEEP, 1)


@helper
def _guard(w: Work, kept: Array) -> int:
    """The literal that says that the clause of these variables is false. Sorted, guards share their outer parts."""
    gap = 1
    while gap < len(kept) // 9:
        gap = 3 * gap + 1
    while gap:  # Shell's sort: numba's own would allocate
        for i in range(gap, len(kept)):
            variable = kept[i]
            while i >= gap and kept[i - gap] > variable:
                kept[i] = kept[i - gap]
                i -= gap
            kept[i] = variable
        gap //= 3
    guard, length = 1, 0
    for variable in kept:
        literal = w.held[variable]
        for part in range(1 + is_merged(w, literal)):
            if part:
                literal = _and(w, 2 * variable + 1, _phase(w, literal))
            if length >= w.counts[PATH] or w.path[length, 1] != literal:
                w.path[length, 0], w.path[length, 1] = _and(w, guard, literal ^ 1) if length else literal ^ 1, literal
                w.counts[PATH] = length + 1
            guard = w.path[length, 0]
            length += 1
    return guard


@helper
def _split(variables: Array, levels: Array, level: int) -> int:
    """Move the variables that are outer to this level to the front, and count them."""
    outer = 0
    for i in range(len(variables)):
        if levels[variables[i]] < level:
            variables[outer], variables[i] = variables[i], variables[outer]
            outer += 1
    return outer


@helper
def reduce(w: Work) -> None:
    """Drop the winner's literals that are inner to all of the loser's."""
    size = w.counts[SIZE]
    top = deepest = 0
    for variable in w.members[:size]:
        deepest = max(deepest, variable)
        top = max(top, 0 if w.winners[variable] else variable)
    if deepest == top:
        return
    kept = w.counts[SIZE] = _split(w.members[:size], w.levels, w.levels[top] + 1)
    guard = _guard(w, w.members[:kept])
    first_new = w.counts[NODES]
    while size > kept:
        level = 0
        for variable in w.members[kept:size]:
            level = max(level, w.levels[variable])
        start = kept + _split(w.members[kept:size], w.levels, level)
        none = w.none[level] = _new(w, w.none[level], guard ^ 1, 4 * level)
        lemmas = 0
        for variable in w.members[start:size]:
            literal, gate = w.held[variable], w.last[variable, 0]
            w.held[variable] = 0
            if is_merged(w, literal):
                if not lemmas:
                    hint(w, KEEP, 1)
                    lemmas = 1
                _reduce_merged(w, literal, none)
                lemmas += 2
            elif w.last[variable, 1] == literal and w.gates[gate, 0] & 1 == 0:
                w.gates[gate, 0] = w.gates[gate, 1] = none
            else:
                _append(w, literal, none)
        if lemmas:
            for lemma in range(lemmas):
                hint(w, LEMMA, w.counts[LEMMAS] + lemma)
            hint(w, FORGET, lemmas)
        hint(w, DROP, none)
        _imply(w, none, guard ^ 1)
        size = start
    hint(w, FOLD, guard ^ 1)
    for node in range(first_new, w.counts[NODES]):
        if w.keys[node] & 3 != 2:
            hint(w, SETTLE, 2 * node + (w.keys[node] & 1))
