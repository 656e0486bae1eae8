"""Damages proofs, certificates and hints. Whatever is then called valid must be so.

NUMBA_BOUNDSCHECK=1 python -m tests.certificates.fuzz SEED FORMULAS [compiled]

The interpreter always checks bounds. `compiled` runs numba's code instead, which first takes a minute to compile.
"""

import collections
import json
import resource
import sys
import tempfile
from pathlib import Path
from random import Random
from unittest import mock

import numpy as np

from qbf_gallery.certificates import hints
from qbf_gallery.certificates.checking import check
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.jit import Kernel
from tests.certificates import support

NUMBERS = [
    b"0",
    b"1",
    b"-1",
    b"-",
    b"2147483647",
    b"4294967296",
    b"9" * 30,
    b"\xff\xff\xff\xff\x07",
    b"\0",
    b"\n",
    b" ",
]


def damaged_bytes(random, data):
    data = bytearray(data)
    for _ in range(random.choice((1, 1, 2, 5))):
        at, other = random.randrange(len(data) + 1), random.randrange(len(data) + 1)
        pieces = [
            b"",
            random.randbytes(1),
            random.choice(NUMBERS),
            b"%d" % random.randrange(10),
            data[other : other + 20],
        ]
        data[at : at + random.choice((0, 1, 1, 1, 4))] = random.choice(pieces)
    return bytes(data)


def cut(random, data):
    return data[: random.randrange(len(data))]


def damaged_step(random, trace, kind):
    lines = [line.split() for line in trace.splitlines()]
    step = random.choice([line for line in lines if line[0].isdigit()])
    end = step.index(b"0")
    if kind == "dropped step":
        lines.remove(step)
    elif kind == "invented leaf":
        step[end:] = [b"0", b"0"]
    elif kind == "other antecedent":
        step[end + 1 : end + 2] = [b"%d" % random.randint(1, int(step[0]))] + [b"0"] * (len(step) == end + 2)
    elif end > 1:
        at = random.randrange(1, end)
        step[at : at + 1] = [b"%d" % -int(step[at])] if kind == "flipped literal" else []
    return b"\n".join(map(b" ".join, lines)) + b"\n"


def damaged_gate(random, certificate, kind):
    lines = certificate.split(b"\n")
    _, inputs, _, outputs, gates = map(int, lines[0].split()[1:])
    at = 1 + inputs + outputs + random.randrange(gates)
    gate, side = lines[at].split(), random.choice((1, 2))
    gate[side] = b"%d" % (int(gate[side]) ^ 1) if kind == "flipped operand" else random.choice(lines[1 : 1 + inputs])
    return b"\n".join([*lines[:at], b" ".join(gate), *lines[at + 1 :]])


def damaged_hints(random, certificate):
    start = certificate.index(b"qbf-gallery hints")
    keys, blocks = hints.read(certificate, start, 10**6)
    words = np.concatenate(list(blocks)).tolist()
    for _ in range(random.choice((1, 2, 8))):
        at = random.randrange(len(words) + 1)
        new = 16 * random.randrange(2 * len(keys)) + random.randrange(10)
        choices = [
            [],
            [new],
            [new],
            [random.getrandbits(32)],
            [word ^ 16 for word in words[at : at + 1]],
            words[at // 2 : at],
        ]
        words[at : at + random.choice((0, 1, 1, 3))] = random.choice(choices)
    if random.random() < 0.2:
        keys[random.randrange(len(keys))] = random.randrange(40)
    return certificate[:start] + hints.heading(keys) + hints.pack(np.array(words, np.uint32))


def neighbour(random, formula):
    """The formula with another truth value, by changes of single literals."""
    clauses, truth = formula.clauses(), support.answer(formula)
    for _ in range(200):
        clause = random.choice(clauses)
        clause[random.randrange(len(clause))] *= -1
        if support.answer(other := Cnf.build(formula.blocks, clauses)) != truth:
            return other
    return formula


class Campaign:
    def __init__(self, seed, folder):
        self.random, self.folder, self.seen = Random(seed), folder, collections.defaultdict(collections.Counter)
        self.text_tracers = [support.tracer(tool, folder, text=True) for tool in ("depqbf", "depqbf-ldq")]
        self.other_tracers = [support.tracer(tool, folder) for tool in ("depqbf", "qute")]

    def proof(self, kind, formula, trace):
        try:
            outcome, certificate = support.certified(formula, trace, self.folder)
        except InputError:
            self.seen[kind]["unreadable"] += 1
            return
        self.seen[kind][outcome.status] += 1
        if outcome.status == "valid":
            assert support.wins(formula, certificate, outcome.proves), (formula.clauses(), trace)
        else:
            assert outcome.stage == "proof", (formula.clauses(), trace, outcome)

    def certificate(self, kind, formula, certificate, well_formed=True):
        try:
            outcome = check(formula, certificate, "certificate")
        except InputError:
            self.seen[kind]["unreadable"] += 1
            return
        self.seen[kind][outcome.status] += 1
        if outcome.status == "valid":
            assert outcome.proves == support.answer(formula), (formula.clauses(), certificate)
            assert not well_formed or support.wins(formula, certificate, outcome.proves), (
                formula.clauses(),
                certificate,
            )
            with mock.patch.object(hints, "read", return_value=None):
                assert check(formula, certificate, "certificate") == outcome, (formula.clauses(), certificate)

    def round(self):
        random = self.random
        formula = support.alternating(random, random.randint(5, 9))
        other = neighbour(random, formula)
        text, trace = random.choice(self.text_tracers)(formula), random.choice(self.other_tracers)(formula)
        as_text, binary = (support.certified(formula, text, self.folder, binary)[1] for binary in (False, True))
        for subject in formula, other, formula, other:
            for kind in "flipped literal", "dropped literal", "dropped step", "invented leaf", "other antecedent":
                self.proof(kind, subject, damaged_step(random, text, kind))
            for data in text, trace:
                self.proof("trace bytes", subject, damaged_bytes(random, data))
                self.proof("cut trace", subject, cut(random, data))
            for kind in "flipped operand", "forbidden input":
                damaged = damaged_gate(random, as_text, kind)
                self.certificate(kind, subject, damaged)
                self.certificate("hints", subject, damaged_hints(random, damaged))
            self.certificate("hints", subject, damaged_hints(random, as_text))
            for data in as_text, binary:
                self.certificate("certificate bytes", subject, damaged_bytes(random, data), well_formed=False)
                self.certificate("cut certificate", subject, cut(random, data), well_formed=False)


if __name__ == "__main__":
    Kernel.largest_interpreted = Kernel.seconds_interpreted = -1 if "compiled" in sys.argv else float("inf")
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(int(sys.argv[1]), Path(scratch))
        for _ in range(int(sys.argv[2])):
            campaign.round()
    print(json.dumps({"seen": campaign.seen, "peak_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10}))
