"""The organiser's rulings. Each belongs to the bytes that it was made on, which the store remembers."""

import contextlib
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from qbf_gallery.edition.model import Ruling
from qbf_gallery.edition.references import nearest
from qbf_gallery.errors import InputError
from qbf_gallery.replay import Replay
from qbf_gallery.sets.answers import match_answers
from qbf_gallery.store.formulas import Formula
from qbf_gallery.verdicts.seeking import Certificate

Tables = Mapping[str, list[Formula]]


class State(StrEnum):
    CONFIRMED = "confirmed"
    UNCHECKED = "unchecked"
    OVERRULED = "overruled"
    LAPSED = "lapsed"
    """The file of that name has changed since the ruling was made."""
    WAITING = "waiting"
    """The formula's set has not been read yet."""


class BoundRuling(NamedTuple):
    ruling: Ruling
    formulas: set[str]
    """The stored formulas that it names, before any preprocessing."""
    lapsed: bool

    @property
    def answer(self) -> str:
        """Nothing, if the ruling makes the formula void."""
        return self.ruling.answer or ""

    def state(self, certificates: Mapping[str, Certificate]) -> State:
        if not self.formulas:
            return State.WAITING
        if self.lapsed:
            return State.LAPSED
        proved = {certificates[formula].answer for formula in self.formulas if formula in certificates}
        if not proved:
            return State.UNCHECKED
        return State.CONFIRMED if proved == {self.ruling.answer} else State.OVERRULED

    def applies(self, certificates: Mapping[str, Certificate]) -> bool:
        return self.state(certificates) in (State.CONFIRMED, State.UNCHECKED)

    def described(self, certificates: Mapping[str, Certificate]) -> dict[str, Any]:
        facts = {"applied": self.applies(certificates), "state": self.state(certificates)}
        return self.ruling.model_dump(include={"formula", "answer", "reason"}) | facts


def bound_rulings(replay: Replay) -> list[BoundRuling]:
    """The rulings that give a formula its answer."""
    return _bound(replay, [ruling for ruling in replay.edition.rulings if ruling.answer])


def bound_voidings(replay: Replay) -> list[BoundRuling]:
    return _bound(replay, [ruling for ruling in replay.edition.rulings if ruling.void])


def _bound(replay: Replay, rulings: list[Ruling]) -> list[BoundRuling]:
    sets, files = replay.sets.known_tables(), replay.store.ruled_files()
    found = []
    for ruling in rulings:
        members = ruled(ruling, sets, complete=len(sets) == len(replay.edition.sets))
        lapsed = any(member.sha256 != files.get(ruling.key(), member.sha256) for member in members)
        found.append(BoundRuling(ruling, {member.original for member in members}, lapsed))
    return found


def bind_rulings(replay: Replay) -> None:
    """Remember the file of each new ruling, as soon as its set is read. A ruling that names no formula is refused."""
    rulings = [ruling for ruling in replay.edition.rulings if ruling.formula]
    for name in replay.edition.sets if rulings else ():
        with contextlib.suppress(InputError):  # The set's own job reports this.
            replay.sets.table(name)
    sets, known = replay.sets.known_tables(), replay.store.ruled_files()
    files = dict(known)
    for ruling in rulings:
        if members := ruled(ruling, sets, complete=len(sets) == len(replay.edition.sets)):
            files.setdefault(ruling.key(), members[0].sha256)
    if files != known:
        replay.store.write_ruled_files(files)


def ruled(ruling: Ruling, sets: Tables, complete: bool) -> list[Formula]:
    """The rows of the formula that a ruling names, in every set."""
    rows = [(name, member) for name, table in sets.items() for member in table if member.input]
    within = [member for name, member in rows if ruling.set in (None, name)]
    names = [member.name for member in within]
    meant = [ruling.formula] if ruling.formula in names else match_answers({ruling.formula: "sat"}, names)
    files = {member.sha256 for member in within if member.name in meant}
    if len(files) > 1:
        raise InputError(f"rulings: several formulas are named {ruling.formula}; say which with `set`")
    if not files and complete:
        hint = nearest(ruling.formula, {member.name for member in within})
        raise InputError(f"rulings: there is no formula '{ruling.formula}'{hint}")
    return [member for _, member in rows if member.sha256 in files]
