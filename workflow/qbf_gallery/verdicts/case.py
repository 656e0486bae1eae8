"""Everything that is said and known about the formulas of an edition's finished tracks."""

import copy
import functools
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from qbf_gallery.analysis.verdicts import (
    CERTIFICATE,
    GENERATOR,
    OPPOSITE,
    RULING,
    Claim,
    Edge,
    Evidence,
    Judgement,
    Lineages,
    Truth,
    conflicts,
)
from qbf_gallery.demand.requests import Run
from qbf_gallery.replay import Replay
from qbf_gallery.store.formulas import Formula
from qbf_gallery.tracks.results import TrackResults
from qbf_gallery.verdicts import kinship
from qbf_gallery.verdicts.examining import Statement, contradictions, stored_answers
from qbf_gallery.verdicts.rulings import bound_rulings
from qbf_gallery.verdicts.seeking import found_certificates


class Node(NamedTuple):
    """A stored formula: one of a set, or a descendant."""

    name: str
    format: str
    descendant: bool
    literals: int
    """The size of the set's formula."""


class Case:
    def __init__(self, replay: Replay, unfinished_too: bool = False) -> None:
        self.replay = replay
        self.tracks = (
            {name: replay.track(name) for name in replay.edition.tracks} if unfinished_too else replay.finished()
        )
        self.sets = replay.sets.known_tables()
        self.nodes: dict[str, Node] = {}
        self.edge_logs: dict[Edge, str] = {}
        self._earlier_builds: dict[str, str] = {}
        self._given = Evidence(bases=kinship.bases(replay), stages=kinship.stages(replay))
        """What is known without certificates, rulings and cross-examinations."""
        self._note_members()
        self.statements = [s for name, results in self.tracks.items() for s in self._statements(name, results)]
        self.claims = {statement.claim for statement in self.statements}
        self._given.edges = set(self.edge_logs)

        runs = replay.demand.runs
        self.certificates = found_certificates(runs, {formula: node.format for formula, node in self.nodes.items()})
        self.contradictions = contradictions(runs, self.statements)
        self.refuted_certificates = self._refuted_certificates()
        self.bound_rulings = bound_rulings(replay)
        self.rulings = [bound.described(self.certificates) for bound in self.bound_rulings]
        self.reasons = {
            formula: bound.ruling.reason
            for bound in self.bound_rulings
            if bound.applies(self.certificates)
            for formula in bound.formulas
        }
        self.evidence = self._all_evidence()

    @functools.cached_property
    def judgement(self) -> Judgement:
        return Judgement(self.claims, self.evidence)

    def knowing_only(self, formulas: Collection[str]) -> "Case":
        """The case as it would be if evidence had been sought for these formulas only. Tracks bring their own."""
        known = {*formulas, *(run.formula.input for _, run in self._certifying())}
        other = copy.copy(self)
        other.certificates = {formula: own for formula, own in self.certificates.items() if formula in known}
        other.contradictions = {claim: own for claim, own in self.contradictions.items() if claim.formula in known}
        other.evidence = other._all_evidence()
        other.judgement = self.judgement if other.evidence == self.evidence else Judgement(self.claims, other.evidence)
        return other

    def contested(self) -> list[list[str]]:
        """The formulas of each lineage with conflicting answers, whatever has been proved about them since."""
        known = [*self._given.labels.items(), *((formula, own.answer) for formula, own in self._given.truths.items())]
        for bound in self.bound_rulings:
            if not bound.lapsed:
                known += [(formula, bound.answer) for formula in bound.formulas]
        lineages = Lineages(self.evidence.edges)
        found = conflicts(self.claims, known, lineages)
        groups: dict[str, list[str]] = defaultdict(list)
        for formula in self.nodes:
            if lineages.of(formula) in found:
                groups[lineages.of(formula)].append(formula)
        return list(groups.values())

    def formula(self, digest: str) -> Formula:
        node = self.nodes[digest]
        return Formula(node.name, input=digest, format=node.format, literals=node.literals)

    def size(self, digest: str) -> tuple[int, str]:
        """A key that sorts formulas by their size, and in the same order everywhere."""
        return self.nodes[digest].literals, digest

    def identities(self) -> dict[str, str]:
        """The build behind each name that claims and edges have for a tool."""
        programs = self.replay.resolved.programs
        current = {name: program.identity for (name, key), program in programs.items() if key == "command"}
        return current | self._earlier_builds

    def presolved_claims(self, track: str = "") -> list[Claim]:
        """The answers of the preprocessing of a track's set, or of every track's."""
        return [statement.claim for name in ([track] if track else self.tracks) for statement in self._presolved(name)]

    def tracks_on(self, set_name: str) -> list[str]:
        """The tracks whose set is this one, or comes from it."""
        edition = self.replay.edition
        return [name for name in self.tracks if set_name in edition.ancestry([edition.tracks[name].set])]

    def tracks_with(self, formulas: Collection[str]) -> list[str]:
        """The tracks that have one of these formulas, or a descendant of it."""
        return [name for name, own in self._formulas_of_tracks.items() if not own.isdisjoint(formulas)]

    @functools.cached_property
    def _formulas_of_tracks(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name, results in self.tracks.items():
            rows = [run.formula for run in results.runs] + results.presolved
            rows += [chain.result.descendant(chain.formula) for chain in results.chains]
            found[name] = {row.original for row in rows} | {step.output for row in rows for step in row.path}
            found[name] |= {row.unscrambled.input for row in rows if row.unscrambled}
        return found

    @functools.cached_property
    def build_of_log(self) -> dict[str, str]:
        return {record.log: record.tool for record in self.replay.demand.runs}

    def _tool_behind(self, tool: str, log: str) -> str:
        """The name for the tool that made a call. A frozen set may hold calls of a build that has been replaced."""
        program, identity = self.replay.resolved.programs.get((tool, "command")), self.build_of_log.get(log)
        if program is None or identity in (None, program.identity):
            return tool
        name = f"{tool} (earlier build {identity[:6]})"
        self._earlier_builds[name] = identity
        self._given.bases[name] = self._given.bases.get(tool, tool)
        return name

    def _note_members(self) -> None:
        labels: dict[str, set[str]] = defaultdict(set)
        members = [member for table in self.sets.values() for member in table if member.input]
        for member in members:
            self._note_lineage(member)
            if member.answer_source == GENERATOR:
                self._given.truths[member.original] = Truth(member.answer, GENERATOR)
            elif member.answer:
                labels[member.original].add(member.answer)
        for member in members:
            if member.unscrambled and member.unscrambled.input in self.nodes:
                self.edge_logs[Edge(member.unscrambled.input, member.original, "scrambling")] = member.unscrambled.log
        # Copies of one formula with both labels have none.
        self._given.labels = {formula: min(answers) for formula, answers in labels.items() if len(answers) == 1}

    def _note_lineage(self, member: Formula) -> None:
        parent, format = member.original, member.original_format
        self.nodes.setdefault(parent, Node(member.name, format, False, member.literals))
        for tool, child, format, log in member.path:
            self.nodes.setdefault(child, Node(member.name, format, True, member.literals))
            self.edge_logs.setdefault(Edge(parent, child, self._tool_behind(tool, log)), log)
            parent = child

    def _statements(self, track: str, results: TrackResults) -> Iterator[Statement]:
        for run in (*results.runs, *(run for runs in results.earlier.values() for run in runs)):
            if run.record.answer:
                yield Statement(Claim(run.formula.input, track, run.tool, run.record.answer), run.record.log, run.call)
        earlier_chains = (chain for chains in results.earlier_chains.values() for chain in chains)
        for member, name, result in (*results.chains, *earlier_chains):
            self._note_lineage(result.descendant(member))
            if answer := result.progress.answer:
                call, record = result.progress.calls[-1].call, result.progress.calls[-1].record
                yield Statement(Claim(call.input, track, call.program.name, answer), record.log, call)
                whole_chain = Claim(member.input, track, name, answer)
                self._given.relayed[whole_chain] = call.program.name
                self._given.prepared_by[whole_chain] = {step.tool for step in result.progress.path()}
                yield Statement(whole_chain, record.log)
        yield from self._presolved(track)
        yield from self._on_former_members(track, results)

    def _presolved(self, track: str) -> Iterator[Statement]:
        for member in self.tracks[track].presolved:
            assert member.solved_by
            tool, log = member.solved_by
            yield Statement(Claim(member.input, track, self._tool_behind(tool, log), member.preprocess_answer), log)

    def _on_former_members(self, track: str, results: TrackResults) -> Iterator[Statement]:
        """A wrong answer stands even if the set is derived again because of it, and loses that formula."""
        frozen_sets = self.replay.sets.frozen_sets
        revised = [own for name, own in frozen_sets.items() if own.origin.revisions and track in self.tracks_on(name)]
        calls = {run.tool: run.call for run in results.runs} if revised else {}
        for frozen in revised:
            former = {name for revision in frozen.origin.revisions for name in revision["before"]}
            former -= set(frozen.members())
            for formula in (formula for formula in frozen.candidates if formula.name in former):
                for tool, call in calls.items():
                    runs, identity = self.replay.demand.runs, call.program.identity
                    for record in stored_answers(runs, identity, formula.input, formula.format):
                        own = call._replace(input=formula.input, format=formula.format)
                        yield Statement(Claim(formula.input, track, tool, record.answer), record.log, own)

    def _certifying(self) -> Iterator[tuple[str, Run]]:
        for name, results in self.tracks.items():
            if self.replay.edition.tracks[name].kind == "certification":
                yield from ((name, run) for run in results.runs)

    def _refuted_certificates(self) -> dict[tuple[str, str], list[tuple[Run, str]]]:
        """By track and solver, its runs and files. Like a wrong answer, one stands while the build is the same."""
        found: dict[tuple[str, str], list[tuple[Run, str]]] = {}
        for track, run in self._certifying():
            for record in self.replay.demand.runs.by_pair.get((run.call.program.identity, run.call.input), ()):
                for attempt in (record.made or {}).get("attempts", ()):
                    if attempt.get("refuted"):
                        its_run = run._replace(record=record)
                        found.setdefault((track, run.tool), []).append((its_run, attempt["certificate"]))
        return found

    def _ruled_out(self) -> set[tuple[str, str]]:
        edition = self.replay.edition
        return {(track, ruling.solver) for ruling in edition.rulings for track in edition.disqualified_in(ruling)}

    def _all_evidence(self) -> Evidence:
        truths, doubtful = dict(self._given.truths), set()
        for bound in self.bound_rulings:
            if bound.applies(self.certificates):
                truths |= dict.fromkeys(bound.formulas, Truth(bound.answer, RULING))
        for formula, certificate in self.certificates.items():
            converted = certificate.formula != formula
            if converted and truths.get(formula) == Truth(OPPOSITE[certificate.answer], GENERATOR):
                del truths[formula]
                doubtful.add(formula)
            else:
                truths[formula] = Truth(certificate.answer, CERTIFICATE)
        # A build that gives both answers on one formula needs no cross-examination.
        both_answers = {
            claim
            for claim in self.claims
            if claim.formula not in truths and Claim(*claim[:3], OPPOSITE[claim.answer]) in self.claims
        }
        return replace(
            self._given,
            truths=truths,
            doubtful=doubtful,
            self_contradicting=both_answers | set(self.contradictions),
            disqualified=set(self.refuted_certificates) | self._ruled_out(),
        )
