"""From a run that went wrong to a small formula with the same symptom, and evidence that the tool is at fault."""

import functools
from collections.abc import Callable
from dataclasses import replace

from qbf_gallery.formulas import oddities, shrinking
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.formulas.reading import FormulaError, Reading, parse
from qbf_gallery.fuzzing import truth
from qbf_gallery.fuzzing.faults import Fault
from qbf_gallery.fuzzing.symptoms import Command, Kind, Observation

Accepts = Callable[[bytes, str], bool]
"""Whether a file of this format lies in the fragment that the tool solves."""

_LEAST_SECONDS = 0.1
_PROVING_SECONDS = 30


class Reducer:
    def __init__(self, command: Command, first: Observation, format: str, accepts: Accepts, hang_s: float) -> None:
        """While a hang is shrunk, a run that lasts `hang_s` counts as one."""
        assert first.symptom
        self._command, self._format, self._accepts = command, format, accepts
        self._first, self._symptom = first, first.symptom
        self._seconds = hang_s if first.symptom.kind == Kind.HANG else max(_LEAST_SECONDS, 5 * first.result.wall_s)
        self._needs_value = first.symptom.kind in (Kind.WRONG, Kind.CHANGED)
        self._is_in_fragment = accepts(first.data, format)
        self.last = first
        """The latest run that had the symptom. It is that of the smallest formula."""

    def shows(self, draft: Draft) -> bool:
        value = functools.cache(lambda: self._command.valuer(draft))
        # Where the value is cheaper than a run, it rules out half of the candidates.
        is_quick = self._symptom.kind == Kind.WRONG and draft.variable_count() <= truth.QUICK_VARIABLES
        if is_quick and value() == self._first.result.answer:
            return False
        return self._shows(oddities.written(draft), value)

    def _shows(self, data: bytes, value: Callable[[], str]) -> bool:
        if self._is_in_fragment and not self._accepts(data, self._format):
            return False
        seen = self._command.observe(data, self._format, self._seconds, value if self._needs_value else lambda: "")
        if seen.symptom == self._symptom:
            self.last = seen
        return seen.symptom == self._symptom

    def shrink_file(self, reading: Reading | None, seconds: float) -> frozenset[str]:
        """Shrink the first run's file, which reading may have refused. Returns the oddities that it needs."""
        for draft in _drafts_of(reading) if reading else ():
            if oddities.written(draft) == self._first.data or self.shows(draft):
                return oddities.present(shrinking.shrink(draft, self.shows, seconds))

        def text_shows(data: bytes) -> bool:
            if reading is None:
                return self._shows(data, lambda: "")
            try:
                candidate = parse(data, f"formula.{self._format}")
            except FormulaError:
                return False
            # A file with a new oddity might show another fault.
            is_alike = set(candidate.repairs) <= {*reading.repairs, "unused quantified variable"}
            return is_alike and self._shows(data, lambda: self._command.valuer(Draft.of(candidate.formula)))

        shrinking.shrink_text(self._first.data, text_shows, seconds)
        return frozenset()

    def fault(self, needed: frozenset[str]) -> Fault | None:
        """What the smallest formula shows, or None if evidence clears the tool."""
        proof = None
        if self._needs_value:
            proof = truth.prove(self.last.data, self._format, _PROVING_SECONDS)
            given = self.last.result.answer or truth.prove(self.last.output, self._format, _PROVING_SECONDS).answer
            if not given:
                proof = truth.Proof("")
            elif given == proof.answer:
                return None
        return Fault(self._command, self._symptom, self._format, self._first.data, self.last, needed, proof)


def _drafts_of(reading: Reading) -> list[Draft]:
    """The file as drafts, each closer to it than the one before."""
    drafts = [Draft.of(reading.formula)]
    if reading.repairs and reading.format != "qcir":
        drafts.append(Draft.of_dimacs(reading.source, reading.format))
    if layout := frozenset(oddities.layouts(reading.format)).intersection(reading.repairs):
        drafts.append(replace(drafts[-1], layout=layout))
    return drafts
