"""Small simulated editions with honest solvers and a faulty party, against the ranking under the true answers."""

import random
from collections import Counter

import pandas as pd
import pytest

from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.analysis.verdicts import OPPOSITE, Claim, Edge, Evidence, Judgement, Truth

EDITIONS = 1000
LIMIT = 10


class Simulation:
    """The track `main` is ranked. Some solvers also enter the track `other`, on the formulas as they were submitted."""

    def __init__(self, seed, faults):
        chance = self.chance = random.Random(seed)
        self.values = {f"f{number}": chance.choice(["sat", "unsat"]) for number in range(chance.randint(2, 6))}
        self.originals = {formula: formula for formula in self.values}
        self.evidence = Evidence()
        self.solvers = dict.fromkeys("abcd"[: chance.randint(1, 4)], "honest")
        self.solvers |= {fault: fault for fault in faults if fault in ("guesser", "liar")}
        for name in [name for name in self.solvers if chance.random() < 0.3]:
            self.solvers[f"{name}-variant"] = self.solvers[name]
            self.evidence.bases[f"{name}-variant"] = name
        self.add_known_answers(faults)
        submitted = list(self.values)
        self.formulas = [self.preprocessed(f) for f in submitted] if "preprocessor" in faults else submitted
        self.times = {}
        self.claims = self.run("main", self.formulas, self.solvers)
        self.claims += self.run("other", submitted, [name for name in self.solvers if chance.random() < 0.2])
        self.settle()
        self.judgement = Judgement(self.claims, self.evidence)

    def add_known_answers(self, faults):
        for formula, value in self.values.items():
            stated = value if self.chance.random() < 0.5 else OPPOSITE[value]
            draw = self.chance.random()
            if draw < 0.1:
                self.evidence.truths[formula] = Truth(value, "generator")
            elif draw < 0.5:
                self.evidence.labels[formula] = stated if "labels" in faults else value
            elif draw < 0.7 and "ruling" in faults:
                self.evidence.truths[formula] = Truth(stated, "ruling")

    def preprocessed(self, formula):
        child, value = f"{formula}-simplified", self.values[formula]
        self.values[child] = OPPOSITE[value] if self.chance.random() < 0.3 else value
        self.originals[child] = formula
        self.evidence.edges.add(Edge(formula, child, "preprocessor"))
        return child

    def run(self, track, formulas, solvers):
        claims = []
        for solver in solvers:
            strength, kind = self.chance.random(), self.solvers[solver]
            for formula in formulas:
                answer = self.values[formula] if self.chance.random() < strength else ""
                if kind == "guesser":
                    answer = answer or "unsat"
                elif kind == "liar" and answer and self.chance.random() < 0.4:
                    answer = OPPOSITE[answer]
                if answer:
                    claims.append(Claim(formula, track, solver, answer))
                    self.times[claims[-1]] = self.chance.uniform(0, LIMIT)
        return claims

    def settle(self):
        """Whatever the budget is, some formulas get a certificate, and some wrong answers fail their examination."""
        success = self.chance.choice([0, 0, 0.3])
        for formula, value in self.values.items():
            if self.chance.random() < success:
                self.evidence.truths[formula] = Truth(value, "certificate")
        self.evidence.self_contradicting = {c for c in self.false_claims() if self.chance.random() < success}

    def false_claims(self):
        return [claim for claim in self.claims if claim.answer != self.values[claim.formula]]

    def places(self, counts, out):
        """By brute force. Solvers that solve equally many are told apart by their time."""
        own = {name: [c for c in self.claims if c[1:3] == ("main", name) and counts(c)] for name in self.solvers}
        keys = {name: (-len(own[name]), sum(self.times[c] for c in own[name])) for name in own if name not in out}
        return {name: 1 + sum(other < key for other in keys.values()) for name, key in keys.items()}

    def true_places(self):
        out = {claim.tool for claim in self.false_claims() if claim.track == "main"}
        return self.places(lambda claim: claim.answer == self.values[self.originals[claim.formula]], out)

    def judged_places(self):
        out = {tool for track, tool in self.judgement.disqualified if track == "main"}
        return self.places(lambda claim: self.judgement.of(claim)[0] in ("confirmed", "unchecked"), out)

    def ranking(self):
        answers = {(claim.formula, claim.tool): claim for claim in self.claims if claim.track == "main"}
        rows = []
        for formula in self.formulas:
            for solver in self.solvers:
                row = {"status": "timeout", "answer": "", "verdict": "", "rests_on": "", "wall_s": LIMIT}
                if claim := answers.get((formula, solver)):
                    original = self.originals[formula] if self.originals[formula] != formula else ""
                    row = {"status": "solved", "answer": claim.answer, "wall_s": self.times[claim]}
                    row["verdict"] = self.judgement.of(claim)[0]
                    row["rests_on"] = self.judgement.rests_on(claim, original)
                rows.append(row | {"formula": formula, "solver": solver, "time_limit": LIMIT})
        return ranking(pd.DataFrame(rows)).iloc[:-1].set_index("solver")


@pytest.mark.parametrize("faults", ["guesser", "liar", "labels", "ruling", "preprocessor", "guesser labels"])
def test_no_honest_solver_is_sunk_and_every_false_place_is_marked(faults):
    marks = Counter()
    for seed in range(EDITIONS):
        edition = Simulation(seed, faults.split())
        for claim in edition.judgement.wrong:
            assert edition.solvers[claim.tool] != "honest" or edition.judgement.of(claim)[1] == "ruling", seed
        true, judged = edition.true_places(), edition.judged_places()
        false = [name for name, place in judged.items() if place <= 3 and place != true.get(name)]
        if false:
            table = edition.ranking()
            assert table["rank"].dropna().to_dict() == judged, seed
            for name in false:
                mark = "provisional" if table.loc[name, "provisional"] else table.loc[name, "rests_on"]
                assert mark, (seed, name)
                marks[mark] += 1
    # The simulation does lead rankings astray, and the mark that belongs to the fault is among those that it earns.
    assert marks[
        {"labels": "provisional", "ruling": "a ruling", "preprocessor": "preprocessing"}.get(faults, "lone answers")
    ]
