"""An edition with its tools found and its sources listed. Jobs work from this, so later edits cannot disturb them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from qbf_gallery import __version__
from qbf_gallery.edition.loading import load, validated
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.ownership import check_owner
from qbf_gallery.edition.settler import find_settler
from qbf_gallery.edition.sources import located, source_signature
from qbf_gallery.edition.submissions import build_submissions
from qbf_gallery.edition.words import with_texts
from qbf_gallery.errors import InputError
from qbf_gallery.files import fingerprint, read_json
from qbf_gallery.tools.builds import settled
from qbf_gallery.tools.programs import Program
from qbf_gallery.tools.resolving import Resolver

UNPACKED = "resolved.json"
"""The name under which `reproduce` and `extend` write an edition that is already resolved."""
_ABSENT = "absent"


def results_folder(name: str) -> Path:
    return Path("results", name)


@dataclass(frozen=True)
class Resolved:
    edition: Edition
    folder: Path
    """Paths in the edition start here."""
    programs: dict[tuple[str, str], Program]
    """By tool, and the key of its command."""
    settler: Program | None
    """The portfolio that seeks certificates. An archive of format 1 has DepQBF here, or nothing."""
    sources: dict[str, str]
    """For each set that is read or generated, a signature that changes with its formulas."""
    version: str = __version__
    parent: dict[str, Any] = field(default_factory=dict)
    """For an edition that comes from an archive: its `name` and `sha256`, and any `estimates` for newcomers."""
    missing: dict[tuple[str, str], str] = field(default_factory=dict)
    """What is not there, by `tools` or `sets` and its name, with a message. It holds up only its own tracks."""

    def program(self, name: str, key: str = "command") -> Program:
        return self.programs[name, key]

    def to_json(self) -> dict[str, Any]:
        edition = self.edition
        tools = {name: edition.all_tools[name] for name in (*edition.tools, *self.used_tools())}
        return {
            "edition": edition.model_dump(by_alias=True, exclude_unset=True, exclude={"tools"}),
            "tools": {name: tool.model_dump(by_alias=True, exclude_defaults=True) for name, tool in tools.items()},
            "folder": str(self.folder),
            "programs": [[name, key, program.to_json()] for (name, key), program in self.programs.items()],
            "settler": self.settler and self.settler.to_json(),
            "sources": self.sources,
            "version": self.version,
            "parent": self.parent,
        }

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Resolved":
        """The tools are those on record, whatever the catalogue says by now."""
        return cls(
            validated({**value["edition"], "tools": value["tools"]}, ""),
            Path(value["folder"]),
            {(name, key): Program.from_json(program) for name, key, program in value["programs"]},
            value["settler"] and Program.from_json(value["settler"]),
            value["sources"],
            value["version"],
            value["parent"],
        )

    def as_tried(self, uses: Iterable[tuple[str, str]]) -> "Resolved":
        """With the identities that the trials of these tools have led to."""
        return replace(self, programs=self.programs | {use: settled(self.programs[use]) for use in uses})

    def leaves(self, uses: Iterable[tuple[str, str]]) -> dict[str, Program]:
        """The single programs behind these commands, by identity."""
        return {leaf.identity: leaf for use in uses for leaf in self.programs[use].leaves()}

    def used_tools(self) -> list[str]:
        return list(dict.fromkeys(p.name for top in self.programs.values() for p in (top, *top.leaves())))


def edition_in(path: Path) -> Edition:
    if path.name == UNPACKED:
        return resolve(path).edition
    edition = load(path)
    check_owner(results_folder(edition.name), path)
    return edition


def resolve(path: Path) -> Resolved:
    if path.name == UNPACKED:
        unpacked = Resolved.from_json(read_json(path))
        return unpacked.as_tried(unpacked.programs)
    return resolve_edition(edition_in(path), path.parent, [path])


def resolve_edition(edition: Edition, folder: Path, files: Sequence[Path] = ()) -> Resolved:
    """The edition's paths start at `folder`. It was read from `files`."""
    folder = Path(os.path.abspath(folder))
    edition = with_texts(edition, folder)
    missing: dict[tuple[str, str], str] = {}
    programs = _programs(edition, resolver_for(edition, folder, files), missing)
    sources = {}
    for name in edition.sources(None):
        try:
            sources[name] = source_signature(name, edition.sets[name], edition.seed, folder)
        except InputError as error:
            sources[name], missing["sets", name] = _ABSENT, str(error)
    uses_conda = any(leaf.environment for program in programs.values() for leaf in program.leaves())
    settler = find_settler(edition, folder, uses_conda, resolver_for(edition, folder, files, with_store=False))
    return Resolved(edition, folder, programs, settler, sources, missing=missing)


def resolver_for(edition: Edition, folder: Path, files: Sequence[Path] = (), with_store: bool = True) -> Resolver:
    """The edition's own files, its formulas, answers and results can be no part of its tools."""
    results = results_folder(edition.name)
    hidden = [*files, results.parent, results, Path(".snakemake")]
    for definition in edition.sets.values():
        hidden += [located(folder, place) for place in (*definition.path, definition.answers) if place]
    return Resolver(edition.all_tools, folder, results / "store" if with_store else None, hidden, edition.sandbox)


def _programs(
    edition: Edition, resolver: Resolver, missing: dict[tuple[str, str], str]
) -> dict[tuple[str, str], Program]:
    """A tool that cannot be found is noted in `missing`. It gets a stand-in, so that its runs can be counted."""
    build_submissions(resolver, (name for name, _ in edition.commands(None)))
    programs = {}
    for name, key in edition.commands(None):
        try:
            programs[name, key] = resolver.program(name, key)
        except InputError as error:
            missing["tools", name] = str(error)
            formats: list[str] = list(edition.all_tools[name].formats)
            programs[name, key] = Program(name, fingerprint(_ABSENT, name, key), _ABSENT, formats)
    return programs
