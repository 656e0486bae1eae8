"""A few of each tool's runs that ended in an error, each with a folder from which its author can repeat it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.files import write_bytes, write_json
from qbf_gallery.statuses import Status
from qbf_gallery.store.formulas import Formula
from qbf_gallery.store.records import Call, Record
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.folders import copy_files, stem, variables_of
from qbf_gallery.verdicts.needed import needed

MOST_PER_TOOL = 3
MOST_FOLDERS = 50


class Crash(NamedTuple):
    track: str
    formula: Formula
    """That of the track. The call may have got it converted or preprocessed."""
    call: Call
    record: Record
    alike: int = 1
    """How many of the tool's runs have this cause."""

    @property
    def folder(self) -> str:
        return f"discrepancies/crash-{stem(self.call.program.name)}-{stem(self.formula.name)}-{self.call.input[:8]}"


def crashes(case: Case) -> list[Crash]:
    """For each tool and cause, the run on the smallest formula. Every tool gets one before any gets a second."""
    by_cause: dict[tuple[str, str], dict[str, Crash]] = defaultdict(dict)
    for crash in _errors(case):
        cause = re.sub(r"(?<!signal )(?<!code )\b\d+", "", crash.record.cause)
        by_cause[crash.call.program.name, cause].setdefault(crash.record.log, crash)
    by_tool: dict[str, list[Crash]] = defaultdict(list)
    for (tool, _), alike in sorted(by_cause.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        smallest = min(alike.values(), key=lambda crash: (crash.formula.literals, crash.call.input))
        by_tool[tool].append(smallest._replace(alike=len(alike)))
    in_turn = chain.from_iterable(zip_longest(*(own[:MOST_PER_TOOL] for own in by_tool.values())))
    return [crash for crash in in_turn if crash][:MOST_FOLDERS]


def _errors(case: Case) -> Iterator[Crash]:
    """Neither a failed conversion nor a run that the machine may have spoilt is the tool's fault."""
    for track, results in case.tracks.items():
        made = [(run.formula, run.call, run.record) for run in results.runs if run.record.status == Status.ERROR]
        made += [(own.formula, step.call, step.record) for own in results.chains for step in own.result.progress.calls]
        for formula, call, record in made:
            if record.status == Status.ERROR and record.tool == call.program.identity and not record.not_final:
                yield Crash(track, formula, call, record)


def write_crashes(results: Path, found: list[Crash], case: Case, withheld: Collection[str]) -> None:
    kept = needed(case) if found else set()
    for crash in found:
        files = _write_texts(results / crash.folder, crash, case, crash.call.input in kept)
        copy_files(results / crash.folder, files, case.replay.store.objects, withheld)


def _write_texts(folder: Path, crash: Crash, case: Case, is_kept: bool) -> dict[str, str]:
    """Returns the hash of each formula that belongs in the folder. One from the middle of a chain is not kept."""
    edition, store, call = case.replay.edition, case.replay.store, crash.call
    tool, given = call.program.name, f"formula.{call.format}"
    # An encoding in SMT-LIB cannot be shrunk, so the track's own formula goes with it.
    to_shrink = f"formula.{crash.formula.format}" if call.format == "smt2" else given
    lines = [f"{crash.formula.name}, from the edition {edition.name}", ""]
    if crash.alike > 1:
        lines.append(f"{crash.alike:,} runs of {tool} ended like this. This one had the smallest formula.")
    lines.append(f"Its limits were {call.time:g} s and {call.memory:,} MiB.")
    if not is_kept:
        lines.append(f"Its input is not kept here. To get it: qbf-gallery replay {crash.record.log} --keep DIR")
    lines += ["", f"== {tool} in track {crash.track}: {crash.record.cause}", *variables_of(edition, tool)]
    write_bytes(folder / "README.txt", "\n".join([*lines, store.log(crash.record.log)]).encode(errors="replace"))
    key = call.program.settings.get("mode", "stages")
    crashed = {"tool": tool, "command": "command" if key == "stages" else key}
    write_json(folder / "case.json", {"formula": to_shrink, "truth": "", "runs": [], "crashed": crashed}, indent=1)
    return {to_shrink: crash.formula.input} | {given: call.input} if is_kept else {}
