"""Whether the tables under results/<name>/ are still those of the edition and the store, and what they say."""

import csv
from pathlib import Path
from typing import Any

from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.plan.session import Session
from qbf_gallery.store.store import Store
from qbf_gallery.terminal import printable, ranking_text


def _record(results: Path) -> Path:
    return results / "work" / "published.json"


def _goal(resolved: Resolved) -> str:
    """Where a tool is and which PATH it gets do not bear on the tables."""
    value = resolved.to_json()
    programs = [[*use, program.identity] for use, program in resolved.programs.items()]
    settler = resolved.settler and resolved.settler.identity
    return fingerprint(
        value["edition"], value["tools"], programs, settler, resolved.sources, resolved.version, resolved.parent
    )


def record_published(session: Session, resolved: Resolved, signature: str, files: list[str]) -> None:
    write_json(_record(session.results), {"goal": _goal(resolved), "store": signature, "files": files})


def forget_published(results: Path) -> None:
    _record(results).unlink(missing_ok=True)


def is_current(results: Path, resolved: Resolved, tracks: list[str] | None) -> bool:
    if not _record(results).exists():
        return False
    record, edition, store = read_json(_record(results)), resolved.edition, Store(results / "store")
    if (record["goal"], record["store"]) != (_goal(resolved), store.signature()):
        return False
    needed = [f"tracks/{name}/runs.csv" for name in (edition.tracks if tracks is None else tracks)]
    needed += [f"sets/{name}/formulas.csv" for name in (edition.sets if tracks is None else ())]
    if not set(needed) <= set(record["files"]) or not all((results / name).exists() for name in record["files"]):
        return False
    asked = {rerun.get("track") for rerun in store.reruns() if not rerun.get("finished")}
    return asked.isdisjoint(edition.tracks if tracks is None else tracks)


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def standings(results: Path, tracks: list[str] | None) -> str:
    summary = read_json(results / "summary.json")
    shown = [name for name in tracks or summary["tracks"] if name not in summary["unfinished"]]
    lines = []
    for name in shown:
        track = summary["tracks"][name]
        title = f"Track {name}" + f", beside {track['presolved']:,} solved by preprocessing" * bool(track["presolved"])
        errors = ", ".join(f"{solver} {count:,}" for solver, count in track["errors"].items())
        table = ranking_text(title, _rows(results / "tracks" / name / "ranking.csv"))
        lines.append(table + f"Runs that ended in an error: {errors}\n" * bool(errors))
    for path in sorted(results.glob("sets/*/formulas.csv")):
        if aside := [row for row in _rows(path) if row["set_aside"] == "True"]:
            lines.append(f"Set {path.parent.name}: {len(aside):,} set aside, each with its reason in {path}")
    for estimate in summary["parent"].get("estimates", ()):
        lines.append(estimate["text"])
    for verdict, text in (("wrong", "with a wrong answer"), ("disputed", "in dispute")):
        if count := sum(entry["verdict"] == verdict for entry in summary["discrepancies"]):
            lines.append(f"{count:,} formula{'s' * (count > 1)} {text}: see {results / 'discrepancies'}")
    return printable("\n".join([*lines, f"Report: {results / 'report' / 'index.html'}"]))
