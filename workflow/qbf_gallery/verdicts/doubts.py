"""Sentences on rulings, refuted certificates and frozen sets, for the terminal and the report's first screen."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qbf_gallery.analysis.verdicts import OPPOSITE
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.rulings import State
from qbf_gallery.verdicts.shaping import refuted_builds, shaping_builds


class Doubt(NamedTuple):
    text: str
    tracks: list[str]
    """Those that it concerns."""
    link: str
    """The section of the report that has the details."""
    grave: bool = True


def doubts(case: Case) -> list[Doubt]:
    return [*_rulings(case), *_contradictions(case), *_frozen_sets(case)]


def _rulings(case: Case) -> Iterator[Doubt]:
    for bound in case.bound_rulings:
        ruling, state = bound.ruling, bound.state(case.certificates)
        if state == State.OVERRULED:
            text = f"A certificate overrules the ruling on {ruling.formula}: it is {OPPOSITE[bound.answer]}."
        elif state == State.LAPSED:
            text = (
                f"The ruling on {ruling.formula} was made on another file of that name, and no longer applies. "
                "A ruling on the new file needs a new reason."
            )
        else:
            continue
        yield Doubt(text, case.tracks_with(bound.formulas), "#discrepancies")
    unchecked = [bound for bound in case.bound_rulings if bound.state(case.certificates) == State.UNCHECKED]
    for track in case.tracks:
        if names := [bound.ruling.formula for bound in unchecked if track in case.tracks_with(bound.formulas)]:
            more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            text = f"In {track}, no certificate has checked the organisers' ruling on {names[0]}{more}."
            yield Doubt(text, [track], "#discrepancies")


def _contradictions(case: Case) -> Iterator[Doubt]:
    for track, tool in sorted({(claim.track, claim.tool) for claim in case.contradictions}):
        text = f"In {track}, {tool} contradicted itself on a formula's negation or scrambled copy."
        yield Doubt(text, [track], "#discrepancies")
    for track, tool in sorted(case.refuted_certificates):
        yield Doubt(f"In {track}, a certificate of {tool} is refuted.", [track], "")


def _frozen_sets(case: Case) -> Iterator[Doubt]:
    replay = case.replay
    refuted = refuted_builds(case)
    for name, frozen in replay.sets.frozen_sets.items():
        tracks, builds = case.tracks_on(name), shaping_builds(case, name)
        again = f"`qbf-gallery rerun --set {name}` derives it again."
        if frozen.origin.revisions:
            revision = frozen.origin.revisions[-1]
            before, now = set(revision["before"]), set(frozen.members())
            text = (
                f"The set {name} was derived again on {revision['date']}, since a refuted build of "
                f"{_names(revision['tools'])} had shaped it. Formulas added: {len(now - before):,}; "
                f"removed: {len(before - now):,}."
            )
            yield Doubt(text, tracks, "#sets")
        elif frozen.origin.left_out:
            yield Doubt(
                f"Refuted probes had no say in the set {name}: {_names(frozen.origin.left_out)}.", tracks, "#sets"
            )
        if wrong := [tool for tool, identity in builds if identity in refuted]:
            remedy = "A new build will derive it again." if replay.edition.sets[name].preprocess else again
            yield Doubt(f"The set {name} was shaped by a refuted build of {_names(wrong)}. {remedy}", tracks, "#sets")
        elif earlier := [tool for tool, identity in builds if identity != replay.resolved.program(tool).identity]:
            text = f"The set {name} was made by an earlier build of {_names(earlier)}, and stays frozen. {again}"
            yield Doubt(text, tracks, "#sets", grave=False)


def _names(tools: Iterable[str]) -> str:
    return " and ".join(sorted(set(tools)))
