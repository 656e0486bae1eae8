"""Random formulas of many shapes, without oddities.

Most random formulas are so plainly true or false that a solver can make mistakes and still be right. So clauses are
added until the formula turns false, and the tool gets the formulas on both sides of that edge.
"""

from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name
from random import Random
from typing import NamedTuple

from qbf_gallery.formulas.drafts import Draft, Gate, Line
from qbf_gallery.formulas.negation import negation
from qbf_gallery.formulas.oddities import tidied
from qbf_gallery.formulas.reading import parse
from qbf_gallery.fuzzing import truth
from qbf_gallery.generators.registry import GENERATORS

_CRAFTED = [generator.function for generator in GENERATORS.values() if generator.answer]
_OPPOSITE = {"sat": "unsat", "unsat": "sat", "": ""}


class Sample(NamedTuple):
    draft: Draft
    answer: str
    """Its value, if that is known."""


def samples(random: Random, format: str) -> list[Sample]:
    """A few related formulas."""
    if format == "qcir":
        found = _circuits(random)
    elif format == "qdimacs" and random.random() < 0.1:
        found = _crafted(random)
    else:
        found = _clause_sets(random, format)
    found = [Sample(tidied(draft), answer) for draft, answer in found]
    if format != "dqdimacs" and random.random() < 0.2:
        found += [_negated(sample) for sample in found if sample.draft.literal_count() < 400]
    # A solver's path depends on names, signs and order, and a disguise costs less than a new formula.
    large = [sample for sample in found if sample.draft.variable_count() > truth.QUICK_VARIABLES]
    return found + [Sample(_disguised(random, draft), answer) for draft, answer in (*found, *large)]


def _variable_count(random: Random) -> int:
    return random.randint(*random.choice(((1, 5), (5, 10), (8, 16), (10, 16), (17, 30), (25, 60))))


