"""Runs from a CSV table with one row for each: ours, or anyone's."""

import re
import shlex
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.errors import InputError
from qbf_gallery.importers import checks, repetitions
from qbf_gallery.importers.imported import Imported, Meanings, further_name, title
from qbf_gallery.importers.repetitions import refuse
from qbf_gallery.importers.statuses import NO, YES, parse_checked, parse_status
from qbf_gallery.sets.answers import FORMULA_HEADINGS, parse_answers
from qbf_gallery.statuses import Status, Verdict
from qbf_gallery.tools.model import RESERVED_COLUMNS


def _with_units(names: list[str], units: list[str]) -> list[str]:
    return [f"{name}_{unit}".rstrip("_") for name in names for unit in units]


_SECONDS = ["", "s", "sec", "secs", "seconds", "in_s", "in_seconds"]
_WALL = ["time", "runtime", "wall", "wall_time", "wallclock", "wallclock_time", "real", "real_time", "elapsed"]
_WALL += ["solver_time", "solving_time", "solve_time", "elapsed_time", "total_time", "rtime"]
COLUMNS = {
    "formula": [*FORMULA_HEADINGS, "benchmark_name", "instance_name", "cnf", "task", "hash"],
    "solver": ["solver", "tool", "algorithm", "solver_name", "system"],
    "configuration": ["configuration", "config"],
    "family": ["family", "benchmark_family"],
    "repetition": ["repetition", "rep", "repeat", "trial"],
    "status": ["status", "runstatus", "state", "outcome"],
    "answer": ["answer", "result"],
    "verdict": ["verdict"],
    checks.CHECK: [],
    "known_answer": ["known_answer", "expected", "expected_result", "expected_answer", "expected_status"],
    "wall_s": ["wall_s", "time", *_with_units([*_WALL[2:], *_WALL[:2], "duration"], _SECONDS), "seconds"],
    "wall_ms": _with_units(_WALL, ["ms"]),
    "cpu_s": ["cpu_s", *_with_units(["cpu_time", "cpu"], _SECONDS)],
    "time_limit": _with_units(["time_limit", "cutoff"], _SECONDS),
    "time_limit_ms": _with_units(["time_limit", "cutoff"], ["ms"]),
    "memory_mib": ["memory_mib"],
    "memory_limit_mib": ["memory_limit_mib"],
    "exit_code": ["exit_code", "return_code", "exit_status"],
    "cause": ["cause"],
    "cpu_model": ["cpu_model"],
}
_REQUIRED = [["formula"], ["solver"], ["status", "answer"], ["wall_s", "wall_ms", "cpu_s"]]
_VERDICTS = {*Verdict, ""}
DELIMITERS = ",;\t| "
IGNORE = "ignore"
HEADING_MEANINGS = [*COLUMNS, "time", IGNORE]
WORD_MEANINGS = ["sat", "unsat", "solved", "timeout", "memout", "error", "unknown", "skipped", "wrong"]
_IDENTIFIER = re.compile(r"(.*[\W_])?(id|seed|index)|#|no\.?", re.IGNORECASE)


def with_meanings(known: Mapping[str, list[str]], meanings: Meanings) -> dict[str, list[str]]:
    """The headings of each column, where those that the user has explained outrank ours."""
    explained = set(map(tables.heading_key, meanings.headings))
    wanted = {name: [own for own in known[name] if tables.heading_key(own) not in explained] for name in known}
    for heading, meaning in meanings.headings.items():
        name = {"time": "wall_s", IGNORE: f"{IGNORE} {heading}"}.get(meaning, meaning)
        wanted[name] = [heading]
    return wanted


def check_meanings(table: tables.Table, meanings: Meanings) -> None:
    found = set(map(tables.heading_key, table.headings.values()))
    for heading in meanings.headings:
        if tables.heading_key(heading) not in found:
            there = ", ".join(map(repr, table.headings.values()))
            raise InputError(f"{table.path}: no column is headed {heading!r}; there are {there}")


