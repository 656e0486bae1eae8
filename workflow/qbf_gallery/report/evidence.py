"""The evidence on each wrong or disputed answer, as far as it may be published with the report."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery.analysis.scores import column
from qbf_gallery.report.explorer import public_log
from qbf_gallery.report.model import Report, slug

LARGEST_FILE = 20 * 2**20
ALL_FILES = 500 * 2**20
TEXT_CHARACTERS = 200_000
# An organiser may keep anything else in the folder, such as letters or a shrunk formula, and that stays private.
_OURS = re.compile(r"(formula|certificate|negation|scrambled)[\w-]*\.(d?qdimacs|qcir|aig|aag|zip|qrp)")

Record = Mapping[str, Any]


def page(folder: str) -> str:
    """The report's page for a folder in discrepancies/."""
    return f"evidence-{slug(Path(folder).name)}.html"


def add_files(report: Report, results: Path, summary: Record, formulas: Mapping[str, pd.DataFrame]) -> None:
    """Give each page of evidence the logs and files of its folder. `formulas` holds the table of each set."""
    closed = [name for name, own in summary["sets"].items() if own["definition"].get("redistributable") is False]
    closed_tracks = {
        name for name, track in summary["tracks"].items() if _descends(track["set"], closed, summary["sets"])
    }
    # The same formula may also be in a set that is open, under this name or another.
    closed_names = {name for own in closed for name in column(formulas[own], "formula", "")}
    closed_hashes = {digest for own in closed for digest in column(formulas[own], "sha256", "")} - {""}
    for table in formulas.values():
        closed_names.update(column(table, "formula", "")[column(table, "sha256", "").isin(closed_hashes)])

    room = ALL_FILES
    for evidence in report.evidence:
        record = evidence.record
        folder = results / "discrepancies" / Path(record["folder"]).name
        evidence.account = _account(folder, record)
        tracks = {answer["track"] for answer in record["answers"]}
        if tracks & closed_tracks or record["formula"].removesuffix(" (preprocessed)") in closed_names:
            evidence.remark = "The formula may not be redistributed, so neither it nor a certificate is published."
        else:
            for path in _our_files(folder):
                if (size := path.stat().st_size) <= min(LARGEST_FILE, room):
                    evidence.files.append(path)
                    room -= size
                else:
                    evidence.remark = "Some files are too large for this site. The edition's archive holds them."


def _descends(name: str, closed: Collection[str], sets: Mapping[str, Record]) -> bool:
    """Whether a set is closed, or is made from one that is."""
    return name in closed or any(_descends(parent, closed, sets) for parent in sets.get(name, {}).get("parents", []))


def _our_files(folder: Path) -> Iterable[Path]:
    for path in sorted(folder.glob("*")):
        if _OURS.fullmatch(path.name) and path.is_file() and not path.is_symlink():
            yield path


def _account(folder: Path, record: Record) -> str:
    """The folder's README, without its advice to the organiser."""
    readme = folder / "README.txt"
    if not readme.is_file():
        return ""
    text = readme.read_text(encoding="utf-8", errors="replace")
    if advice := record.get("advice"):
        text = text.replace(f"{advice}\n", "")
    return public_log(text, TEXT_CHARACTERS)
