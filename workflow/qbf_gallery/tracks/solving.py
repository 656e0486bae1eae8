"""Tracks in which solvers meet formulas directly: all pairs, or ladders of growing size."""

import re
from collections import defaultdict
from collections.abc import Sequence

from qbf_gallery.demand.requests import Formula, Run, RunRequests
from qbf_gallery.statuses import Status
from qbf_gallery.store.records import Record
from qbf_gallery.tracks.results import TrackResults

Trial = tuple[float, int, int]
"""Time limit, memory limit and repetition."""


def all_pairs(
    members: Sequence[Formula], solvers: list[str], trials: list[Trial], requests: RunRequests
) -> TrackResults:
    results = TrackResults()
    for trial in trials:
        for member in members:
            for solver in solvers:
                run = requests.solve(solver, member, *trial)
                results.add(run, run and requests.earlier(run))
    return results


def size_of(member: Formula) -> int:
    """A generator's size, or the last number in the file's name, or else the number of variables."""
    if "size" in member:
        return member["size"]
    numbers = re.findall(r"\d{1,15}", re.sub(r"(\.[A-Za-z]\w*)+$", "", member["formula"].rpartition("/")[2]))
    return int(numbers[-1]) if numbers else member["variables"]


def ladders(members: Sequence[Formula], solvers: list[str], trials: list[Trial], requests: RunRequests) -> TrackResults:
    families: dict[str, list[Formula]] = defaultdict(list)
    for member in sorted(members, key=lambda member: (member["family"], size_of(member), member["formula"])):
        families[member["family"]].append(member)
    results = TrackResults()
    for trial in trials:
        for family in families.values():
            for solver in solvers:
                _climb(family, solver, trial, requests, results)
    return results


def _climb(family: list[Formula], solver: str, trial: Trial, requests: RunRequests, results: TrackResults) -> None:
    steps = [requests.call(solver, member, *trial) for member in family]
    if not all(prepared for _, prepared in steps):
        requests.tally.add(len(steps), len(steps) * trial[0], bound=True)
        results.complete = False
        return
    stopped = False
    for place, (member, (call, prepared)) in enumerate(zip(family, steps, strict=True)):
        if stopped:
            run: Run | None = Run(member, solver, call, Record.of(call, Status.SKIPPED))
        elif requests.demand.runs.find(call) or (prepared and prepared.failed):
            run = requests.solve(solver, member, *trial)
        else:
            requests.demand.ladder(
                [call for call, prepared in steps[place:] if prepared and not prepared.failed], requests.tally
            )
            results.complete = False
            return
        results.add(run, run and requests.earlier(run))
        stopped = not run or run.record.status != Status.SOLVED
