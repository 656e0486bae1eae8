"""The builds that a store knows, and which of them a tool is now.

A build is a command together with what its runs have found in the file system. `builds/` in the store holds:

    IDENTITY/facts       what the build's runs have found
    IDENTITY/view-*/     the same as a tree of hard links, which a sandbox shows; it is made again if deleted
    files/               a copy of each file of any build
    commands/KEY/        an empty file named after each build of a command
    trials/TICKET        the identity that a trial has led to
    history/NAME.json    the builds that a tool's name has stood for, oldest first
"""

import dataclasses
import datetime
import os
import urllib.parse
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.files import fingerprint, read_json, write_bytes, write_json
from qbf_gallery.tools.contents import ABSENT, FILE, Contents, kind_at
from qbf_gallery.tools.facts import WRITTEN, Facts, Listing, is_derived
from qbf_gallery.tools.places import Zone, Zones
from qbf_gallery.tools.programs import Build, Program, stages_identity


class EarlierBuild(NamedTuple):
    date: str
    """When the name began to stand for it, in UTC and ISO 8601."""
    program: Program
    """It runs from the store's copies, as long as there is a sandbox to show them at their paths."""


def listing_of(folder: str, zones: Zones) -> Listing:
    """What a folder holds now, apart from what can belong to no tool."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return {}
    outer, listing = zones.of(folder), {}
    for name in names:
        path = os.path.join(folder, name)
        if zones.below(outer, path, name) in (Zone.OPEN, Zone.RIVAL) and not is_derived(path):
            listing[name] = kind_at(path)
    return {name: kind for name, kind in listing.items() if kind != ABSENT}


class Builds:
    def __init__(self, store: Path) -> None:
        self.folder = store.absolute() / "builds"
        self.contents = Contents(self.folder)

    def facts(self, identity: str, anchor: str) -> Facts:
        return Facts(self.folder / identity, anchor)

    def of_command(self, key: str) -> list[str]:
        """Oldest first."""
        names = sorted(path.name for path in (self.folder / "commands" / key).glob("[!.]*"))
        return [name.partition("-")[2] for name in names]

    def register(self, build: Build, identity: str) -> None:
        """Note which identity the trial on the build's ticket has led to."""
        known = self.of_command(build.key)
        if identity not in known:
            write_bytes(self.folder / "commands" / build.key / f"{len(known):06}-{identity}", b"")
        write_bytes(self.folder / "trials" / build.ticket, identity.encode())

    def unchanged(self, build: Build) -> list[Facts]:
        """The command's builds whose runs would find the same again, oldest first."""
        known = (self.facts(identity, build.anchor) for identity in self.of_command(build.key))
        return [facts for facts in known if facts.searches and not facts.void and not facts.first_change(self.contents)]

    def leftovers(self) -> list[Path]:
        """The copies that belong to no build. Trials that failed, or that led to a known build, leave them behind."""
        kept = set()
        for path in self.folder.glob("*/facts"):
            entries = self.facts(path.parent.name, "/").entries.values()
            kept |= {self.contents.copy_of(entry) for entry in entries if entry.kind == FILE}
        return sorted(set(self.folder.glob("files/[!.]*")) - kept)

    def identified(self, program: Program) -> Program:
        """With the identity of the build that it is now. If only a trial can tell, it gets a ticket for one."""
        build, zones = program.tracked(), program.zones()
        candidates = self.unchanged(build)
        for facts in reversed(candidates):
            if program.search() in facts.searches and not changed_listings(facts, zones):
                return dataclasses.replace(program, identity=facts.folder.name)
        listings = [changed_listings(facts, zones) for facts in candidates]
        history = [self.of_command(build.key), [len(facts.searches) for facts in candidates]]
        ticket = fingerprint(build.key, history, program.identity, program.search(), listings)
        # A new file in a folder that a run has listed, or another PATH, hardly ever makes another build.
        identity = candidates[-1].folder.name if candidates else ticket
        return dataclasses.replace(program, identity=identity, build=dataclasses.replace(build, ticket=ticket))


def changed_listings(facts: Facts, zones: Zones) -> dict[str, Listing]:
    """What each listed folder holds now, if that is not what it held when the build was last tried."""

    def without_outputs(folder: str, listing: Listing) -> set[str]:
        return {name for name in listing if os.path.join(folder, name) not in facts.marks[WRITTEN]}

    now = {folder: listing_of(folder, zones) for folder in facts.listings}
    return {
        folder: listing
        for folder, listing in now.items()
        if without_outputs(folder, listing) != without_outputs(folder, facts.listings[folder][-1])
    }


def settled(program: Program) -> Program:
    """With the identities that trials have led to. It looks at no file of the tool, which may have changed since."""
    if program.kind == "stages":
        parts = [settled(part) for part in program.parts]
        return dataclasses.replace(program, parts=parts, identity=stages_identity(parts, program.settings["shares"]))
    build = program.build
    if not build or not build.ticket:
        return program
    answer = Path(build.store, "builds", "trials", build.ticket)
    if not answer.exists():
        return program
    return dataclasses.replace(program, identity=answer.read_text(), build=dataclasses.replace(build, ticket=""))


def _history_file(store: Path, name: str) -> Path:
    return store / "builds" / "history" / f"{urllib.parse.quote(name, safe='')}.json"


def history(store: Path, name: str) -> list[EarlierBuild]:
    """The builds that a tool's name has stood for in this store, oldest first. One that came back is listed again."""
    path = _history_file(store, name)
    entries = read_json(path) if path.exists() else []
    return [EarlierBuild(entry["date"], Program.from_json(entry["program"])) for entry in entries]


def is_latest(store: Path, program: Program) -> bool:
    return [earlier.program.identity for earlier in history(store, program.name)[-1:]] == [program.identity]


def add_to_history(store: Path, program: Program) -> None:
    if not is_latest(store, program):
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        builds = [*history(store, program.name), EarlierBuild(now, program)]
        entries = [{"date": earlier.date, "program": earlier.program.to_json()} for earlier in builds]
        write_json(_history_file(store, program.name), entries)
