"""Try a tool on random formulas, and keep one shrunk example of each fault."""

import functools
import itertools
import math
import statistics
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from qbf_gallery.errors import InputError
from qbf_gallery.execute.executor import RunExecutor
from qbf_gallery.formulas import oddities, shrinking
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.fuzzing import bending, shapes, truth
from qbf_gallery.fuzzing.faults import Fault, description
from qbf_gallery.fuzzing.reducing import Reducer
from qbf_gallery.fuzzing.subject import Subject
from qbf_gallery.fuzzing.symptoms import Command, Kind, Observation, Symptom
from qbf_gallery.statuses import Status

MEMORY_MIB = 2048
_ODD_SHARE = 0.3
_FORMULAS_BETWEEN_PROOFS = 40
_SHRINKING_SECONDS = 30
_SECONDS_FOR_A_SLOW_RUN = 3
_SHARE_FOR_SLOW_RUNS = 0.2
_MOST_REJECTIONS = 5000
_LIMITS = (Kind.HANG, Kind.MEMORY)
_UNSPECIFIC = (*_LIMITS, Kind.WRONG, Kind.CHANGED)
"""These symptoms say so little that an oddity may show another fault with the same one."""

_Group = tuple[str, Symptom, frozenset[str]]
"""The format, the symptom and the oddities that it needs."""


@dataclass(frozen=True)
class Settings:
    seed: int
    seconds: float
    hang_s: float
    most_faults: int
    most_formulas: float = math.inf


