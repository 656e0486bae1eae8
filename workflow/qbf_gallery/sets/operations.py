"""The steps that derive a set without running anything. Each leaves the rows that are already dropped as they are."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from qbf_gallery.edition.sets import Sample
from qbf_gallery.filters import Filter
from qbf_gallery.sets.members import included
from qbf_gallery.store.formulas import Formula


def union(parents: Mapping[str, list[Formula]]) -> list[Formula]:
    """Different formulas of one name are told apart by the names of their sets."""
    versions: dict[str, set[str]] = defaultdict(set)
    for table in parents.values():
        for formula in included(table):
            versions[formula.name].add(formula.input)
    united: dict[str, Formula] = {}
    for parent, table in parents.items():
        for formula in included(table):
            name = formula.name
            if len(versions[name]) > 1:
                while name in versions:  # The longer name may be taken as well.
                    name = f"{parent}/{name}"
            if name not in united or (formula.answer and not united[name].answer):
                united[name] = replace(formula, name=name, reason="")
    return list(united.values())


def deduplicated(table: list[Formula]) -> list[Formula]:
    """The first copy with a known answer stays, or else the first."""
    kept: dict[str, Formula] = {}
    for formula in sorted(included(table), key=lambda formula: (not formula.answer, formula.name)):
        kept.setdefault(formula.content, formula)

    def decided(formula: Formula) -> Formula:
        first = kept[formula.content]
        return formula if first is formula else formula.dropped(f"duplicate of {first.name}")

    return [decided(formula) if formula.included else formula for formula in table]


def filtered(table: list[Formula], wanted: Filter) -> list[Formula]:
    def decided(formula: Formula) -> Formula:
        reason = wanted.objection(formula)
        return formula.dropped(f"filter: {reason}") if reason else formula

    return [decided(formula) if formula.included else formula for formula in table]


def sampled(table: list[Formula], sample: Sample, seed: int) -> list[Formula]:
    """The union of the samples. A formula's draw depends on its name and the seed, and on nothing else."""
    drawn: dict[str, list[int]] = defaultdict(list)
    for number in range(1, sample.repeat + 1):
        families: dict[str, list[tuple[bytes, str]]] = defaultdict(list)
        for formula in included(table):
            lot = hashlib.sha256(f"{seed} {number} {formula.name}".encode()).digest()
            families[formula.family].append((lot, formula.name))
        # Drawing by relative place within its family gives each family its proportion of `count`.
        places = sorted(
            ((place + 0.5) / len(lots), lot, name)
            for lots in families.values()
            for place, (lot, name) in enumerate(sorted(lots)[: sample.per_family])
        )
        for *_, name in places[: sample.count]:
            drawn[name].append(number)

    def decided(formula: Formula) -> Formula:
        if formula.name not in drawn:
            return formula.dropped("not drawn")
        if sample.repeat > 1:
            formula = formula.updated({"samples": " ".join(map(str, drawn[formula.name]))})
        return replace(formula, reason="drawn")

    return [decided(formula) if formula.included else formula for formula in table]
