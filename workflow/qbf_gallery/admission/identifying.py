"""Find out by a trial which build a user's tool is: one that the store knows, one of store format 1, or a new one."""

import contextlib
import dataclasses
import itertools
import math
import os
import shutil
import time
from collections.abc import Sequence
from typing import NamedTuple

from qbf_gallery.admission.inheriting import Predecessors
from qbf_gallery.admission.trial import admit
from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.single import SingleRuns, single_runs
from qbf_gallery.files import fingerprint
from qbf_gallery.statuses import Status
from qbf_gallery.store.store import Store
from qbf_gallery.tools.builds import Builds, changed_listings
from qbf_gallery.tools.contents import ABSENT
from qbf_gallery.tools.facts import TRIED, Facts
from qbf_gallery.tools.places import first_found
from qbf_gallery.tools.programs import Program

_REPEAT_SECONDS, _REPEATS_SECONDS, _MOST_REPEATS = 2, 10, 20


class Identified(NamedTuple):
    identity: str
    findings: dict[str, str]
    lacking: dict[str, str]
    measured_again: str = ""
    """Why its runs of store format 1 are not used, if it has any."""


def identify(program: Program, store: Store, predecessors: Predecessors) -> Identified:
    """Afterwards the build's facts are in the store under the identity, and it remains to register them."""
    builds, build = Builds(store.folder), program.tracked()
    name = f"trial-{os.urandom(6).hex()}"
    on_trial = dataclasses.replace(program, identity=name, build=dataclasses.replace(build, since=math.inf))
    known = builds.unchanged(build)
    try:
        with single_runs() as executor:
            findings = admit(executor, on_trial)
            facts = builds.facts(name, build.anchor)
            facts.add(("mark", path, TRIED) for path in facts.parts())
            earlier = [candidate.folder.name for candidate in known] or predecessors.identities()
            if earlier and program.kind != "certifier":
                _repeat_some(executor, on_trial, store, earlier)
            lacking = executor.sandboxes.lacking.get(name, {})
        facts.refresh()
        for candidate in reversed(known):
            if _is_the_same(candidate, facts, program):
                _accept(candidate, facts, program)
                return Identified(candidate.folder.name, findings, lacking)
        identity, reason = predecessors.inherit(facts, builds)
        facts.add_search(program.search(), program.search_folders())
        facts.sync()
        return Identified(_keep(facts, builds, program, identity), findings, lacking, reason)
    finally:
        shutil.rmtree(builds.folder / name, ignore_errors=True)


def _repeat_some(executor: SingleRuns, program: Program, store: Store, identities: Sequence[str]) -> None:
    """Tiny formulas do not make a tool open all of its files, so begin some of its stored runs again."""
    records = [record for record in store.runs() if record.tool in identities and record.input in store.objects]
    records.sort(key=lambda record: -store.objects.path(record.input).stat().st_size)
    failed = [record for record in records if record.status in (Status.ERROR, Status.UNKNOWN)]
    quick = [record for record in records if record.wall_s < _REPEAT_SECONDS]
    in_turn = filter(None, itertools.chain.from_iterable(itertools.zip_longest(failed, quick, records)))
    deadline = time.monotonic() + _REPEATS_SECONDS
    for formula in list(dict.fromkeys(record.input for record in in_turn))[:_MOST_REPEATS]:
        if time.monotonic() > deadline:
            break
        with contextlib.suppress(GalleryError):  # Only the files that it opens matter here.
            data = store.objects.get(formula)
            executor.run(program, data, _format_of(data, program.formats), _REPEAT_SECONDS)


def _format_of(data: bytes, formats: list[str]) -> str:
    """Records do not say in which of its formats the tool got a formula."""
    signs = {"qcir": data.startswith(b"#QCIR"), "dqdimacs": b"\nd " in data, "qdimacs": b"p cnf" in data}
    return next((name for name, shown in signs.items() if shown and name in formats), formats[-1])


def _is_the_same(known: Facts, tried: Facts, program: Program) -> bool:
    """`known` is unchanged, but a folder that it lists has other entries now, or it has another PATH or place."""
    parts = tried.parts()
    new = parts.keys() - known.entries.keys()
    if program.search() not in known.searches:
        no_longer_met = known.marks[TRIED] - tried.entries.keys()
        if new or no_longer_met or not _is_found_again(known, program.search_folders()):
            return False
    return not any(known.was_not_listed(path) for path in new)


def _is_found_again(known: Facts, folders: list[str]) -> bool:
    """Whether these folders lead to each file that the earlier search paths led to. A trial may not get that far."""
    for earlier in known.search_folders:
        for path in known.parts():
            folder, name = os.path.split(path)
            was_searched_for = folder in earlier and first_found(name, earlier) == path
            # The first trial's files are known to be met still, even if their folder has left the search path.
            if was_searched_for and path not in known.marks[TRIED] and first_found(name, folders) != path:
                return False
    return True


def _accept(known: Facts, tried: Facts, program: Program) -> None:
    listings = changed_listings(known, program.zones())
    absent = [(path, entry) for path, entry in tried.entries.items() if entry.kind == ABSENT]
    known.add(("entry", path, entry) for path, entry in absent if path not in known.entries)
    known.add(("listing", folder, listing) for folder, listing in listings.items())
    known.add_search(program.search(), program.search_folders())
    known.sync()


def _keep(facts: Facts, builds: Builds, program: Program, inherited: str) -> str:
    """Give the trial's facts their identity. It is the same in every store, unless that one is taken."""
    parts = sorted((facts.name(path), entry.content) for path, entry in facts.parts().items())
    own = (fingerprint(program.tracked().key, parts, number) for number in itertools.count())
    for identity in itertools.chain([inherited] if inherited else [], own):
        if not (builds.folder / identity).exists():
            facts.folder.rename(builds.folder / identity)
            return identity
    raise AssertionError
