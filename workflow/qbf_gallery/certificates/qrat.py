"""Checking a QRAT proof, and working out the formula that it leaves. Trusted.

The rules are those of Heule, Seidl and Biere (JAR 2017). To show that a formula is false, no step may make a true
formula false, so additions and reductions are checked. To show that it is true, deletions are checked. A variable that
the proof introduces is existential, in the outermost block that is not outer to any variable of its first clause.
Tautologies are never stored, and a step that deletes a clause which is not there does nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from qbf_gallery.certificates import qrat_text
from qbf_gallery.certificates.kernels import Array, mix
from qbf_gallery.certificates.outcome import Answer, InvalidError
from qbf_gallery.certificates.qrat_text import ADD, DELETE, REDUCE
from qbf_gallery.certificates.search import in_time
from qbf_gallery.errors import InputError
from qbf_gallery.formulas import prefix, rows
from qbf_gallery.formulas.cnf import Block, Cnf
from qbf_gallery.jit import LOW_BITS, Kernel, helper

# The formula's clauses and then the proof's steps each have one row of these columns. Row 0 ends every linked list.
START, SIZE, KIND, UNTIL, REACH, _SAME_HASH, _NEXT_WATCH = range(7)
_COLUMNS = _NEXT_WATCH + 2
PRESENT = 2**31 - 1
"""`UNTIL` holds this while the row's clause is in the formula, then the row that removed it; 0 if it never was."""

_ASSIGNED, _PROPAGATED, _UNITS, _EPOCH, _REDUCED, _EMPTY, _LINKS, _NEWEST = range(8)
_MOST_ROWS_AT_ONCE = 1 << 14


class Database(NamedTuple):
    rows: Array
    """For a deletion that rests on its pivot, `REACH` is 1 more than the innermost level that counted as outer."""
    literals: Array
    levels: Array
    """Each variable's block. Even ones are existential. -1 until a new variable is met."""
    level_counts: Array
    """How many literals of each level the formula has."""
    buckets: Array
    watches: Array
    """For each literal, the first entry of its list. An entry is twice a row, plus the place of the literal in it."""
    occurrences: Array
    """For each literal, the first entry of its list. An entry is an index of `links`."""
    links: Array
    """The clause of an occurrence, and the next entry."""
    units: Array
    true: Array
    """For each literal, how many unit clauses and entries of the trail make it true."""
    trail: Array
    marks: Array
    """For each literal, the last row that held it."""
    reached: Array
    """For each literal and each sign of the universal that is being reduced, the last epoch that followed it."""
    counts: Array


class Replay(NamedTuple):
    remains: Cnf
    database: Database


def replay(cnf: Cnf, proof: bytes, name: str, proves: Answer | None, deadline: float = math.inf) -> Replay:
    """If what remains has the value `proves`, so has the formula. With None, the steps are applied without checks."""
    if cnf.dependencies:
        raise InputError(f"{name}: a QRAT proof cannot be about a DQBF")
    steps = qrat_text.parse(proof, name, cnf.variables, room=len(cnf.literals))
    database, first_step = _database(cnf, steps), len(cnf.starts)
    row, last = 1, len(database.rows)
    while row < last and not database.counts[_EMPTY] and in_time(deadline):
        end = min(row + min(row + 64, _MOST_ROWS_AT_ONCE), last)
        failed = _apply(database, database.literals, row, end, first_step, proves == "sat", proves == "unsat")
        if failed:
            step = failed - first_step
            action = {ADD: "adds a clause", DELETE: "deletes a clause", REDUCE: "drops a literal"}[steps.kinds[step]]
            raise InvalidError(f"{name}, line {steps.lines[step]}: it {action} that is not redundant")
        row = end
    return Replay(_remains(database), database)