def _prefix(random: Random, count: int) -> list[Line]:
    """The variables 1 to `count` in order. The innermost block is existential."""
    depth = min(count, random.choice((1, 2, 2, 3, 3, 3, 4, 5, 7, count // 2 + 1, count)))
    letters = ["ea"[(depth - 1 - place) % 2] for place in range(depth)]
    sizes, universal_weight = [1] * depth, random.choice((0.2, 0.5, 1))
    weights = [universal_weight if letter == "a" else 1 for letter in letters]
    for place in random.choices(range(depth), weights, k=count - depth):
        sizes[place] += 1
    names = iter(range(1, count + 1))
    return [Line(letter, [next(names) for _ in range(size)]) for letter, size in zip(letters, sizes, strict=True)]


def _dependency_prefix(random: Random) -> list[Line]:
    """Up to five universals. Some of the existentials may stand on `e` lines, above or below them."""
    count = random.randint(1, 5)
    universals, names = list(range(1, count + 1)), list(range(count + 1, count + random.randint(2, 10)))
    above, below = ([names.pop()] if len(names) > 1 and random.random() < 0.3 else [] for _ in range(2))
    explicit = [Line("d", [name, *random.sample(universals, random.randint(0, count))]) for name in names]
    return [Line("e", above), Line("a", universals), Line("e", below), *explicit]


def _signed(random: Random, variables: list[int], count: int) -> list[int]:
    """Literals of at most `count` different variables."""
    chosen = dict.fromkeys(random.choices(variables, k=count)) if variables else {}
    return [variable if random.random() < 0.5 else -variable for variable in chosen]


def _clause_maker(random: Random, draft: Draft) -> Callable[[], list[int]]:
    universals = [variable for letter, variables in draft.prefix if letter == "a" for variable in variables]
    existentials = sorted(set(draft.declared()).difference(universals))
    is_long = len(existentials) <= 8 and random.random() < 0.15
    is_local = random.random() < 0.25
    existential_counts = random.choice(((2,), (3,), (3,), (2, 3), (2, 3, 4), (1, 2, 2, 3, 3, 3), (3, 4, 5)))
    universal_counts = random.choice(((1,), (2,), (0, 1), (1, 2), (0, 1, 2, 3), (2, 3, 4)))

    def near(variables: list[int], centre: float) -> list[int]:
        """Clauses over neighbours leave some variables independent of others, which solvers exploit."""
        start = int(centre * max(len(variables) - 4, 0))
        return variables[start : start + 5] if is_local else variables

    def clause() -> list[int]:
        centre = random.random()
        factor = random.choice((1, 2, 8)) if is_long else 1
        literals = _signed(random, near(universals, centre), factor * random.choice(universal_counts))
        return literals + _signed(random, near(existentials, centre), factor * random.choice(existential_counts))

    return clause


def _definition(name: int, kind: str, inputs: list[int]) -> list[list[int]]:
    if kind == "or":
        return _definition(-name, "and", [-literal for literal in inputs])
    if kind == "and":
        return [[name, *(-literal for literal in inputs)], *([-name, literal] for literal in inputs)]
    condition, then, otherwise = inputs if kind == "ite" else (inputs[0], -inputs[1], inputs[1])
    return [
        [-name, -condition, then],
        [-name, condition, otherwise],
        [name, -condition, -then],
        [name, condition, -otherwise],
    ]


def _gate(random: Random, names: list[int]) -> tuple[str, list[int]]:
    inputs = _signed(random, names[-random.choice((6, len(names))) :], random.choice((1, 2, 2, 2, 3, 3, 5, 12)))
    return random.choice(("and", "or", {2: "xor", 3: "ite"}.get(len(inputs), "or"))), inputs


def _definitions(random: Random, draft: Draft) -> list[list[int]]:
    """Some existentials are functions of the variables before them. Some definitions hold in one direction only."""
    order, clauses = draft.declared(), []
    universals = {variable for letter, variables in draft.prefix if letter == "a" for variable in variables}
    share = random.choice((0.3, 0.6, 0.9))
    for place, name in enumerate(order):
        if place and name not in universals and random.random() < share:
            lacking = random.choice((name, -name, 0, 0, 0, 0))
            clauses += [row for row in _definition(name, *_gate(random, order[:place])) if lacking not in row]
    return clauses


def _clause_sets(random: Random, format: str) -> list[Sample]:
    prefix = _dependency_prefix(random) if format == "dqdimacs" else _prefix(random, _variable_count(random))
    draft = Draft(format, prefix, [])
    given = _definitions(random, draft) if random.random() < 0.35 else []
    return _at_the_edge(lambda rows: replace(draft, rows=given + rows), _clause_maker(random, draft), draft)


def _at_the_edge(
    build: Callable[[list[list[int]]], Draft], clause: Callable[[], list[int]], base: Draft
) -> list[Sample]:
    """The last formula that is true as clauses are added, and the next."""
    rows: list[list[int]] = []
    found: dict[int, Sample] = {}

    def is_true(count: int) -> bool:
        rows.extend(clause() for _ in range(count - len(rows)))
        draft = build(rows[:count])
        found[count] = Sample(draft, truth.value(draft))
        return found[count].answer == "sat"

    variables = len(base.declared())
    low, high = 0, 2 * variables
    while is_true(high) and high < 16 * variables:
        low, high = high, 2 * high
    # The last steps of the search would cost the most on large formulas, and change the least.
    while high - low > 1 + variables // 20 and found[high].answer:
        middle = (low + high) // 2
        low, high = (middle, high) if is_true(middle) else (low, middle)
    return [found[count] for count in (low, high) if count]


def _circuits(random: Random) -> list[Sample]:
    """Random gates, under a conjunction of disjunctions of them."""
    count = min(_variable_count(random), random.choice((16, 16, 30)))
    prefix = _prefix(random, count)
    if random.random() < 0.3:
        prefix = [Line("a" if letter == "e" else "e", variables) for letter, variables in prefix]
    names, gates, rows = list(range(1, count + 1)), [], []
    for name in range(count + 1, count + 1 + random.randint(0, 3 * count)):
        kind, inputs = _gate(random, names)
        gates.append(Gate(name, kind))
        rows.append(inputs)
        names.append(name)

    def build(clauses: list[list[int]]) -> Draft:
        output = names[-1] + len(clauses) + 1
        disjunctions = list(range(names[-1] + 1, output))
        top = [*(Gate(name, "or") for name in disjunctions), Gate(output, "and")]
        return Draft("qcir", prefix, [*rows, *clauses, disjunctions], gates + top, output)

    lengths = random.choice(((1, 2, 3), (3,), (3, 4, 6)))
    return _at_the_edge(build, lambda: _signed(random, names, random.choice(lengths)), Draft("qcir", prefix, []))


def _crafted(random: Random) -> list[Sample]:
    """A small formula of a crafted family, which makes a solver learn, with a few clauses lost or added."""
    make = resolve_name(f"qbf_gallery.generators.{random.choice(_CRAFTED)}")
    draft = Draft.of(make(random.choice((2, 2, 3, 3, 4, 5))))
    clause, rows = _clause_maker(random, draft), list(draft.rows)
    for _ in range(random.randint(0, 3)):
        if random.random() < 0.5:
            rows.pop(random.randrange(len(rows)))
        else:
            rows.append(clause())
    draft = replace(draft, rows=rows)
    return [Sample(draft, truth.value(draft))]


def _negated(sample: Sample) -> Sample:
    formula = parse(sample.draft.plain_text().encode(), "formula").formula
    return Sample(tidied(Draft.of(negation(formula))), _OPPOSITE[sample.answer])


def _disguised(random: Random, draft: Draft) -> Draft:
    """The same formula with other names, signs and order. The names may have gaps."""
    variables, gates = draft.declared(), [gate.name for gate in draft.gates]
    spread = random.choice((1, 1, 1, 1, 2, 300))
    numbers = random.sample(range(1, spread * len(variables) + 1), len(variables))
    names = {variable: n if random.random() < 0.5 else -n for variable, n in zip(variables, numbers, strict=True)}
    names |= {gate: number for number, gate in enumerate(gates, max(numbers, default=0) + 1)}
    draft = draft.renamed(names)
    for row in draft.rows:
        if random.random() < 0.5:
            row.reverse()
    if not gates:
        random.shuffle(draft.rows)
    return draft
