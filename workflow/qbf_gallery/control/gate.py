"""`run --fail-on`: what in a finished edition should fail a solver's CI."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from qbf_gallery.files import read_json
from qbf_gallery.statuses import Status, Verdict

FAULTS = {
    "wrong": "wrong answers",
    "disputed": "disputed answers",
    "error": "runs that ended in an error",
    "invalid": "invalid certificates",
}


def faults(results: Path, tracks: list[str], kinds: list[str]) -> list[str]:
    """A line for each of these kinds of fault that a track has. Without `tracks`, all finished ones are looked at."""
    summary = read_json(results / "summary.json")
    lines = []
    for track in tracks or [name for name in summary["tracks"] if name not in summary["unfinished"]]:
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for kind, tool in _faults_of(results / "tracks" / track):
            found[kind][tool] += 1
        for call in summary["broken_calls"]:  # A preprocessor that changes a formula's value is wrong too.
            if track in call["tracks"]:
                found["wrong"][call["tool"]] += 1
        for kind in kinds:
            if found[kind]:
                counts = ", ".join(f"{tool} {count:,}" for tool, count in sorted(found[kind].items()))
                lines.append(f"track {track} has {FAULTS[kind]}: {counts}")
    return lines


def _faults_of(folder: Path) -> Iterator[tuple[str, str]]:
    for row in _rows(folder / "runs.csv"):
        if row["verdict"] in (Verdict.WRONG, Verdict.DISPUTED):
            yield row["verdict"], row["solver"]
        if row["status"] == Status.ERROR:
            yield "error", row["solver"]
    # A preprocessor that fails passes its input on, so only its call shows that.
    for row in _rows(folder / "calls.csv"):
        if row["status"] == Status.ERROR:
            yield "error", row["tool"]
    for row in _rows(folder / "certificates.csv"):
        if row["failure"].startswith(("invalid", "unreadable", "it proves the opposite")):
            yield "invalid", row["solver"]


def _rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
