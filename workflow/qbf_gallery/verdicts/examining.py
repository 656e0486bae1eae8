"""Cross-examination: a build must answer a scrambled copy as it did the formula, and the negation the other way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qbf_gallery.analysis.verdicts import OPPOSITE, Claim
from qbf_gallery.demand.missing import Demand, Tally
from qbf_gallery.demand.requests import RunRequests, Trial
from qbf_gallery.replay import Replay
from qbf_gallery.statuses import Status
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call, Record, Runs
from qbf_gallery.tools.programs import CONVERSIONS, Program, converter

NEGATION, SCRAMBLED = "negation", "scrambled"


class Statement(NamedTuple):
    claim: Claim
    log: str
    call: Call | None = None
    """The run, if it was a single one."""


class Twin(NamedTuple):
    """A formula whose value follows from another's."""

    kind: str
    input: str
    format: str


class Contradiction(NamedTuple):
    """The answer that a build gave on a twin, against its own answer on the formula."""

    twin: Twin
    answer: str
    log: str


def cross_examine(replay: Replay, demand: Demand, formula: Formula, call: Call) -> None:
    """Note in `demand` the runs of the call's build on the formula's twins, under the call's own limits."""
    converters = [converter(seed=replay.edition.seed)]
    if formula.format != "dqdimacs":
        converters.append(converter(negate=True))
    requests = RunRequests(demand, Tally(), lambda _: call.program, [], replay.store.objects, call.cores)
    for program in converters:
        record = demand.convert(formula, program)
        if record and record.made:
            twin = formula.updated(record.made)
            if _suits_every_stage(call.program, twin):
                requests.solve(call.program.name, twin, Trial(call.time, call.memory, call.repetition))


def _suits_every_stage(program: Program, twin: Formula) -> bool:
    """What a solver of a fragment says outside it proves nothing, also if it is only a stage of the entry."""
    fragments = [leaf.fragment for leaf in program.leaves() if leaf.fragment]
    return not any(fragment.on_shape_alone().objection(twin) for fragment in fragments)


def stored_answers(runs: Runs, identity: str, input: str, format: str) -> Iterator[Record]:
    """Every answer of a build on a formula or on its conversion, under whatever limits."""
    inputs = [input]
    for target in CONVERSIONS[format]:
        conversions = runs.by_pair.get((converter(target=target).identity, input), ())
        inputs += [record.made["input"] for record in conversions if record.made]
    return (record for own in inputs for record in runs.by_pair.get((identity, own), ()) if record.answer)


def twins(runs: Runs) -> dict[str, list[Twin]]:
    """By formula. The scrambled copies of a set count as well, and the original is a twin of its copy."""
    found: dict[str, list[Twin]] = defaultdict(list)
    for record in runs:
        if record.status == Status.CONVERTED and record.made:
            recipe, made = record.made["recipe"], record.made["input"]
            if recipe.get("negate"):
                found[record.input].append(Twin(NEGATION, made, recipe["format"]))
            elif "seed" in recipe:
                found[record.input].append(Twin(SCRAMBLED, made, recipe["format"]))
                found[made].append(Twin(SCRAMBLED, record.input, recipe["format"]))
    return {formula: sorted(own) for formula, own in found.items()}


def contradictions(runs: Runs, statements: Iterable[Statement]) -> dict[Claim, Contradiction]:
    """The claims that their own build contradicts. Consistent answers and timeouts show nothing."""
    all_twins, statements = twins(runs), list(statements)
    by_log: dict[str, Contradiction] = {}
    for claim, log, call in statements:
        if call is None:
            continue
        for twin in all_twins.get(claim.formula, ()):
            expected = OPPOSITE[claim.answer] if twin.kind == NEGATION else claim.answer
            for record in stored_answers(runs, call.program.identity, twin.input, twin.format):
                if record.answer != expected:
                    by_log.setdefault(log, Contradiction(twin, record.answer, record.log))
    # A chain passes on the answer of its last call, and shares that call's log.
    return {statement.claim: by_log[statement.log] for statement in statements if statement.log in by_log}
