"""Giving a formula the oddities that an edition's cleansing would hide from a tool."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from qbf_gallery.formulas import oddities
from qbf_gallery.formulas.drafts import Draft, Gate, Line

_Bend = Callable[[Random, Draft], Draft]


def bent(random: Random, draft: Draft) -> Draft:
    """The draft, which has no oddity yet, with one. Its value may differ."""
    if random.random() < 0.25:
        return replace(draft, layout=frozenset([random.choice(list(oddities.layouts(draft.format)))]))
    return random.choice(_CIRCUIT_BENDS if draft.format == "qcir" else _CNF_BENDS)(random, draft)


def _inserted(random: Random, row: list[int], literals: list[int]) -> list[int]:
    row = list(row)
    for literal in literals:
        row.insert(random.randint(0, len(row)), literal)
    return row


def _with_clause(random: Random, draft: Draft, clause: list[int]) -> Draft:
    place = random.randint(0, len(draft.rows))
    return replace(draft, rows=[*draft.rows[:place], clause, *draft.rows[place:]])


def _repeating(sign: int) -> _Bend:
    """A few rows get one of their literals again, or its negation."""

    def bend(random: Random, draft: Draft) -> Draft:
        rows = list(draft.rows)
        for place in random.choices(range(len(rows)), k=random.randint(1, 4)):
            rows[place] = _inserted(random, rows[place], [sign * random.choice(rows[place])])
        return replace(draft, rows=rows)

    return bend


def _tautologies(random: Random, draft: Draft) -> Draft:
    """One for a single variable, or one for each, since a tool may mishandle only those of some place in the prefix."""
    variables = draft.declared()
    for variable in random.sample(variables, random.choice((1, len(variables), len(variables)))):
        others = random.choices(variables, k=random.choice((0, 0, 1, 2)))
        rest = [other * random.choice((1, -1)) for other in sorted(set(others) - {variable})]
        draft = _with_clause(random, draft, _inserted(random, rest, [variable, -variable]))
    return draft


def _with_lines(draft: Draft, place: int, lines: list[Line]) -> Draft:
    return replace(draft, prefix=[*draft.prefix[:place], *lines, *draft.prefix[place + 1 :]])


def _some_block(random: Random, draft: Draft) -> tuple[int, Line]:
    blocks = [(place, line) for place, line in enumerate(draft.prefix) if line.letter != "d"]
    return random.choice(blocks or [(0, draft.prefix[0])])


def _free_variables(random: Random, draft: Draft) -> Draft:
    letter, variables = draft.prefix[0]
    if letter != "e":
        return draft
    count = random.randint(1, len(variables))
    lines = [Line("f", variables[:count])] if draft.format == "qcir" else []
    if variables[count:]:
        lines.append(Line("e", variables[count:]))
    return _with_lines(draft, 0, lines)


def _unused_variable(random: Random, draft: Draft) -> Draft:
    place, (letter, variables) = _some_block(random, draft)
    if letter == "d":
        return draft
    return _with_lines(draft, place, [Line(letter, _inserted(random, variables, [max(draft.names()) + 1]))])


def _split_block(random: Random, draft: Draft) -> Draft:
    place, (letter, variables) = _some_block(random, draft)
    if letter == "d" or len(variables) < 2:
        return draft
    return _with_lines(draft, place, [Line(letter, variables[:1]), Line(letter, variables[1:])])


def _empty_block(random: Random, draft: Draft) -> Draft:
    place, line = _some_block(random, draft)
    return _with_lines(draft, place, [Line("e" if line.letter == "a" else "a", []), line])


def _innermost_universal(random: Random, draft: Draft) -> Draft:
    if draft.prefix[-1].letter == "d":
        return draft
    name = max(draft.names()) + 1
    rows = [[*row, random.choice((name, -name))] if random.random() < 0.5 else row for row in draft.rows]
    return replace(draft, prefix=[*draft.prefix, Line("a", [name])], rows=rows)


def _empty_clause(random: Random, draft: Draft) -> Draft:
    return _with_clause(random, draft, [])


def _no_clauses(random: Random, draft: Draft) -> Draft:
    return replace(draft, prefix=random.choice(([], draft.prefix)), rows=[])


def _richer_gates(random: Random, draft: Draft) -> Draft:
    gates = [
        Gate(name, {2: "xor", 3: "ite"}.get(len(row), kind) if random.random() < 0.3 else kind)
        for (name, kind), row in zip(draft.gates, draft.rows, strict=True)
    ]
    return replace(draft, gates=gates)


def _constant(random: Random, draft: Draft) -> Draft:
    name, rows = max(draft.names()) + 1, list(draft.rows)
    place = random.randrange(len(rows))
    rows[place] = _inserted(random, rows[place], [random.choice((name, -name))])
    return replace(draft, gates=[Gate(name, random.choice(("and", "or"))), *draft.gates], rows=[[], *rows])


def _contradictions(random: Random, draft: Draft) -> Draft:
    """As `_tautologies`: the output is joined with gates such as or(x, -x), which leave its value as it is."""
    variables, first = draft.declared(), max(draft.names()) + 1
    chosen = random.sample(variables, random.choice((1, len(variables), len(variables))))
    inner, outer = random.sample(("and", "or"), 2)
    names, output = list(range(first, first + len(chosen))), first + len(chosen)
    gates = [*draft.gates, *(Gate(name, inner) for name in names), Gate(output, outer)]
    rows = [*draft.rows, *(_inserted(random, [v], [-v]) for v in chosen), [draft.output, *names]]
    return replace(draft, gates=gates, rows=rows, output=output)


def _negated_output(random: Random, draft: Draft) -> Draft:
    return replace(draft, output=-draft.output)


def _unreachable_gates(random: Random, draft: Draft) -> Draft:
    return replace(draft, output=random.choice(draft.gates).name)


_ANY_FORMAT = (_repeating(1), _repeating(-1), _free_variables, _unused_variable, _split_block)
_CNF_BENDS = (*_ANY_FORMAT, _tautologies, _tautologies, _empty_block, _innermost_universal, _empty_clause, _no_clauses)
_CIRCUIT_BENDS = (
    *_ANY_FORMAT,
    _contradictions,
    _contradictions,
    _richer_gates,
    _constant,
    _negated_output,
    _unreachable_gates,
)
