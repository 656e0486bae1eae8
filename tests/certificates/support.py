"""Real solvers' traces, and a judge of certificates by brute force that shares no code with the checker."""

import itertools
import subprocess

from qbf_gallery.certificates.certifying import certify, seekable
from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import parse
from qbf_gallery.generators.registry import generate
from qbf_gallery.tools.model import catalogue
from qbf_gallery.tools.resolving import Resolver
from tests.formulas import brute

COPYING = b"p cnf 2 2\na 1 0\ne 2 0\n1 -2 0\n-1 2 0\n"


def formula_of(text):
    return parse(text, "formula").formula


def crafted(family, size):
    return formula_of(next(generate(family, [size], {}, 1, 1)).data)


def too_wide(formula):
    """The formula with so many more universals that it cannot be expanded."""
    more = range(formula.variables + 1, formula.variables + 41)
    prefix = [*formula.blocks, ("a", more), ("e", [more[-1] + 1])]
    return brute.Cnf.build(prefix, [*formula.clauses(), [*more, more[-1] + 1]])


def answer(formula):
    return "sat" if brute.truth(formula) else "unsat"


def tracer(tool, folder, text=False):
    """A function that runs the catalogue's `trace` command of a built tool, and gives the trace."""
    argv = Resolver(catalogue(), folder).program(tool, "trace").argv
    argv = [word.replace("{input}", str(folder / "given.qdimacs")) for word in argv]
    argv = [word.replace("=bqrp", "=qrp") for word in argv] if text else argv

    def trace(formula):
        (folder / "given.qdimacs").write_bytes(formula if isinstance(formula, bytes) else convert(formula, "qdimacs"))
        ended = subprocess.run(argv, capture_output=True, check=False)
        assert ended.returncode in (10, 20), ended.stderr
        return ended.stdout

    return trace


def certified(formula, trace, folder, binary=False):
    (folder / "trace").write_bytes(trace)
    with seekable(folder / "trace", "trace") as file:
        return certify(formula, file, "trace", binary)


def functions(certificate):
    """An ASCII certificate with symbols, as a function from the inputs' values to the outputs' values."""
    lines = certificate.decode().partition("\nc\n")[0].splitlines()
    _, inputs, _, outputs, gates = map(int, lines[0].split()[1:])
    rows = [list(map(int, line.split())) for line in lines[1 : 1 + inputs + outputs + gates]]
    names = dict(line.split() for line in lines[1 + len(rows) :])
    operands = {row[0]: row[1:] for row in rows[inputs + outputs :]}

    def evaluate(play):
        known = {0: False} | {rows[i][0]: play[int(names[f"i{i}"])] for i in range(inputs)}

        def value(literal):
            if literal & ~1 not in known:
                known[literal & ~1] = all(map(value, operands[literal & ~1]))
            return known[literal & ~1] != literal & 1

        return {int(names[f"o{i}"]): value(rows[inputs + i][0]) for i in range(outputs)}

    return evaluate


def matrix_value(formula, values):
    if not isinstance(formula, Circuit):
        return all(any(values[abs(x)] == (x > 0) for x in clause) for clause in formula.clauses())
    values = dict(values)
    for gate, kind, inputs in formula.definitions():
        values[gate] = (any if kind == "or" else all)(values[abs(x)] == (x > 0) for x in inputs)
    return values[abs(formula.output)] == (formula.output > 0)


def wins(formula, certificate, proves):
    """Whether the functions win every play, each knowing only what it may know."""
    order = [(quantifier, v) for quantifier, variables in formula.blocks for v in variables.tolist()]
    loser = "a" if proves == "sat" else "e"
    losers = [v for quantifier, v in order if quantifier == loser]
    may_read = {
        v: [u for q, u in order[:at] if q == loser] for at, (quantifier, v) in enumerate(order) if quantifier != loser
    }
    may_read |= {v: reads.tolist() for v, reads in (getattr(formula, "dependencies", None) or {}).items()}
    evaluate, tables = functions(certificate), {}
    for bits in itertools.product((False, True), repeat=len(losers)):
        play = dict(zip(losers, bits, strict=True))
        values = dict.fromkeys(may_read, False) | evaluate(play) | play
        for v, reads in may_read.items():
            if tables.setdefault((v, *(play[u] for u in reads)), values[v]) != values[v]:
                return False
        if matrix_value(formula, values) != (proves == "sat"):
            return False
    return True


def alternating(random, variables):
    """A random QBF whose proofs need several reductions, which is true about half of the time."""
    names = random.sample(range(1, variables + 1), variables)
    prefix = [("a" if at % 3 == 1 or random.random() < 0.1 else "e", [name]) for at, name in enumerate(names)]
    exists, foralls = ([v for quantifier, (v,) in prefix if quantifier == wanted] for wanted in "ea")
    clauses = [
        [
            v * random.choice((1, -1))
            for v in random.sample(exists, min(len(exists), random.choice((2, 3))))
            + random.sample(foralls, random.choice((1, 1, 2)))
        ]
        for _ in range(random.randint(variables, 4 * variables))
    ]
    return brute.Cnf.build(prefix, clauses)
