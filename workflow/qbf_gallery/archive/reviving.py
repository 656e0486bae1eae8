"""Set an archived edition up under results/, so that the workflow can run it like any other."""

import dataclasses
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qbf_gallery import tables
from qbf_gallery.archive.opening import Opened
from qbf_gallery.archive.tools import DORMANT, revived
from qbf_gallery.edition.loading import validated
from qbf_gallery.edition.resolved import UNPACKED, Resolved, results_folder
from qbf_gallery.edition.settler import find_settler
from qbf_gallery.errors import InputError
from qbf_gallery.files import file_hash, read_json, write_json
from qbf_gallery.tools.programs import Program
from qbf_gallery.values import Mistake


class Revival:
    def __init__(self, archive: Opened, name: str, with_runs: bool) -> None:
        """If the folder comes from the same archive, the runs that it has are kept."""
        self.archive, self.name, self.results = archive, name, results_folder(name)
        self.path = self.results / UNPACKED
        self.parent: dict[str, Any] = {"name": archive.index["name"], "sha256": file_hash(archive.path)}
        origin = self.results / "origin.json"
        if self.results.exists() and not (origin.exists() and read_json(origin) == self.parent):
            raise InputError(f"{self.results} exists, and does not come from {archive.path}; choose another --name")
        write_json(origin, self.parent)
        store = self.results / "store"
        left_out = shutil.ignore_patterns("hardware.json", "reruns.json", *(() if with_runs else ("runs",)))
        shutil.copytree(archive.store.folder, store, ignore=left_out, dirs_exist_ok=True)
        if not (store / "reruns.json").exists():
            write_json(store / "reruns.json", archive.store.reruns())
        if (archive.data / "tools").exists():
            shutil.copytree(archive.data / "tools", self.results / "tools", dirs_exist_ok=True)
        write_json(self.results / "tools" / "index.json", archive.index["tools"])

    def edition_values(self) -> dict[str, Any]:
        """The archived edition as it is written, to be changed and given to `write`."""
        value = self.archive.resolved.to_json()
        return {**value["edition"], "tools": value["tools"], "name": self.name}

    def write(
        self, values: dict[str, Any], to_run: Iterable[str], new: dict[tuple[str, str], Program] | None = None
    ) -> None:
        """Only the archived tools `to_run` are made ready; the others merely identify stored runs."""
        archive, names = self.archive, set(to_run)
        try:
            edition = validated(_without_idle_rulings(values), self.name)
        except Mistake as mistake:
            raise InputError(f"{'.'.join(map(str, mistake.place))}: {mistake}") from None
        sandboxes = {name: edition.sandbox and tool.sandbox for name, tool in edition.all_tools.items()}
        programs = {
            use: revived(program, self.results / "tools", archive.index["tools"], archive.supplied, sandboxes[use[0]])
            if use[0] in names
            else self._dormant(program)
            for use, program in archive.resolved.programs.items()
        }
        settler = find_settler(edition, Path.cwd(), uses_conda=False)
        resolved = Resolved(
            edition, Path.cwd(), programs | (new or {}), settler, archive.resolved.sources, parent=self.parent
        )
        write_json(self.path, resolved.to_json(), indent=1)

    def _dormant(self, program: Program) -> Program:
        parts = list(map(self._dormant, program.parts))
        return dataclasses.replace(program, parts=parts, environment="", settings={**program.settings, DORMANT: True})


def need_formulas(archive: Opened, tracks: Iterable[str]) -> None:
    missing = set(archive.missing())
    for name in {archive.resolved.edition.tracks[track].set for track in tracks} if missing else ():
        table = tables.read_csv(archive.results / "sets" / name / "formulas.csv", ["input"])
        if count := table.loc[table["included"], "input"].isin(missing).sum():
            raise InputError(f"the archive withholds {count:,} formulas of the set '{name}'; give them with --supply")


def _without_idle_rulings(values: dict[str, Any]) -> dict[str, Any]:
    """A disqualification goes when the tracks that it bears on have been left out."""

    def is_entered(ruling: dict[str, Any]) -> bool:
        tracks = [track for name, track in values["tracks"].items() if ruling.get("track") in (None, name)]
        return any(ruling["solver"] in track.get(key, ()) for track in tracks for key in ("solvers", "preprocessors"))

    rulings = [ruling for ruling in values.get("rulings", ()) if not ruling.get("disqualify") or is_entered(ruling)]
    return values | {"rulings": rulings} if "rulings" in values else values
