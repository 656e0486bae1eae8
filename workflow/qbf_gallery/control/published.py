"""What the tables under results/<name>/ say, as text for the terminal."""

import csv
from pathlib import Path
from typing import Any

from qbf_gallery.control.freshness import REPORT, TABLES
from qbf_gallery.control.work import work_of
from qbf_gallery.files import read_json
from qbf_gallery.plan.session import Session
from qbf_gallery.sampling.wording import estimates_text
from qbf_gallery.terminal import podium_doubts, printable, ranking_text


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def fresh_standings(session: Session, tracks: list[str]) -> str:
    """The standings after a start of the workflow. There are none if its targets stopped short of the report."""
    work = work_of(session)
    if not work.is_current(TABLES) or not work.is_current(REPORT):
        return ""
    return standings(session.results, tracks or None) + "\n"


def _track_text(results: Path, name: str, track: dict[str, Any]) -> str:
    """`track` is the track's entry in summary.json."""
    title = f"Track {name}"
    if track["presolved"]:
        title += f", beside {track['presolved']:,} solved by preprocessing"
    ranking = _rows(results / "tracks" / name / "ranking.csv")
    text = ranking_text(title, ranking)
    if sampled := track.get("sampled"):
        if sampled["runs_not_made"]:
            text = estimates_text(title, _rows(results / "tracks" / name / "estimates.csv"))
        text += f"{sampled['text']}\n"
    text += "".join(f"{sentence}\n" for sentence in podium_doubts(ranking))
    if track["errors"]:
        errors = ", ".join(f"{solver} {count:,}" for solver, count in track["errors"].items())
        text += f"Runs that ended in an error: {errors}\n"
    return text


def standings(results: Path, tracks: list[str] | None) -> str:
    summary = read_json(results / "summary.json")
    shown = [name for name in tracks or summary["tracks"] if name not in summary["unfinished"]]
    lines = [_track_text(results, name, summary["tracks"][name]) for name in shown]
    for path in sorted(results.glob("sets/*/formulas.csv")):
        if aside := [row for row in _rows(path) if row["set_aside"] == "True"]:
            lines.append(f"Set {path.parent.name}: {len(aside):,} set aside, each with its reason in {path}")
    for doubt in summary.get("doubts", ()):
        if not doubt["tracks"] or set(doubt["tracks"]) & set(shown):
            lines.append(doubt["text"])
    for estimate in summary["parent"].get("estimates", ()):
        lines.append(estimate["text"])
    for verdict, text in (("wrong", "with a wrong answer"), ("disputed", "in dispute")):
        if count := sum(entry["verdict"] == verdict for entry in summary["discrepancies"]):
            formulas = "1 formula" if count == 1 else f"{count:,} formulas"
            lines.append(f"{formulas} {text}: see {results / 'discrepancies'}")
    return printable("\n".join([*lines, f"Report: {results / 'report' / 'index.html'}"]))
