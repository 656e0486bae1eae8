"""The crafted families. Each function is named after its family and takes the size, n >= 2."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.generators.prefix import Prefix


def span(first: int, last: int) -> range:
    return range(first, last + 1)


def negated(literals: Iterable[int]) -> list[int]:
    return [-literal for literal in literals]


def _with_table(table: NDArray[np.int32], rest: Cnf, at: int = 0) -> Cnf:
    """Insert the rows of a table, as clauses, before clause number `at`."""
    rows, width = table.shape
    cut = int(rest.starts[at])
    return replace(
        rest,
        literals=np.concatenate([rest.literals[:cut], table.ravel(), rest.literals[cut:]]),
        starts=np.concatenate([rest.starts[:at], cut + width * np.arange(rows), rest.starts[at:] + table.size]),
    )


def _table(*columns: NDArray[np.int32] | int) -> NDArray[np.int32]:
    """Clauses of one length. The columns are broadcast against each other, and the last axis runs fastest."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.int32).reshape(-1, len(columns))


def _numbers(first: int, last: int) -> NDArray[np.int32]:
    return np.arange(first, last + 1, dtype=np.int32)


def _prefix(formula: Cnf, dual: bool = False) -> Prefix:
    return [("a" if (kind == "a") != dual else "e", variables.tolist()) for kind, variables in formula.blocks]


# Equality


def _equality_prefix(n: int) -> Prefix:
    return [("e", span(1, n)), ("a", span(n + 1, 2 * n)), ("e", span(2 * n + 1, 3 * n))]


def _equality(n: int, sign: int = 1) -> list[list[int]]:
    pairs = [[s * i, s * (n + i), -sign * (2 * n + i)] for i in span(1, n) for s in (1, -1)]
    return [*pairs, [sign * t for t in span(2 * n + 1, 3 * n)]]


def eq(n: int) -> Cnf:
    return Cnf.build(_equality_prefix(n), _equality(n))


def eq2(n: int) -> Cnf:
    last = n * n + 4 * n
    x, y = _numbers(1, n).reshape(n, 1, 1), _numbers(n + 1, 2 * n).reshape(1, n, 1)
    r, s = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.int32)
    table = _table(r * x, s * y, r * (x + 2 * n), s * (y + 2 * n), _numbers(4 * n + 1, last).reshape(n, n, 1))
    prefix: Prefix = [("e", span(1, 2 * n)), ("a", span(2 * n + 1, 4 * n)), ("e", span(4 * n + 1, last))]
    return _with_table(table, Cnf.build(prefix, [negated(span(4 * n + 1, last))]))


def beq(n: int) -> Cnf:
    a, c = 6 * n + 1, 6 * n + 2
    guarded = [[*clause, -a, c] for clause in _equality(n)]
    blocked = [[*span(3 * n + 1, 3 * n + k), k] for k in span(1, 3 * n)]
    prefix: Prefix = [("e", [a, *span(3 * n + 1, 6 * n)]), *_equality_prefix(n), ("a", [c])]
    return Cnf.build(prefix, [*guarded, [a], *blocked])


# The completion principle


def _completion_table(n: int, z: int, sign: int = 1) -> NDArray[np.int32]:
    x = _numbers(1, n * n).reshape(n, n)
    a, b = _numbers(n * n + 1, n * n + n).reshape(n, 1), _numbers(n * n + n + 1, n * n + 2 * n)
    return _table(x, sign * z, sign * a, -x, -sign * z, sign * b).reshape(-1, 3)


def _completion(n: int, universals: Sequence[int], signs: Sequence[int]) -> Cnf:
    """The first table, and for each sign the two long clauses."""
    a, b = span(n * n + 1, n * n + n), span(n * n + n + 1, n * n + 2 * n)
    prefix: Prefix = [("e", span(1, n * n)), ("a", universals), ("e", a), ("e", b)]
    long = [[-sign * v for v in side] for sign in signs for side in (a, b)]
    return _with_table(_completion_table(n, universals[0]), Cnf.build(prefix, long))


