"""The parts of an edition that have jobs of their own: each set, each track, and the settling of disputes."""

import re
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.sets import SetDefinition
from qbf_gallery.files import fingerprint
from qbf_gallery.statuses import Stage


class Part(NamedTuple):
    kind: str
    """sets, tracks or disputes."""
    name: str
    stage: Stage

    @property
    def folder(self) -> str:
        """Where its tables are, below the edition's results."""
        return f"{self.kind}/{self.name}" if self.name else self.kind

    @property
    def raw_table(self) -> str:
        """Its table before any verdict."""
        return f"{self.folder}/raw.csv"

    @property
    def label(self) -> str:
        return label_of(f"{self.kind.removesuffix('s')}-{self.name}") if self.name else self.kind

    def waves(self, results: Path) -> Path:
        return results / "work" / "waves" / self.label

    def plan(self, results: Path, wave: int) -> Path:
        return self.waves(results) / f"wave{wave}" / "plan.json"


DISPUTES = Part("disputes", "", Stage.SETTLE)


class Scope(NamedTuple):
    """The sets and tracks that one start of the workflow brings up to date."""

    sets: list[str]
    tracks: list[str]

    @classmethod
    def of(cls, edition: Edition, tracks: list[str] | None = None, sets: list[str] | None = None) -> "Scope":
        """These tracks and sets with all that they come from, or without any the whole edition."""
        if not tracks and not sets:
            sets, tracks = list(edition.sets), list(edition.tracks)
        tracks = list(dict.fromkeys(tracks or ()))
        return cls(edition.ancestry([*(sets or ()), *(edition.tracks[name].set for name in tracks)]), tracks)

    def parts(self, edition: Edition) -> list[Part]:
        """Each comes after those that it needs."""
        return [*(set_part(edition, name) for name in self.sets), *(track_part(edition, name) for name in self.tracks)]


def label_of(name: str) -> str:
    """A name that is safe in a job's name and on a scheduler's command line."""
    safe = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:60]
    return safe if safe == name and not name.startswith("-") else f"{safe.lstrip('-')}-{fingerprint(name)[:8]}"


def set_part(edition: Edition, name: str) -> Part:
    return Part("sets", name, _stage_of(edition.sets[name]))


def track_part(edition: Edition, name: str) -> Part:
    return Part("tracks", name, edition.tracks[name].stage)


def all_parts(edition: Edition) -> list[Part]:
    return [*Scope.of(edition).parts(edition), DISPUTES]


def parents(edition: Edition, part: Part) -> list[Part]:
    """The sets from which a set or track takes its formulas."""
    names = edition.sets[part.name].parents if part.kind == "sets" else [edition.tracks[part.name].set]
    return [set_part(edition, name) for name in names]


def commands(edition: Edition, part: Part) -> list[tuple[str, str]]:
    """Each tool that a set or track starts itself, with the key of its command."""
    if part.kind == "sets":
        return [(tool, "command") for tool in edition.sets[part.name].tools()]
    return edition.tracks[part.name].commands(edition.all_tools)


def _stage_of(definition: SetDefinition) -> Stage:
    if definition.preprocess:
        return Stage.PREPROCESS
    if definition.probes():
        return Stage.PROBE
    return Stage.SCRAMBLE if definition.scramble else Stage.FILTER