def unknown_word(table: tables.Table, row: int, name: str) -> InputError:
    word = table.columns[name][row]
    return table.error(
        row,
        f"cannot tell what {table.headings[name]} {word!r} means; say so with --word {shlex.quote(f'{word}=MEANING')}, "
        f"where MEANING is {', '.join(WORD_MEANINGS[:-1])} or {WORD_MEANINGS[-1]}",
    )


def read_spreadsheet(path: Path, content: str, meanings: Meanings, ours: bool = False) -> Imported:
    """`ours` says that the table is a track's own, whose further columns keep their meaning."""
    # In our own table, a heading such as `config` or `result` is a tool's parameter or statistic.
    known = {name: [name] * (name in RESERVED_COLUMNS) for name in COLUMNS} if ours else COLUMNS
    wanted = with_meanings(known, meanings)
    table = tables.read_table(path, wanted, _REQUIRED, text=content, delimiters=DELIMITERS, others=True)
    check_meanings(table, meanings)
    clock = next(name for name in _REQUIRED[-1] if name in table.columns)
    # Where a status of 1 means "solved", a time of 1 is still a time.
    outcomes = {cell for name in ("status", "answer") for cell in table.columns.get(name, ())}
    yes_or_no = _yes_or_no_words(table, meanings)
    of_times = Meanings(words={w: m for w, m in meanings.words.items() if w[:1].isalpha() or w not in outcomes})
    for name in table.columns.keys() & {"status", "answer", "known_answer", *_REQUIRED[-1]}:
        table.columns[name] = (of_times if name in _REQUIRED[-1] else meanings).translated(table.columns[name])
    text, notes = table.columns, list[str]()
    for name in ("formula", "solver"):
        if "" in text[name]:
            raise table.error(text[name].index(""), f"the {table.headings[name]} is missing")
    runs = pd.DataFrame(
        {name: text[name] for name in ("formula", "solver", "family", "cause", "cpu_model") if name in text}
    )
    tools = {}
    if "configuration" in text:
        bases = runs["solver"]
        several = pd.Series(text["configuration"]).groupby(bases).transform("nunique") > 1
        runs["solver"] = bases.mask(several, (bases + " " + text["configuration"]).str.strip())
        tools = {name: {"base": base} for name, base in zip(runs["solver"][several], bases[several], strict=True)}
    _refuse_misspelt(table, runs)
    repetitions.tell_namesakes_apart(runs, notes)
    text["formula"] = runs["formula"].tolist()
    for name in ("cpu_s", "time_limit"):
        if name in text:
            runs[name] = seconds(table, name)
    for name in ("memory_mib", "memory_limit_mib", "exit_code"):
        if name in text:
            runs[name] = table.numbers(name)
    runs["wall_s"] = seconds(table, clock) / (1000 if clock == "wall_ms" else 1)
    if "time_limit_ms" in text:
        runs["time_limit"] = seconds(table, "time_limit_ms") / 1000
    elif clock == "wall_ms" and "time_limit" in text:
        heading = table.headings["time_limit"]
        refuse(
            table,
            (runs["wall_s"] * 1000 / runs["time_limit"]).between(0.98, 1.1) & (runs["wall_s"] == runs["wall_s"].max()),
            f"{heading} seems to be in milliseconds; say so with --column {shlex.quote(f'{heading}=time_limit_ms')}",
        )
    if clock == "cpu_s":
        notes.append("The data has no wall-clock times, so CPU times stand in for them.")
    runs = runs.join(_outcomes(table, clock))
    if not ours:
        checks.apply_flags(table, runs)
    refuse(table, (runs["status"] == Status.SOLVED) & runs["wall_s"].isna(), "a solved run has no time")
    if "status" in text:
        runs["by_cpu"] = pd.Series(text["status"], dtype=str).str.contains("cpu", case=False)
    if "known_answer" in text:
        runs["known_answer"] = known_answers(table, "known_answer")
    runs["repetition"] = repetitions.number(table, runs, notes)
    further = {heading if ours else further_name(heading): own for heading, own in _further(table).items()}
    for own in table.others:
        if ours and table.headings[own] == "certified":  # A certification track ranks by it.
            further["certified"] = pd.Series(text[own]).eq("True")
    runs = pd.concat([runs, pd.DataFrame(further)], axis=1)
    name = path.resolve().parent.name if path.name == "runs.csv" else title(path)
    imported = Imported(name, runs, notes, tools, list(further), yes_or_no=yes_or_no)
    if not ours:
        checks.apply_checks(table, imported, meanings)
    return imported