def cr(n: int) -> Cnf:
    return _completion(n, [(n + 1) ** 2], [1])


def mirrorcr(n: int) -> Cnf:
    z = (n + 1) ** 2
    return _with_table(_completion_table(n, z, -1), _completion(n, [z], [1, -1]), at=2 * n * n + 2)


def twincr(n: int) -> Cnf:
    z = (n + 1) ** 2
    return _with_table(_completion_table(n, z + 1), _completion(n, [z, z + 1], [1]), at=2 * n * n + 2)


# Kleine Büning, Karpinski and Flögel: x_i = i, d_i = n + i, e_i = 2n + i, f_i = 3n + i


def _kbkf_prefix(n: int, twins: bool = False) -> Prefix:
    prefix: Prefix = []
    for i in span(1, n):
        prefix += [("e", [n + i, 2 * n + i]), ("a", [i, 4 * n + i] if twins else [i])]
    return [*prefix, ("e", span(3 * n + 1, 4 * n))]


def _kbkf(n: int) -> list[list[int]]:
    clauses = []
    for i in span(1, n):
        rest = [-(n + i + 1), -(2 * n + i + 1)] if i < n else negated(span(3 * n + 1, 4 * n))
        clauses += [[n + i, i, *rest], [2 * n + i, -i, *rest]]
    clauses += [[sign * i, 3 * n + i] for i in span(1, n) for sign in (1, -1)]
    return [*clauses, [-(n + 1), -(2 * n + 1)]]


def kbkf(n: int) -> Cnf:
    return Cnf.build(_kbkf_prefix(n), _kbkf(n))


