"""Invents QRAT steps, and damages Bloqqer's proofs and whole bundles. Whatever is then accepted must be so.

NUMBA_BOUNDSCHECK=1 python -m tests.certificates.fuzz_bundles SEED FORMULAS [compiled]
"""

import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from qbf_gallery.certificates import bundles, moves, propositional, qrat
from qbf_gallery.certificates.bundles import Bundle, Rule, Step
from qbf_gallery.certificates.evidence import after, check_evidence, clauses_of, plain_value
from qbf_gallery.certificates.joining import join
from qbf_gallery.certificates.outcome import InvalidError
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.conversion import convert
from qbf_gallery.jit import Kernel
from qbf_gallery.tools.provision import provide
from tests.certificates import support
from tests.certificates.fuzz import cut, damaged_bytes, neighbour
from tests.formulas import brute

OPPOSITE = {"sat": "unsat", "unsat": "sat"}
BLOQQER_OPTIONS = [[], ["--no-ve"], ["--no-exp", "--no-ve"], ["--no-ve", "--no-bce", "--no-cce", "--no-hbce"]]


def bloqqer_proof(formula, folder, options=()):
    (folder / "given").write_bytes(convert(formula, "qdimacs"))
    argv = [provide("bloqqer").argv[0], *options, f"--qrat={folder / 'proof'}", folder / "given"]
    subprocess.run(argv, capture_output=True, check=False)
    return (folder / "proof").read_bytes()


def completed(formula, steps, proves):
    """A bundle that goes on from these steps with an expansion, and the SAT solver's evidence for that."""
    steps = [*steps, Step(Rule.EXPANSION)]
    for step in steps:
        formula = after(formula, step, proves, "step")
    solved = propositional.solve(clauses_of(formula))
    return Bundle(solved.proves, steps + solved.steps)


def invented_line(random, clauses, variables):
    """Lines that are near to the formula's clauses are often redundant, and often just not."""

    def literal():
        return random.choice((1, -1)) * random.randint(1, variables + 2)

    clause = list(random.choice(clauses)) if clauses else [literal()]
    random.shuffle(clause)
    kind = random.choice(("d", "d", "u", "u", "new", "longer", "shorter", "resolvent"))
    if kind == "new":
        clause = [literal() for _ in range(random.randint(1, 3))]
    elif kind == "longer":
        clause.insert(0, literal())
    elif kind == "shorter":
        clause = clause[1:]
    elif kind == "resolvent":
        other = random.choice(clauses) if clauses else []
        clause = [x for x in clause + other if -x not in clause + other]
    return " ".join([kind if kind in "du" else "", *map(str, clause), "0\n"]).encode()


def damaged_lines(random, proof):
    lines = [line.partition(b" 0")[0].split() for line in proof.splitlines()] or [[]]
    for _ in range(random.choice((1, 1, 2, 5))):
        at, kind = random.randrange(len(lines)), random.randrange(6)
        sign = [word for word in lines[at] if word in (b"d", b"u")]
        words = [word for word in lines[at] if word not in (b"d", b"u")]
        random.shuffle(words)
        if kind == 0:
            lines[at] = list(random.choice(lines))
        elif kind == 1:
            lines[at] = [random.choice((b"d", b"u", b"")), *words]
        elif kind == 2:
            lines[at] = sign + words[1:]
        elif kind == 3:
            lines[at] = sign + [b"%d" % -int(word) for word in words[:1] if word] + words[1:]
        elif kind == 4:
            lines[at] = sign + words
        else:
            lines.insert(random.randrange(len(lines)), lines.pop(at))
    return b"".join(b" ".join([*line, b"0\n"]) for line in lines)


