"""Who is right. A certificate outranks a ruling, a generator and a label, in this order. A majority is no evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from qbf_gallery.statuses import Status, Verdict

if TYPE_CHECKING:
    import pandas as pd

OPPOSITE = {"sat": "unsat", "unsat": "sat"}
PROOFS = ("certificate", "generator")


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


def conflicts(claims: Iterable[Claim], known: Mapping[str, str], lineages: Lineages) -> set[str]:
    """The lineages for which both answers are on record."""
    said = {(lineages.of(claim.formula), claim.answer) for claim in claims}
    given = {(lineages.of(formula), answer) for formula, answer in known.items()} | said
    return {lineage for lineage, answer in said if (lineage, OPPOSITE[answer]) in given}


class Judgement:
    def __init__(self, claims: Collection[Claim], evidence: Evidence) -> None:
        self.truths = dict(evidence.truths)
        self._accept_labels(claims, evidence.labels)
        wrong = {claim for claim in claims if self._refuted(claim)}
        self.disqualified = {(claim.track, claim.tool) for claim in wrong}
        self.broken = sorted(
            edge
            for edge in evidence.edges
            if edge.child in self.truths and self._refuted(Claim(edge.parent, "", "", self.truths[edge.child].answer))
        )
        unsound = {edge.tool for edge in self.broken} | {claim.tool for claim in wrong}
        self.lineages = Lineages(edge for edge in evidence.edges if edge.tool not in unsound)
        self._known: dict[tuple[str, str], str] = {}
        for formula, answer in evidence.labels.items():
            if formula not in self.truths:
                self._known[self.lineages.of(formula), answer] = "label"
        for formula, truth in sorted(self.truths.items()):
            self._known[self.lineages.of(formula), truth.answer] = truth.evidence
        for formula in evidence.doubtful:
            self._known |= {(self.lineages.of(formula), answer): "" for answer in OPPOSITE}
        self._said: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
        for claim in claims:
            if claim not in wrong:
                self._said[self.lineages.of(claim.formula), claim.answer].add((claim.track, claim.tool))

    def _refuted(self, claim: Claim) -> bool:
        truth = self.truths.get(claim.formula)
        return truth is not None and truth.answer != claim.answer

    def _accept_labels(self, claims: Collection[Claim], labels: Mapping[str, str]) -> None:
        """A label disqualifies only with the support of a tool that nothing speaks against."""
        labelled = [claim for claim in claims if claim.formula in labels and claim.formula not in self.truths]
        doubted = {claim.tool for claim in claims if self._refuted(claim)}

        def supported() -> set[str]:
            return {c.formula for c in labelled if c.answer == labels[c.formula] and c.tool not in doubted}

        plausible = supported()
        doubted |= {c.tool for c in labelled if c.formula in plausible and c.answer != labels[c.formula]}
        self.truths |= {formula: Truth(labels[formula], "label") for formula in supported()}

    def of(self, claim: Claim) -> tuple[str, str]:
        """The verdict, and the kind of evidence for it."""
        if truth := self.truths.get(claim.formula):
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
        for _, tool in self._said[lineage, claim.answer]:
            if tool != claim.tool:
                return Verdict.UNCHECKED, "agreement"
        return Verdict.UNCHECKED, ""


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
    evidence = Evidence()
    if "known_answer" in runs:
        labelled = runs[runs["known_answer"].isin(list(OPPOSITE))]
        evidence.labels = dict(zip(labelled["formula"], labelled["known_answer"], strict=True))
    stated: dict[str, set[str]] = defaultdict(set)
    for claim, verdict in rows:
        if verdict in (Verdict.CONFIRMED, Verdict.WRONG):
            stated[claim.formula].add(claim.answer if verdict == Verdict.CONFIRMED else OPPOSITE[claim.answer])
    contradicted = {formula for formula, answers in stated.items() if len(answers) > 1}
    for formula in stated.keys() - contradicted:
        evidence.truths[formula] = Truth(stated[formula].pop(), "label")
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
