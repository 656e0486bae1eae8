"""Seeded formulas as text, bent as real files are, with truth values found without the package's readers."""

from qbf_gallery.formulas.cnf import Cnf
from tests.formulas.brute import random_cnf, random_dqbf, truth


def _bent_prefix(random, cnf):
    """The prefix lines, and the formula that they describe: an existential that they leave out is outermost."""
    explicit = {variable: reads.tolist() for variable, reads in (cnf.dependencies or {}).items()}
    lines, free = [], []
    for quantifier, variables in cnf.blocks:
        names = [name for name in variables.tolist() if name not in explicit]
        if names and quantifier == "e" and random.random() < 0.1:
            free.append(names.pop())
        cut = random.randint(0, len(names)) if random.random() < 0.1 else None
        lines += [(quantifier, names[:cut]), (quantifier, names[cut:])] if cut is not None else [(quantifier, names)]
    meant = [("e", free), *lines, ("e", list(explicit))]
    rows = [[quantifier, *names] for quantifier, names in lines if names or random.random() < 0.3]
    return rows + [["d", variable, *reads] for variable, reads in explicit.items()], meant, explicit


def bent_cnf(random, dependencies=False):
    """QDIMACS or DQDIMACS text, and its truth value."""

    def sometimes():
        return random.random() < 0.06

    cnf = random_dqbf(random) if dependencies else random_cnf(random, random.randint(1, 7))
    rows, prefix, explicit = _bent_prefix(random, cnf)
    clauses = [] if random.random() < 0.02 else cnf.clauses()
    for clause in clauses:
        if random.random() < 0.03:
            clause.insert(random.randint(0, len(clause)), random.choice(clause) * random.choice((1, -1)))
    lone_zero = random.random() < 0.02
    clauses += [[]] * lone_zero
    space = random.choice(("  ", "\t")) if sometimes() else " "
    sign = "+" if sometimes() else ""
    rows += [[f"{sign}{literal}" if literal > 0 else literal for literal in clause] for clause in clauses]
    lines = [space.join(map(str, [*row, 0])) for row in rows]
    if sometimes():
        lines = [line if line[0] in "ade" else line.replace(space, "\n", 1) for line in lines]
    for extra in ("", "c 1 0", " "):
        if sometimes():
            lines.insert(random.randint(0, len(lines)), extra)
    declared = len(clauses) - (sometimes() and len(clauses) > 0 and not lone_zero)
    lines.insert(0, f"p cnf {cnf.variables + (random.choice((-1, 5)) if sometimes() else 0)} {declared}")
    for extra in ("c", "c made by a generator", "", "c --no-ve"):
        if sometimes():
            lines.insert(0, extra)
    end = random.choice(("\r\n", " \n", "\r")) if sometimes() else "\n"
    text = "\ufeff" * sometimes() + "\n".join(lines).replace("\n", end) + end * (not sometimes())
    return text.encode(), truth(Cnf.build(prefix, clauses, explicit))


def _evaluate(definitions, literal, values):
    if abs(literal) not in definitions:
        return values[abs(literal)] == (literal > 0)
    kind, items = definitions[abs(literal)]
    if kind in ("exists", "forall"):
        result = _play([(kind, name) for name in items[:-1]], definitions, items[-1], values)
    else:
        inputs = [_evaluate(definitions, item, values) for item in items]
        if kind == "ite":
            result = inputs[1] if inputs[0] else inputs[2]
        else:
            result = {"and": all(inputs), "or": any(inputs), "xor": sum(inputs) == 1}[kind]
    return result == (literal > 0)


def _play(prefix, definitions, output, values):
    if not prefix:
        return _evaluate(definitions, output, values)
    (kind, name), *rest = prefix
    results = (_play(rest, definitions, output, values | {name: value}) for value in (False, True))
    return all(results) if kind == "forall" else any(results)


def bent_circuit(random):
    """QCIR text and its truth value. No and-gate or or-gate has complementary inputs."""

    def sometimes():
        return random.random() < 0.1

    count = random.randint(1, 4)
    variables = list(range(1, count + 1))
    kinds = ["and", "or"] * 2 + ["xor", "ite"] * sometimes() + ["exists", "forall"] * 2 * (random.random() < 0.25)
    definitions = {}
    for gate in range(count + 1, count + random.randint(2, 8)):
        kind = random.choice(kinds)
        if kind in ("and", "or"):
            inputs = random.sample(range(1, gate), min(gate - 1, random.choice((0, 1, 2, 2, 2, 2, 3, 3, 3))))
        else:
            inputs = random.choices(range(max(1, gate - 4), gate), k={"xor": 2, "ite": 3}.get(kind, 1))
        inputs = [name * random.choice((1, -1)) for name in inputs]
        if kind in ("exists", "forall"):
            inputs = random.sample(variables, random.randint(1, min(2, count))) + inputs
        elif kind in ("and", "or") and random.random() < 0.02:
            inputs += inputs[:1]
        definitions[gate] = kind, inputs
    output = random.choice([*definitions, 1]) if sometimes() else max(definitions)
    output *= -1 if sometimes() else 1
    random.shuffle(variables)
    prefix = [(random.choice(("exists", "forall")), name) for name in variables]
    if sometimes():
        prefix[0] = "free", prefix[0][1]

    pattern = random.choice(("n{}", "0{}", "a_rather_long_name_{}")) if sometimes() else "{}"
    comma = random.choice((", ", ",", " , ", ",  ")) if sometimes() else ", "
    equals = random.choice(("=", "  = ", " =", "= ")) if sometimes() else " = "
    case = str.upper if sometimes() else str

    def names(literals):
        return comma.join("-" * (literal < 0) + pattern.format(abs(literal)) for literal in literals)

    def body(kind, items):
        return f"{names(items[:-1])}; {names(items[-1:])}" if kind in ("exists", "forall") else names(items)

    gates = [f"{names([gate])}{equals}{case(kind)}({body(kind, items)})" for gate, (kind, items) in definitions.items()]
    if sometimes():
        random.shuffle(gates)
    lines = [*(f"{case(kind)}({names([name])})" for kind, name in prefix), f"output({names([output])})", *gates]
    for extra in ("", "# a comment", "#", "  # indented"):
        if sometimes():
            lines.insert(random.randint(0, len(lines)), extra)
    headers = ["#QCIR-G14", f"#QCIR-G14 {max(definitions)}"]
    lines.insert(0, random.choice(headers + ["#QCIR-14", "#QCIR-G14 1", "#QCIR-G14 99", ""] * sometimes()))
    end = random.choice(("\r\n", " \n")) if sometimes() else "\n"
    return (end.join(lines) + end * (not sometimes())).encode(), _play(prefix, definitions, output, {})
