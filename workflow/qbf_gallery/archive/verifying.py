"""Derive an archive's results again from its raw runs, and validate its certificates again."""

import filecmp
import os
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from qbf_gallery.admission.manifests import read_manifest
from qbf_gallery.archive.comparing import Findings, compare, first_differing_line
from qbf_gallery.archive.formulas import FormulaChecks
from qbf_gallery.archive.opening import Opened
from qbf_gallery.archive.records import inconsistent_records
from qbf_gallery.archive.sets import frozen_differences
from qbf_gallery.certificates.outcome import Outcome
from qbf_gallery.errors import GalleryError, UndecidedError
from qbf_gallery.files import file_hash, read_json
from qbf_gallery.formulas.compression import decompressed
from qbf_gallery.formulas.reading import parse
from qbf_gallery.replay import Replay
from qbf_gallery.sourcecode import publishing_code
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.discrepancies import Discrepancies
from qbf_gallery.verdicts.needed import files_of, withheld_files
from qbf_gallery.verdicts.publishing import published_files
from qbf_gallery.verdicts.seeking import Certificate


class Verification:
    def __init__(self, archive: Opened, seconds: float, with_report: bool) -> None:
        """`seconds` is the limit for each certificate."""
        self._archive, self._seconds, self._with_report = archive, seconds, with_report
        self.findings = Findings(other_release=not _has_our_source(archive.data / "pipeline"))
        self.notes = self.findings.notes

    def differences(self) -> Iterator[str]:
        """The archive's faults. What is no fault but must be said goes into `findings`."""
        archive = self._archive
        case = Case(Replay(archive.resolved, archive.store))
        yield from (
            f"the runs of the track {name} are incomplete"
            for name in case.replay.edition.tracks
            if name not in case.tracks
        )
        derived, discrepancies, withheld = set(), Discrepancies(case), withheld_files(case)
        for name, data in published_files(case, discrepancies):
            derived.add(archive.results / name)
            yield from compare(archive.results, name, data, self.findings)
        for path in sorted({*archive.results.glob("tracks/*/*"), *archive.results.glob("sets/*/*")} - derived):
            yield from self.findings.by_other_rules(f"{path.relative_to(archive.results)} does not come from the runs")
        self.notes.append(
            f"Derived again: {len(derived):,} tables from {sum(1 for _ in case.replay.demand.runs):,} runs."
        )
        if set(archive.index["withheld"]) != withheld:
            yield "archive.json withholds other files than the edition's sets do"
        if archive.index["hardware"] != read_json(archive.results / "summary.json")["hardware"]:
            yield "archive.json names other hardware than the runs do"
        with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as folder:
            discrepancies.write(Path(folder), withheld)
            yield from self._discrepancies(Path(folder, "discrepancies"))
        yield from archive.store.damage()
        yield from self._records(case)
        yield from self._report()
        yield from self._tools()
        yield from self._objects(case)
        yield from FormulaChecks(archive, self.findings).differences(case.replay.demand.runs)
        yield from frozen_differences(case, self.findings, bool(archive.missing()))
        yield from self._certificates(case)
        yield from self._refutations(case)

    def _compare_folder(self, name: str, derived: Path, others: Collection[str] = ()) -> Iterator[str]:
        """The archive may also have the `others`."""
        archived = self._archive.results / name
        ours, theirs = (
            {str(p.relative_to(top)) for p in top.rglob("[!.]*") if p.is_file()} for top in (derived, archived)
        )
        for file in sorted(ours):
            if file not in theirs:
                yield f"{name}/{file} is missing"
            elif not filecmp.cmp(derived / file, archived / file, shallow=False):
                yield first_differing_line(
                    f"{name}/{file}", (archived / file).read_bytes(), (derived / file).read_bytes()
                )
        yield from (f"{name}/{file} does not come from the runs" for file in sorted(theirs - ours - set(others)))

    def _discrepancies(self, derived: Path) -> Iterator[str]:
        if not self.findings.other_release:
            yield from self._compare_folder("discrepancies", derived)
            return
        for path in sorted(self._archive.results.glob("discrepancies/*/*")):
            if path.stem in ("formula", "certificate") and file_hash(path) not in self._archive.store.objects:
                yield f"{path.relative_to(self._archive.results)} does not come from the runs"
        if any(self._compare_folder("discrepancies", derived)):
            self.notes.append("Not compared: the wording in discrepancies/, which is that of another release.")

    def _records(self, case: Case) -> Iterator[str]:
        programs = [*case.replay.resolved.programs.values()]
        programs += [run.call.program for results in case.tracks.values() for run in results.runs]
        by_identity = {program.identity: program for program in programs}
        yield from inconsistent_records(self._archive.store, case.replay.demand.runs, by_identity)
        self.notes.append("Derived again: each run's status, from its exit code, times and log.")

    def _report(self) -> Iterator[str]:
        from qbf_gallery.report.edition import write_edition_report
        from qbf_gallery.report.site import MANIFEST

        archive = self._archive
        if not self._with_report:
            self.notes.append("NOT checked: the report. Rely on the tables in results/tracks.")
            return
        with tempfile.TemporaryDirectory(prefix="qbf-gallery-") as folder:
            try:
                write_edition_report(archive.results, Path(folder), archive.store.log, drawn=archive.results / "report")
                found = list(self._compare_folder("report", Path(folder), read_json(Path(folder, MANIFEST))["files"]))
            except FileNotFoundError as error:
                found = [f"{Path(error.filename).name} is missing from the report"]
            except KeyError as error:  # Another release's tables need not have all that our report shows.
                found = [f"the report cannot be written without {error}"]
        if found and self.findings.other_release:
            self.findings.report_differs = True
        else:
            yield from found
            self.notes.append("Derived again: the report's tables and pages, but not its figures.")

    def _tools(self) -> Iterator[str]:
        archive, altered = self._archive, 0
        for identity, program in archive.resolved.leaves(archive.resolved.programs).items():
            entry, manifest = archive.index["tools"][identity], read_manifest(archive.store, program)
            measured = {digest for _, digest in manifest.get("files", ())}
            if not measured <= set(entry["files"].values()):
                yield f"the files of {program.name} are not those of its manifest"
            altered += len(entry["altered"])
            for name, digest in entry["files"].items():
                path = archive.data / "tools" / identity / "files" / name
                if not (name in entry["altered"] or file_hash(path) == digest if path.exists() else entry["withheld"]):
                    yield f"{name} of {program.name} is not the file that was measured"
        if altered:
            self.notes.append(
                f"Not compared with their hashes: {altered:,} tools' files in which folders were blanked."
            )

    def _objects(self, case: Case) -> Iterator[str]:
        objects, withheld = self._archive.store.objects, set(self._archive.missing())
        members = files_of(member for table in case.sets.values() for member in table)
        yield from (f"the formula {file} is missing" for file in sorted(members - withheld) if file not in objects)
        for path in sorted(objects.folder.glob("*.zst")):
            try:
                objects.copy(path.stem, os.devnull)
            except GalleryError:
                yield f"store/objects/{path.name} does not hold the file with that hash"
        if withheld:
            self.notes.append(f"NOT checked: {len(withheld):,} withheld files; give the formulas with --supply.")

    def _certificates(self, case: Case) -> Iterator[str]:
        objects, withheld = self._archive.store.objects, set(self._archive.missing())
        claimed = {own for formula, own in case.certificates.items() if formula in case.nodes}
        claimed |= {
            Certificate(attempt["proves"], attempt["certificate"], run.call.input)
            for results in case.tracks.values()
            for run in results.runs
            for attempt in (run.record.made or {}).get("attempts", ())
            if attempt.get("proves")
        }
        checkable = sorted(own for own in claimed if withheld.isdisjoint(own))
        for answer, file, formula in checkable:
            node = case.nodes.get(formula)
            name = f"the certificate {file[:12]} of {node.name if node else formula}"
            if file not in objects or formula not in objects:
                yield f"{name} is missing, or its formula is"
                continue
            outcome = self._checked(name, file, formula, node.format if node else "qdimacs")
            if (outcome.status, outcome.proves) != ("valid", answer):
                yield f"{name} does not prove {answer}: {outcome.reason or outcome.status}"
        self.notes.append(f"Validated again: {len(checkable):,} of {len(claimed):,} certificates.")

    def _refutations(self, case: Case) -> Iterator[str]:
        """A certificate that disqualifies its solver must be refuted again."""
        objects, withheld = self._archive.store.objects, set(self._archive.missing())
        for run, file in (pair for pairs in case.refuted_certificates.values() for pair in pairs):
            name, formula = f"the refuted certificate of {run.tool} for {run.formula.name}", run.call.input
            if not withheld.isdisjoint([file, formula]):
                continue
            if file not in objects or formula not in objects:
                yield f"{name} is missing, or its formula is"
                continue
            outcome = self._checked(name, file, formula, run.call.format)
            if not outcome.refutes(run.record.answer):
                yield f"{name} is not refuted: {outcome.reason}"

    def _checked(self, name: str, file: str, formula: str, format: str) -> Outcome:
        """A certificate is stored as its solver wrote it, so it may be compressed, and may be a bundle."""
        from qbf_gallery.certificates.evidence import check_evidence

        objects = self._archive.store.objects
        reading = parse(objects.get(formula), f"formula.{format}")
        outcome = check_evidence(reading.formula, decompressed(objects.get(file)), file[:12], seconds=self._seconds)
        if outcome.status == "undecided":
            raise UndecidedError(f"{name} could not be validated within {self._seconds:g} s; raise --time")
        return outcome


def _has_our_source(pipeline: Path) -> bool:
    """Whether the code and the templates that an archive names as its writer are the ones that run now."""
    return all(
        (pipeline / place).is_file() and filecmp.cmp(path, pipeline / place, shallow=False)
        for place, path in publishing_code().items()
    )