class Campaign:
    def __init__(
        self, executor: RunExecutor, subject: Subject, settings: Settings, tell: Callable[[str], None]
    ) -> None:
        """`tell` hears of what seems to be a new fault, before that is shrunk and proved."""
        self._tell = tell
        self.faults: list[Fault] = []
        self.formulas: Counter[str] = Counter()
        """How many of each format were tried."""
        self.outcomes: Counter[str] = Counter()
        self._subject, self._settings = subject, settings
        self._command, *self._proving = (
            Command(executor, program, key, truth.value, MEMORY_MIB) for key, program in subject.programs.items()
        )
        self._groups: dict[_Group, Fault] = {}
        self._times: deque[float] = deque(maxlen=21)
        self._began = time.monotonic()
        self._slow_s = 0.0
        """The time spent on shrinking large formulas on which a run passed a limit."""

    def run(self) -> Iterator[Fault]:
        """Each new fault, once it is shrunk."""
        proving = itertools.cycle(self._proving)
        since_proof = 0
        for draft, data, value in self._formulas():
            self.formulas[draft.format] += 1
            seen = self._command.observe(data, draft.format, self._patience(), value)
            self._note(seen, value)
            yield from self._new_faults(self._command, draft, seen)
            since_proof += 1
            is_due = self._proving and since_proof >= _FORMULAS_BETWEEN_PROOFS and seen.result.answer
            if is_due and not seen.symptom and not oddities.present(draft):
                since_proof, command = 0, next(proving)
                if draft.format in command.program.formats:
                    seen = command.observe(data, draft.format, self._settings.hang_s, value)
                    attempts = (seen.result.made or {}).get("attempts", ())
                    self.outcomes["valid proofs"] += any(attempt.get("certified") for attempt in attempts)
                    yield from self._new_faults(command, draft, seen)
            if self._is_over():
                return

    def _is_over(self) -> bool:
        settings = self._settings
        return (
            time.monotonic() - self._began >= settings.seconds
            or self.formulas.total() >= settings.most_formulas
            or sum(not fault.is_outside for fault in self.faults) >= settings.most_faults
        )

    def _formulas(self) -> Iterator[tuple[Draft, bytes, Callable[[], str]]]:
        """The same seed gives the same formulas in the same order, whatever the tool does with them."""
        random, rejections = Random(self._settings.seed), 0
        for format in itertools.cycle(self._subject.formats()):
            for draft, answer in shapes.samples(random, format):
                samples = [(draft, _constantly(answer))]
                if random.random() < _ODD_SHARE and format in self._subject.program.formats:
                    odd = bending.bent(random, draft)
                    samples.append((odd, _constantly(answer) if odd.layout else _value_of(odd)))
                for sample, value in samples:
                    data = oddities.written(sample)
                    if self._subject.accepts(data, format):
                        rejections = 0
                        yield sample, data, value
                    elif (rejections := rejections + 1) >= _MOST_REJECTIONS:
                        name = self._subject.program.name
                        raise InputError(f"`accepts` of {name} let none of {rejections:,} small formulas in a row pass")

    def _patience(self) -> float:
        """Most runs that take this much longer than usual are merely slow, and are not worth waiting for."""
        if not self._times:
            return self._settings.hang_s
        return min(self._settings.hang_s, max(0.1, 10 * statistics.median(self._times)))

    def _note(self, seen: Observation, value: Callable[[], str]) -> None:
        result = seen.result
        if result.status != Status.TIMEOUT:
            self._times.append(result.wall_s)
        if result.answer or result.status == Status.SIMPLIFIED:
            self.outcomes["results checked" if value() else "results not checked"] += 1
        else:
            self.outcomes["without a result"] += 1

    def _new_faults(self, command: Command, draft: Draft, seen: Observation) -> Iterator[Fault]:
        if seen.symptom and seen.symptom.kind in _LIMITS and not _is_small(draft):
            draft, seen = self._made_small(command, draft, seen)
        if not (symptom := seen.symptom):
            return
        if symptom.kind not in _UNSPECIFIC and (plain := self._groups.get((draft.format, symptom, frozenset()))):
            plain.count += 1
            return
        reducer = Reducer(command, seen, draft.format, self._subject.accepts, self._patience())
        draft = shrinking.with_needed_oddities(draft, reducer.shows)
        group = (draft.format, symptom, oddities.present(draft))
        if group in self._groups:
            self._groups[group].count += 1
            return
        if symptom.kind in _LIMITS and not self._passes_full_limit(command, draft, reducer.last):
            return
        self._tell(description(command, symptom, draft.format, oddities.present(draft)))
        before = draft, reducer.last
        draft = shrinking.shrink(draft, reducer.shows, _SHRINKING_SECONDS)
        if symptom.kind in _LIMITS and not self._passes_full_limit(command, draft, reducer.last):
            draft, reducer.last = before
        if not (fault := reducer.fault(oddities.present(draft))):
            return
        known = self._groups[group] = self._groups.setdefault((draft.format, symptom, fault.oddities), fault)
        if known is fault:
            self.faults.append(fault)
            yield fault
        else:
            known.count += 1

    def _made_small(self, command: Command, draft: Draft, seen: Observation) -> tuple[Draft, Observation]:
        """A run that passes a limit on a large formula may just be slow. It has a symptom only if that shrinks."""
        began = time.monotonic()
        if self._slow_s + _SECONDS_FOR_A_SLOW_RUN <= _SHARE_FOR_SLOW_RUNS * (began - self._began):
            reducer = Reducer(command, seen, draft.format, self._subject.accepts, self._patience())
            draft = shrinking.shrink(draft, reducer.shows, _SECONDS_FOR_A_SLOW_RUN)
            self._slow_s += time.monotonic() - began
            if _is_small(draft):
                return draft, reducer.last
        return draft, seen._replace(symptom=None)

    def _passes_full_limit(self, command: Command, draft: Draft, seen: Observation) -> bool:
        return command.observe(seen.data, draft.format, self._settings.hang_s, _constantly("")).symptom == seen.symptom


def _is_small(draft: Draft) -> bool:
    """On a formula that brute force decides in a moment, no solver has a reason to need seconds or gigabytes."""
    return draft.variable_count() <= truth.BRUTE_FORCE_VARIABLES


def _constantly(answer: str) -> Callable[[], str]:
    return lambda: answer


def _value_of(draft: Draft) -> Callable[[], str]:
    return functools.cache(lambda: truth.value(draft))
