"""Make each run in a sandbox and under watch, as far as its tool wants that and the kernel allows it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qbf_gallery.errors import GalleryError
from qbf_gallery.execute.sandbox.listener import Unwatchable
from qbf_gallery.execute.sandbox.live import Live
from qbf_gallery.execute.sandbox.observer import Observer
from qbf_gallery.execute.sandbox.snapshot import Snapshot
from qbf_gallery.execute.sandbox.traced import TracedSupervisor
from qbf_gallery.execute.sandbox.watched import Refused, WatchedSupervisor
from qbf_gallery.execute.supervision import Measurement, Supervisor, SupervisorLost
from qbf_gallery.files import read_json, write_json
from qbf_gallery.tools.builds import Builds
from qbf_gallery.tools.places import system_folders
from qbf_gallery.tools.programs import Program

TURNED_OFF = "the edition turns it off"
# A watch takes away the privileges that these may need, and the paths inside a container are not this machine's.
_CONTAINER_RUNTIMES = ("apptainer", "singularity", "podman", "docker")
_MOST_INTERRUPTIONS = 2
_SANDBOXED, _REPORTED, _TRACED = "sandboxed", "reported", "traced"


class MeasureAgain(Exception):
    """What we did during the run may have changed its result. Its files must be laid out anew."""


class Sandboxes:
    def __init__(self, supervisor: Supervisor, store: Path | None = None) -> None:
        """Runs use the scratch folder of `supervisor`. The manifests in `store` learn of any that lacks a sandbox."""
        self.denied = ""
        """A path that exists, and that the last run asked for in vain."""
        self.lacking: dict[str, dict[str, str]] = {}
        """By identity, why a tool's runs had no `sandbox` or no `watch`."""
        self._plain, self._store = supervisor, store
        self._scratch = str(supervisor.folder)
        self._supervisors: dict[str, WatchedSupervisor] = {}
        self._observers: dict[tuple[str, bool], Observer] = {}
        self._builds: dict[str, Builds] = {}
        self._refused: dict[str, str] = {}
        """The ways to make a run that the kernel has refused, each with its reason."""
        self._worked: set[str] = set()
        self._interrupted_endings: list[tuple[str, int | None]] = []
        """How the earlier tries of the present run have ended, in each of which a watched call was interrupted."""

    def run(self, program: Program, measure: Callable[[Supervisor], Measurement]) -> Measurement:
        """`measure` makes the run with the supervisor that it is given."""
        self.denied = ""
        if not program.identity:  # It is one of our own commands.
            return measure(self._plain)
        if program.sandbox and _SANDBOXED not in self._refused:
            return self._watched(program, _SANDBOXED, measure)
        reason = f"the kernel allows none ({self._refused[_SANDBOXED]})" if program.sandbox else TURNED_OFF
        self._note(program, "sandbox", reason)
        if not program.build:
            return measure(self._plain)
        in_container = os.path.basename(program.argv[0]) in _CONTAINER_RUNTIMES
        for way in () if in_container else (_REPORTED, _TRACED):
            if way not in self._refused:
                return self._watched(program, way, measure)
        if not in_container:
            self._note(program, "watch", f"the kernel allows no watch ({self._refused[_TRACED]})")
        observer = self._observer(program, False)
        assert isinstance(observer, Live)
        observer.check_all()
        measured = measure(self._plain)
        observer.check_all()
        return measured

    def _watched(self, program: Program, way: str, measure: Callable[[Supervisor], Measurement]) -> Measurement:
        sandbox, home = way == _SANDBOXED, self._plain.folder.parent
        if way not in self._supervisors:
            self._supervisors[way] = TracedSupervisor(home) if way == _TRACED else WatchedSupervisor(home, sandbox)
            self._plain.on_exit.callback(self._supervisors[way].close)
        supervisor = self._supervisors[way]
        observer = supervisor.observer = self._observer(program, sandbox) if program.build else None
        supervisor.view = self._view(program, observer, sandbox)
        if observer:
            observer.begin()
        try:
            measured = measure(supervisor)
        except (Refused, Unwatchable) as refusal:
            if way in self._worked:  # It is a passing fault, such as a full disk, and no reason to do with less.
                raise GalleryError(f"a run of {program.name} could not be set up: {refusal}") from None
            self._refused[way] = str(refusal)
            self._observers.clear()
            raise MeasureAgain from None
        except SupervisorLost:  # It may have taken the temporary copies with it.
            self._observers.clear()
            raise
        self._worked.add(way)
        if observer:
            self._finish(program, observer, measured)
        return measured

    def _view(self, program: Program, observer: Observer | None, sandbox: bool) -> dict[str, Any]:
        if not sandbox:
            return {"name": "", "version": 0, "sandbox": False, "watched": True}
        return {
            "name": program.identity,
            "version": (observer.version if observer else 0, self._plain.folders_made),
            "sandbox": True,
            "watched": bool(observer),
            "snapshot": observer.view if isinstance(observer, Snapshot) else "",
            "read_only": [*system_folders(), *program.fixed_folders()],
        }

    def _finish(self, program: Program, observer: Observer, measured: Measurement) -> None:
        answered = measured.exit_code in (program.exit_codes["sat"], program.exit_codes["unsat"])
        observer.finish(answered)
        self.denied = observer.denied
        # Files are hashed, copied and linked only once, so these repetitions come to an end.
        if observer.misled or observer.held_s > max(0.005, measured.wall_s / 100):
            raise MeasureAgain
        ending = (measured.stopped, measured.exit_code)
        if observer.interrupted and not self._is_confirmed(ending, failed=not answered and not measured.stopped):
            self._interrupted_endings.append(ending)
            raise MeasureAgain
        self._interrupted_endings.clear()

    def _is_confirmed(self, ending: tuple[str, int | None], failed: bool) -> bool:
        """An interrupted call may have failed, which can turn an answer or leave a script waiting for ever.

        But most programs just make the call again, and some are interrupted in every run. So an answer or a timeout
        stands once it has come twice.
        """
        earlier = self._interrupted_endings
        return len(earlier) >= _MOST_INTERRUPTIONS or (ending in earlier and not failed)

    def _observer(self, program: Program, sandbox: bool) -> Observer:
        if (program.identity, sandbox) not in self._observers:
            store = program.tracked().store or str(self._plain.folder.parent)
            if store not in self._builds:
                self._builds[store] = Builds(Path(store))
            observer = (Snapshot if sandbox else Live)(program, self._builds[store], self._scratch)
            if not observer.facts.searches:  # No trial has done this yet.
                observer.take_named()
                observer.begin()
            self._observers[program.identity, sandbox] = observer
        return self._observers[program.identity, sandbox]

    def _note(self, program: Program, what: str, reason: str) -> None:
        lacking = self.lacking.setdefault(program.identity, {})
        if what in lacking:
            return
        lacking[what] = reason
        path = self._store / "manifests" / f"{program.identity}.json" if self._store else None
        if path and path.exists():
            manifest = read_json(path)
            write_json(path, manifest | {"lacking": lacking | manifest.get("lacking", {})}, indent=1)

    def files_of(self, program: Program) -> list[str]:
        """The files that the program's runs have shown to be part of it."""
        observers = (self._observers.get((program.identity, sandbox)) for sandbox in (True, False))
        return sorted({path for observer in observers if observer for path in observer.facts.parts()})
