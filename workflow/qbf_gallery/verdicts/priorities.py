"""Which formulas most need evidence. A lineage is a formula with its preprocessed and scrambled descendants."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from qbf_gallery.analysis.order import Order
from qbf_gallery.analysis.reliance import decided_by
from qbf_gallery.analysis.verdicts import OPPOSITE, Claim
from qbf_gallery.statuses import PODIUM, RankBy, Reliance, Verdict
from qbf_gallery.tracks.judged import JudgedTrack
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.publishing import entries, track_tables
from qbf_gallery.verdicts.sampled import estimate_tables
from qbf_gallery.verdicts.shaping import probe_answers
from qbf_gallery.verdicts.summary import tools

Lineage = list[str]


def by_urgency(case: Case) -> Iterator[Lineage]:
    """Open disputes, lone answers on a podium, unchecked answers that shaped a set, and then decided conflicts.

    A certificate for a conflict that is decided already changes no place, but it convinces the solver's author.
    """
    claims: dict[str, list[Claim]] = defaultdict(list)
    for claim in case.claims:
        claims[claim.formula].append(claim)
    undecided, decided = [], []
    for lineage in _in_turn(case, claims):
        if any(_is_undecided(case, claim) for formula in lineage for claim in claims[formula]):
            undecided.append(lineage)
        else:
            decided.append(lineage)
    yield from undecided
    yield from ([formula] for formula in _audits(case))
    yield from ([formula] for formula in sorted(_shaping(case, claims), key=case.size))
    yield from decided


def _is_undecided(case: Case, claim: Claim) -> bool:
    judgement = case.judgement
    if judgement.rests_on(claim) in (Reliance.RULING, Reliance.LABEL):
        return True
    return judgement.of(claim)[0] == Verdict.DISPUTED and (claim.track, claim.tool) not in judgement.disqualified


def _in_turn(case: Case, claims: dict[str, list[Claim]]) -> list[Lineage]:
    """Each group of dissenters takes its turn, so that one liar cannot use up the budget. Small formulas go first."""
    groups: dict[frozenset[str], list[Lineage]] = defaultdict(list)
    for lineage in sorted(case.contested(), key=lambda lineage: case.size(lineage[0])):
        said = [claim for formula in lineage for claim in claims[formula]]
        sides = [frozenset(claim.tool for claim in said if claim.answer == answer) for answer in OPPOSITE]
        groups[min(sides, key=len)].append(lineage)
    return [lineage for turn in itertools.zip_longest(*groups.values()) for lineage in turn if lineage]


def _audits(case: Case) -> list[str]:
    """The formulas of the lone answers that the solvers on a podium gave.

    Those come first without which a solver would lose its place, and those last that a label or ruling supports.
    Within each class the solvers take turns, the better first, each starting with its smallest formula.
    """
    queue = []
    with_lone_answers = {claim.track for claim in case.claims if case.judgement.rests_on(claim)}
    for name in sorted(with_lone_answers):
        track = case.replay.edition.tracks[name]
        if track.rank_by == RankBy.CERTIFIED:  # There, an answer without a certificate counts for nothing.
            continue
        runs = track_tables(case, name)["runs"]
        runs["input"] = [run.formula.input for run in track.runs(JudgedTrack(name, case.tracks[name], case.judgement))]
        lone = _telling_lone_answers(runs)
        order = Order.of(runs, entries(case, name, tools(case)), track.rank_by)
        places = dict(zip(order.scores.solvers[order.scores.ranked], order.places(), strict=True))
        if estimated := estimate_tables(case, name):  # The runs that a race or a budget has made are no fair count.
            places = estimated["estimates"].set_index("solver")["best_place"].dropna().to_dict()
        decisive = set(order.scores.solvers[decided_by(order, runs, lone)])
        for (solver, rests_on), own in runs[lone].groupby(["solver", "rests_on"]):
            if places.get(solver, PODIUM + 1) <= PODIUM:
                for turn, formula in enumerate(sorted(set(own["input"]), key=case.size)):
                    queue.append((rests_on != Reliance.LONE, solver not in decisive, turn, places[solver], formula))
    return [item[-1] for item in sorted(queue)]


def _telling_lone_answers(runs: pd.DataFrame) -> pd.Series:
    """An answer that every entry of the track gives, as when all are variants of one solver, decides no place."""
    givers = runs.groupby(["formula", "answer"])["solver"].transform("nunique")
    unchecked = runs["rests_on"].isin([Reliance.LONE, Reliance.LABEL, Reliance.RULING])
    return unchecked & (givers < runs["solver"].nunique())


def _shaping(case: Case, claims: dict[str, list[Claim]]) -> set[str]:
    """The formulas that a set's preprocessing solved alone, and those on which a probe is contradicted."""
    formulas = {claim.formula for claim in case.presolved_claims() if case.judgement.rests_on(claim)}
    answers: dict[str, set[str]] = defaultdict(set)
    for _, claim in probe_answers(case):
        answers[claim.formula].add(claim.answer)
    for formula, own in answers.items():
        others = {claim.answer for claim in claims[formula]} | {case.evidence.labels.get(formula, "")}
        if formula not in case.judgement.truths and own | others >= set(OPPOSITE):
            formulas.add(formula)
    return formulas
