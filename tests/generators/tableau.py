"""A plain tableau for K_m, on the generator's formulas."""


def satisfiable(clauses, literals=frozenset()):
    """Whether some world satisfies the clauses and the literals."""
    if any(literal.negated() in literals for literal in literals):
        return False
    waiting = [[x for x in clause if x.negated() not in literals] for clause in clauses if literals.isdisjoint(clause)]
    if not all(waiting):
        return False
    for diamond in (x for x in literals if x.box and not x.positive):
        boxed = [x.operand for x in literals if x.box == diamond.box and x.positive]
        if not satisfiable(boxed, frozenset(x.negated() for x in diamond.operand)):
            return False
    if not waiting:
        return True
    first = min(waiting, key=len)[0]
    return satisfiable(waiting, literals | {first}) or satisfiable(waiting, literals | {first.negated()})
