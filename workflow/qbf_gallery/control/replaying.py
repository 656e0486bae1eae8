"""Make one stored run again by hand: on the same bytes, with the same command and variables."""

import contextlib
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from qbf_gallery.admission.manifests import activation
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.execute.outcomes import filled
from qbf_gallery.execute.single import single_runs
from qbf_gallery.files import read_json
from qbf_gallery.statuses import Status
from qbf_gallery.store.finding import store_of
from qbf_gallery.store.records import Record
from qbf_gallery.store.store import Store
from qbf_gallery.terminal import printable
from qbf_gallery.tools import builds, environments
from qbf_gallery.tools.programs import Program


class StoredRun(NamedTuple):
    store: Store
    record: Record
    program: Program
    format: str


def find_run(log: str) -> StoredRun:
    store = store_of(log)
    record = next((record for record in store.runs(log.partition(":")[0]) if record.log == log), None)
    if record is None:
        raise InputError(f"{store.folder} has no run with the log '{log}'")
    program = next((program for program in _known_programs(store) if program.identity == record.tool), None)
    # The log starts with the command, which names the formula's file.
    named = re.search(r"formula\.(qdimacs|qcir|dqdimacs|smt2)", store.log(log))
    if program is None or named is None:
        raise InputError(f"'{log}' is no run of a tool that the edition has, or has had a build of")
    if record.input not in store.objects:
        raise GalleryError("the formula of that run has been pruned from the store, or is withheld")
    return StoredRun(store, record, program.activated(activation(store, program.leaves())), named[1])


def _known_programs(store: Store) -> Iterator[Program]:
    """Those of the last start, as its tracks use them, and then the earlier builds of the same names."""
    resolved = Resolved.from_json(read_json(store.folder.parent / "work" / "edition.json"))
    resolved = resolved.as_tried(resolved.programs)
    edition = resolved.edition
    yield from resolved.programs.values()
    for track in edition.tracks.values():
        for name in track.entrants():
            yield track.program(name, edition.all_tools, resolved.program, edition.limits)
    for name in resolved.used_tools():
        yield from (earlier.program for earlier in builds.history(store.folder, name))


def replay(log: str, keep: Path | None, prefix: list[str]) -> None:
    """With a `prefix`, such as a debugger, the run has no time limit. Its files stay in `keep`, if that is given."""
    run = find_run(log)
    record, whole = run.record, run.program
    environments.build(Path(leaf.environment) for leaf in whole.leaves() if leaf.environment)
    outcome = record.answer or record.cause or record.status
    _say(f"The stored run of {whole.name}: {outcome} after {record.wall_s:.3f} s.")
    data, format = run.store.objects.get(record.input), run.format
    # A certification's first part is the solver. Of stages, the last is made by hand.
    program = whole.parts[0] if whole.kind == "certification" else whole.leaves()[-1]
    if whole.kind == "stages":
        data, format, program = _through_earlier_stages(run, data)
    with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as scratch:
        folder = (keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        formula = folder / f"formula.{format}"
        if formula.exists() and formula.read_bytes() != data:
            raise InputError(f"{formula} exists, and is another formula; choose another folder for --keep")
        formula.write_bytes(data)
        if change := _change_since(program, run.store):
            _run_stored_build(program, formula, record, prefix, change)
        else:
            _run_by_hand(program, formula, record, prefix, keep is not None)


def _through_earlier_stages(run: StoredRun, data: bytes) -> tuple[bytes, str, Program]:
    """The first solver among the stages, and the formula that it gets."""
    from qbf_gallery.execute.transforming import converted

    format, seconds = run.format, 0.0
    with single_runs() as runs:
        for stage, share in zip(run.program.parts, run.program.settings["shares"], strict=True):
            target = stage.format_for(format) or format
            given = data if target == format else converted(data, format, target)[1]
            if stage.kind == "solver":
                break
            seconds += share * run.record.time
            result = runs.run(stage, given, target, seconds, run.record.memory, run.record.repetition)
            seconds -= result.wall_s
            _say(f"The stage {stage.name}: {result.answer or result.cause or result.status}.")
            if result.status == Status.SOLVED:
                break
            if result.made:
                data, format = runs.objects.get(result.made["input"]), target
    return given, target, stage


def _change_since(program: Program, store: Store) -> str:
    """A file of the build that is no longer as the run found it, if there is one."""
    if not program.build:
        return ""
    known = builds.Builds(store.folder)
    return str(known.facts(program.identity, program.build.anchor).first_change(known.contents) or "")


def _run_stored_build(program: Program, formula: Path, record: Record, prefix: list[str], change: str) -> None:
    if prefix:
        raise GalleryError(
            f"{program.name} has changed since that run ({change}). Without a prefix, the store's copy of the old "
            "build is run. To debug it, restore the build, or run the edition again and take the new log."
        )
    _say(f"{program.name} has changed since ({change}), so the store's copy of that build is run in the sandbox.")
    with single_runs() as runs:
        result = runs.run(
            program, formula.read_bytes(), formula.suffix[1:], record.time, record.memory, record.repetition
        )
    print(printable(result.log.decode(errors="replace")), end="")


def _run_by_hand(program: Program, formula: Path, record: Record, prefix: list[str], keep: bool) -> None:
    folder = formula.parent
    values = {"input": formula.name, "output": f"output{formula.suffix}", "trace": "trace.qrp"}
    values |= {"certificate": "certificate.aig", "seed": str(record.repetition), "cores": str(record.cores)}
    values |= {"time": str(math.ceil(record.time)), "memory": str(record.memory)}
    command = [program.argv[0], *(filled(word, values) for word in program.argv[1:])]
    variables = {"LANG": "C.UTF-8", "HOME": str(folder), "TMPDIR": str(folder), **program.variables}
    redirection = "" if program.mentions("input") else f" < {formula.name}"
    assignments = shlex.join(f"{name}={value}" for name, value in variables.items())
    script = f'cd {shlex.quote(str(folder))}\nexec env -i {assignments} "$@" {shlex.join(command)}{redirection}\n'
    _say(script.replace(' "$@"', "").rstrip())
    if keep:
        (folder / "run.sh").write_text(
            f"#!/bin/sh\n# Arguments go before the command, as in: ./run.sh gdb --args\n{script}"
        )
        (folder / "run.sh").chmod(0o700)  # The variables may hold secrets.
    if prefix:
        # A debugger is found on the user's PATH, needs the terminal, and handles Ctrl-C itself.
        prefix = [shutil.which(prefix[0]) or prefix[0], *prefix[1:]]
        variables["TERM"] = os.environ.get("TERM", "dumb")
        signal.signal(signal.SIGINT, lambda *_: None)
    with contextlib.ExitStack() as files:
        given = files.enter_context(formula.open("rb")) if redirection else None
        process = subprocess.Popen(
            [*prefix, *command], cwd=folder, env=variables, stdin=given, start_new_session=not prefix
        )
        try:
            code = process.wait(None if prefix else record.time)
            _say(f"Ended by signal {-code} ({signal.strsignal(-code)})." if code < 0 else f"Exit code {code}.")
        except subprocess.TimeoutExpired:
            _say(f"Stopped at the time limit of {record.time:g} s.")
        finally:
            if not prefix:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _say(text: str) -> None:
    """Standard output is left to the tool."""
    print(printable(text), file=sys.stderr, flush=True)
