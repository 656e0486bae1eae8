"""Tables of known answers, and which formulas their rows mean."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from qbf_gallery import tables
from qbf_gallery.statuses import Verdict

_T = TypeVar("_T")

FORMULA_HEADINGS = ["formula", "path", "file", "instance", "benchmark", "problem", "filename", "instance_id", "name"]
_COLUMNS = {
    "formula": FORMULA_HEADINGS,
    "answer": ["answer", "expected", "result", "status", "known_answer", "expected_result", "truth", "value"],
    "verdict": ["verdict"],
    "solver": ["solver"],
}
_WORDS = {
    **dict.fromkeys(["sat", "satisfiable", "s satisfiable", "true", "t", "yes", "valid", "10", "1"], "sat"),
    **dict.fromkeys(["unsat", "unsatisfiable", "s unsatisfiable", "false", "f", "no", "invalid", "20", "0"], "unsat"),
}
_OPEN = {
    "",
    "-",
    "--",
    "–",
    "—",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "unknown",
    "open",
    "unsolved",
    "undecided",
}
_OPEN |= {"timeout", "memout", "error", "skipped", "disputed", "tbd", "-1"}
_COMPRESSION = re.compile(r"\.(gz|bz2|xz|lzma|zst)$", re.IGNORECASE)
_EXTENSION = re.compile(r"(\.(d?qdimacs|dimacs|q?cnf|qcir|qdm|txt))+$", re.IGNORECASE)


def parse_answers(words: Sequence[str]) -> dict[str, str]:
    """What each word of a column says: "sat", "unsat", or "" for no answer. Other words are left out."""
    plain = {word: re.sub(r"(?<=\d)[.,]0+$", "", word.lower()) for word in set(words)}
    # 0 is "false" beside 1, but a solver's exit code for "no answer" beside 10 and 20.
    exit_codes = not {"10", "20"}.isdisjoint(plain.values())
    meanings = {}
    for word, text in plain.items():
        if text in _OPEN or (exit_codes and text.isdigit() and text not in ("10", "20")):
            meanings[word] = ""
        elif text in _WORDS:
            meanings[word] = _WORDS[text]
    return meanings


def read_answers(path: Path) -> dict[str, str]:
    """Each formula's name, as written, with "sat" or "unsat". Of a table of runs, only confirmed answers count."""
    table = tables.read_table(path, _COLUMNS, required=[["formula"], ["answer"]])
    names, words = table.columns["formula"], table.columns["answer"]
    verdicts = table.columns.get("verdict") if "solver" in table.columns else None
    meanings = parse_answers(words)
    answers: dict[str, str] = {}
    first_row: dict[str, int] = {}
    for row, (name, word) in enumerate(zip(names, words, strict=True)):
        answer = meanings.get(word)
        if answer == "" or (verdicts and verdicts[row].lower() != Verdict.CONFIRMED):
            continue
        if answer is None:
            raise table.error(row, f"{word!r} is not an answer; write sat, unsat or unknown, or leave the cell empty")
        if not name:
            raise table.error(row, "an answer without a formula")
        if answers.setdefault(name, answer) != answer:
            raise table.error(
                row, f"{name} is {answer} here, but {answers[name]} on line {table.lines[first_row[name]]}"
            )
        first_row.setdefault(name, row)
    return answers


def match_answers(answers: Mapping[str, str], formulas: Sequence[str]) -> dict[str, str]:
    """The answers of those formulas that the table names beyond doubt.

    One path may be the end of the other, the compression suffix may differ, and the extension may be missing. A row
    that fits several formulas equally well labels none, and neither do rows that fit one equally well and disagree.
    """
    by_path: dict[tuple[str, ...], list[_Name]] = defaultdict(list)
    by_ending: dict[tuple[str, ...], list[_Name]] = defaultdict(list)
    for name in map(_Name, set(formulas)):
        by_path[name.parts].append(name)
        for ending in name.endings():
            by_ending[ending].append(name)
    claims: dict[str, list[tuple[tuple[int, ...], str]]] = defaultdict(list)
    for row in map(_Name, answers):
        related = by_ending.get(row.parts, []) + [name for end in row.endings() for name in by_path.get(end, [])]
        fitting = _closest([(row.closeness(name), name) for name in related if row.may_be(name)])
        if len(fitting) == 1:
            name = fitting.pop()
            claims[name.written].append((row.closeness(name), answers[row.written]))
    said = {formula: _closest(claims[formula]) for formula in formulas}
    return {formula: answer.pop() for formula, answer in said.items() if len(answer) == 1}


def _closest(scored: Sequence[tuple[tuple[int, ...], _T]]) -> set[_T]:
    best = max((closeness for closeness, _ in scored), default=None)
    return {item for closeness, item in scored if closeness == best}


class _Name:
    """A formula's path, split into what must agree and what may be left out."""

    def __init__(self, written: str) -> None:
        self.written = written
        path = unicodedata.normalize("NFC", written).replace("\\", "/")
        plain = _COMPRESSION.sub("", path)
        stem = _EXTENSION.sub("", plain)
        self.parts = tuple(part for part in stem.split("/") if part not in ("", "."))
        self.extension = plain[len(stem) :].lower()
        self.compression = path[len(plain) :].lower()

    def endings(self) -> list[tuple[str, ...]]:
        return [self.parts[start:] for start in range(len(self.parts))]

    def may_be(self, other: "_Name") -> bool:
        """x.qcir and x.qdimacs may be different formulas, so an extension may be missing but not different."""
        return self.extension.startswith(other.extension) or other.extension.startswith(self.extension)

    def closeness(self, other: "_Name") -> tuple[int, ...]:
        same_extension = self.extension == other.extension
        same_suffixes = same_extension and self.compression == other.compression
        return min(len(self.parts), len(other.parts)), self.parts == other.parts, same_extension, same_suffixes
