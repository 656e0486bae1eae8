"""Derive an archive's frozen sets again, from the runs of their probes and preprocessors."""

import json
from collections.abc import Iterator

from qbf_gallery.archive.comparing import Findings
from qbf_gallery.sets.frozen import METHOD, FrozenSet
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.shaping import refuted_builds


def frozen_differences(case: Case, findings: Findings, withholds: bool) -> Iterator[str]:
    """`withholds` says whether the archive lacks any formulas."""
    refuted = refuted_builds(case)
    for name, frozen in case.replay.sets.frozen_sets.items():
        origin = frozen.origin
        if origin.method != METHOD:
            findings.notes.append(f"NOT checked: the set {name}, which an earlier method chose. It stays as frozen.")
            continue
        if withholds and case.replay.edition.sets[name].preprocess and frozen.derive_again() is None:
            findings.notes.append(f"NOT checked: the set {name}, whose preprocessed formulas are withheld.")
            continue
        differences = list(_differences(name, frozen, findings))
        if differences and case.replay.resolved.parent:  # `reproduce` keeps its parent's sets, but not its runs.
            findings.notes.append(f"NOT checked: the set {name}, which is that of the parent edition.")
            continue
        yield from differences
        findings.notes.append(f"Derived again: the frozen set {name}.")
        for probe in origin.left_out:
            if origin.builds[probe]["identity"] not in refuted:
                findings.notes.append(f"NOT checked: that {probe}, which had no say in the set {name}, was refuted.")


def _differences(name: str, frozen: FrozenSet, findings: Findings) -> Iterator[str]:
    changes = frozen.derive_again()
    if changes is None:
        yield f"the runs that the set {name} was derived from are missing"
        return
    derived = json.loads(json.dumps(changes))  # The frozen file holds tuples as lists.
    for formula, was, now in zip(frozen.candidates, frozen.changes, derived, strict=True):
        if keys := sorted(key for key in was.keys() | now.keys() if was.get(key) != now.get(key)):
            text = f"the set {name} does not come from its runs: {formula.name} differs in {', '.join(keys)}"
            yield from findings.by_other_rules(text) if keys == ["reason"] else [text]