class Campaign:
    def __init__(self, seed, folder):
        self.random, self.folder, self.seen = Random(seed), folder, collections.defaultdict(collections.Counter)

    def mislead(self, formula):
        """Try to prove the wrong value, by keeping every invented line that the checker accepts."""
        cnf = left = clauses_of(formula)
        truth, proof = support.answer(cnf), b""
        for _ in range(40):
            line = invented_line(self.random, left.clauses(), cnf.variables)
            kind = {b"d": "invented deletion", b"u": "invented reduction"}.get(line[:1], "invented addition")
            try:
                new = qrat.replay(cnf, proof + line, "proof", OPPOSITE[truth]).remains
            except InvalidError:
                self.seen[kind]["invalid"] += 1
                continue
            except InputError:
                continue
            self.seen[kind]["valid"] += 1
            assert support.answer(new) == truth, (convert(cnf, "qdimacs"), proof + line)
            if not plain_value(new):
                left, proof = new, proof + line

    def judge(self, kind, formula, truth, data):
        try:
            outcome = check_evidence(formula, data, "bundle")
        except InputError:
            self.seen[kind]["unreadable"] += 1
            return
        self.seen[kind][outcome.status] += 1
        assert outcome.proves in (None, truth), (convert(formula, "dqdimacs"), data)

    def damage(self, formula, other, bundle):
        random, data = self.random, bundles.pack(bundle)
        outcome = check_evidence(formula, data, "bundle")
        assert outcome.proves == support.answer(formula), (outcome, convert(formula, "dqdimacs"), bundle)
        if bundle.proves == "sat":
            assert support.wins(formula, join(formula, bundle, binary=False), "sat"), (formula.clauses(), bundle)
        for subject in formula, other:
            truth = support.answer(subject)
            self.judge("zip bytes", subject, truth, damaged_bytes(random, data))
            self.judge("zip bytes", subject, truth, cut(random, data))
            for claim in OPPOSITE:
                self.judge("claim or formula", subject, truth, bundles.pack(bundle._replace(proves=claim)))
                for _ in range(3):
                    steps = list(bundle.steps)
                    at = random.randrange(len(steps))
                    if random.random() < 0.2:
                        kind = "order of steps"
                        steps[at : at + 1] = random.choice(([], [random.choice(steps)], [steps[at]] * 2))
                    elif steps[at].rule == Rule.QRAT and random.random() < 0.8:
                        kind = "QRAT lines"
                        steps[at] = Step(Rule.QRAT, damaged_lines(random, steps[at].data))
                    else:
                        kind = "bytes of a step"
                        steps[at] = Step(steps[at].rule, damaged_bytes(random, steps[at].data))
                    self.judge(kind, subject, truth, bundles.pack(Bundle(claim, steps)))

    def play(self, formula):
        """Any move may be offered for either player, but the loser must gain nothing by it."""
        literals = [v * self.random.choice((1, -1)) for v in self.random.sample(range(1, formula.variables + 1), 2)]
        for claim in OPPOSITE:
            try:
                bundle = completed(
                    formula, [Step(Rule.MOVE, moves.to_text(literals[: self.random.randint(1, 2)]))], claim
                )
            except InvalidError:
                self.seen["move"]["invalid"] += 1
                continue
            self.judge("move", formula, support.answer(formula), bundles.pack(bundle))

    def round(self):
        random = self.random
        formula, dqbf = support.alternating(random, random.randint(5, 10)), brute.random_dqbf(random, clauses=9)
        self.mislead(formula)
        for _ in range(2):
            self.mislead(brute.random_cnf(random, 6, random.randint(3, 9)))
        self.play(formula)
        self.play(dqbf)
        self.damage(dqbf, brute.random_dqbf(random, clauses=9), completed(dqbf, [], "sat"))

        truth, lines = support.answer(formula), bloqqer_proof(formula, self.folder, random.choice(BLOQQER_OPTIONS))
        if random.random() < 0.5:
            lines = b"".join(cut(random, lines.splitlines(keepends=True) or [b""]))
        steps = [Step(Rule.QRAT, lines)]
        try:
            left = after(formula, steps[0], truth, "proof")
        except InvalidError:  # Bloqqer has faults of its own.
            self.seen["Bloqqer's proof"]["invalid"] += 1
            return
        self.seen["Bloqqer's proof"]["valid"] += 1
        bundle = Bundle(truth, steps) if plain_value(left) == truth else completed(formula, steps, truth)
        if bundle.proves == truth:
            self.damage(formula, neighbour(random, formula), bundle)
        else:  # Its proof is wrong in the other direction.
            self.judge("Bloqqer's proof", formula, truth, bundles.pack(bundle))


if __name__ == "__main__":
    Kernel.largest_interpreted = Kernel.seconds_interpreted = -1 if "compiled" in sys.argv else float("inf")
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(int(sys.argv[1]), Path(scratch))
        for _ in range(int(sys.argv[2])):
            campaign.round()
    print(json.dumps({"seen": campaign.seen}))
