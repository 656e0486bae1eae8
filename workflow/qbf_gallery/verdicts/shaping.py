"""Refuted tools shape no set: find the builds behind each frozen set, and derive it again if one of them is wrong."""

from collections.abc import Iterator

from qbf_gallery.analysis.verdicts import Claim
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.examining import stored_answers


def probe_answers(case: Case) -> Iterator[tuple[str, Claim]]:
    """Each answer that a probe of a frozen set gave on a candidate, with the identity of the probe's build."""
    for name, frozen in case.replay.sets.frozen_sets.items():
        for probe in case.replay.edition.sets[name].probes():
            identity = frozen.origin.as_built(case.replay.resolved.program(probe)).identity
            for formula in frozen.candidates:
                for record in stored_answers(case.replay.demand.runs, identity, formula.input, formula.format):
                    yield identity, Claim(formula.input, "", probe, record.answer)


def refuted_builds(case: Case) -> set[str]:
    """The identities of the builds that gave a wrong answer, as entries or as probes, or changed a formula's value."""
    truths, identities = case.judgement.truths, case.identities()
    refuted = {identities[tool] for tool in case.judgement.unsound if tool in identities}
    for identity, claim in probe_answers(case):
        if claim.formula in truths and truths[claim.formula].answer != claim.answer:
            refuted.add(identity)
    return refuted


def shaping_builds(case: Case, name: str) -> set[tuple[str, str]]:
    """The name and the identity of each build that had a say in a frozen set."""
    frozen, resolved = case.replay.sets.frozen_sets[name], case.replay.resolved
    tools = [tool for tool in resolved.edition.sets[name].tools() if tool not in frozen.origin.left_out]
    if frozen.origin.builds or not resolved.edition.sets[name].preprocess:
        return {(tool, frozen.origin.as_built(resolved.program(tool)).identity) for tool in tools}
    # The set has no recorded origin, but its rows name the calls that made them.
    calls = {(step.tool, step.log) for formula in case.sets[name] for step in formula.path}
    calls |= {(formula.solved_by.tool, formula.solved_by.log) for formula in case.sets[name] if formula.solved_by}
    return {(tool, case.build_of_log[log]) for tool, log in calls if tool in tools and log in case.build_of_log}


def thaw_refuted_sets(case: Case) -> bool:
    """Have each set derived again that can now do without a refuted build. Returns whether there is any.

    A refuted probe is simply left out. A preprocessed set cannot do without its preprocessor, and waits for a new
    build of it. A selection whose probes' builds are not on record stays as it is.
    """
    replay, origins = case.replay, case.replay.sets.origins
    if not replay.sets.frozen_sets:
        return False
    # A build that has been replaced cannot be judged any more, so what was found about it is kept.
    current = {program.identity for program in replay.resolved.programs.values()}
    refuted = refuted_builds(case) | (origins.refuted - current)
    origins.note_refuted(refuted)
    thawed = False
    for name, frozen in replay.sets.frozen_sets.items():
        builds = {(tool, identity) for tool, identity in shaping_builds(case, name) if identity in refuted}
        if replay.edition.sets[name].preprocess:
            builds = {(tool, identity) for tool, identity in builds if identity not in current}
        elif not frozen.origin.builds:
            continue
        if builds and not replay.resolved.parent:  # The sets of an archived edition stay as they were published.
            origins.note_pending(case.sets, case.tracks)
            origins.thaw(frozen, sorted(tool for tool, _ in builds))
            thawed = True
    return thawed
