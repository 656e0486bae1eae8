"""Who is right. Certificates and generators prove, rulings and labels may be mistaken, and a majority is nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from qbf_gallery.statuses import Reliance, Status, Verdict

if TYPE_CHECKING:
    import pandas as pd

OPPOSITE = {"sat": "unsat", "unsat": "sat"}

# The kinds of evidence, as the tables name them.
CERTIFICATE, GENERATOR, RULING, LABEL = "certificate", "generator", "ruling", "label"
CROSS_EXAMINATION = "cross-examination"
PROOFS = (CERTIFICATE, GENERATOR)
_STRENGTH = (LABEL, RULING, GENERATOR, CERTIFICATE)


class Claim(NamedTuple):
    formula: str
    track: str
    tool: str
    answer: str


class Edge(NamedTuple):
    """A preprocessor turned one formula into another, which should have the same value."""

    parent: str
    child: str
    tool: str


class Truth(NamedTuple):
    answer: str
    evidence: str


@dataclass
class Evidence:
    truths: dict[str, Truth] = field(default_factory=dict)
    """What certificates, rulings and generators say."""
    labels: dict[str, str] = field(default_factory=dict)
    """What users' tables say, which may be mistaken."""
    edges: set[Edge] = field(default_factory=set)
    doubtful: set[str] = field(default_factory=set)
    """Formulas whose conversion is proved to have the other value. Nobody is blamed for either answer."""
    self_contradicting: set[Claim] = field(default_factory=set)
    """Answers that their own build contradicts, on the formula's negation or on a copy. They settle no formula."""
    disqualified: set[tuple[str, str]] = field(default_factory=set)
    """Tracks and tools that are out for something other than these answers, such as a refuted certificate."""
    bases: dict[str, str] = field(default_factory=dict)
    """For a tool that is a variant, the solver of which it is one."""
    stages: dict[str, list[str]] = field(default_factory=dict)
    """For a tool that is made of others, their names."""
    relayed: dict[Claim, str] = field(default_factory=dict)
    """For the answer of a whole chain, the preprocessor that gave it."""
    prepared_by: dict[Claim, set[str]] = field(default_factory=dict)
    """For the answer of a whole chain, the preprocessors that had changed the formula by then."""

    def author(self, claim: Claim) -> str:
        return self.relayed.get(claim, claim.tool) if self.relayed else claim.tool

    def parties(self, claim: Claim) -> set[str]:
        """The bases of the tools that had a hand in an answer. A fault in any one of them could make it wrong."""
        author = self.author(claim)
        tools = [author, *self.stages.get(author, ()), *self.prepared_by.get(claim, ())]
        return {self.bases.get(tool, tool) for tool in tools}


class Witnesses:
    """Who gives each answer. They corroborate it only if no single party has had a hand in all their answers."""

    def __init__(self) -> None:
        self._common: dict[tuple[str, str], set[str]] = {}

    def add(self, formula: str, answer: str, parties: set[str]) -> None:
        self._common[formula, answer] = self._common.get((formula, answer), parties) & parties

    def corroborate(self, formula: str, answer: str) -> bool:
        return self._common.get((formula, answer)) == set()

    def corroborate_with(self, formula: str, answer: str, parties: set[str]) -> bool:
        """Whether they would, together with an answer of these parties."""
        return self._common.get((formula, answer), parties).isdisjoint(parties)


class Lineages:
    """Formulas that edges connect, each group named by one of its members."""

    def __init__(self, edges: Iterable[Edge]) -> None:
        self._above: dict[str, str] = {}
        for edge in sorted(edges):
            parent, child = self.of(edge.parent), self.of(edge.child)
            if parent != child:
                self._above[child] = parent

    def of(self, formula: str) -> str:
        while formula in self._above:
            formula = self._above[formula]
        return formula


def conflicts(claims: Iterable[Claim], known: Iterable[tuple[str, str]], lineages: Lineages) -> set[str]:
    """The lineages for which both answers are on record. `known` has pairs of a formula and an answer."""
    said = {(lineages.of(claim.formula), claim.answer) for claim in claims}
    given = {(lineages.of(formula), answer) for formula, answer in known} | said
    return {lineage for lineage, answer in said if (lineage, OPPOSITE[answer]) in given}


