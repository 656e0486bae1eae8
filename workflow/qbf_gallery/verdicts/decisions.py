"""The organisers' decisions that bear on the results, each with its reason."""

from collections.abc import Iterator
from typing import NamedTuple

from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.doubts import Doubt
from qbf_gallery.verdicts.rulings import bound_voidings

LINK = "#decisions"


class Decision(NamedTuple):
    decision: str
    subject: str
    tracks: list[str]
    reason: str
    date: str = ""


def decisions(case: Case) -> list[Decision]:
    return [*_withdrawals(case), *_disqualifications(case), *_void_formulas(case), *_top_ups(case), *_reruns(case)]


def decision_doubts(case: Case) -> Iterator[Doubt]:
    """Sentences for the terminal and the report's first screen."""
    for found in _withdrawals(case):
        yield Doubt(f"{found.subject} is withdrawn: {found.reason}", found.tracks, LINK, grave=False)
    for found in _disqualifications(case):
        yield Doubt(f"The organisers disqualified {found.subject}: {found.reason}", found.tracks, LINK)
    if void := list(_void_formulas(case)):
        which = f"{void[0].subject} is" if len(void) == 1 else f"{len(void):,} formulas are"
        tracks = sorted({track for found in void for track in found.tracks})
        yield Doubt(f"{which} void, and counted for nobody.", tracks, LINK, grave=False)
    for bound in bound_voidings(case.replay):
        if bound.lapsed:
            text = f"The file of {bound.ruling.formula} has changed since it was ruled void, so it counts again."
            yield Doubt(text, case.tracks_with(bound.formulas), "")
    for found in _top_ups(case):
        yield Doubt(f"The {found.subject} was topped up on {found.date}: {found.reason}.", found.tracks, LINK, False)
    out = {found.subject: found.decision for found in (*_withdrawals(case), *_disqualifications(case))}
    for name, definition in case.replay.edition.sets.items():
        for tool in sorted(out.keys() & definition.tools()):
            text = f"The set {name} was shaped by {tool}, which is {out[tool]}. The set and those runs stay published."
            yield Doubt(text, case.tracks_on(name), "#sets")


def _withdrawals(case: Case) -> Iterator[Decision]:
    tracks: dict[tuple[str, str], list[str]] = {}
    for name, track in case.replay.edition.tracks.items():
        for tool_and_reason in track.withdrawn.items():
            tracks.setdefault(tool_and_reason, []).append(name)
    for (tool, reason), names in tracks.items():
        yield Decision("withdrawn", tool, names, reason)


def _disqualifications(case: Case) -> Iterator[Decision]:
    edition = case.replay.edition
    for ruling in edition.rulings:
        if tracks := edition.disqualified_in(ruling):
            yield Decision("disqualified", ruling.solver, tracks, ruling.reason)


def _void_formulas(case: Case) -> Iterator[Decision]:
    tracks = case.replay.edition.tracks
    for bound in bound_voidings(case.replay):
        if bound.formulas and not bound.lapsed:
            sets = {
                name
                for name, table in case.sets.items()
                if any((row.included or row.solved_by) and row.original in bound.formulas for row in table)
            }
            concerned = [name for name in case.tracks if tracks[name].set in sets]
            yield Decision("void", bound.ruling.formula, concerned, bound.ruling.reason)


def _top_ups(case: Case) -> Iterator[Decision]:
    for name, frozen in case.replay.sets.frozen_sets.items():
        if announced := frozen.origin.announced:
            stayed = len(announced.among(frozen.candidates))
            counts = f"{stayed:,} of its {len(announced.members):,} formulas stayed"
            reason = f"{counts}, and {len(frozen.members()) - stayed:,} joined"
            yield Decision("topped up", f"set {name}", case.tracks_on(name), reason, announced.superseded)


def _reruns(case: Case) -> Iterator[Decision]:
    replay = case.replay
    for track, reruns in replay.applied_reruns.items():
        for rerun in reruns:
            subject = f"{rerun.get('solver') or 'all entries'} on {rerun.get('formula') or 'all formulas'}"
            yield Decision("measured again", subject, [track], rerun.get("reason", ""), rerun["date"])
    for rerun in replay.reruns:
        if (name := rerun.get("set", "")) in replay.sets.frozen:
            yield Decision("derived again", f"set {name}", case.tracks_on(name), rerun.get("reason", ""), rerun["date"])
