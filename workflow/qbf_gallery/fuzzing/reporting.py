"""Run a campaign, and tell the user what it finds."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from qbf_gallery.errors import InputError, UndecidedError
from qbf_gallery.execute.privacy import variable_lines
from qbf_gallery.fuzzing.campaign import Campaign, Settings
from qbf_gallery.fuzzing.faults import Fault
from qbf_gallery.fuzzing.subject import Subject
from qbf_gallery.fuzzing.symptoms import run_executor


def fuzz(subject: Subject, settings: Settings, out: Path, say: Callable[[str], None]) -> bool:
    """Whether a fault was found. Ctrl-C ends the campaign early, and loses only a fault that is being shrunk."""
    name, began = subject.program.name, time.monotonic()
    _check_writable(out)
    say(f"Fuzzing {name} on {', '.join(subject.formats())} with seed {settings.seed}.")
    folders: list[tuple[Fault, Path]] = []

    def tell(seen: str) -> None:
        say(f"{time.monotonic() - began:6.1f} s  shrinking: {seen}")

    with run_executor() as executor:
        campaign = Campaign(executor, subject, settings, tell)
        try:
            for fault in campaign.run():
                origin = f"It was found on formula {campaign.formulas.total():,} of the seed {settings.seed}."
                folders.append((fault, fault.write(out, [origin, *variable_lines(subject.variables)])))
        except KeyboardInterrupt:
            say("Interrupted.")
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in campaign.outcomes.most_common() if count)
    say(f"{campaign.formulas.total():,} formulas in {time.monotonic() - began:.1f} s: {counts or 'no result'}.")
    sections: dict[str, list[str]] = {_FAULTS: [], _UNPROVED: [], _OUTSIDE: []}
    for fault, folder in folders:
        times = "once" if fault.count == 1 else f"{fault.count:,} times"
        sections[_section_of(fault)] += [f"  {fault.describe()} ({times})", f"    {folder}"]
    for title, lines in sections.items():
        if lines:
            say("\n".join(["", title, *lines]))
    if sections[_FAULTS]:
        return True
    if sections[_UNPROVED]:
        raise UndecidedError(f"no fault of {name} was proved, but some are suspected")
    if not campaign.outcomes["results checked"]:
        raise UndecidedError(f"{name} gave no result that could be checked; try `qbf-gallery tools check {name}`")
    say(f"\nNo fault was found{' on standard files' if folders else ''}.")
    return False


_FAULTS = "Faults:"
_UNPROVED = "Suspected, but not proved:"
_OUTSIDE = "On files that the tool need not accept:"


def _section_of(fault: Fault) -> str:
    if fault.is_outside:
        return _OUTSIDE
    return _UNPROVED if fault.is_unproved else _FAULTS


def _check_writable(out: Path) -> None:
    """It would be a pity to learn this only at the first fault."""
    existing = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"{existing} is no folder that can be written to; choose another with --out")