class Judgement:
    def __init__(self, claims: Collection[Claim], evidence: Evidence) -> None:
        self._evidence = evidence
        self.truths = dict(evidence.truths)
        self.truths |= {formula: Truth(evidence.labels[formula], LABEL) for formula in self._upheld_labels(claims)}
        self.wrong = {claim for claim in claims if self._refuted(claim)} | evidence.self_contradicting
        self.disqualified = {(claim.track, claim.tool) for claim in self.wrong} | evidence.disqualified
        self.broken = sorted(
            edge
            for edge in evidence.edges
            if edge.child in self.truths and self._refuted(Claim(edge.parent, "", "", self.truths[edge.child].answer))
        )
        self.unsound = {edge.tool for edge in self.broken} | {claim.tool for claim in self.wrong}
        """The tools that are wrong in some track, or have changed a formula's value."""
        self.lineages = Lineages(edge for edge in evidence.edges if edge.tool not in self.unsound)

        # What the evidence says about each lineage. Stronger evidence comes later, and so replaces weaker.
        self._known: dict[tuple[str, str], str] = {}
        for formula, answer in evidence.labels.items():
            if formula not in self.truths:
                self._known[self.lineages.of(formula), answer] = LABEL
        for formula, truth in sorted(self.truths.items(), key=lambda pair: _STRENGTH.index(pair[1].evidence)):
            self._known[self.lineages.of(formula), truth.answer] = truth.evidence
        for formula in evidence.doubtful:
            self._known |= {(self.lineages.of(formula), answer): "" for answer in OPPOSITE}

        self._given = {(claim.formula, claim.answer) for claim in claims}
        self._said: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
        self._on_lineage, self._on_formula = Witnesses(), Witnesses()
        for claim in claims:
            if claim not in self.wrong:
                lineage = self.lineages.of(claim.formula)
                self._said[lineage, claim.answer].add((claim.track, claim.tool))
                if evidence.author(claim) not in self.unsound:
                    parties = evidence.parties(claim)
                    self._on_lineage.add(lineage, claim.answer, parties)
                    self._on_formula.add(claim.formula, claim.answer, parties)

    def _refuted(self, claim: Claim) -> bool:
        truth = self.truths.get(claim.formula)
        return truth is not None and truth.answer != claim.answer

    def _upheld_labels(self, claims: Collection[Claim]) -> set[str]:
        """The formulas whose labels may disqualify: two bases support them, and nothing contradicts those elsewhere."""
        evidence = self._evidence
        labels = {formula: answer for formula, answer in evidence.labels.items() if formula not in self.truths}
        if not labels:
            return set()
        proved_wrong = {evidence.author(c) for c in claims if self._refuted(c) or c in evidence.self_contradicting}
        unproved = [c for c in claims if c.formula not in self.truths and evidence.author(c) not in proved_wrong]
        given = {(claim.formula, claim.answer) for claim in unproved} | set(labels.items())
        contradicted = [claim for claim in unproved if (claim.formula, OPPOSITE[claim.answer]) in given]
        supporting = [claim for claim in unproved if labels.get(claim.formula) == claim.answer]

        # An answer that an upheld label refutes does not speak against the label's supporters. A label that falls
        # may therefore take others with it, and we go on until none falls.
        upheld = set(labels)
        while True:
            doubted = {
                evidence.author(claim)
                for claim in contradicted
                if claim.formula not in upheld or claim.answer != labels[claim.formula]
            }
            supporters = Witnesses()
            for claim in supporting:
                if evidence.author(claim) not in doubted:
                    supporters.add(claim.formula, claim.answer, evidence.parties(claim))
            remaining = {formula for formula in upheld if supporters.corroborate(formula, labels[formula])}
            if remaining == upheld:
                return upheld
            upheld = remaining

    def of(self, claim: Claim) -> tuple[str, str]:
        """The verdict, and the kind of evidence for it."""
        truth = self.truths.get(claim.formula)
        if claim in self._evidence.self_contradicting and not (truth and truth.evidence in PROOFS):
            return Verdict.WRONG, CROSS_EXAMINATION
        if truth:
            return Verdict.CONFIRMED if truth.answer == claim.answer else Verdict.WRONG, truth.evidence
        lineage = self.lineages.of(claim.formula)
        opposite = lineage, OPPOSITE[claim.answer]
        if opposite in self._known:
            return Verdict.DISPUTED, ""
        for track, rival in self._said.get(opposite, ()):
            if self.disqualified.isdisjoint([(track, rival), (claim.track, rival)]):
                return Verdict.DISPUTED, ""
        if evidence := self._known.get((lineage, claim.answer)):
            return Verdict.CONFIRMED, evidence
        return Verdict.UNCHECKED, "" if self.is_lone(claim) else "agreement"

    def is_lone(self, claim: Claim) -> bool:
        """Whether one party has had a hand in this answer, and in each like it that a sound tool gives."""
        parties = self._evidence.parties(claim)
        if claim in self._evidence.relayed:
            # Answers on what the chain made of the formula cannot show that it kept the value.
            return not self._on_formula.corroborate_with(claim.formula, claim.answer, parties)
        return not self._on_lineage.corroborate_with(self.lineages.of(claim.formula), claim.answer, parties)

    def rests_on(self, claim: Claim, original: str = "") -> str:
        """The `Reliance` of the verdict, or nothing if the answer is proved, corroborated or in dispute.

        `original` is the formula of which preprocessing has made the one that was answered, if it has.
        """
        verdict, evidence = self.of(claim)
        if evidence in (RULING, LABEL):
            contested = verdict == Verdict.WRONG or (claim.formula, OPPOSITE[claim.answer]) in self._given
            if contested or self.is_lone(claim):
                return Reliance.RULING if evidence == RULING else Reliance.LABEL
        if verdict == Verdict.UNCHECKED and not evidence:
            return Reliance.LONE
        if original and verdict in (Verdict.CONFIRMED, Verdict.UNCHECKED) and not self._has(original, claim.answer):
            return Reliance.PREPROCESSING
        return ""

    def _has(self, formula: str, answer: str) -> bool:
        """Whether the evidence on this very formula, or failing that a tool, gives it this answer."""
        truth = self.truths.get(formula)
        known = truth.answer if truth else self._evidence.labels.get(formula)
        return known == answer if known else (formula, answer) in self._given


