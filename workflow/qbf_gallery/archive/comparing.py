"""Compare what an archive states with what is derived today. Another release may have had fewer columns and keys."""

import csv
import io
import json
import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from qbf_gallery import tables
from qbf_gallery.analysis.ranking import ranking, standing
from qbf_gallery.analysis.verdicts import PROOFS
from qbf_gallery.statuses import PODIUM, Verdict

Row = dict[str, str]

# The columns that the rules of a release decide. All others are facts of the runs, and the same in every release.
_JUDGED = {"verdict", "evidence", "rests_on", "broken", "truth"}
_MARKS = {"provisional", "lone", "rests_on"}
_IN_EVERY_RELEASE = {"status", "answer", "verdict", "solver", "solved", "rank", "disqualified", "provisional"}
_FACTS_OF_SUMMARY = {"name", "seed", "version", "parent", "hardware", "unfinished"}
_WORDING = {"advice", "evidence", "doubts", "command"}
"""Keys of the summary that hold sentences, which another release may put differently."""
_NEVER_LEFT_OUT = {"discrepancies", "rulings", "broken_calls", "unfinished"}


@dataclass
class Findings:
    other_release: bool
    """Whether the archive was written by other code than ours."""
    notes: list[str] = field(default_factory=list)
    judged_differently: list[str] = field(default_factory=list)
    report_differs: bool = False
    """Whether the report differs from ours, but was written by other code, so that this shows nothing."""

    def by_other_rules(self, difference: str) -> Iterator[str]:
        """A difference that a change of the rules could explain. It is a fault only if the rules are the same."""
        if self.other_release:
            self.judged_differently.append(difference)
        else:
            yield difference


def compare(results: Path, name: str, derived: bytes, findings: Findings) -> Iterator[str]:
    """The faults of one of the files that are published under `results`."""
    path = results / name
    if not path.is_file():
        yield from findings.by_other_rules(f"{name} is missing")
    elif (archived := path.read_bytes()) == derived:
        return
    elif path.suffix == ".json":
        yield from _compare_summary(name, json.loads(archived), json.loads(derived), findings)
    elif faults := list(_faults_of_columns(name, _header(archived), _header(derived), findings)):
        yield from faults
    elif path.name == "ranking.csv":
        if findings.other_release:
            yield from _follows_from_runs(path, name)
            _note_unstated_reliance(name, _header(archived), _rows(derived), findings)
        yield from _compare_table(name, _rows(archived), _rows(derived), findings, key="solver")
    else:
        yield from _compare_table(name, _rows(archived), _rows(derived), findings)


def first_differing_line(name: str, archived: bytes, derived: bytes) -> str:
    lines = enumerate(zip_longest(archived.split(b"\n"), derived.split(b"\n"), fillvalue=b"(nothing)"), 1)
    number, pair = next((number, pair) for number, pair in lines if pair[0] != pair[1])
    was, now = (line[:200].decode(errors="replace") for line in pair)
    return f"{name}, line {number}:\n    archived: {was}\n    derived:  {now}"


def _reader(data: bytes) -> "csv.DictReader[str]":
    return csv.DictReader(io.StringIO(data.decode(errors="surrogateescape"), newline=""))


def _rows(data: bytes) -> list[Row]:
    return list(_reader(data))


def _header(data: bytes) -> list[str]:
    return list(_reader(data).fieldnames or ())


def _faults_of_columns(name: str, archived: list[str], derived: list[str], findings: Findings) -> Iterator[str]:
    """The report is checked against the archive's tables, so these must not hide a column, or have two of one name."""
    for column, count in Counter(archived).items():
        if count > 1:
            yield f"{name} has the column {column} twice"
    for column in derived:
        if column not in archived and (column in _IN_EVERY_RELEASE or not findings.other_release):
            yield f"{name} lacks the column {column}"


def _note_unstated_reliance(name: str, archived_columns: list[str], derived: list[Row], findings: Findings) -> None:
    if "rests_on" not in archived_columns:
        for row in derived:
            if row.get("rests_on") and float(row["rank"] or math.inf) <= PODIUM:
                findings.notes.append(
                    f"{name} does not say that the place of {row['solver']} rests on {row['rests_on']}."
                )


