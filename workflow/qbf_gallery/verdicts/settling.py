"""Ask for the certificates that could settle the edition's disputes, within its budget."""

import itertools
from collections import defaultdict

from qbf_gallery.demand.missing import Demand
from qbf_gallery.store.formulas import Formula
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.seeking import can_seek, seek_certificate


def settle(case: Case, most_seconds: float) -> Demand:
    replay = case.replay
    demand = Demand(replay.demand.runs)
    for formula in itertools.chain.from_iterable(_in_turn(case)[: replay.edition.disputes.formulas]):
        node = case.nodes[formula]
        if formula not in case.certificates and formula in replay.store.objects:
            seek_certificate(replay, demand, Formula(node.name, input=formula, format=node.format), most_seconds)
    return demand


def _in_turn(case: Case) -> list[list[str]]:
    """Each constellation of opponents takes its turn, so that one liar cannot use up the budget. Small ones first."""
    contested = [lineage for lineage in case.contested() if can_seek(case.replay, case.nodes[lineage[0]].format)]
    sides: dict[str, set[tuple[str, str]]] = {formula: set() for lineage in contested for formula in lineage}
    for claim in case.claims:
        if claim.formula in sides:
            sides[claim.formula].add((claim.answer, claim.tool))
    sizes = {m.input: m.literals for table in case.sets.values() for m in table if m.input in sides}
    groups: dict[frozenset[str], list[list[str]]] = defaultdict(list)
    for lineage in sorted(contested, key=lambda lineage: (sizes.get(lineage[0], 0), lineage[0])):
        said = set().union(*(sides[formula] for formula in lineage))
        parties = [sorted(tool for answer, tool in said if answer == side) for side in ("sat", "unsat")]
        parties.sort(key=len)
        groups[frozenset(parties[0])].append(lineage)
    return [lineage for turn in itertools.zip_longest(*groups.values()) for lineage in turn if lineage]
