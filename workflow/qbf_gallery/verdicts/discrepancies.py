"""Wrong and disputed answers, and for each such formula a folder with every run and the evidence."""

import shutil
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from qbf_gallery.certificates.bundles import is_bundle
from qbf_gallery.certificates.tracing import lacking_members
from qbf_gallery.files import write_bytes, write_json
from qbf_gallery.statuses import Verdict
from qbf_gallery.verdicts.case import Case
from qbf_gallery.verdicts.crashes import crashes, write_crashes
from qbf_gallery.verdicts.examining import NEGATION, Statement
from qbf_gallery.verdicts.folders import copy_files, stem, variables_of

_EVIDENCE = {
    "certificate": "a validated certificate",
    "ruling": "the organiser's ruling",
    "generator": "the generator's known answer",
    "label": "the table of known answers, which two other solvers support",
}


class Discrepancies:
    def __init__(self, case: Case) -> None:
        self._case = case
        verdicts = {claim: case.judgement.of(claim)[0] for claim in case.claims}
        doubted = {
            claim.formula
            for claim, verdict in verdicts.items()
            if claim in case.judgement.wrong
            or (verdict == Verdict.DISPUTED and (claim.track, claim.tool) not in case.judgement.disqualified)
        }
        self._statements: dict[str, dict[Any, tuple[Statement, str]]] = defaultdict(dict)
        for statement in (statement for statement in case.statements if statement.claim.formula in doubted):
            self._statements[statement.claim.formula].setdefault(
                statement.claim, (statement, verdicts[statement.claim])
            )
        self.entries = {formula: self._entry(formula) for formula in self._statements}

    def broken_calls(self) -> list[dict[str, Any]]:
        case, truths = self._case, self._case.judgement.truths
        return [
            {
                "formula": case.nodes[edge.parent].name,
                "tool": edge.tool,
                "log": case.edge_logs[edge],
                "tracks": case.tracks_with({edge.child}),
                "evidence": f"its input is {truths[edge.parent].answer} by {_EVIDENCE[truths[edge.parent].evidence]}, "
                f"and its output is {truths[edge.child].answer} by {_EVIDENCE[truths[edge.child].evidence]}",
            }
            for edge in case.judgement.broken
        ]

    def _entry(self, formula: str) -> dict[str, Any]:
        case, judged = self._case, list(self._statements[formula].values())
        node, truth = case.nodes[formula], case.judgement.truths.get(formula)
        is_wrong = any(statement.claim in case.judgement.wrong for statement, _ in judged)
        is_open = not truth and any(verdict == Verdict.DISPUTED for _, verdict in judged)
        return {
            "formula": node.name + " (preprocessed)" * node.descendant,
            "tracks": sorted({statement.claim.track for statement, _ in judged}),
            "verdict": Verdict.DISPUTED if is_open else Verdict.WRONG,
            "answers": [
                {"solver": s.claim.tool, "track": s.claim.track, "answer": s.claim.answer, "verdict": v, "log": s.log}
                for s, v in judged
            ],
            "truth": truth.answer if truth else "",
            "evidence": self._evidence(formula, is_wrong),
            "advice": self._advice(node.format) if is_open else "",
            "folder": f"discrepancies/{stem(node.name)}-{formula[:8]}",
        }

    def _evidence(self, formula: str, is_wrong: bool) -> str:
        if truth := self._case.judgement.truths.get(formula):
            return _EVIDENCE[truth.evidence]
        if is_wrong:
            return "a build contradicts its own answer"
        label = self._case.evidence.labels.get(formula)
        return f"the table of known answers says {label}" if label else ""

    def _advice(self, format: str) -> str:
        ruling = "record a decision under `rulings:`."
        if format == "dqdimacs":
            return (
                f"No certificate came of expanding this DQBF. Check a solver's with `qbf-gallery check`, and {ruling}"
            )
        if lacking := lacking_members(self._case.replay.resolved.settler):
            return (
                f"The search for a certificate lacks {', '.join(lacking)}. Put them on PATH, or build them with "
                f"`qbf-gallery tools check NAME`, and run the edition again; or {ruling}"
            )
        return f"No certificate came of the budget. Raise `disputes: {{time, memory, formulas}}`, or {ruling}"

    def write(self, results: Path, withheld: Collection[str] = ()) -> None:
        """Crashes get folders too."""
        crashed = crashes(self._case)
        wanted = {results / entry["folder"] for entry in self.entries.values()}
        wanted |= {results / crash.folder for crash in crashed}
        for folder in set((results / "discrepancies").glob("*")) - wanted:
            if folder.is_dir() and not any(folder.glob("shrunk.*")):
                shutil.rmtree(folder)
        for formula, entry in self.entries.items():
            self._write_folder(results / entry["folder"], formula, entry, withheld)
        write_crashes(results, crashed, self._case, withheld)

    def _write_folder(self, folder: Path, formula: str, entry: dict[str, Any], withheld: Collection[str]) -> None:
        case, store = self._case, self._case.replay.store
        format = case.nodes[formula].format
        files = {f"formula.{format}": formula}
        lines = [f"{entry['formula']}, from the edition {case.replay.edition.name}", ""]
        if entry["truth"]:
            lines.append(f"It is {entry['truth']}, by {entry['evidence']}.")
            lines += [f"The ruling's reason: {case.reasons[formula]}"] if formula in case.reasons else []
        elif entry["verdict"] == Verdict.WRONG:
            lines.append("Its value is not known, but a build contradicts its own answer, and so is wrong.")
        else:
            lines += [f"Its value is disputed. {entry['evidence'].capitalize()}".strip(), entry["advice"]]
        if (certificate := case.certificates.get(formula)) and entry["truth"]:
            proved = f"formula.{format}" if certificate.formula == formula else "formula.qdimacs"
            is_zip = certificate.file in store.objects and is_bundle(store.objects.get(certificate.file))
            file = "certificate.zip" if is_zip else "certificate.aig"
            files |= {proved: certificate.formula, file: certificate.file}
            lines.append(f"To check that: qbf-gallery check {proved} {file}")
        lines += ["", "Each run's command and output follow. The commands name the files of this folder."]
        runs = []
        for statement, verdict in sorted(self._statements[formula].values(), key=lambda pair: pair[1], reverse=True):
            claim, call = statement.claim, statement.call
            lines += [
                "",
                f"== {claim.tool} in track {claim.track}: {claim.answer}, {verdict}",
                *variables_of(case.replay.edition, call.program.name if call else claim.tool),
                store.log(statement.log),
            ]
            if contradiction := case.contradictions.get(claim):
                twin = contradiction.twin
                name = f"{twin.kind}-{twin.input[:8]}.{twin.format}"
                files[name] = twin.input
                what = "the negation" if twin.kind == NEGATION else "a scrambled copy"
                lines += [f"== {claim.tool} on {what}, {name}: {contradiction.answer}", store.log(contradiction.log)]
            if call:
                files.setdefault(f"formula.{call.format}", call.input)
                runs.append({"tool": call.program.name, "answer": claim.answer, "verdict": verdict, "time": call.time})
        write_bytes(folder / "README.txt", "\n".join(lines).encode())
        write_json(
            folder / "case.json", {"formula": f"formula.{format}", "truth": entry["truth"], "runs": runs}, indent=1
        )
        copy_files(folder, files, store.objects, withheld)
