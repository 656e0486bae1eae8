"""Brute-force evaluators and seeded random formulas, the reference for the property tests."""

import itertools

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf


def truth(formula):
    """Whether a small QBF, DQBF or circuit is true."""
    if isinstance(formula, Cnf) and formula.dependencies:
        return _dqbf_truth(formula)
    order = [(quantifier, v) for quantifier, variables in formula.blocks for v in variables.tolist()]
    if isinstance(formula, Cnf):
        return _clauses_truth(order, formula.clauses())
    definitions = formula.definitions()

    def play(values):
        if len(values) == len(order):
            values = dict(values)
            for gate, kind, inputs in definitions:
                values[gate] = (any if kind == "or" else all)(values[abs(x)] == (x > 0) for x in inputs)
            return values[abs(formula.output)] == (formula.output > 0)
        quantifier, variable = order[len(values)]
        return (all if quantifier == "a" else any)(play(values | {variable: value}) for value in (False, True))

    return play({})


def _clauses_truth(order, clauses):
    if not clauses or not all(clauses):
        return not clauses
    (quantifier, variable), rest = order[0], order[1:]
    occurs = any(variable in clause or -variable in clause for clause in clauses)
    return (all if quantifier == "a" else any)(
        _clauses_truth(rest, [[x for x in clause if x != -literal] for clause in clauses if literal not in clause])
        for literal in ((-variable, variable) if occurs else (variable,))
    )


def dependency_sets(cnf):
    """The universals, and those that each existential reads."""
    universals, reads = [], {}
    for quantifier, variables in cnf.blocks:
        if quantifier == "a":
            universals += variables.tolist()
        else:
            reads |= {variable: list(universals) for variable in variables.tolist()}
    return universals, reads | {variable: d.tolist() for variable, d in (cnf.dependencies or {}).items()}


def _dqbf_truth(cnf):
    """Expand the universals, with one propositional variable for each row of each function's table."""
    from pysat.solvers import Minisat22

    universals, reads = dependency_sets(cnf)
    cells, clauses = {}, cnf.clauses()
    with Minisat22() as solver:
        for bits in itertools.product((False, True), repeat=len(universals)):
            values = dict(zip(universals, bits, strict=True))
            cell = {v: cells.setdefault((v, *(values[u] for u in reads[v])), len(cells) + 1) for v in reads}
            for clause in clauses:
                if not any(values.get(abs(x)) == (x > 0) for x in clause):
                    solver.add_clause([cell[x] if x > 0 else -cell[-x] for x in clause if abs(x) in cell])
        return solver.solve()


def random_prefix(random, variables):
    names = random.sample(range(1, variables + 1), variables)
    return [(random.choice("aee"), [name]) for name in names]


def _literals(random, names, count):
    return [name * random.choice((1, -1)) for name in random.sample(names, min(count, len(names)))]


def _clauses(random, variables, clauses):
    count = random.randint(1, 2 * variables) if clauses is None else clauses
    return [_literals(random, range(1, variables + 1), random.randint(2, 4)) for _ in range(count)]


def random_cnf(random, variables=6, clauses=None):
    """A QBF from a `random.Random`, without tautologies. It may have unused variables and end in a universal block."""
    return Cnf.build(random_prefix(random, variables), _clauses(random, variables, clauses))


def random_dqbf(random, universals=3, existentials=4, clauses=None):
    """A DQBF in which some existentials have dependency sets, and the others are on `e` lines."""
    names = random.sample(range(1, universals + existentials + 1), universals + existentials)
    foralls, exists = names[:universals], names[universals:]
    explicit = exists[: random.randint(1, existentials)]
    prefix = [("a" if name in foralls else "e", [name]) for name in sorted(names) if name not in explicit]
    dependencies = {name: random.sample(foralls, random.randint(0, universals)) for name in explicit}
    return Cnf.build([*prefix, ("e", explicit)], _clauses(random, len(names), clauses), dependencies)


def random_circuit(random, variables=5, gates=7):
    """A circuit whose output is its last gate. No gate has repeated or complementary inputs."""
    definitions = [
        (
            gate,
            random.choice(("and", "or")),
            _literals(random, range(1, gate), random.choice((0, 1, 2, 2, 2, 2, 3, 3, 3))),
        )
        for gate in range(variables + 1, variables + gates + 1)
    ]
    return Circuit.build(random_prefix(random, variables), variables + gates, definitions)