def _yes_or_no_words(table: tables.Table, meanings: Meanings) -> tuple[str, str] | None:
    """The words for yes and no, if the table has no others for the outcome and the user has not explained them."""
    words = {cell for name in ("status", "answer") for cell in table.columns.get(name, ())}
    if not all(word.lower() in (*YES, *NO) for word in meanings.translated(list(words))):
        return None
    yes = next((word for word in sorted(words) if word.lower() in YES), "true")
    no = next((word for word in sorted(words) if word.lower() in NO), "false")
    return yes, no


def _further(table: tables.Table) -> dict[str, pd.Series]:
    """The other columns that hold nothing but numbers, by their headings."""
    found = {}
    for name in table.others:
        heading = table.headings[name]
        if heading in found or _IDENTIFIER.fullmatch(heading):
            continue
        if all(cell[-1:].isdigit() or tables.is_blank(cell) for cell in table.columns[name][:100]):
            try:
                numbers = pd.Series(table.numbers(name), dtype=float)
            except InputError:
                continue
            if numbers.notna().any():
                found[heading] = numbers
    return found


def known_answers(table: tables.Table, name: str) -> list[str]:
    """For each row, the answer that a column gives for its formula, in this row or another."""
    words = table.columns[name]
    meanings = parse_answers(words)
    first_rows: dict[str, int] = {}
    for row, (formula, word) in enumerate(zip(table.columns["formula"], words, strict=True)):
        if word not in meanings:
            meanings[word] = parse_checked(word)[1]
            if not meanings[word] and not parse_status(word):
                raise unknown_word(table, row, name)
        if meanings[word]:
            first = first_rows.setdefault(formula, row)
            if meanings[words[first]] != meanings[word]:
                cause = f"{formula} should be {word} here, but {words[first]} on line {table.lines[first]}"
                raise table.error(row, cause)
    return [meanings[words[first_rows[name]]] if name in first_rows else "" for name in table.columns["formula"]]


def _refuse_misspelt(table: tables.Table, runs: pd.DataFrame) -> None:
    """Two spellings of one name that never meet on a formula would split a solver's score."""
    spellings: dict[str, str] = {}
    for name in runs["solver"].unique():
        first = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if first != name:
            rows = runs["solver"] == name
            if set(runs.loc[rows, "formula"]).isdisjoint(runs.loc[runs["solver"] == first, "formula"]):
                refuse(table, rows, f"the solver {name!a} looks like {first!a}; spell them alike, or rename one")


def seconds(table: tables.Table, name: str) -> pd.Series:
    """A column of times, where a cell may also be "12.5 s", ">900" or a word such as "timeout"."""
    unit = "ms" if name.endswith("_ms") else "s|secs?|seconds"
    decoration = re.compile(rf"^>=?\s*|(?<=\d)\s*({unit})$")
    cells = []
    for row, cell in enumerate(table.columns[name]):
        if not cell[:1].isalpha() or tables.is_blank(cell):
            cells.append(decoration.sub("", cell))
        elif parse_status(cell) or parse_checked(cell)[0]:
            cells.append("")
        elif name.startswith("time_limit"):
            raise table.error(row, f"{table.headings[name]} {cell!r} is not a number")
        else:
            raise unknown_word(table, row, name)
    times = pd.Series(table.numbers(name, cells), dtype=float)
    if (times < 0).any():
        row = int((times < 0).argmax())
        option = shlex.quote(f"--word={table.columns[name][row]}=timeout")
        raise table.error(row, f"{table.headings[name]} is negative; if that marks a timeout, say so with {option}")
    return times


