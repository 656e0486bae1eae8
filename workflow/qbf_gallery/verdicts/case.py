"""Everything that is said and known about the formulas of an edition's finished tracks."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from qbf_gallery.analysis.verdicts import OPPOSITE, Claim, Edge, Evidence, Judgement, Lineages, Truth, conflicts
from qbf_gallery.edition.model import Ruling
from qbf_gallery.edition.references import nearest
from qbf_gallery.errors import InputError
from qbf_gallery.replay import Replay
from qbf_gallery.sets.answers import match_answers
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.verdicts.seeking import Certificate, found_certificates


class Statement(NamedTuple):
    claim: Claim
    log: str
    call: Call | None = None
    """The run, if it was a single one."""


class Node(NamedTuple):
    """A stored formula: one of a set, or a descendant."""

    name: str
    format: str
    descendant: bool


class Case:
    def __init__(self, replay: Replay, unfinished_too: bool = False) -> None:
        self.replay = replay
        self.tracks = (
            {name: replay.track(name) for name in replay.edition.tracks} if unfinished_too else replay.finished()
        )
        self.sets = replay.sets.known_tables()
        self.evidence = Evidence()
        self.nodes: dict[str, Node] = {}
        self.reasons: dict[str, str] = {}
        self.edge_logs: dict[Edge, str] = {}
        self._known = self._note_members()
        self.statements = [s for name, results in self.tracks.items() for s in self._statements(name, results)]
        self.claims = {statement.claim for statement in self.statements}
        self.evidence.edges = set(self.edge_logs)
        self.certificates = found_certificates(
            replay.demand.runs, {formula: node.format for formula, node in self.nodes.items()}
        )
        self.rulings = [self._rule(ruling) for ruling in replay.edition.rulings]
        for formula, certificate in self.certificates.items():
            self._accept(formula, certificate)

    @functools.cached_property
    def judgement(self) -> Judgement:
        return Judgement(self.claims, self.evidence)

    def contested(self) -> list[list[str]]:
        """The formulas of each lineage with conflicting answers, whatever has been proved about them since."""
        lineages = Lineages(self.evidence.edges)
        found = conflicts(self.claims, self._known, lineages)
        groups: dict[str, list[str]] = defaultdict(list)
        for formula in self.nodes:
            if lineages.of(formula) in found:
                groups[lineages.of(formula)].append(formula)
        return list(groups.values())

    def _note_members(self) -> dict[str, str]:
        labels: dict[str, set[str]] = defaultdict(set)
        members = [member for table in self.sets.values() for member in table if member.input]
        for member in members:
            self._note_lineage(member)
            if member.answer_source == "generator":
                self.evidence.truths[member.original] = Truth(member.answer, "generator")
            elif member.answer:
                labels[member.original].add(member.answer)
        for member in members:
            if member.unscrambled and member.unscrambled.input in self.nodes:
                self.edge_logs[Edge(member.unscrambled.input, member.original, "scrambling")] = member.unscrambled.log
        # Copies of one formula with both labels have none.
        self.evidence.labels = {formula: min(answers) for formula, answers in labels.items() if len(answers) == 1}
        return self.evidence.labels | {formula: truth.answer for formula, truth in self.evidence.truths.items()}

    def _note_lineage(self, member: Formula) -> None:
        parent, format = member.original, member.original_format
        self.nodes.setdefault(parent, Node(member.name, format, False))
        for tool, child, format, log in member.path:
            self.nodes.setdefault(child, Node(member.name, format, True))
            self.edge_logs.setdefault(Edge(parent, child, tool), log)
            parent = child

    def _statements(self, track: str, results: TrackResults) -> Iterator[Statement]:
        for run in (*results.runs, *(run for runs in results.earlier.values() for run in runs)):
            if run.record.answer:
                yield Statement(Claim(run.formula.input, track, run.tool, run.record.answer), run.record.log, run.call)
        for member, name, result in (
            *results.chains,
            *(c for chains in results.earlier_chains.values() for c in chains),
        ):
            self._note_lineage(result.descendant(member))
            if answer := result.progress.answer:
                call, record = result.progress.calls[-1].call, result.progress.calls[-1].record
                yield Statement(Claim(call.input, track, call.program.name, answer), record.log, call)
                yield Statement(Claim(member.input, track, name, answer), record.log)
        for member in results.presolved:
            assert member.solved_by
            tool, log = member.solved_by
            yield Statement(Claim(member.input, track, tool, member.preprocess_answer), log)

    def _accept(self, formula: str, certificate: Certificate) -> None:
        if certificate.formula != formula and self.evidence.truths.get(formula) == (
            OPPOSITE[certificate.answer],
            "generator",
        ):
            del self.evidence.truths[formula]
            self.evidence.doubtful.add(formula)
        else:
            self.evidence.truths[formula] = Truth(certificate.answer, "certificate")

    def _rule(self, ruling: Ruling) -> dict[str, Any]:
        members = ruled(ruling, self.sets, complete=len(self.sets) == len(self.replay.edition.sets))
        formulas = {member.original for member in members}
        overruled = any(self.certificates[f].answer != ruling.answer for f in formulas if f in self.certificates)
        for formula in () if overruled else formulas:
            self.evidence.truths[formula] = Truth(ruling.answer, "ruling")
            self.reasons[formula] = ruling.reason
        return {**ruling.model_dump(exclude={"set"}), "applied": bool(formulas) and not overruled}


def check_rulings(replay: Replay) -> None:
    """Refuse a ruling that names no formula, or several, as soon as the sets show that."""
    edition = replay.edition
    for name in edition.sets if edition.rulings else ():
        with contextlib.suppress(InputError):  # The set's own job reports this.
            replay.sets.table(name)
    sets = replay.sets.known_tables()
    for ruling in edition.rulings:
        ruled(ruling, sets, complete=len(sets) == len(edition.sets))


def ruled(ruling: Ruling, sets: dict[str, list[Formula]], complete: bool) -> list[Formula]:
    """The rows of the formula that a ruling names, in every set."""
    rows = [(name, member) for name, table in sets.items() for member in table if member.input]
    within = [member for name, member in rows if ruling.set in (None, name)]
    names = [member.name for member in within]
    meant = [ruling.formula] if ruling.formula in names else match_answers({ruling.formula: ruling.answer}, names)
    files = {member.sha256 for member in within if member.name in meant}
    if len(files) > 1:
        raise InputError(f"rulings: several formulas are named {ruling.formula}; say which with `set`")
    if not files and complete:
        hint = nearest(ruling.formula, {member.name for member in within})
        raise InputError(f"rulings: there is no formula '{ruling.formula}'{hint}")
    return [member for _, member in rows if member.sha256 in files]
