"""A selection's formulas are announced once it is frozen. Late candidates top it up, and replace none of them."""

import datetime
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from qbf_gallery.edition.sets import Select
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.sets.timed import Changes
from qbf_gallery.store.formulas import Formula
from qbf_gallery.values import Bounds

_QUOTAS = {"per_family", "per_author", "families", "authors"}


@dataclass(frozen=True)
class Announced:
    """A selection as it was last frozen."""

    frozen: str
    """The name of its file."""
    count: int
    """The step's `count` at the time."""
    quotas: str
    """The fingerprint of its quotas at the time."""
    members: dict[str, str]
    """The hash of each selected formula, by its name."""
    candidates: list[str]
    """The hashes of all that it was chosen from."""
    superseded: str = ""
    """The day on which it was topped up."""

    @classmethod
    def of(cls, frozen: Path, step: Select, candidates: list[Formula], changes: Changes) -> "Announced":
        members = {own.name: own.input for own, change in zip(candidates, changes, strict=True) if change["included"]}
        return cls(frozen.name, step.count, _quotas_key(step), members, [formula.input for formula in candidates])

    def write(self, path: Path) -> None:
        write_json(path, asdict(self))

    def among(self, candidates: list[Formula]) -> set[str]:
        """Today's names of its formulas. A late arrival of the same name may have renamed one."""
        kept = {formula.name for formula in candidates if self.members.get(formula.name) == formula.input}
        lost = {digest for name, digest in self.members.items() if name not in kept}
        for formula in candidates:
            if formula.input in lost and formula.name not in kept:
                lost.remove(formula.input)
                kept.add(formula.name)
        return kept


def _quotas_key(step: Select) -> str:
    return fingerprint(step.model_dump(include=_QUOTAS))


def selection_key(name: str, step: Select, *more: object) -> str:
    """What stays the same when a selection is topped up."""
    return fingerprint(name, step.model_dump(exclude={"count", *_QUOTAS}, exclude_defaults=True), more)


def to_top_up(path: Path, frozen: Path, step: Select, candidates: list[Formula]) -> Announced | None:
    """The selection noted at `path`, if the new one in `frozen` is to keep its formulas."""
    if not path.exists():
        return None
    announced = Announced(**read_json(path))
    # A selection whose file is gone was thawed on purpose, and one with a lower count cannot keep all.
    if not frozen.with_name(announced.frozen).exists() or step.count < announced.count:
        return None
    # Other quotas ask for another selection, unless they come with the late candidates that they make room for.
    if _quotas_key(step) != announced.quotas and {formula.input for formula in candidates} <= set(announced.candidates):
        return None
    return replace(announced, superseded=datetime.date.today().isoformat()) if announced.among(candidates) else None


def topped_up(
    announced: Announced,
    candidates: list[Formula],
    step: Select,
    select: Callable[[list[Formula], Select], Changes | None],
) -> Changes | None:
    """A higher `count` says how many formulas join. Otherwise late candidates join at the rate of the earlier ones."""
    names, seen = announced.among(candidates), set(announced.candidates)
    kept = [formula for formula in candidates if formula.name in names]
    others = [formula for formula in candidates if formula.name not in names]
    pool = [formula for formula in others if formula.input not in seen]
    vacant = max(step.count, len(announced.members)) - len(kept)
    quotas = _Quotas(step, kept, pool)
    wanted = vacant
    if step.count == announced.count:
        new_families = {formula.family for formula in pool} - {formula.family for formula in kept}
        share = round(len(pool) * len(announced.members) / len(announced.candidates))
        wanted = max(vacant, min(max(share, len(new_families), quotas.least), quotas.most))
    if quotas.most < wanted:
        pool, quotas = others, _Quotas(step, kept, others)
        wanted = min(wanted, quotas.most)

    changes: dict[str, dict[str, Any]] = {name: {"included": True, "reason": "selected earlier"} for name in names}
    if wanted:
        chosen = select(pool, quotas.step(wanted))
        if chosen is None:
            return None
        for formula, change in zip(pool, chosen, strict=True):
            changes[formula.name] = change | {"reason": f"in a top-up, {change['reason']}"}
    left_out = {"included": False, "reason": "not selected, and the announced formulas stay"}
    return [changes.get(formula.name, left_out) for formula in candidates]


class _Quotas:
    """What the quotas leave for the formulas of a pool, beside those that are kept."""

    def __init__(self, step: Select, kept: list[Formula], pool: list[Formula]) -> None:
        self._step = step
        self._families = _left(step.per_family, step.families, [f.family for f in kept], [f.family for f in pool])
        self._authors = _left(step.per_author, step.authors, [f.author for f in kept], [f.author for f in pool])
        both = (self._families.values(), self._authors.values())
        self.least = max(sum(low for low, _ in ranges) for ranges in both)
        self.most = min(sum(high for _, high in ranges) for ranges in both)

    def step(self, count: int) -> Select:
        def bounds(ranges: dict[str, tuple[int, int]]) -> dict[str, Bounds]:
            return {name: Bounds(min=low, max=high) for name, (low, high) in ranges.items() if name}

        quotas = {"families": bounds(self._families), "authors": bounds(self._authors)}
        return self._step.model_copy(update={"count": count, "per_family": Bounds(), "per_author": Bounds(), **quotas})


def _left(default: Bounds, own: dict[str, Bounds], kept: list[str], pool: list[str]) -> dict[str, tuple[int, int]]:
    """For each family or author of the pool, the fewest and the most formulas that may join."""
    taken, ranges = Counter(kept), {}
    for name, size in Counter(pool).items():
        # Formulas without an author are under no quota.
        usual, special = default if name else Bounds(), own.get(name, Bounds())
        least = usual.min if special.min is None else special.min
        most = special.max
        if most is None and usual.max is not None:
            most = max(usual.max, special.min or 0)
        high = size if most is None else min(size, max(most - taken[name], 0))
        ranges[name] = min(high, max((least or 0) - taken[name], 0)), high
    return ranges