class _Words(NamedTuple):
    """What a row says about its outcome. People put any such word in any column, and "timeout" in place of a time."""

    status: str
    answer: str
    time: str  # empty if it is a plain number
    verdict: str


class _Outcome(NamedTuple):
    status: str  # empty if the row only says that there was no answer
    answer: str
    verdict: str


def _outcomes(table: tables.Table, clock: str) -> pd.DataFrame:
    """Each run's status, answer and verdict."""
    blank = [""] * len(table.lines)
    statuses, answers, verdicts = (table.columns.get(name, blank) for name in ("status", "answer", "verdict"))
    times = ["" if cell[:1].isdigit() else cell for cell in table.columns[clock]]
    answer_words = {"status": parse_answers(statuses), "answer": parse_answers(answers)}
    for word, answer in list(answer_words["status"].items()):
        if answer and word.lower() in ("0", "1", "yes", "no"):  # As a status, these may as well mean solved or failed.
            del answer_words["status"][word]

    known: dict[tuple[str, ...], _Outcome] = {}  # A large table has few different outcomes.
    outcomes = []
    for row, words in enumerate(zip(statuses, answers, times, verdicts, strict=True)):
        if words not in known:
            known[words] = _outcome(table, row, _Words(*words), answer_words)
        outcomes.append(known[words])
    return pd.DataFrame(outcomes, columns=list(_Outcome._fields), dtype=str)


def _answer(table: tables.Table, row: int, words: _Words, answer_words: Mapping[str, Mapping[str, str]]) -> str:
    """The answer that either column gives, if any. `answer_words` says what the words of each column mean."""
    answers = set()
    for name, word in (("status", words.status), ("answer", words.answer)):
        verdict, checked_answer = parse_checked(word)
        if word not in answer_words[name] and not parse_status(word) and not verdict:
            raise unknown_word(table, row, name)
        if answer := answer_words[name].get(word, checked_answer):
            answers.add(answer)
    if len(answers) > 1:
        raise table.error(row, f"{words.status!r} and {words.answer!r} contradict each other")
    return answers.pop() if answers else ""


def _outcome(table: tables.Table, row: int, words: _Words, answer_words: Mapping[str, Mapping[str, str]]) -> _Outcome:
    verdict = words.verdict.lower()
    if verdict not in _VERDICTS:
        raise table.error(row, "a verdict is confirmed, unchecked, disputed, wrong or empty")
    answer = _answer(table, row, words, answer_words)
    stated_verdicts = {parse_checked(word)[0] for word in (words.status, words.answer, words.time)}
    if Verdict.WRONG in stated_verdicts:
        verdict = Verdict.WRONG

    status, status_in_answer = parse_status(words.status), parse_status(words.answer)
    status_in_time = Status.TIMEOUT if words.time.startswith(">") else parse_status(words.time)
    failures = [
        said for said in (status, status_in_answer, status_in_time) if said not in ("", Status.SOLVED, Status.UNKNOWN)
    ]
    if failures or status == Status.UNKNOWN:
        return _Outcome(failures[0] if failures else status, answer if verdict == Verdict.WRONG else "", verdict)
    if answer or status_in_answer == Status.SOLVED or Verdict.WRONG in stated_verdicts:
        if not verdict and Verdict.CONFIRMED in stated_verdicts:
            verdict = Verdict.CONFIRMED
        return _Outcome(Status.SOLVED, answer, verdict)
    # "ok" or "complete" beside an empty answer says that the process ended, not that it solved anything.
    says_solved = words.status.lower() == Status.SOLVED and not status_in_answer
    if status == Status.SOLVED and ("answer" not in table.columns or says_solved):
        return _Outcome(Status.SOLVED, "", verdict)
    return _Outcome("", "", verdict)
