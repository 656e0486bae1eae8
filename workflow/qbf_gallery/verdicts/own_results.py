"""Pack one author's own results: their runs, logs and failing formulas, and nothing of a rival's."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery import tables, tarballs
from qbf_gallery.edition.model import Edition
from qbf_gallery.edition.references import nearest
from qbf_gallery.errors import GalleryError, InputError
from qbf_gallery.files import read_json
from qbf_gallery.sets.members import newest_table
from qbf_gallery.statuses import Status, Verdict
from qbf_gallery.store.store import Store
from qbf_gallery.tracks.judged import RUN_COLUMNS
from qbf_gallery.verdicts.folders import stem, variables_of
from qbf_gallery.verdicts.needed import with_products

_TEXT = ("tool", "base_solver", "preprocessor", "certifier", "cause", "not_final", "input", "evidence")
_DOUBTED = (Verdict.WRONG, Verdict.DISPUTED)
_EVIDENCE_FILE = re.compile(r"(formula|certificate|(negation|scrambled)-\w+)\.\w+")
_README = """The results of {entries} in the edition {edition}.

tracks/TRACK/*.csv   your runs; the column `log` names each run's file in logs/
failures/            for each run that crashed, or whose answer is wrong or disputed, the formula as the run got it
{withheld}"""


def entries_of(edition: Edition, summary: dict[str, Any], author: str) -> list[str]:
    """The tools of which this is one of the authors. A tool's own name will do as well."""
    tools = {name: edition.all_tools[name] for name in summary["tools"] if name in edition.all_tools}
    wanted = author.casefold().strip()
    own = [name for name, tool in tools.items() if wanted in map(str.casefold, tool.authors())]
    own = own or [name for name, tool in tools.items() if author in (name, tool.author)]
    own = own or [name for name in edition.entries_of(author) if name in tools]
    if not own or not wanted:
        known = sorted({name for tool in tools.values() for name in tool.authors()}) or list(tools)
        raise InputError(f"no entry with results has the author '{author}'{nearest(author, known)}")
    return own


def export_own(edition: Edition, results: Path, author: str, target: Path) -> str:
    """Returns a line that says what was packed."""
    if not (results / "work" / "published.json").exists():
        raise GalleryError(f"the edition {edition.name} has no results yet; run it first")
    package = _Package(edition, results, author)
    with tarballs.writing(target) as add:
        for name, data in package.files():
            add(name, data)
    counts = f"{package.runs:,} runs of {', '.join(package.entries)}"
    return f"{target}: {counts}, and {len(package.failures):,} failing formulas"


def _without_comments(path: Path) -> bytes:
    """A rival may have written the certificate, and its name or output into the comments."""
    data = path.read_bytes()
    if path.name == "certificate.aig":
        from qbf_gallery.certificates import aiger

        start = aiger.parse(data, path.name).comments
        if start and not data.startswith(b"qbf-gallery hints", start):  # Our own hints make the check fast.
            return data[:start]
    return data


class _Package:
    def __init__(self, edition: Edition, results: Path, author: str) -> None:
        self._edition, self._results, self._store = edition, results, Store(results / "store")
        self._summary = read_json(results / "summary.json")
        self.entries = entries_of(edition, self._summary, author)
        self.runs = 0
        self.failures: dict[str, list[dict[str, Any]]] = {}
        """The failing runs' rows, by the stored formula that they got."""
        self._logs: dict[str, str] = {}
        self._inputs = {record.log: record.input for record in self._store.runs()}
        self._closed = self._closed_formulas()

    def files(self) -> Iterator[tuple[str, bytes]]:
        text = {*_TEXT, *(name for tool in self._edition.all_tools.values() for name in tool.grid)}
        for track in self._summary["tracks"]:
            for table in ("runs", "calls", "certificates"):
                path = self._results / "tracks" / track / f"{table}.csv"
                if path.exists() and len(rows := self._own_rows(track, table, tables.read_csv(path, text))):
                    yield f"tracks/{track}/{table}.csv", tables.csv_bytes(rows)
        self._note_other_failures()
        for log, name in self._logs.items():
            yield name, self._store.log(log).encode(errors="replace")
        for formula, failed in self.failures.items():
            yield from self._failure(formula, failed)
        withheld = "\nSome formulas may not be redistributed, and are left out.\n" if self._withheld() else ""
        yield (
            "README.txt",
            _README.format(entries=", ".join(self.entries), edition=self._edition.name, withheld=withheld).encode(),
        )

    def _withheld(self) -> bool:
        return not self._closed.isdisjoint(self.failures)

    def _closed_formulas(self) -> set[str]:
        files: set[str] = set()
        for name, definition in self._edition.sets.items():
            path = newest_table(self._results / "sets" / name)
            if not definition.redistributable and path.exists():
                files.update(tables.read_csv(path, _TEXT)["input"])
        return with_products(files, self._store.runs()) if files else files

    def _own_rows(self, track: str, table: str, rows: pd.DataFrame) -> pd.DataFrame:
        if table == "runs" and self._summary["tracks"][track]["letters"]:
            return rows.iloc[:0]  # These rows are chains of several authors' tools. Their calls have a table too.
        owner = next(name for name in ("base_solver", "tool", "solver") if name in rows)
        rows = rows[rows[owner].isin(self.entries)]
        if "preprocessor" in rows:
            rows = rows[rows["preprocessor"].isin(["", *self.entries])]
        # A column without a value is a rival's statistic, and `removed` tells of rivals' failures.
        empty = [name for name in rows if name not in RUN_COLUMNS and (rows[name].isna() | (rows[name] == "")).all()]
        rows = rows.drop(columns=[*empty, "removed"], errors="ignore")
        if table == "certificates":
            return rows.drop(columns="log", errors="ignore")
        self.runs += len(rows)
        for row in rows.to_dict("records"):
            if row["status"] == Status.ERROR or row.get("verdict") in _DOUBTED:
                self._note_failure({**row, "track": track, "solver": row[owner]})
        return rows.assign(log=[self._log_file(log) for log in rows["log"]])

    def _note_other_failures(self) -> None:
        """Wrong answers that no table of runs shows, such as a preprocessor's within a chain."""
        noted = {row["log"] for rows in self.failures.values() for row in rows}
        for entry in self._summary["discrepancies"]:
            for answer in entry["answers"]:
                if answer["solver"] in self.entries and answer["verdict"] in _DOUBTED and answer["log"] not in noted:
                    self._note_failure({**answer, "formula": entry["formula"]})
        for call in self._summary["broken_calls"]:
            if call["tool"] in self.entries:
                self._note_failure(
                    {**call, "track": ", ".join(call["tracks"]), "solver": call["tool"], "cause": call["evidence"]}
                )

    def _note_failure(self, row: dict[Any, Any]) -> None:
        if formula := self._inputs.get(row["log"]):
            self._log_file(row["log"])
            self.failures.setdefault(formula, []).append(row)

    def _log_file(self, log: str) -> str:
        return self._logs.setdefault(log, f"logs/{len(self._logs) + 1}.txt") if log else ""

    def _failure(self, formula: str, rows: list[dict[str, Any]]) -> Iterator[tuple[str, bytes]]:
        folder, logs = f"failures/{stem(rows[0]['formula'])}-{formula[:8]}", {row["log"] for row in rows}
        lines = [rows[0]["formula"]]
        files: dict[str, bytes] = {}
        if formula in self._store.objects:
            named = re.search(r"formula\.\w+", self._store.log(rows[0]["log"]))
            files[named[0] if named else "formula"] = self._store.objects.get(formula)
        for entry in self._summary["discrepancies"]:
            if any(answer["log"] in logs for answer in entry["answers"]):
                lines += [f"It is {entry['truth']}, by {entry['evidence']}."] if entry["truth"] else []
                for path in sorted((self._results / entry["folder"]).glob("*")):
                    if _EVIDENCE_FILE.fullmatch(path.name):
                        files.setdefault(path.name, _without_comments(path))
        for row in rows:
            outcome = f"{row['answer']}, {row['verdict']}" if row.get("verdict") in _DOUBTED else row["cause"]
            lines += ["", f"== {row['solver']} in track {row['track']}: {outcome}"]
            lines += [*variables_of(self._edition, row["solver"]), self._store.log(row["log"])]
        yield f"{folder}/README.txt", "\n".join(lines).encode(errors="replace")
        if formula not in self._closed:
            yield from ((f"{folder}/{name}", data) for name, data in files.items())
