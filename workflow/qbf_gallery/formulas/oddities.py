"""The ways in which a file can be unusual: how to write each, how to take it out, and whether the standard allows it.

Where reading has a repair for an oddity, the two have the same name. Taking one out may change the formula's value.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from enum import Enum
from operator import neg
from typing import NamedTuple

from qbf_gallery.formulas.drafts import Draft, Gate, Line


class Standing(Enum):
    STANDARD = "standard"
    OPTIONAL = "optional"
    """QCIR allows it, but solvers are not expected to read more than plain prenex circuits, and may refuse it."""
    OUTSIDE = "outside"


class Structure(NamedTuple):
    standing: Standing
    remove: Callable[[Draft], Draft]


class Layout(NamedTuple):
    standing: Standing
    write: Callable[[str], str]


def written(draft: Draft) -> bytes:
    text = draft.plain_text()
    for name, layout in layouts(draft.format).items():
        if name in draft.layout:
            text = layout.write(text)
    return text.encode()


def present(draft: Draft) -> frozenset[str]:
    return draft.layout | {name for name, (_, remove) in structures(draft.format).items() if remove(draft) != draft}


def tidied(draft: Draft, keep: Collection[str] = ()) -> Draft:
    """The draft with no oddity but those to keep."""
    for name, (_, remove) in structures(draft.format).items():
        if name not in keep:
            draft = remove(draft)
    return replace(draft, layout=draft.layout.intersection(keep))


def standing(format: str, name: str) -> Standing:
    return (structures(format).get(name) or layouts(format)[name]).standing


def structures(format: str) -> dict[str, Structure]:
    """In an order in which taking one out brings back none before it."""
    return {"qdimacs": _QDIMACS, "dqdimacs": _DQDIMACS, "qcir": _QCIR}[format]


def layouts(format: str) -> dict[str, Layout]:
    """In the order in which they are applied."""
    return _QCIR_LAYOUTS if format == "qcir" else _DIMACS_LAYOUTS


def is_tautology(row: list[int]) -> bool:
    return not set(row).isdisjoint(map(neg, row))


def _without_duplicates(draft: Draft) -> Draft:
    rows = [list(dict.fromkeys(row)) for row in draft.rows]
    for place, gate in enumerate(draft.gates):
        if gate.kind in ("xor", "ite"):
            rows[place] = draft.rows[place]
    return replace(draft, rows=rows)


def _without_tautologies(draft: Draft) -> Draft:
    return replace(draft, rows=[row for row in draft.rows if not is_tautology(row)])


def _with_free_variables_declared(draft: Draft) -> Draft:
    free = draft.free()
    return replace(draft, prefix=[Line("e", free), *draft.prefix]) if free else draft


def _without_unused_variables(draft: Draft) -> Draft:
    used, prefix = draft.used(), []
    for letter, variables in draft.prefix:
        left = [variable for variable in variables if variable in used]
        lost_its_head = letter == "d" and variables[0] not in used
        if not lost_its_head and (left or not variables):
            prefix.append(Line(letter, left))
    return replace(draft, prefix=prefix)


def _without_empty_blocks(draft: Draft) -> Draft:
    return replace(draft, prefix=[line for line in draft.prefix if line.variables])


def _with_like_blocks_merged(draft: Draft) -> Draft:
    prefix: list[Line] = []
    for line in draft.prefix:
        if prefix and prefix[-1].letter == line.letter != "d":
            prefix[-1] = Line(line.letter, prefix[-1].variables + line.variables)
        else:
            prefix.append(line)
    return replace(draft, prefix=prefix)


def _without_innermost_universals(draft: Draft) -> Draft:
    prefix, dropped = list(draft.prefix), set[int]()
    while prefix and prefix[-1].letter == "a":
        dropped.update(prefix.pop().variables)
    if len(prefix) == len(draft.prefix) or any(line.letter == "d" for line in prefix):
        return draft
    return replace(draft, prefix=prefix, rows=[[x for x in row if abs(x) not in dropped] for row in draft.rows])


def _without_empty_clauses(draft: Draft) -> Draft:
    return draft if all(draft.rows) else replace(draft, prefix=[Line("e", [1])], rows=[[1], [-1]])


def _with_a_clause(draft: Draft) -> Draft:
    return draft if draft.rows else replace(draft, prefix=[Line("e", [1])], rows=[[1]])


def _with_plain_gates(draft: Draft) -> Draft:
    gates, rows, last = [], [], max(draft.names())
    for gate, row in zip(draft.gates, draft.rows, strict=True):
        if gate.kind in ("and", "or"):
            gates.append(gate)
            rows.append(row)
            continue
        condition, then, otherwise = row if gate.kind == "ite" else (row[0], -row[1], row[1])
        gates += [Gate(last + 1, "and"), Gate(last + 2, "and"), Gate(gate.name, "or")]
        rows += [[condition, then], [-condition, otherwise], [last + 1, last + 2]]
        last += 2
    return replace(draft, gates=gates, rows=rows)


def _without_complementary_inputs(draft: Draft) -> Draft:
    rows = []
    for gate, row in zip(draft.gates, draft.rows, strict=True):
        inputs = set(row) if gate.kind in ("and", "or") else set()
        rows.append([literal for literal in row if literal > 0 or -literal not in inputs])
    return replace(draft, rows=rows)


def _without_empty_gates(draft: Draft) -> Draft:
    if all(draft.rows):
        return draft
    if not draft.declared():
        draft = replace(draft, prefix=[Line("e", [max(draft.names()) + 1])])
    return replace(draft, rows=[row or draft.declared()[:1] for row in draft.rows])


def _with_positive_output(draft: Draft) -> Draft:
    if draft.output > 0:
        return draft
    name = max(draft.names()) + 1
    return replace(draft, gates=[*draft.gates, Gate(name, "and")], rows=[*draft.rows, [draft.output]], output=name)


def _without_unreachable_gates(draft: Draft) -> Draft:
    reached = {abs(draft.output)}
    for gate, row in zip(reversed(draft.gates), reversed(draft.rows), strict=True):
        if gate.name in reached:
            reached.update(map(abs, row))
    rows = [row for gate, row in zip(draft.gates, draft.rows, strict=True) if gate.name in reached]
    return replace(draft, gates=[gate for gate in draft.gates if gate.name in reached], rows=rows)


def _without_free_line(draft: Draft) -> Draft:
    return replace(draft, prefix=[Line(letter.replace("f", "e"), variables) for letter, variables in draft.prefix])


def _header_changed(variables: int, clauses: int) -> Callable[[str], str]:
    def changed(header: re.Match[str]) -> str:
        return f"p cnf {max(int(header[1]) + variables, 0)} {max(int(header[2]) + clauses, 0)}"

    return lambda text: re.sub(r"p cnf (\d+) (\d+)", changed, text)


def _uncounted(text: str) -> str:
    return "#QCIR-G14\n" + text.partition("\n")[2]


def _with_quantifier_gate(text: str) -> str:
    """The innermost block moves into a gate above the output."""
    innermost = re.search(r"^(exists|forall)\((.*)\)\noutput\((.*)\)\n", text, re.MULTILINE)
    if not innermost:
        return text
    name = max(map(int, re.findall(r"\b\d+", text))) + 1
    gate = f"{name} = {innermost[1]}({innermost[2]}; {innermost[3]})\n"
    return _uncounted(text.replace(innermost[0], f"output({name})\n") + gate)


_STANDARD, _OPTIONAL, _OUTSIDE = Standing
_QDIMACS = {
    "duplicate literal": Structure(_STANDARD, _without_duplicates),
    "tautological clause": Structure(_STANDARD, _without_tautologies),
    "free variable": Structure(_STANDARD, _with_free_variables_declared),
    "unused quantified variable": Structure(_OUTSIDE, _without_unused_variables),
    "empty quantifier block": Structure(_OUTSIDE, _without_empty_blocks),
    "adjacent like blocks": Structure(_OUTSIDE, _with_like_blocks_merged),
    "innermost block universal": Structure(_OUTSIDE, _without_innermost_universals),
    "empty clause": Structure(_OUTSIDE, _without_empty_clauses),
    "no clauses": Structure(_OUTSIDE, _with_a_clause),
}
_DQDIMACS = _QDIMACS | {"free variable": Structure(_OUTSIDE, _with_free_variables_declared)}
_QCIR = {
    "xor or ite gate": Structure(_OPTIONAL, _with_plain_gates),
    "duplicate literal": Structure(_STANDARD, _without_duplicates),
    "complementary inputs": Structure(_STANDARD, _without_complementary_inputs),
    "gate without inputs": Structure(_STANDARD, _without_empty_gates),
    "output negated or not a gate": Structure(_OPTIONAL, _with_positive_output),
    "unreachable gate": Structure(_STANDARD, _without_unreachable_gates),
    "free variable": Structure(_OPTIONAL, _without_free_line),
    "unused quantified variable": Structure(_STANDARD, _without_unused_variables),
    "adjacent like blocks": Structure(_STANDARD, _with_like_blocks_merged),
}
_LINE_ENDS = {
    "no final newline": Layout(_OUTSIDE, lambda text: text.removesuffix("\n")),
    "carriage returns": Layout(_OUTSIDE, lambda text: text.replace("\n", "\r\n")),
}
_DIMACS_LAYOUTS = {
    "declared maximum above the largest variable": Layout(_STANDARD, _header_changed(100, 0)),
    "variable above the declared maximum": Layout(_OUTSIDE, _header_changed(-1, 0)),
    "more clauses than declared": Layout(_OUTSIDE, _header_changed(0, -1)),
    "clause or block not on a line of its own": Layout(
        _OUTSIDE, lambda text: re.sub(r"(?m) 0\n(?=-?\d)", "\n0 ", text)
    ),
    "irregular spacing": Layout(_OUTSIDE, lambda text: text.replace(" 0\n", " \t0\n")),
    "comment after the header": Layout(_OUTSIDE, lambda text: re.sub(r"(?m)^(?=-?\d|\Z)", "c 1 0\n", text, count=1)),
    "blank line": Layout(_OUTSIDE, lambda text: text.replace("0\n", "0\n\n")),
    "comment above the header": Layout(_STANDARD, lambda text: "c 1 -1 0\nc\n" + text),
    **_LINE_ENDS,
}
_QCIR_LAYOUTS = {
    "not prenex": Layout(_OPTIONAL, _with_quantifier_gate),
    "no number in the header": Layout(_OPTIONAL, _uncounted),
    "name that is not a positive number": Layout(_OPTIONAL, lambda text: re.sub(r"\b(?=\d)", "x_", _uncounted(text))),
    "upper-case keyword": Layout(_OPTIONAL, lambda text: _uncounted(text).upper()),
    "irregular spacing": Layout(_OPTIONAL, lambda text: text.replace(", ", " ,\t").replace(" = ", "=")),
    "comment after the header": Layout(_OPTIONAL, lambda text: text.replace("\n", "\n# 1 = or()\n")),
    "blank line": Layout(_OPTIONAL, lambda text: text.replace(")\n", ")\n\n")),
    **_LINE_ENDS,
}
