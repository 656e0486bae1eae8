"""Ask for the certificates that could settle the edition's disputes, within its budget."""

import itertools
from collections import defaultdict

from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.demand.requests import RunRequests, Trial
from qbf_gallery.store.formulas import Formula
from qbf_gallery.tools.programs import certification
from qbf_gallery.tracks.certification import LEAST_CERTIFY_MIB
from qbf_gallery.verdicts.case import Case

_TRACE_MIB = 4096


def settle(case: Case, most_seconds: float) -> Demand:
    """Solving and certifying one formula must fit into `most_seconds` together."""
    replay = case.replay
    demand, settler, budget = Demand(replay.demand.runs), replay.resolved.settler, replay.edition.disputes
    if settler is None:
        return demand
    limits = [pair for name in case.tracks for pair in replay.edition.tracks[name].settings(replay.edition.limits)]
    longest, largest = map(max, zip((1.0, LEAST_CERTIFY_MIB), *limits, strict=True))
    seconds, memory = budget.time or min(10 * longest, max(longest, 900)), budget.memory or int(largest)
    seconds, checking = min(seconds, most_seconds / 2), min(max(seconds, 60), most_seconds / 2)
    program = certification([settler], "trace", checking, memory, min(_TRACE_MIB, replay.edition.scratch), False)
    requests = RunRequests(demand, Tally(), lambda _: program, [], replay.store.objects)
    for formula in itertools.chain.from_iterable(_in_turn(case)[: budget.formulas]):
        node = case.nodes[formula]
        if formula in case.certificates or not program.format_for(node.format) or formula not in replay.store.objects:
            continue
        requests.solve(settler.name, Formula(node.name, input=formula, format=node.format), Trial(seconds, memory))
    return demand


def _in_turn(case: Case) -> list[list[str]]:
    """Each constellation of opponents takes its turn, so that one liar cannot use up the budget. Small ones first."""
    contested = [lineage for lineage in case.contested() if case.nodes[lineage[0]].format != "dqdimacs"]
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
