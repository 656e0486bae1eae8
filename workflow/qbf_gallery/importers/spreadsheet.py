"""Runs from a CSV table with one row for each: ours, or anyone's."""

import re
import unicodedata
from pathlib import Path

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.analysis.scores import SETTINGS
from qbf_gallery.importers.imported import Imported
from qbf_gallery.importers.statuses import parse_status
from qbf_gallery.sets.answers import FORMULA_HEADINGS, parse_answers
from qbf_gallery.statuses import Status, Verdict


def _with_units(names: list[str], units: list[str]) -> list[str]:
    return [f"{name}_{unit}".rstrip("_") for name in names for unit in units]


_SECONDS = ["", "s", "sec", "secs", "seconds", "in_s", "in_seconds"]
_WALL = ["time", "runtime", "wall", "wall_time", "wallclock", "wallclock_time", "real", "real_time", "elapsed"]
_COLUMNS = {
    "formula": FORMULA_HEADINGS,
    "solver": ["solver", "tool", "algorithm", "solver_name", "system"],
    "configuration": ["configuration", "config"],
    "family": ["family", "benchmark_family"],
    "repetition": ["repetition", "rep", "repeat", "trial"],
    "status": ["status", "runstatus", "state", "outcome"],
    "answer": ["answer", "result"],
    "verdict": ["verdict"],
    "wall_s": ["wall_s", "time", *_with_units([*_WALL[2:], *_WALL[:2], "duration"], _SECONDS), "seconds"],
    "wall_ms": _with_units(_WALL, ["ms"]),
    "cpu_s": ["cpu_s", *_with_units(["cpu_time"], _SECONDS)],
    "time_limit": _with_units(["time_limit", "cutoff"], _SECONDS),
    "memory_mib": ["memory_mib"],
    "memory_limit_mib": ["memory_limit_mib"],
    "exit_code": ["exit_code", "return_code", "exit_status"],
    "cause": ["cause"],
    "cpu_model": ["cpu_model"],
}
_REQUIRED = [["formula"], ["solver"], ["status", "answer"], ["wall_s", "wall_ms", "cpu_s"]]
_VERDICTS = {"confirmed", "unchecked", "disputed", "wrong", ""}


def read_spreadsheet(path: Path) -> Imported:
    table = tables.read_table(path, _COLUMNS, _REQUIRED)
    text, notes = table.columns, list[str]()
    for name in ("formula", "solver"):
        if "" in text[name]:
            raise table.error(text[name].index(""), f"the {table.headings[name]} is missing")
    runs = pd.DataFrame(
        {name: text[name] for name in ("formula", "solver", "family", "cause", "cpu_model") if name in text}
    )
    if "configuration" in text:
        several = pd.Series(text["configuration"]).groupby(runs["solver"]).transform("nunique") > 1
        runs["solver"] = runs["solver"].mask(several, (runs["solver"] + " " + text["configuration"]).str.strip())
    _refuse_misspelt(table, runs)
    for name in ("cpu_s", "time_limit"):
        if name in text:
            runs[name] = _seconds(table, name)
    for name in ("memory_mib", "memory_limit_mib", "exit_code"):
        if name in text:
            runs[name] = table.numbers(name)
    clock = next(name for name in _REQUIRED[-1] if name in text)
    runs["wall_s"] = _seconds(table, clock) / (1000 if clock == "wall_ms" else 1)
    if clock == "cpu_s":
        notes.append("The data has no wall-clock times, so CPU times stand in for them.")
    runs["status"], runs["answer"] = _outcomes(table, clock)
    _refuse(table, (runs["status"] == Status.SOLVED) & runs["wall_s"].isna(), "a solved run has no time")
    if "verdict" in text:
        runs["verdict"] = [verdict.lower() for verdict in text["verdict"]]
        _refuse(table, ~runs["verdict"].isin(_VERDICTS), "a verdict is confirmed, unchecked, disputed, wrong or empty")
    runs["repetition"] = _repetitions(table, runs, notes)
    return Imported(path.resolve().parent.name if path.name == "runs.csv" else path.stem, runs, notes)


def _refuse(table: tables.Table, faulty: pd.Series, cause: str) -> None:
    if faulty.any():
        raise table.error(int(faulty.argmax()), cause)