def _database(cnf: Cnf, steps: qrat_text.Steps) -> Database:
    if len(steps.kinds) + len(cnf.starts) >= 2**30 or cnf.variables >= 2**29:
        raise InputError("a formula and its QRAT proof may have at most 2^30 clauses and lines, and 2^29 variables")
    literals = steps.literals
    literals[: len(cnf.literals)] = 2 * np.abs(cnf.literals) + (cnf.literals < 0)
    starts = np.concatenate([cnf.starts[:-1], steps.starts])
    table = np.zeros((len(starts), _COLUMNS), np.int32)
    table[1:, START], table[1:, SIZE] = starts[:-1], np.diff(starts)
    table[len(cnf.starts) :, KIND] = steps.kinds

    variables = 1 + max(cnf.variables, int(literals.max(initial=0)) >> 1)
    levels, level = np.full(variables, -1, np.int32), 0
    levels[0] = 0
    for block in cnf.blocks:
        if (block.quantifier == "a") != (level % 2 == 1):
            level += 1
        levels[block.variables] = level
    return Database(
        table,
        literals,
        levels,
        level_counts=np.zeros(level + level % 2 + 1, np.int32),
        buckets=np.zeros(1 << (len(table) // 4).bit_length(), np.int32),
        watches=np.zeros(2 * variables, np.int32),
        occurrences=np.zeros(2 * variables, np.int32),
        links=np.empty((len(literals) + 1, 2), np.int32),
        units=np.empty(len(table), np.int32),
        true=np.zeros(2 * variables, np.int32),
        trail=np.empty(2 * variables, np.int32),
        marks=np.zeros(2 * variables, np.int32),
        reached=np.zeros((2 * variables, 2), np.int32),
        counts=np.zeros(8, np.int64),
    )


def _remains(database: Database) -> Cnf:
    """The clauses in the order in which they were added, each sorted, since checking reorders their literals."""
    if database.counts[_EMPTY]:
        return Cnf.build([], [[]])
    present = database.rows[database.rows[:, UNTIL] == PRESENT]
    sizes = present[:, SIZE]
    starts = rows.starts_of(sizes)
    coded = database.literals[np.repeat(present[:, START] - starts[:-1], sizes) + np.arange(starts[-1])]
    coded = coded[np.lexsort((coded, np.repeat(np.arange(len(sizes)), sizes)))]
    used = np.unique(coded >> 1)
    used = used[np.argsort(database.levels[used], kind="stable")]
    groups = np.split(used, np.flatnonzero(np.diff(database.levels[used])) + 1)
    blocks = [Block("a" if database.levels[group[0]] % 2 else "e", group) for group in groups if len(group)]
    return Cnf(int(used.max(initial=0)), prefix.merged(blocks), (coded >> 1) * (1 - 2 * (coded & 1)), starts)


@Kernel
def _apply(d: Database, literals: Array, row: int, end: int, first_step: int, truth: bool, falsity: bool) -> int:
    """Apply the rows up to `end`. Returns the first that fails its check, or 0."""
    while row < end and not d.counts[_EMPTY]:
        kind = d.rows[row, KIND]
        tautology, digest = _tidy(d, row)
        start, size = d.rows[row, START], d.rows[row, SIZE]
        old = _find(d, row, digest) if kind != ADD and not tautology else 0
        if kind == DELETE:
            if old:
                _remove(d, old, row)
                if truth and not _is_redundant(d, row):
                    return row
        elif kind == REDUCE and old:
            pivot = literals[start]
            d.rows[row, START], d.rows[row, SIZE] = start + 1, size - 1
            if falsity and not _is_reducible(d, row, pivot):
                return row
            _remove(d, old, row)
            _insert(d, row, digest - mix(pivot))
        elif not tautology:
            if kind == REDUCE:  # The longer clause is not there, so the shorter one is new.
                digest -= mix(literals[start])
                d.rows[row, START], d.rows[row, SIZE] = start + 1, size - 1
            if falsity and row >= first_step and not _is_redundant(d, row):
                return row
            _insert(d, row, digest)
            d.counts[_REDUCED] = 0
        row += 1
    # Many proofs leave out the empty clause if the unit clauses imply it.
    if row == len(d.rows) and _propagates_to_conflict(d, True):
        d.counts[_EMPTY] = 1
    return 0


@helper
def _span(d: Database, row: int) -> slice:
    return slice(d.rows[row, START], d.rows[row, START] + d.rows[row, SIZE])


@helper
def _tidy(d: Database, row: int) -> tuple[bool, int]:
    """Mark the row's literals and drop repeated ones. Returns whether it is a tautology, and its hash."""
    clause, marks = d.literals[_span(d, row)], d.marks
    size = digest = lowest_level = 0
    tautology = False
    for literal in clause:
        tautology |= marks[literal ^ 1] == row
        if marks[literal] != row:
            marks[literal] = row
            clause[size] = literal
            size += 1
            digest = (digest + mix(literal)) & LOW_BITS
            lowest_level = min(lowest_level, d.levels[literal >> 1])
    d.rows[row, SIZE] = size
    if lowest_level < 0:
        _place_new_variables(d, row)
    return tautology, digest


@helper
def _place_new_variables(d: Database, row: int) -> None:
    level = 0
    for literal in d.literals[_span(d, row)]:
        level = max(level, d.levels[literal >> 1])
    for literal in d.literals[_span(d, row)]:
        if d.levels[literal >> 1] < 0:
            d.levels[literal >> 1] = level + level % 2


@helper
def _bucket(d: Database, digest: int) -> int:
    return (digest & LOW_BITS) >> 30 & (len(d.buckets) - 1)


@helper
def _find(d: Database, row: int, digest: int) -> int:
    """A clause of the formula that has just the marked literals of this row, or 0. It leaves the hash table."""
    bucket = _bucket(d, digest)
    before, other = 0, d.buckets[bucket]
    while other:
        shared = 0
        if d.rows[other, SIZE] == d.rows[row, SIZE]:
            for literal in d.literals[_span(d, other)]:
                shared += d.marks[literal] == row
        if shared == d.rows[row, SIZE] == d.rows[other, SIZE]:
            if before:
                d.rows[before, _SAME_HASH] = d.rows[other, _SAME_HASH]
            else:
                d.buckets[bucket] = d.rows[other, _SAME_HASH]
            return other
        before, other = other, d.rows[other, _SAME_HASH]
    return 0


@helper
def _insert(d: Database, row: int, digest: int) -> None:
    """A clause without existentials, or the opposite of a unit, ends the proof: Bloqqer goes on to delete it."""
    clause, bucket = d.literals[_span(d, row)], _bucket(d, digest)
    d.rows[row, UNTIL] = PRESENT
    d.rows[row, _SAME_HASH], d.buckets[bucket] = d.buckets[bucket], row
    existentials, entry = 0, d.counts[_LINKS]
    for literal in clause:
        level = d.levels[literal >> 1]
        existentials += 1 - (level & 1)
        d.level_counts[level] += 1
        entry += 1
        d.links[entry, 0], d.links[entry, 1] = row, d.occurrences[literal]
        d.occurrences[literal] = entry
    d.counts[_LINKS], d.counts[_NEWEST] = entry, row
    for side in range(2 if len(clause) > 1 else 0):
        d.rows[row, _NEXT_WATCH + side], d.watches[clause[side]] = d.watches[clause[side]], 2 * row + side
    if existentials == 0 or (len(clause) == 1 and d.true[clause[0] ^ 1]):
        d.counts[_EMPTY] = 1
    elif len(clause) == 1:
        d.true[clause[0]] += 1
        d.units[d.counts[_UNITS]] = row
        d.counts[_UNITS] += 1


@helper
def _remove(d: Database, old: int, row: int) -> None:
    """The lists of watches, occurrences and units drop the clause when they next come across it."""
    clause = d.literals[_span(d, old)]
    d.rows[old, UNTIL] = row
    for literal in clause:
        d.level_counts[d.levels[literal >> 1]] -= 1
    if len(clause) == 1:
        d.true[clause[0]] -= 1


@helper
def _next_occurrence(d: Database, literal: int, entry: int) -> int:
    """The literal's first entry after this one, or after 0, whose clause is in the formula."""
    following = d.links[entry, 1] if entry else d.occurrences[literal]
    while following and d.rows[d.links[following, 0], UNTIL] != PRESENT:
        following = d.links[following, 1]
    if entry:
        d.links[entry, 1] = following
    else:
        d.occurrences[literal] = following
    return following


@helper
def _assign(d: Database, literal: int) -> None:
    d.true[literal] += 1
    d.trail[d.counts[_ASSIGNED]] = literal
    d.counts[_ASSIGNED] += 1


@helper
def _undo(d: Database, kept: int) -> None:
    for literal in d.trail[kept : d.counts[_ASSIGNED]]:
        d.true[literal] -= 1
    d.counts[_ASSIGNED] = d.counts[_PROPAGATED] = kept


@helper
def _falsify(d: Database, row: int, reach: int, spared: int) -> bool:
    """Make the row's literals up to that level false, except one. Returns whether one of them is true."""
    for literal in d.literals[_span(d, row)]:
        if literal != spared and d.levels[literal >> 1] <= reach:
            if d.true[literal]:
                return True
            if not d.true[literal ^ 1]:
                _assign(d, literal ^ 1)
    return False


@helper
def _visit_watches(d: Database, false: int) -> bool:
    """Draw the consequences of a false literal. Returns whether a clause is false."""
    table, literals, true = d.rows, d.literals, d.true
    before, entry = 0, d.watches[false]
    while entry:
        row, side = entry >> 1, entry & 1
        start, following = table[row, START], table[row, _NEXT_WATCH + side]
        stays = table[row, UNTIL] == PRESENT
        if stays and not true[literals[start + 1 - side]]:
            place, end = start + 2, start + table[row, SIZE]
            while place < end and true[literals[place] ^ 1]:
                place += 1
            if place < end:
                new = literals[place]
                literals[start + side], literals[place] = new, false
                table[row, _NEXT_WATCH + side], d.watches[new] = d.watches[new], entry
                stays = False
            elif true[literals[start + 1 - side] ^ 1]:
                return True
            else:
                _assign(d, literals[start + 1 - side])
        if stays:
            before = entry
        elif before:
            table[before >> 1, _NEXT_WATCH + (before & 1)] = following
        else:
            d.watches[false] = following
        entry = following
    return False


@helper
def _propagates_to_conflict(d: Database, with_units: bool) -> bool:
    """Unit clauses always count as true. Their own consequences are rarely needed, so they are drawn last."""
    unit = d.counts[_UNITS] if with_units else 0
    while d.counts[_PROPAGATED] < d.counts[_ASSIGNED] or unit:
        if d.counts[_PROPAGATED] < d.counts[_ASSIGNED]:
            literal = d.trail[d.counts[_PROPAGATED]]
            d.counts[_PROPAGATED] += 1
        else:
            unit -= 1
            row = d.units[unit]
            if d.rows[row, UNTIL] != PRESENT:
                d.counts[_UNITS] -= 1
                d.units[unit] = d.units[d.counts[_UNITS]]
                continue
            literal = d.literals[d.rows[row, START]]
        if d.true[literal ^ 1] or _visit_watches(d, literal ^ 1):
            return True
    return False


@helper
def _reach(d: Database, pivot: int) -> int:
    """The innermost level that counts as the pivot's own. Blocks join when the one between them has no occurrence."""
    level = d.levels[pivot >> 1]
    while level + 2 < len(d.level_counts) and d.level_counts[level + 1] == 0:
        level += 2
    return level


@helper
def _outer_resolvents_follow(d: Database, pivot: int, reach: int, propagate: bool) -> bool:
    """Whether what is assigned implies the outer part of each clause with the negated pivot."""
    kept, propagated = d.counts[_ASSIGNED], d.counts[_PROPAGATED]
    entry = _next_occurrence(d, pivot ^ 1, 0)
    while entry:
        follows = _falsify(d, d.links[entry, 0], reach, pivot ^ 1) or (propagate and _propagates_to_conflict(d, False))
        _undo(d, kept)
        d.counts[_PROPAGATED] = propagated
        if not follows:
            return False
        entry = _next_occurrence(d, pivot ^ 1, entry)
    return True


@helper
def _extends_newest(d: Database, row: int) -> bool:
    """Whether the row has all literals of the newest clause. Bloqqer lengthens clauses one literal at a time."""
    newest = d.counts[_NEWEST]
    if d.rows[newest, UNTIL] != PRESENT or d.rows[row, KIND] == REDUCE:
        return False
    shared = 0
    for literal in d.literals[_span(d, newest)]:
        shared += d.marks[literal] == row
    return shared == d.rows[newest, SIZE]


@helper
def _is_redundant(d: Database, row: int) -> bool:
    """Whether unit propagation implies the clause, or it has the QRAT property on its first literal."""
    if _extends_newest(d, row):
        return True
    pivot = d.literals[d.rows[row, START]] if d.rows[row, SIZE] else 0
    has_pivot = pivot != 0 and d.levels[pivot >> 1] % 2 == 0
    reach = _reach(d, pivot)
    implied = _falsify(d, row, len(d.level_counts), 0)
    blocked = not implied and has_pivot and _outer_resolvents_follow(d, pivot, reach, False)
    implied = implied or (not blocked and _propagates_to_conflict(d, True))
    redundant = implied or blocked or (has_pivot and _outer_resolvents_follow(d, pivot, reach, True))
    _undo(d, 0)
    if not implied:
        d.rows[row, REACH] = reach + 1
    return redundant


@helper
def _is_reducible(d: Database, row: int, pivot: int) -> bool:
    """Whether the row's clause may take the place of the one that also has the pivot."""
    universal = d.levels[pivot >> 1] % 2 == 1
    if universal and _has_no_path(d, row, pivot):
        return True
    reducible = (
        _falsify(d, row, len(d.level_counts), 0)
        or _propagates_to_conflict(d, True)
        or (universal and _outer_resolvents_follow(d, pivot, _reach(d, pivot), True))
    )
    _undo(d, 0)
    return reducible


@helper
def _has_no_path(d: Database, row: int, pivot: int) -> bool:
    """Extended universal reduction: no chain of resolutions on inner existentials leads to the negated pivot.

    A literal that has been followed in vain stays so until a clause is added, or another variable is reduced.
    """
    if d.counts[_REDUCED] != pivot >> 1:
        d.counts[_REDUCED] = pivot >> 1
        d.counts[_EPOCH] += 1
    queued, followed = _queue_inner(d, row, pivot, 0, 0), 0
    while followed < queued:
        negated = d.trail[followed] ^ 1
        followed += 1
        entry = _next_occurrence(d, negated, 0)
        while entry and queued >= 0:
            queued = _queue_inner(d, d.links[entry, 0], pivot, negated, queued)
            entry = _next_occurrence(d, negated, entry)
    if queued < 0:
        d.counts[_REDUCED] = 0
    return queued >= 0


@helper
def _queue_inner(d: Database, row: int, pivot: int, spared: int, queued: int) -> int:
    """Queue the row's new inner existentials in the unused trail. Returns its length, or -1 at the negated pivot."""
    for literal in d.literals[_span(d, row)]:
        level = d.levels[literal >> 1]
        if literal == pivot ^ 1:
            return -1
        is_new = literal != spared and d.reached[literal, pivot & 1] != d.counts[_EPOCH]
        if is_new and level > d.levels[pivot >> 1] and level % 2 == 0:
            d.reached[literal, pivot & 1] = d.counts[_EPOCH]
            d.trail[queued] = literal
            queued += 1
    return queued
