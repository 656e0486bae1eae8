"""Delta debugging: making a formula small while it keeps a property."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple, TypeVar

from qbf_gallery.formulas.drafts import Draft, Gate, Line
from qbf_gallery.formulas.oddities import present, tidied

Whole = TypeVar("Whole")

_MOST_VARIABLES_TO_MERGE = 16
_MOST_VARIABLES_TO_ELIMINATE = 100


def shrink(draft: Draft, still_fails: Callable[[Draft], bool], seconds: float) -> Draft:
    """The smallest draft found for which `still_fails` holds, or the given one. No trial starts after `seconds`.

    No candidate has an oddity that the given draft lacks, and the result has only those that it needs.
    """
    return _Shrinker(draft, still_fails, time.monotonic() + seconds).run()


def with_needed_oddities(draft: Draft, still_fails: Callable[[Draft], bool]) -> Draft:
    """The draft without each oddity that the failure can do without."""
    for name in sorted(present(draft)):
        oddities = present(draft)
        if name in oddities and still_fails(candidate := tidied(draft, oddities - {name})):
            draft = candidate
    return draft


def shrink_text(text: bytes, still_fails: Callable[[bytes], bool], seconds: float) -> bytes:
    """Drop lines and then words, for a failure that no draft can show. The header's count of clauses follows."""
    deadline = time.monotonic() + seconds

    def without(pieces: list[bytes], part: range) -> list[bytes] | None:
        left = pieces[: part.start] + pieces[part.stop :]
        lost = len(re.findall(rb"(?m)^[-\d \t]*\b0\s*$", b"".join(pieces[part.start : part.stop])))
        recounted = [_recounted(piece, lost) for piece in left]
        for candidate in [recounted] if recounted == left else [recounted, left]:
            if time.monotonic() < deadline and still_fails(b"".join(candidate)):
                return candidate
        return None

    before = None
    while text != before:
        before = text
        for pattern in (rb"[^\n]*\n|[^\n]+", rb"(?s)p cnf \d+ \d+|, *-?\w+|-?\w+,? *|."):
            text = b"".join(_in_halves(re.findall(pattern, text), len, without, deadline))
    return text


def _recounted(piece: bytes, lost: int) -> bytes:
    header = re.match(rb"(p cnf \d+ )(\d{1,18})", piece)
    return b"%b%d%b" % (header[1], max(int(header[2]) - lost, 0), piece[header.end() :]) if header else piece


def _in_halves(
    whole: Whole, parts: Callable[[Whole], int], without: Callable[[Whole, range], Whole | None], deadline: float
) -> Whole:
    """Try to do without half of the parts, then without each quarter, and so on down to single parts."""
    width = parts(whole)
    while width:
        width = (width + 1) // 2
        end = parts(whole)  # We go from the back, so that a success does not move the parts that are yet to be tried.
        while end > 0 and time.monotonic() < deadline:
            smaller = without(whole, range(max(end - width, 0), end))
            if smaller is not None:
                whole = smaller
            end = min(end - width, parts(whole))
        width = min(width, parts(whole)) if width > 1 else 0
    return whole


class _Reduction(NamedTuple):
    parts: Callable[[Draft], int]
    without: Callable[[Draft, range], Draft]


class _Shrinker:
    def __init__(self, draft: Draft, still_fails: Callable[[Draft], bool], deadline: float) -> None:
        self._draft, self._still_fails, self._deadline = draft, still_fails, deadline
        self._oddities = present(draft)
        self._failed: set[int] = set()
        """The hashes of the candidates that were tried in vain."""

    def run(self) -> Draft:
        draft, before = self._draft, None
        while draft is not before and time.monotonic() < self._deadline:
            before = draft
            draft = with_needed_oddities(draft, self._holds)
            self._oddities = present(draft)
            for reduction in _CIRCUIT_REDUCTIONS if draft.format == "qcir" else _CNF_REDUCTIONS:
                draft = self._reduced(draft, reduction)
            if draft is before:
                draft = self._once_rearranged(draft)
            compact = draft.renumbered()
            if compact != draft and self._holds(compact):
                draft = compact
        return draft

    def _reduced(self, draft: Draft, reduction: _Reduction) -> Draft:
        def without(whole: Draft, part: range) -> Draft | None:
            return self._if_better(whole, reduction.without(whole, part))

        return _in_halves(draft, reduction.parts, without, self._deadline)

    def _once_rearranged(self, draft: Draft) -> Draft:
        for candidate in _rearranged(draft):
            if time.monotonic() >= self._deadline:
                break
            if better := self._if_better(draft, candidate):
                return better
        return draft

    def _if_better(self, draft: Draft, candidate: Draft) -> Draft | None:
        candidate = tidied(candidate, self._oddities)
        return candidate if _size(candidate) < _size(draft) and self._holds(candidate) else None

    def _holds(self, candidate: Draft) -> bool:
        key = hash(repr(candidate))
        if key in self._failed or time.monotonic() >= self._deadline:
            return False
        if self._still_fails(candidate):
            return True
        self._failed.add(key)
        return False


def _size(draft: Draft) -> tuple[int, int, int]:
    universals = sum(len(variables) for letter, variables in draft.prefix if letter == "a")
    return draft.literal_count() + len(draft.rows) + _prefix_size(draft), len(draft.prefix), universals