def judge_table(runs: pd.DataFrame, tools: Mapping[str, Mapping[str, Any]] | None = None) -> pd.DataFrame:
    """Give each answer of an imported table its verdict.

    The table's `confirmed` and `wrong` verdicts count as evidence, and its `known_answer` column as labels. Other
    answers are judged against all the rest, since the table may have been joined from several. `tools` is as for
    `ranking`.
    """
    if "answer" not in runs:
        return runs
    runs = runs.assign(verdict=runs["verdict"].fillna("") if "verdict" in runs else "")
    has_answer = (runs["status"] == Status.SOLVED) & runs["answer"].isin(list(OPPOSITE))
    columns = [runs.loc[has_answer, name].tolist() for name in ("formula", "solver", "answer", "verdict")]
    rows = [
        (Claim(formula, "", solver, answer), verdict) for formula, solver, answer, verdict in zip(*columns, strict=True)
    ]
    evidence = Evidence(bases={name: tool["base"] for name, tool in (tools or {}).items() if tool.get("base")})
    if "known_answer" in runs:
        labelled = runs[runs["known_answer"].isin(list(OPPOSITE))]
        evidence.labels = dict(zip(labelled["formula"], labelled["known_answer"], strict=True))
    stated: dict[str, set[str]] = defaultdict(set)
    kinds = runs.loc[has_answer, "evidence"].tolist() if "evidence" in runs else [""] * len(rows)
    for (claim, verdict), kind in zip(rows, kinds, strict=True):
        if kind == CROSS_EXAMINATION:  # It proves the build wrong, and says nothing about the formula.
            evidence.self_contradicting.add(claim)
        elif verdict in (Verdict.CONFIRMED, Verdict.WRONG):
            stated[claim.formula].add(claim.answer if verdict == Verdict.CONFIRMED else OPPOSITE[claim.answer])
    contradicted = {formula for formula, answers in stated.items() if len(answers) > 1}
    for formula in stated.keys() - contradicted:
        evidence.truths[formula] = Truth(stated[formula].pop(), LABEL)
    judgement = Judgement([claim for claim, _ in rows], evidence)
    disqualified = {name for name, tool in (tools or {}).items() if tool.get("disqualified")}
    disqualified.update(runs.loc[runs["verdict"] == Verdict.WRONG, "solver"])
    judgement.disqualified |= {("", name) for name in disqualified}

    def verdict_of(claim: Claim, given: str) -> str:
        if given in (Verdict.WRONG, Verdict.DISPUTED):
            return given
        return Verdict.DISPUTED if claim.formula in contradicted else judgement.of(claim)[0]

    runs.loc[has_answer, "verdict"] = [verdict_of(claim, given) for claim, given in rows]
    return runs
