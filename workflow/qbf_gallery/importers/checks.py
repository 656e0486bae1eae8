"""Columns beside the status that say whether a run counts: a verifier's result, and flags such as `timed out`."""

import re

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.importers.imported import Imported, Meanings
from qbf_gallery.importers.statuses import NO, YES, parse_checked, parse_status
from qbf_gallery.statuses import Status, Verdict

CHECK = "check"  # our name for a column that the user has declared to be a verifier's result

_CHECK_HEADING = re.compile(
    r"(model|proof|certificate)?(verifier|verification|check|checker|validator|validation)(result|status|outcome)"
    r"|(is)?correct"
)
# `category` is a check only with BenchExec's words, since others put the formula's family there.
_CATEGORIES = {"correct", "correct-unconfirmed", "wrong", "missing", "unknown", "error", "aborted", ""}
_CONFIRMING = {"verified", "s verified", "valid", "correct", "certified"}
_NO_OBJECTION = {*YES, "pass", "passed", "accepted", "sat", "unsat", "missing", "unchecked", "correct-unconfirmed"}
_REJECTED = "rejected"


def apply_flags(table: tables.Table, runs: pd.DataFrame) -> None:
    """Heed yes-or-no columns with headings such as `solved`, `timeout` or `memout`."""
    for name in table.others:
        status = parse_status(table.headings[name])
        if status not in (Status.SOLVED, Status.TIMEOUT, Status.MEMOUT, Status.ERROR):
            continue
        cells = pd.Series(table.columns[name], dtype=str).str.lower()
        if not cells.isin([*YES, *NO, ""]).all():
            continue
        failed = cells.isin(NO if status == Status.SOLVED else YES)
        failed &= runs["status"].isin([Status.SOLVED, ""]) & (runs["verdict"] != Verdict.WRONG)
        # Without a status, the time tells later whether an unsolved run is a timeout.
        runs.loc[failed, "status"] = "" if status == Status.SOLVED else status
        runs.loc[failed, ["answer", "verdict"]] = ""


def apply_checks(table: tables.Table, imported: Imported, meanings: Meanings) -> None:
    """An answer that a verifier did not accept does not count, as in the SAT Competition.

    The run keeps its answer for now, since that may yet turn out to be wrong.
    """
    runs = imported.runs
    solved = runs["status"] == Status.SOLVED
    results = {name: _results(table, name, meanings)[solved] for name in _check_columns(table)}
    confirmed = pd.Series(False, runs.index)
    for result in results.values():
        confirmed[result.index[result == Verdict.CONFIRMED]] = True
        # The fault may be in a model, so the opposite answer must not be concluded from it.
        runs.loc[result.index[result == Verdict.WRONG], ["answer", "verdict"]] = ["", Verdict.WRONG]
    runs.loc[confirmed & (runs["verdict"] == ""), "verdict"] = Verdict.CONFIRMED

    for name, result in results.items():
        rejected = result.index[(result == _REJECTED) & ~confirmed[solved]]
        if rejected.empty:
            continue
        heading, words = table.headings[name], pd.Series(table.columns[name], dtype=str)[rejected]
        runs.loc[rejected, "status"] = Status.UNKNOWN
        runs["cause"] = runs.get("cause", "")
        runs.loc[rejected, "cause"] = f"{heading}: " + words
        runs.loc[rejected, "verdict"] = runs.loc[rejected, "verdict"].replace(Verdict.CONFIRMED, "")
        commonest = ", ".join(f"{word} ({count:,})" for word, count in words.value_counts().head(6).items())
        imported.warnings.append(
            f"Answers that the column '{heading}' does not accept count as unsolved: {len(rejected):,} of them. It "
            f"says {commonest}. With --column '{heading}=ignore' they would count."
        )


def _check_columns(table: tables.Table) -> list[str]:
    names = [CHECK] if CHECK in table.columns else []
    for name in table.others:
        key = tables.heading_key(table.headings[name])
        is_category = key == "category" and {cell.lower() for cell in table.columns[name]} <= _CATEGORIES
        if is_category or _CHECK_HEADING.fullmatch(key):
            names.append(name)
    return names


def _results(table: tables.Table, name: str, meanings: Meanings) -> pd.Series:
    """For each row: confirmed, wrong, rejected, or nothing if the check has no objection or was not made."""
    asks_if_correct = tables.heading_key(table.headings[name]).endswith("correct")
    words = pd.Series(meanings.translated(table.columns[name]), dtype=str).str.lower()
    return words.map({word: _result(word, asks_if_correct) for word in words.unique()})


def _result(word: str, asks_if_correct: bool) -> str:
    if verdict := parse_checked(word)[0]:
        return verdict
    if word in _CONFIRMING:
        return Verdict.CONFIRMED
    if asks_if_correct and word in NO:
        return Verdict.WRONG
    if word in _NO_OBJECTION or tables.is_blank(word) or parse_status(word) in (Status.SOLVED, Status.SKIPPED):
        return ""
    return _REJECTED
