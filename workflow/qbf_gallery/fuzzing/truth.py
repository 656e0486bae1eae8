"""The value of a small formula: quickly, to steer the search, and with evidence, before a tool is called wrong."""

import functools
from typing import NamedTuple

from pysat.solvers import Minisat22

from qbf_gallery.errors import UndecidedError
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.conversion import to_cnf
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.formulas.oddities import is_tautology
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.fuzzing.abstraction import Abstraction

QUICK_VARIABLES = 16
"""Up to here, brute force takes less time than starting a tool."""
BRUTE_FORCE_VARIABLES = 22
_ROUNDS = 300
_MOST_LITERALS = 50_000
_CONFLICTS = 10_000


class Proof(NamedTuple):
    answer: str
    """sat or unsat, or nothing if no evidence was found."""
    method: str = ""
    certificate: bytes = b""


def value(draft: Draft) -> str:
    """sat or unsat, or nothing if that takes more than some milliseconds to tell. It is no evidence."""
    if draft.literal_count() > _MOST_LITERALS:
        return ""
    if any(line.letter == "d" for line in draft.prefix):
        return _by_expansion(draft)
    if draft.variable_count() <= QUICK_VARIABLES:
        return _by_table(draft)
    if draft.format == "qcir":
        circuit = parse(draft.plain_text().encode(), "formula.qcir").formula
        assert isinstance(circuit, Circuit)
        draft = Draft.of(to_cnf(circuit))
    clauses = [row for row in draft.rows if not is_tautology(row)]
    return _answer(Abstraction(draft.blocks(), clauses).solve(_ROUNDS))


def prove(data: bytes, format: str, seconds: float) -> Proof:
    """The value of a file as the workflow reads it, by brute force or else by a validated certificate."""
    try:
        draft = Draft.of(parse(data, f"formula.{format}").formula)
    except FormulaError:
        return Proof("")
    if any(line.letter == "d" for line in draft.prefix):
        if answer := _by_expansion(draft):
            return Proof(answer, "expanding all its universals")
    elif draft.variable_count() <= BRUTE_FORCE_VARIABLES:
        return Proof(_by_table(draft), "trying all assignments")

    from qbf_gallery.execute.seeking import seek_evidence

    sought = seek_evidence(data, seconds)
    return Proof(sought.outcome.proves or "", "a validated certificate", sought.evidence or b"")


def _answer(is_true: bool | None) -> str:
    return {True: "sat", False: "unsat", None: ""}[is_true]


@functools.cache
def _columns(count: int) -> list[int]:
    """A truth table is an integer with a bit for each assignment. These are the tables of the variables themselves."""
    if not count:
        return []
    half = 1 << (count - 1)
    return [column | column << half for column in _columns(count - 1)] + [((1 << half) - 1) << half]


def _by_table(draft: Draft) -> str:
    order = [(quantifier, variable) for quantifier, variables in draft.blocks() for variable in variables]
    size = 1 << len(order)
    always = (1 << size) - 1
    tables = {}
    for (_, variable), column in zip(order, _columns(len(order)), strict=True):
        tables[variable], tables[-variable] = column, always ^ column

    def any_of(literals: list[int]) -> int:
        table = 0
        for literal in literals:
            table |= tables[literal]
        return table

    if draft.format == "qcir":
        for (name, kind), row in zip(draft.gates, draft.rows, strict=True):
            if kind == "or":
                table = any_of(row)
            elif kind == "and":
                table = always ^ any_of([-literal for literal in row])
            elif kind == "xor":
                table = tables[row[0]] ^ tables[row[1]]
            else:
                table = tables[row[0]] & tables[row[1]] | tables[-row[0]] & tables[row[2]]
            tables[name], tables[-name] = table, always ^ table
        matrix = tables[draft.output]
    else:
        matrix = always
        for row in draft.rows:
            matrix &= any_of(row)
    # The innermost variable is false in the lower half of the table, and true in the upper half.
    for quantifier, _ in reversed(order):
        size //= 2
        lower, upper = matrix & ((1 << size) - 1), matrix >> size
        matrix = lower & upper if quantifier == "a" else lower | upper
    return _answer(bool(matrix))


def _by_expansion(draft: Draft) -> str:
    from qbf_gallery.certificates.expansion import Expansion

    dqbf = parse(draft.plain_text().encode(), "formula.dqdimacs").formula
    assert not isinstance(dqbf, Circuit)
    if not all(dqbf.clauses()):
        return "unsat"
    try:
        expansion = Expansion(dqbf)
    except UndecidedError:
        return ""
    if expansion.literals > _MOST_LITERALS:
        return ""
    with Minisat22(bootstrap_with=expansion.formula().clauses()) as solver:
        solver.conf_budget(_CONFLICTS)
        return _answer(solver.solve_limited(expect_interrupt=True))