def _compare_table(
    name: str, archived: list[Row], derived: list[Row], findings: Findings, key: str = ""
) -> Iterator[str]:
    """A table with a `key` is a ranking, whose order and every cell the rules decide."""
    if len(archived) != len(derived):
        yield f"{name} has {len(archived):,} rows, and the runs give {len(derived):,}"
        return
    if not archived:
        return
    for column in archived[0].keys() - derived[0].keys():
        yield from findings.by_other_rules(f"{name} has the column {column}, which does not come from the runs")
    if key:
        by_key = {row[key]: row for row in derived}
        if sorted(row[key] for row in archived) != sorted(by_key):
            yield f"{name} lists other solvers than the runs do"
            return
        if [row[key] for row in archived] != list(by_key):
            yield from findings.by_other_rules(f"{name} lists its solvers in another order")
        derived = [by_key[row[key]] for row in archived]
    for line, (was, now) in enumerate(zip(archived, derived, strict=True), 2):
        if columns := _differing(was, now):
            text = _described(name, line, was, now, columns)
            if key or _is_judgement(was, now, columns):
                yield from findings.by_other_rules(text)
            else:
                yield text


def _is_judgement(was: Row, now: Row, columns: list[str]) -> bool:
    """Whether other rules could have given the archived row."""
    if "verdict" in columns and now["verdict"] == Verdict.WRONG and now.get("evidence") in PROOFS:
        return False  # Under every release, an answer against a proof is wrong.
    # A wrong answer of an earlier measurement takes the place of the later one, so the verdict decides which is shown.
    other_run = "log" in columns and "verdict" in columns and Verdict.WRONG in (was["verdict"], now["verdict"])
    return other_run or set(columns) <= _JUDGED


def _differing(was: Row, now: Row, ignored: Collection[str] = ()) -> list[str]:
    return [
        key
        for key in was
        if key in now and key not in ignored and was[key] != now[key] and not _close(was[key], now[key])
    ]


def _close(one: str, other: str) -> bool:
    """Sums may differ in their last digits between releases of numpy."""
    try:
        return "." in one + other and math.isclose(float(one), float(other), rel_tol=1e-12)
    except (TypeError, ValueError):
        return False


def _described(name: str, line: int, was: Row, now: Row, columns: list[str]) -> str:
    subject = ", ".join(was[key] for key in ("formula", "solver") if key in was)
    cells = (f"{key} is '{str(was[key])[:80]}' in the archive, and '{now[key][:80]}' now" for key in columns[:4])
    return f"{name}, line {line} ({subject}): {'; '.join(cells)}"


def _follows_from_runs(path: Path, name: str) -> Iterator[str]:
    """Whatever rules gave the archive's verdicts, its ranking must follow from those."""
    if path.with_name("estimates.csv").exists():  # A race's or a budget's ranking follows from its decisions too.
        return
    runs = tables.read_csv(path.with_name("runs.csv"))
    own = {row["solver"]: row for row in _rows(tables.csv_bytes(ranking(runs, standing(tables.read_csv(path)))))}
    for line, was in enumerate(_rows(path.read_bytes()), 2):
        now = own.get(was["solver"], {})
        if columns := _differing(was, now, _MARKS):
            yield _described(name, line, was, now, columns)


def _compare_summary(name: str, archived: dict[str, Any], derived: dict[str, Any], findings: Findings) -> Iterator[str]:
    if findings.other_release:
        places = list(_differing_places(archived, derived, _WORDING))
        places += [(key,) for key in sorted(_NEVER_LEFT_OUT - archived.keys())]
        if not any(doubt["grave"] for doubt in archived.get("doubts", ())):
            grave = [doubt["text"] for doubt in derived["doubts"] if doubt["grave"]]
            findings.notes += [f"{name} does not say: {text}" for text in grave]
    else:
        # Each side is held to what the other states.
        both_ways = [*_differing_places(archived, derived, ()), *_differing_places(derived, archived, ())]
        places = list(dict.fromkeys(both_ways))
    for place in places:
        text = f"{name} differs at {'/'.join(map(str, place))}"
        if place[0] in _FACTS_OF_SUMMARY:
            yield text
        else:
            yield from findings.by_other_rules(text)


def _differing_places(archived: Any, derived: Any, ignored: Collection[str]) -> Iterator[tuple[Any, ...]]:
    if isinstance(archived, dict) and isinstance(derived, dict):
        parts = [(key, value, derived.get(key)) for key, value in archived.items() if key not in ignored]
    elif isinstance(archived, list) and isinstance(derived, list) and len(archived) == len(derived):
        parts = [(index, *pair) for index, pair in enumerate(zip(archived, derived, strict=True))]
    else:
        if archived != derived:
            yield ()
        return
    for key, was, now in parts:
        yield from ((key, *place) for place in _differing_places(was, now, ignored))
