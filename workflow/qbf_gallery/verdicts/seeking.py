"""Seek a certificate for one formula, and find those that the store holds."""

from collections.abc import Mapping
from typing import NamedTuple

from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.demand.requests import RunRequests, Trial
from qbf_gallery.execute.tasks import GRACE_S
from qbf_gallery.replay import Replay
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Runs
from qbf_gallery.tools.programs import CONVERSIONS, converter
from qbf_gallery.tracks.certification import LEAST_CERTIFY_MIB


class Certificate(NamedTuple):
    answer: str
    file: str
    formula: str
    """The hash of the formula that it was checked against, which may be a converted one."""


def can_seek(replay: Replay, format: str) -> bool:
    """Whether there is any way to a certificate for a formula of this format."""
    return replay.resolved.settler is not None and format in replay.resolved.settler.formats


def seek_certificate(replay: Replay, demand: Demand, formula: Formula, most_seconds: float) -> None:
    """Note in `demand` the next runs that could certify the formula. Once all has been tried, note nothing.

    The formula has only its name, input and format. No run may take longer than `most_seconds`.
    """
    edition, settler = replay.edition, replay.resolved.settler
    assert settler
    limits = [pair for track in edition.tracks.values() for pair in track.settings(edition.limits)]
    longest, largest = map(max, zip((1.0, LEAST_CERTIFY_MIB), *limits, strict=True))
    seconds = edition.disputes.time or min(10 * longest, max(longest, 900))
    memory = edition.disputes.memory or int(largest)
    # The search may pass its limit by the time that one tool has to end.
    seconds = min(seconds, most_seconds - GRACE_S)
    requests = RunRequests(demand, Tally(), lambda _: settler, [], replay.store.objects)
    requests.solve(settler.name, formula, Trial(seconds, memory))


def found_certificates(runs: Runs, formats: Mapping[str, str]) -> dict[str, Certificate]:
    """The first validated certificate of each formula. `formats` has the formulas that may have been converted."""
    found: dict[str, Certificate] = {}
    for record in sorted((record for record in runs if record.made), key=lambda record: (record.at, record.log)):
        for attempt in (record.made or {}).get("attempts", ()):
            if attempt.get("proves"):
                found.setdefault(record.input, Certificate(attempt["proves"], attempt["certificate"], record.input))
    for formula, format in formats.items() if found else ():
        for target in CONVERSIONS[format]:
            for record in runs.by_pair.get((converter(target=target).identity, formula), ()):
                if record.made and record.made["input"] in found:
                    found.setdefault(formula, found[record.made["input"]])
    return found
