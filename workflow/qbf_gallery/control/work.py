"""The steps that need the edition. Each writes its rule's output, and notes what that was made from."""

import functools
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from qbf_gallery.admission import manifests
from qbf_gallery.control import freshness
from qbf_gallery.control.freshness import Origins
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import GalleryError
from qbf_gallery.files import read_json, write_bytes, write_json
from qbf_gallery.plan import parts
from qbf_gallery.plan.parts import DISPUTES, Part
from qbf_gallery.plan.session import Session
from qbf_gallery.replay import Replay
from qbf_gallery.sets.deriving import is_read, listing_path, read_listing
from qbf_gallery.sets.members import table_bytes

if TYPE_CHECKING:
    from qbf_gallery.plan.planner import Planner
    from qbf_gallery.verdicts.case import Case
    from qbf_gallery.verdicts.discrepancies import Discrepancies

_BY_TOKEN: dict[str, "EditionWork"] = {}


def work_of(session: Session) -> "EditionWork":
    """Steps that run in the controller's threads share one, so the store is read and judged once for all of them."""
    if session.token not in _BY_TOKEN:
        _BY_TOKEN[session.token] = EditionWork(session)
    return _BY_TOKEN[session.token]


class EditionWork:
    def __init__(self, session: Session) -> None:
        self._session, self._store, self._results = session, session.store, session.results
        self._as_begun = Resolved.from_json(read_json(session.work / "edition.json"))
        self._edition = self._as_begun.edition
        self._parts = parts.all_parts(self._edition)
        self._judged: tuple[object, Case] | None = None
        self._discrepancies: tuple[Case, Discrepancies] | None = None

    def _resolved(self, part: Part | None = None) -> Resolved:
        """The edition with its tools as their trials have found them: those that a part rests on, or else all."""
        uses = self._as_begun.programs if part is None else self._commands_behind(part)
        return self._as_begun.as_tried(uses)

    def _commands_behind(self, part: Part) -> list[tuple[str, str]]:
        inherited = [use for parent in parts.parents(self._edition, part) for use in self._commands_behind(parent)]
        return list(dict.fromkeys([*parts.commands(self._edition, part), *inherited]))

    def _write(self, resolved: Resolved, output: str, data: bytes) -> None:
        write_bytes(self._results / output, data)
        Origins(resolved, self._store).note(output)

    def is_current(self, output: str) -> bool:
        return Origins(self._resolved(), self._store).hold(output)

    # Tools and sources

    def try_tool(self, label: str) -> None:
        resolved = self._as_begun
        identity = next(identity for identity, own in freshness.tool_labels(resolved).items() if own == label)
        if not manifests.is_ready(self._store, resolved.leaves(resolved.programs)[identity]):
            manifests.write_manifest(resolved, self._store, identity)
        for use, whole in resolved.programs.items():
            for place, leaf in enumerate(whole.leaves()):
                if leaf.identity == identity:
                    tried = resolved.as_tried([use])
                    program = tried.programs[use].leaves()[place]
                    output = freshness.manifest_file(label)
                    write_json(self._results / output, manifests.read_manifest(self._store, program), indent=1)
                    Origins(tried, self._store).note(output)
                    return

    def read_set(self, name: str) -> None:
        resolved = self._as_begun
        path = listing_path(self._store, resolved, name)
        if not is_read(self._store, resolved, name):
            from qbf_gallery.sets.sources import Source

            write_json(path, [formula.to_json() for formula in Source(resolved, name, self._store).table()])
            for other in path.parent.iterdir():
                if other != path and other.stem.rpartition(".")[0] == name:
                    other.unlink()
        self._write(resolved, freshness.source_table(name), table_bytes(read_listing(path)))

    # Runs

    @functools.cached_property
    def _planner(self) -> "Planner":
        from qbf_gallery.plan.planner import Planner

        return Planner(self._session, self._resolved, self._case)

    def plan_wave(self, label: str, wave: int) -> None:
        part = next(part for part in self._parts if part.label == label)
        Origins(self._as_begun, self._store).forget(part.raw_table)
        self._planner.plan(part, wave)

    def write_raw_table(self, folder: str) -> None:
        from qbf_gallery.plan import raw_tables

        part = next(part for part in self._parts if part.folder == folder)
        freshness.note_journals(self._store)
        if part == DISPUTES:
            self._revise_raw_tables(self._case())
            self._write(self._resolved(), part.raw_table, raw_tables.certificates_bytes(self._case()))
            return
        replay = Replay(self._resolved(part), self._store)
        if part.kind == "sets":
            data = self._derive_set(replay, part)
        else:
            results = replay.track(part.name)
            self._check_complete([] if results.complete else [part])
            data = raw_tables.runs_bytes(results)
        self._write(replay.resolved, part.raw_table, data)

    def _revise_raw_tables(self, case: "Case") -> None:
        """Settling may have derived a frozen set again, after the jobs of that set and its tracks were over."""
        from qbf_gallery.plan import raw_tables

        if not any(frozen.origin.revisions for frozen in case.replay.sets.frozen_sets.values()):
            return
        for part in self._parts:
            path = self._results / part.raw_table
            if part.kind == "sets" and part.name in case.sets:
                data = table_bytes(case.sets[part.name])
            elif part.kind == "tracks" and part.name in case.tracks:
                data = raw_tables.runs_bytes(case.tracks[part.name])
            else:
                continue
            if path.exists() and path.read_bytes() != data:
                before = path.stat()
                write_bytes(path, data)
                # With a new time, Snakemake would start the finished jobs that follow this table again.
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def _derive_set(self, replay: Replay, part: Part) -> bytes:
        from qbf_gallery.verdicts.rulings import bind_rulings

        table = replay.sets.table(part.name)
        self._check_complete([part] if table is None else [])
        data = table_bytes(table or [])
        replay.sets.freeze()
        try:
            replay.sets.members(part.name)
        except GalleryError:
            # Snakemake deletes the output of a failed job, and this table says why no formula is left.
            write_bytes(self._results / freshness.formulas_table(part.name), data)
            raise
        bind_rulings(replay)
        return data

    def _check_complete(self, incomplete: Iterable[Part]) -> None:
        """Runs can be lost between two steps, by damage or by hand. Nothing may then pass for finished."""
        folders = []
        for part in incomplete:
            Origins(self._as_begun, self._store).forget(part.raw_table)
            folders.append(part.folder)
        if folders:
            raise GalleryError(f"runs of {', '.join(folders)} have gone from the store; run the edition again")

    # Verdicts and tables

    def _case(self) -> "Case":
        """All answers and evidence. They are gathered again only if runs or frozen sets have changed."""
        from qbf_gallery.verdicts.case import Case

        frozen = sorted((path.name, path.stat().st_mtime_ns) for path in self._store.folder.glob("frozen/*.json"))
        state = self._store.signature(), frozen
        if self._judged is None or self._judged[0] != state:
            self._judged = state, Case(Replay(self._resolved(), self._store))
        return self._judged[1]

    def _case_with_discrepancies(self) -> tuple["Case", "Discrepancies"]:
        from qbf_gallery.verdicts.discrepancies import Discrepancies

        if self._discrepancies is None:
            case = self._case()
            self._discrepancies = case, Discrepancies(case)
        return self._discrepancies

    def judge(self) -> None:
        from qbf_gallery.verdicts.publishing import summary_file

        case, discrepancies = self._case_with_discrepancies()
        replay = case.replay
        asked = self._session.settings["tracks"]
        self._check_complete(parts.track_part(self._edition, name) for name in asked if name not in case.tracks)
        replay.sets.freeze()
        discrepancies.write(self._results)
        self._remove_tables("sets", case.sets)
        self._remove_tables("tracks", case.tracks)
        applied = [rerun for own in replay.applied_reruns.values() for rerun in own]
        applied += [rerun for rerun in replay.reruns if rerun.get("set") in replay.sets.frozen]
        self._store.finish_reruns({rerun["generation"] for rerun in applied})
        self._remove_outdated_rankings(replay.resolved)
        write_json(self._session.work / "judged.json", replay.resolved.to_json())
        write_json(self._session.work / "derived.json", {"sets": list(case.sets), "tracks": list(case.tracks)})
        self._write(replay.resolved, freshness.SUMMARY, summary_file(case, discrepancies))

    def _remove_tables(self, kind: str, finished: Iterable[str]) -> None:
        """Tables of tracks and sets that are gone or unfinished must not pass for current ones."""
        for folder in self._results.glob(f"{kind}/*/"):
            if folder.name not in finished:
                shutil.rmtree(folder)

    def _remove_outdated_rankings(self, resolved: Resolved) -> None:
        """This start may be asked for one track's ranking alone. The others must not stand beside newer verdicts."""
        origins = Origins(resolved, self._store)
        for name in self._edition.tracks:
            if not origins.hold(freshness.ranking_table(name)):
                for path in _published_in(self._results / "tracks" / name):
                    path.unlink()

    def rank_track(self, name: str) -> None:
        from qbf_gallery.verdicts.publishing import track_files

        case, _ = self._case_with_discrepancies()
        self._check_complete([] if name in case.tracks else [parts.track_part(self._edition, name)])
        files = track_files(case, name)
        for path in _published_in(self._results / "tracks" / name):
            if path.name not in files:
                path.unlink()
        for file, data in files.items():
            write_bytes(self._results / "tracks" / name / file, data)
        Origins(case.replay.resolved, self._store).note(freshness.ranking_table(name))

    def list_formulas(self, name: str) -> None:
        from qbf_gallery.verdicts.publishing import set_file

        case, discrepancies = self._case_with_discrepancies()
        self._check_complete([] if name in case.sets else [parts.set_part(self._edition, name)])
        self._write(case.replay.resolved, freshness.formulas_table(name), set_file(case, discrepancies, name))

    def collect_tables(self) -> None:
        folders = sorted([*self._results.glob("sets/*/"), *self._results.glob("tracks/*/")])
        files = [str(path.relative_to(self._results)) for folder in folders for path in _published_in(folder)]
        write_json(self._results / freshness.TABLES, {"files": [*files, freshness.SUMMARY]}, indent=1)
        Origins(self._resolved(), self._store).note(freshness.TABLES)

    # The report and the archive

    def write_report(self) -> None:
        from qbf_gallery.report.edition import write_edition_report

        write_edition_report(self._results, self._results / "report", self._store.log)
        Origins(self._resolved(), self._store).note(freshness.REPORT)

    def archive(self) -> None:
        from qbf_gallery.archive.packing import pack
        from qbf_gallery.control.finished import finished_case

        resolved = self._resolved()
        pack(finished_case(resolved, with_report=True), self._results / freshness.ARCHIVE)
        Origins(resolved, self._store).note(freshness.ARCHIVE)


def _published_in(folder: Path) -> list[Path]:
    """The tables of a set or track that hold verdicts. The other two are steps on the way."""
    return sorted(path for path in folder.glob("*.csv") if path.name not in ("source.csv", "raw.csv"))
