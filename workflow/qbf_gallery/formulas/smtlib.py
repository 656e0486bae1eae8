"""A formula as SMT-LIB, with each existential as an uninterpreted function of the universals that it may read."""

import re

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.prefix import Prefix
from qbf_gallery.formulas.refusal import MAX_SMT_ARGUMENTS, FormulaError
from qbf_gallery.formulas.rows import Numbers
from qbf_gallery.formulas.writing import Style, text

# A constant among the inputs gives `and` and `or` the two arguments that they need.
_CLAUSE = Style(b"", b"(or false v", b"", b" v", b")\n", b"")
_GATE = Style(b"(let ((v", b" (and true v", b" (or false v", b" v", b")))\n", b"0)))\n")


def to_smtlib(formula: Cnf | Circuit) -> bytes:
    """Satisfiable exactly if the formula is true. A CNF must have a clause, and no empty one."""
    explicit = (formula.dependencies or {}) if isinstance(formula, Cnf) else {}
    _check_size(formula.blocks, explicit)
    universals: list[str] = []
    declarations, applications = [], []
    for quantifier, variables in formula.blocks:
        if quantifier == "a":
            universals += [f"v{variable}" for variable in variables.tolist()]
            continue
        for variable in variables.tolist():
            reads = [f"v{read}" for read in explicit[variable].tolist()] if variable in explicit else universals
            declarations.append(
                f"(declare-fun {'f' if reads else 'v'}{variable} ({' '.join(['Bool'] * len(reads))}) Bool)\n"
            )
            if reads:
                applications.append(f"(v{variable} (f{variable} {' '.join(reads)}))\n")
    scopes = ["(assert\n"]
    if universals:
        scopes.append(f"(forall ({' '.join(f'({name} Bool)' for name in universals)})\n")
    if applications:
        scopes.append(f"(let ({''.join(applications)})\n")
    head = "".join(["(set-logic UF)\n", *declarations, *scopes]).encode()
    return b"".join([head, _matrix(formula), b")" * len(scopes), b"\n(check-sat)\n"])


def _check_size(blocks: Prefix, explicit: dict[int, Numbers]) -> None:
    """Every function lists its arguments, so the text can be quadratic in the size of the prefix."""
    above = arguments = 0
    for quantifier, variables in blocks:
        if quantifier == "a":
            above += len(variables)
        else:
            arguments += sum(len(explicit[v]) if v in explicit else above for v in variables.tolist())
    if arguments > MAX_SMT_ARGUMENTS:
        raise FormulaError(f"its SMT functions would take {arguments:,} arguments; the limit is {MAX_SMT_ARGUMENTS:,}")


def _matrix(formula: Cnf | Circuit) -> bytes:
    if isinstance(formula, Cnf):
        matrix = b"(and true\n%b)" % text(formula.literals, formula.starts, _CLAUSE)
    else:
        gates = bytes(text(formula.inputs, formula.starts, _GATE, formula.gates, formula.is_or))
        gates = gates.replace(b"(and true v0)", b"true").replace(b"(or false v0)", b"false")
        matrix = b"%bv%d%b" % (gates, formula.output, b")" * len(formula.gates))
    return re.sub(rb"v-(\d+)", rb"(not v\1)", matrix)
