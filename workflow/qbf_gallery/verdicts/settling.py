"""Ask for the evidence that the edition's rankings need, within the budget of `disputes`."""

import math
from collections.abc import Iterable

from qbf_gallery.analysis.verdicts import PROOFS
from qbf_gallery.demand.missing import Demand
from qbf_gallery.replay import Replay
from qbf_gallery.store.records import Call
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.examining import cross_examine
from qbf_gallery.verdicts.rulings import bind_rulings
from qbf_gallery.verdicts.seeking import can_seek, seek_certificate
from qbf_gallery.verdicts.shaping import thaw_refuted_sets

_ROUNDS, _SMALLEST_ROUND = 4, 10


def settle(case: Case, most_seconds: float) -> Demand:
    """The next runs to make. If a refuted tool has shaped a set, they are those of that set and its tracks.

    No search for a certificate takes longer than `most_seconds`.
    """
    bind_rulings(case.replay)
    demand = _runs_after_thaw(case.replay)
    if not demand.tasks():
        demand = _evidence_runs(case, most_seconds)
    if not demand.tasks():  # A race is reopened only on verdicts that all the evidence has gone into.
        _reopen_races(case, demand)
    if demand.tasks() or not thaw_refuted_sets(case):
        return demand
    return settle(Case(Replay(case.replay.resolved, case.replay.store)), most_seconds)


def _runs_after_thaw(judged: Replay) -> Demand:
    """What the sets and tracks lack that were finished until a set had to be derived again."""
    pending, edition = judged.sets.origins.pending(), judged.edition
    if not pending:
        return Demand(judged.demand.runs)
    # The judged replay has asked for every track, also for those that nobody wants to run now.
    replay = Replay(judged.resolved, judged.store)
    for name in edition.sets:
        if name in pending["sets"]:
            replay.sets.table(name)
    replay.play([name for name in edition.tracks if name in pending["tracks"]])
    replay.sets.freeze()
    replay.starts.freeze()
    if not replay.demand.tasks():
        replay.sets.origins.clear_pending()
    return replay.demand


def _reopen_races(case: Case, demand: Demand) -> None:
    """Note the runs that races lack, now that a solver is disqualified or an answer is in dispute."""
    for name, results in case.tracks.items():
        if results.sampled:
            results.sampled.judged(name, case.judgement, demand)


def _evidence_runs(case: Case, most_seconds: float) -> Demand:
    """Spend the budget in rounds, so that what one round finds can steer the next.

    Every call plays the rounds from the start, and each round knows only the evidence of those before it. The same
    formulas are therefore taken up however often the edition is started, and never more than the budget allows.
    """
    from qbf_gallery.verdicts.priorities import by_urgency  # It loads pandas, which an edition without a budget spares.

    demand, budget = Demand(case.replay.demand.runs), case.replay.edition.disputes.formulas
    round_size = max(math.ceil(budget / _ROUNDS), _SMALLEST_ROUND)
    taken_up: set[str] = set()
    while budget and not demand.tasks():
        known = case.knowing_only(taken_up)
        lineages = _first_new(by_urgency(known), taken_up, min(budget, round_size))
        if not lineages:
            break
        formulas = [formula for lineage in lineages for formula in lineage]
        _take_up(case, formulas, demand, most_seconds)
        taken_up.update(formulas)
        budget -= len(lineages)
    return demand


def _first_new(lineages: Iterable[list[str]], taken_up: set[str], count: int) -> list[list[str]]:
    chosen: list[list[str]] = []
    seen = set(taken_up)
    for lineage in lineages:
        if not seen.issuperset(lineage):
            chosen.append(lineage)
            seen.update(lineage)
            if len(chosen) == count:
                break
    return chosen


def _take_up(case: Case, formulas: list[str], demand: Demand, most_seconds: float) -> None:
    """Seek a certificate for each formula. Where none comes, cross-examine the builds that answered it."""
    replay, judgement = case.replay, case.judgement
    calls: dict[str, dict[str, Call]] = {formula: {} for formula in formulas}
    for claim, _, call in case.statements:
        if call and claim.formula in calls and (claim.track, claim.tool) not in judgement.disqualified:
            calls[claim.formula].setdefault(call.program.identity, call)
    for digest, by_build in calls.items():
        if digest in case.certificates or digest not in replay.store.objects:
            continue
        formula, asked = case.formula(digest), len(demand.tasks())
        if can_seek(replay, formula.format):
            seek_certificate(replay, demand, formula, most_seconds)
        truth = judgement.truths.get(digest)
        if len(demand.tasks()) == asked and not (truth and truth.evidence in PROOFS):
            for call in by_build.values():
                cross_examine(replay, demand, formula, call)