def _refuse_misspelt(table: tables.Table, runs: pd.DataFrame) -> None:
    """Two spellings of one name that never meet on a formula would split a solver's score."""
    spellings: dict[str, str] = {}
    for name in runs["solver"].unique():
        first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name:
            rows = runs["solver"] == name
            if set(runs.loc[rows, "formula"]).isdisjoint(runs.loc[runs["solver"] == first, "formula"]):
                _refuse(table, rows, f"the solver {name!a} looks like {first!a}; spell them alike, or rename one")


def _seconds(table: tables.Table, name: str) -> pd.Series:
    """A column of times, where a cell may also be "12.5 s", ">900" or a word such as "timeout"."""
    unit = "ms" if name == "wall_ms" else "s|secs?|seconds"
    decoration = re.compile(rf"^>=?\s*|(?<=\d)\s*({unit})$")
    cells = [
        decoration.sub("", cell) if cell[:1].isdigit() or not parse_status(cell) else "" for cell in table.columns[name]
    ]
    seconds = pd.Series(table.numbers(name, cells), dtype=float)
    _refuse(table, seconds < 0, f"{table.headings[name]} is negative")
    return seconds


def _outcomes(table: tables.Table, clock: str) -> tuple[list[str], list[str]]:
    """Each run's status and answer. People put either in either column, and "timeout" in place of a time."""
    blank = [""] * len(table.lines)
    columns = [table.columns.get(name, blank) for name in ("status", "answer")]
    meanings = [parse_answers(column) for column in columns]
    for word in ("0", "1", "yes", "no"):  # as a status, these may as well mean "solved" or "failed"
        meanings[0] = {cell: answer for cell, answer in meanings[0].items() if cell.lower() != word or not answer}
    times = ("" if cell[:1].isdigit() else cell for cell in table.columns[clock])
    outcomes: dict[tuple[str, str, str], tuple[str, str]] = {}
    statuses, answers = [], []
    for row, words in enumerate(zip(columns[0], columns[1], times, strict=True)):
        if words not in outcomes:
            outcomes[words] = _outcome(table, row, words, meanings)
        statuses.append(outcomes[words][0])
        answers.append(outcomes[words][1])
    return statuses, answers


def _outcome(
    table: tables.Table, row: int, words: tuple[str, str, str], meanings: list[dict[str, str]]
) -> tuple[str, str]:
    said = set()
    for name, word, meaning in zip(("status", "answer"), words, meanings, strict=False):
        if word not in meaning and not parse_status(word):
            raise table.error(
                row,
                f"cannot tell what {table.headings[name]} {word!r} means; "
                "write sat, unsat, solved, timeout, memout, error, unknown or skipped",
            )
        said.add(meaning.get(word, ""))
    if {"sat", "unsat"} <= said:
        raise table.error(row, f"{words[0]!r} and {words[1]!r} contradict each other")
    answer = max(said)
    status, result, time = map(parse_status, words)
    if words[2].startswith(">"):
        time = "timeout"
    failure = next((word for word in (status, result, time) if word not in ("", "solved", "unknown")), "")
    if failure or status == Status.UNKNOWN:
        wrong = "verdict" in table.columns and table.columns["verdict"][row].lower() == Verdict.WRONG
        return failure or status, answer if wrong else ""
    if answer or result == "solved":
        return "solved", answer
    # "ok" or "complete" beside an empty answer says that the process ended, not that it solved anything.
    if status == Status.SOLVED and (
        "answer" not in table.columns or (words[0].lower() == Status.SOLVED and not result)
    ):
        return "solved", ""
    return "", ""


def _repetitions(table: tables.Table, runs: pd.DataFrame, notes: list[str]) -> pd.Series:
    if "repetition" in table.columns:
        numbers = pd.Series(table.numbers("repetition"), dtype=float)
        _refuse(table, ~((numbers % 1 == 0) & numbers.between(0, 10**9)), "the repetition is not a whole number")
        doubled = runs.filter(["formula", "solver", *SETTINGS]).assign(repetition=numbers).duplicated()
        _refuse(table, doubled, "a second run with this formula, solver and repetition")
        return numbers.astype(int)
    pairs = runs.groupby(["formula", "solver"], sort=False)
    counted = pairs.cumcount() + 1
    if pairs.size().nunique() > 1:
        cause = "a second run of this solver on this formula; delete one, or add a column named repetition"
        _refuse(table, counted > pairs.size().min(), cause)
    if counted.max() > 1:
        notes.append(f"Each solver has {counted.max()} rows for each formula; they are taken as repetitions.")
    return counted
