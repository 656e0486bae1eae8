"""How each frozen set came about, so that it can be derived again: to verify it, or when one of its tools is wrong."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.files import read_json, write_json
from qbf_gallery.sets.timed import Changes
from qbf_gallery.sets.topping_up import Announced
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.store import Store
from qbf_gallery.tools.programs import Program

METHOD = 1
"""Raise this when a step of `timed` would make another set of the same runs. Older sets then count as unchecked."""

_BUILD = ("identity", "formats", "sees_time_limit")
"""What it takes to find a build's runs in the store."""


@dataclass
class Origin:
    method: int = 0
    """It is 0 for a set that was frozen before origins were recorded."""
    builds: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The build of each tool when the set was derived."""
    limits: dict[str, Any] = field(default_factory=dict)
    """The edition's limits at that time."""
    answers: dict[str, str] = field(default_factory=dict)
    """The candidates' known answers at that time. Like builds and limits, they may change under a frozen set."""
    left_out: list[str] = field(default_factory=list)
    """The probes that were refuted by then, and so had no say."""
    revisions: list[dict[str, Any]] = field(default_factory=list)
    """Each time that the set was derived again: the `date`, the refuted `tools`, and the formulas it had `before`."""
    announced: Announced | None = None
    """For a selection that tops up an earlier one, that one."""

    def as_built(self, program: Program) -> Program:
        """The program as it was when the set was derived. It finds stored runs, and is not for starting any."""
        return replace(program, **self.builds.get(program.name, {}))


@dataclass(frozen=True)
class FrozenSet:
    path: Path
    origin: Origin
    candidates: list[Formula]
    changes: Changes
    derive_again: Callable[[], Changes | None]
    """Gives what today's method makes of the same runs, or nothing if some are missing."""

    def members(self) -> list[str]:
        """The names of the candidates that the step has kept."""
        pairs = zip(self.candidates, self.changes, strict=True)
        return [formula.name for formula, change in pairs if change.get("included", True)]


class Origins:
    """The folder store/origins. A frozen set's file there has the same name as in store/frozen."""

    def __init__(self, store: Store) -> None:
        self._folder = store.folder / "origins"
        self._refuted_path = self._folder / "refuted.json"
        self.refuted: set[str] = set(read_json(self._refuted_path)) if self._refuted_path.exists() else set()
        """The identities of the builds that are known to be wrong."""

    def path(self, frozen: Path) -> Path:
        return self._folder / frozen.name

    def read(self, frozen: Path) -> Origin:
        fields = read_json(self.path(frozen)) if self.path(frozen).exists() else {}
        announced = fields.pop("announced", None)
        return Origin(**fields, announced=Announced(**announced) if announced else None)

    def newest_selection(self, key: str) -> Path:
        return self._folder / f"selection-{key}.json"

    def write(self, frozen: Path, origin: Origin) -> None:
        write_json(self.path(frozen), asdict(origin), indent=1)

    def note_refuted(self, identities: set[str]) -> None:
        if identities != self.refuted:
            self.refuted = identities
            write_json(self._refuted_path, sorted(identities))

    def pending(self) -> dict[str, list[str]]:
        """The `sets` and `tracks` that were finished when a set was thawed, and are still to be finished again."""
        path = self._folder / "pending.json"
        return read_json(path) if path.exists() else {}

    def note_pending(self, sets: Iterable[str], tracks: Iterable[str]) -> None:
        write_json(self._folder / "pending.json", {"sets": list(sets), "tracks": list(tracks)})

    def clear_pending(self) -> None:
        (self._folder / "pending.json").unlink(missing_ok=True)

    def of_new_set(self, frozen: Path, resolved: Resolved, name: str, candidates: list[Formula]) -> Origin:
        definition = resolved.edition.sets[name]
        builds = {tool: {key: getattr(resolved.program(tool), key) for key in _BUILD} for tool in definition.tools()}
        return Origin(
            method=METHOD,
            builds=builds,
            limits=dict(resolved.edition.limits),
            answers={formula.name: formula.answer for formula in candidates if formula.answer},
            left_out=[probe for probe in definition.probes() if builds[probe]["identity"] in self.refuted],
            revisions=self.read(frozen).revisions,
        )

    def thaw(self, frozen: FrozenSet, tools: list[str]) -> None:
        """Have the set derived again, since the builds of these tools that made it are refuted."""
        revision = {"date": datetime.date.today().isoformat(), "tools": tools, "before": frozen.members()}
        self.write(frozen.path, replace(frozen.origin, revisions=[*frozen.origin.revisions, revision]))
        frozen.path.unlink(missing_ok=True)
