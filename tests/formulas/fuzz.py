"""Mutated formulas, each of which must give the same refusal or result with interpreted and with compiled kernels.

python -m tests.formulas.fuzz CASES [FIRST_SEED]
"""

import random
import sys

from qbf_gallery.formulas.canonical import content_hash
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import FormulaError, parse
from qbf_gallery.formulas.scramble import scramble
from qbf_gallery.formulas.writing import to_bytes
from qbf_gallery.jit import Kernel
from tests.formulas.texts import bent_circuit, bent_cnf

PIECES = [
    *(bytes([byte]) for byte in b"0019-+ \t\r\n\n\0\xff(),;=#%acdepx_"),
    *b"-0 65536 100000001 4294967297 99999999999999999999 exists forall free output xor ite or()".split(),
    *(b" 0\n", b"\nd 1 0\n", b"\np cnf 1 1\n", b"\n1 = exists(;1)\n"),
]


def mutated(draw, text):
    for _ in range(draw.choice((1, 1, 1, 2, 3, 8))):
        start, other = draw.randrange(len(text) + 1), draw.randrange(len(text) + 1)
        end = start + draw.choice((0, 0, 1, 1, 1, 2, 9, len(text)))
        text = text[:start] + draw.choice((b"", *draw.choices(PIECES, k=3), text[other : other + 12])) + text[end:]
    return text


def outcome(text, allowance):
    Kernel.largest_interpreted = Kernel.seconds_interpreted = allowance
    try:
        reading = parse(text, "f")
    except FormulaError as error:
        return error.reason
    cleansed = reading.for_solvers()
    assert parse(cleansed, "f").repairs == ()
    formula = reading.formula
    return reading.repairs, cleansed, content_hash(formula), to_bytes(scramble(formula, 1)), convert(formula, "smt2")


def main(cases, first_seed=0):
    accepted = 0
    for seed in range(first_seed, first_seed + cases):
        draw = random.Random(seed)
        if seed % 20 == 0 or seed == first_seed:
            original, _ = bent_circuit(draw) if draw.random() < 0.5 else bent_cnf(draw, draw.random() < 0.5)
        text = mutated(draw, original)
        try:
            result = outcome(text, float("inf"))
            assert outcome(text, -1) == result
        except Exception as error:
            error.add_note(repr(text))
            raise
        accepted += not isinstance(result, str)
    print(accepted)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