def ldkbkf(n: int) -> Cnf:
    clauses, no_f = _kbkf(n), negated(span(3 * n + 1, 4 * n))
    for clause in (*clauses[: 2 * n - 2], clauses[-1]):
        clause += no_f
    for k, clause in enumerate(clauses[2 * n : -1]):
        clause += no_f[k // 2 + 1 :]
    return Cnf.build(_kbkf_prefix(n), clauses)


def qukbkf(n: int) -> Cnf:
    clauses = [[*c, *(x + 4 * n if x > 0 else x - 4 * n for x in c if abs(x) <= n)] for c in _kbkf(n)]
    return Cnf.build(_kbkf_prefix(n, twins=True), clauses)


def _negated_kbkf(n: int) -> list[list[int]]:
    """Variable 4n + k says that clause k of KBKF is falsified."""
    clauses = [[-selector, -literal] for selector, clause in enumerate(_kbkf(n), 4 * n + 1) for literal in clause]
    return [*clauses, list(span(4 * n + 1, 8 * n + 1))]


def truekbkf(n: int) -> Cnf:
    prefix: Prefix = [("a" if kind == "e" else "e", block) for kind, block in _kbkf_prefix(n)]
    return Cnf.build([*prefix, ("e", span(4 * n + 1, 8 * n + 1))], _negated_kbkf(n))


def qretruekbkf(n: int) -> Cnf:
    prefix: Prefix = []
    for i in span(1, n):
        selectors = [4 * n + 2 * i - 3, 4 * n + 2 * i - 2] if i > 1 else [8 * n + 1]
        prefix += [("a", [n + i, 2 * n + i]), ("e", [*selectors, i])]
    for i in span(1, n):
        selectors = [6 * n + 2 * i - 1, 6 * n + 2 * i]
        prefix += [("a", [3 * n + i]), ("e", selectors if i < n else [6 * n - 1, 6 * n, *selectors])]
    return Cnf.build(prefix, _negated_kbkf(n))


# Parity: x_i = i, z = n + 1, t_i = n + i


def _parity(n: int, z: list[int], guarded: bool, player: Literal["a", "e"] = "a") -> Cnf:
    guards = [z, negated(z)] if guarded else [[]]
    clauses = []
    for i in span(2, n):
        before = n + i - 1 if i > 2 else 1
        for guard in guards:
            clauses += [[r * before, s * i, -r * s * (n + i), *guard] for r, s in product((-1, 1), repeat=2)]
    prefix: Prefix = [("e" if player == "a" else "a", span(1, n)), (player, z), ("e", span(n + 2, 2 * n))]
    return Cnf.build(prefix, [*clauses, [*z, 2 * n], negated([*z, 2 * n])])


def parity(n: int) -> Cnf:
    return _parity(n, [n + 1], guarded=False)


def ldparity(n: int) -> Cnf:
    return _parity(n, [n + 1], guarded=True)


def quparity(n: int) -> Cnf:
    return _parity(n, [n + 1, 2 * n + 1], guarded=True)


def trueparity(n: int) -> Cnf:
    return _parity(n, [n + 1], guarded=False, player="e")


# Around the pigeonhole formula


def _pigeonhole(n: int, rest: Cnf) -> Cnf:
    """The clauses for n + 1 pigeons in n holes, then the rest. As in QBFFam, each binary clause is there twice."""
    seats = _numbers(1, n * (n + 1)).reshape(n + 1, n)
    pairs = np.argwhere(~np.eye(n + 1, dtype=bool))
    return _with_table(seats, _with_table((-seats.T).take(pairs, axis=1).reshape(-1, 2), rest))


def trapdoor(n: int) -> Cnf:
    s = n * (n + 1)
    x, y, w, u, t = _numbers(1, s), _numbers(s + 1, 2 * s), 2 * s + 1, 2 * s + 2, 2 * s + 3
    table = _table(-x, y, u, x, -y, u, y, w, t, -y, w, t, y, -w, t, y, w, -t).reshape(-1, 3)
    prefix: Prefix = [("e", span(s + 1, 2 * s)), ("a", [w]), ("e", [t, *span(1, s)]), ("a", [u])]
    return _pigeonhole(n, _with_table(table, Cnf.build(prefix, [])))


def lonsing(n: int) -> Cnf:
    s = n * (n + 1)
    a, b, c, d, p, q = span(s + 1, s + 6)
    prefix: Prefix = [("e", [a, b, *span(1, s)]), ("a", [p, q]), ("e", [c, d])]
    return _pigeonhole(n, Cnf.build(prefix, [[a, p, c], [a, b, *span(1, s)], [b, q, d], [p, c], [p, -c]]))


# Böhm and Peitl's constructions


def _twin(formula: Cnf) -> Cnf:
    """Give each universal of an ∃∀∃ formula a twin, and repeat its clauses with the twins."""
    outer, (_, universals), inner = _prefix(formula)
    twins = {u: twin for twin, u in enumerate(sorted(universals), formula.variables + 1)}
    renamed = twins | {-u: -twin for u, twin in twins.items()}
    clauses = formula.clauses()
    copies = [[renamed.get(x, x) for x in clause] for clause in clauses if not renamed.keys().isdisjoint(clause)]
    return Cnf.build([outer, ("a", [*twins, *twins.values()]), inner], clauses + copies)


def _reverse(formula: Cnf) -> Cnf:
    """A formula that is true exactly if this one is false."""
    w, clauses = formula.variables + 1, formula.clauses()
    flags = span(w + 1, w + len(clauses))
    pairs = [[-x, side, v] for v, clause in zip(flags, clauses, strict=True) for x in clause for side in (w, -w)]
    return Cnf.build([*_prefix(formula, dual=True), ("a", [w]), ("e", flags)], [negated(flags), *pairs])


def twineq(n: int) -> Cnf:
    return _twin(Cnf.build(_equality_prefix(n), _equality(n, sign=-1)))


def revtwinmodeq(n: int) -> Cnf:
    p = 3 * n + 1
    *pairs, long = _equality(n, sign=-1)
    prefix = _equality_prefix(n)
    prefix.insert(2, ("a", [p]))
    return _reverse(_twin(Cnf.build(prefix, [*pairs, [p, *long], [-p, *long]])))
