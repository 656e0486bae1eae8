"""Tracks about preprocessors: orders of several, and each one in front of each solver."""

from collections.abc import Sequence

from qbf_gallery.demand.requests import Formula, Run, RunRequests
from qbf_gallery.edition.tracks import TrackDefinition
from qbf_gallery.edition.values import Limits
from qbf_gallery.statuses import FAILURES
from qbf_gallery.tracks.results import ChainRun, Column, TrackResults
from qbf_gallery.tracks.solving import Trial


def orders(members: Sequence[Formula], track: TrackDefinition, outer: Limits, requests: RunRequests) -> TrackResults:
    results = TrackResults()
    limits = track.settings(outer)[0]
    tools = {order: [track.tools[letter] for letter in order] for order in track.all_orders()}
    for member in members:
        for order in tools:
            if passage := requests.preprocess(tools[order], track.rounds, member, *limits):
                results.add_chain(ChainRun(member, order, passage), requests.earlier_passages(passage))
            else:
                results.complete = False
    return results


def before_solvers(
    members: Sequence[Formula], track: TrackDefinition, outer: Limits, trials: list[Trial], requests: RunRequests
) -> TrackResults:
    """A formula on which any preprocessor fails is removed for all, and from the runs without a preprocessor too."""
    results = TrackResults()
    limits = track.preprocess.within(track.limits[0], track, outer)
    for member in members:
        passages = {tool: requests.preprocess([tool], 1, member, *limits) for tool in track.preprocessors}
        chains = [ChainRun(member, tool, passage) for tool, passage in passages.items() if passage]
        if len(chains) < len(passages):
            each = len(track.solvers) * (len(passages) + 1)
            requests.tally.add(each * len(trials), each * sum(trial[0] for trial in trials), bound=True)
            results.complete = False
            continue
        for chain in chains:
            results.add_chain(chain, requests.earlier_passages(chain.passage))
        if not any(chain.passage.progress.calls[0].record.status in FAILURES for chain in chains):
            for trial in trials:
                for solver in track.solvers:
                    run = requests.solve(solver, member, *trial)
                    results.add(run, run and requests.earlier(run))
                    for chain in chains:
                        _after(chain, solver, trial, requests, results)
    return results


def _after(chain: ChainRun, solver: str, trial: Trial, requests: RunRequests, results: TrackResults) -> None:
    name, progress = Column(solver, chain.name).name, chain.passage.progress
    if progress.answer:
        call, record = progress.calls[0].call, progress.calls[0].record
        call = call._replace(time=trial[0], memory=trial[1], repetition=trial[2])
        results.add(Run(chain.member, name, call, record._replace(wall_s=0.0, cpu_s=0.0)))
        return
    member = {**chain.member, **chain.passage.descendant(chain.member)}
    run = requests.solve(solver, member, *trial)
    if run is None and member["input"] not in requests.objects:
        requests.demand.restore(chain.passage.chain)
    results.add(run and run._replace(solver=name), run and [r._replace(solver=name) for r in requests.earlier(run)])