def _row_count(draft: Draft) -> int:
    return len(draft.rows)


def _variable_count(draft: Draft) -> int:
    return len(draft.declared())


def _prefix_size(draft: Draft) -> int:
    return sum(len(line.variables) for line in draft.prefix)


def _dependency_count(draft: Draft) -> int:
    return sum(len(variables) - 1 for letter, variables in draft.prefix if letter == "d")


def _drop_clauses(draft: Draft, part: range) -> Draft:
    return replace(draft, rows=draft.rows[: part.start] + draft.rows[part.stop :])


def _with_rows(draft: Draft, rows: list[list[int]]) -> Draft:
    """An xor or ite gate that has lost an input becomes an and-gate."""
    gates = [
        Gate(gate.name, "and") if gate.kind in ("xor", "ite") and len(new) < len(old) else gate
        for gate, old, new in zip(draft.gates, draft.rows, rows, strict=False)
    ]
    return replace(draft, rows=rows, gates=gates)


def _drop_literals(draft: Draft, part: range) -> Draft:
    places = count()
    return _with_rows(draft, [[literal for literal in row if next(places) not in part] for row in draft.rows])


def _drop_dependencies(draft: Draft, part: range) -> Draft:
    places, prefix = count(), []
    for letter, variables in draft.prefix:
        if letter == "d":
            variables = [variables[0], *(universal for universal in variables[1:] if next(places) not in part)]
        prefix.append(Line(letter, variables))
    return replace(draft, prefix=prefix)


def _drop_variables(draft: Draft, part: range) -> Draft:
    """Their literals vanish from all rows, whatever their sign."""
    dropped = set(draft.declared()[part.start : part.stop])
    prefix = [
        Line(letter, [variable for variable in variables if variable not in dropped])
        for letter, variables in draft.prefix
        if not dropped.issuperset(variables[:1] if letter == "d" else variables) or not variables
    ]
    rows = [[literal for literal in row if abs(literal) not in dropped] for row in draft.rows]
    return _with_rows(replace(draft, prefix=prefix), rows)


def _assign(sign: int) -> Callable[[Draft, range], Draft]:
    def assigned(draft: Draft, part: range) -> Draft:
        true = {sign * variable for variable in draft.declared()[part.start : part.stop]}
        return _drop_variables(replace(draft, rows=[row for row in draft.rows if true.isdisjoint(row)]), part)

    return assigned


def _drop_gates(draft: Draft, part: range) -> Draft:
    dropped = {gate.name for gate in draft.gates[part.start : part.stop]} - {abs(draft.output)}
    left = [(gate, row) for gate, row in zip(draft.gates, draft.rows, strict=True) if gate.name not in dropped]
    draft = replace(draft, gates=[gate for gate, _ in left], rows=[row for _, row in left])
    return _with_rows(draft, [[literal for literal in row if abs(literal) not in dropped] for row in draft.rows])


def _lower_output(draft: Draft, part: range) -> Draft:
    end = part.start + 1
    return replace(draft, gates=draft.gates[:end], rows=draft.rows[:end], output=draft.gates[part.start].name)


def _bypass_gates(draft: Draft, part: range) -> Draft:
    """Use the first input of each of these gates in its place."""
    literals: dict[int, int] = {}
    for place in part:
        for first in draft.rows[place][:1]:
            literals[draft.gates[place].name] = literals.get(abs(first), abs(first)) * (1 if first > 0 else -1)
    return draft.with_literals(literals)


def _rearranged(draft: Draft) -> Iterator[Draft]:
    """Steps that are too many to try on a large formula, and that often let a small one shrink further."""
    variables = draft.declared()
    if draft.format == "qdimacs":
        for place, line in enumerate(draft.prefix):
            if line.letter == "a":
                yield replace(
                    draft, prefix=[*draft.prefix[:place], Line("e", line.variables), *draft.prefix[place + 1 :]]
                )
        for variable in variables[:_MOST_VARIABLES_TO_ELIMINATE]:
            positive = [[x for x in row if x != variable] for row in draft.rows if variable in row]
            negative = [[x for x in row if x != -variable] for row in draft.rows if -variable in row]
            if len(positive) * len(negative) <= len(positive) + len(negative):
                others = [row for row in draft.rows if variable not in row and -variable not in row]
                yield replace(draft, rows=others + [one + other for one in positive for other in negative])
    if len(variables) <= _MOST_VARIABLES_TO_MERGE:
        for place, variable in enumerate(variables):
            for outer in variables[:place]:
                yield draft.with_literals({variable: outer})
                yield draft.with_literals({variable: -outer})


_CNF_REDUCTIONS = (
    _Reduction(_row_count, _drop_clauses),
    _Reduction(_variable_count, _drop_variables),
    _Reduction(_variable_count, _assign(1)),
    _Reduction(_variable_count, _assign(-1)),
    _Reduction(Draft.literal_count, _drop_literals),
    _Reduction(_dependency_count, _drop_dependencies),
)
_CIRCUIT_REDUCTIONS = (
    _Reduction(_row_count, _drop_gates),
    _Reduction(_row_count, _lower_output),
    _Reduction(_variable_count, _drop_variables),
    _Reduction(Draft.literal_count, _drop_literals),
    _Reduction(_row_count, _bypass_gates),
)
