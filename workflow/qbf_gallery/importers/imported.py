"""What every importer returns, and the rules that hold whatever the source: one time limit, families, no doubles."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery.analysis.scores import column, trial_columns, trials
from qbf_gallery.analysis.verdicts import judge_table
from qbf_gallery.errors import InputError
from qbf_gallery.formulas.compression import decompressed
from qbf_gallery.formulas.refusal import naming
from qbf_gallery.statuses import Status, Verdict

COLUMNS = ["formula", "family", "solver", "repetition", "status", "answer", "verdict", "wall_s", "time_limit"]
COLUMNS += ["cpu_s", "memory_mib", "memory_limit_mib", "exit_code", "cause", "cpu_model", "known_answer"]
# Analyses and pages give these names a meaning of their own, which a stranger's column need not have.
_TAKEN = {*COLUMNS, "size", "round", "order", "tool", "track", "log", "certified", "certifier", "remeasured", "broken"}
_TAKEN |= {"by_cpu", "failure", "evidence"}
NEARLY = 0.98  # A run that was stopped this close to the limit has reached it.


@dataclass
class Imported:
    name: str
    runs: pd.DataFrame
    notes: list[str] = field(default_factory=list)  # what a reader of the report should know about the import
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)  # as `ranking` takes them, and `version`
    further: list[str] = field(default_factory=list)  # the numeric columns of `runs` beyond the documented ones
    warnings: list[str] = field(default_factory=list)  # notes that cast doubt on the ranking
    times_only: bool = False  # whether only its time says that a run was solved
    yes_or_no: tuple[str, str] | None = None  # the data's only two outcomes, which were read as sat and unsat


@dataclass(frozen=True)
class Meanings:
    """What the user says that a table's own headings and words mean."""

    headings: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)

    def translated(self, cells: list[str]) -> list[str]:
        """A column with our words in place of those that the user has explained."""
        words = {word.casefold(): meaning for word, meaning in self.words.items()}
        return [words.get(cell.casefold(), cell) for cell in cells] if words else cells


def further_name(heading: str) -> str:
    """The name of a further numeric column among the runs."""
    return f"{heading} (as imported)" if heading in _TAKEN else heading


def content(path: Path) -> bytes:
    """What a file holds, be it compressed or not."""
    with naming(str(path)):
        return decompressed(path.read_bytes())


def title(path: Path) -> str:
    """A file's name without its endings for format and compression."""
    return re.sub(r"(\.(csv|tsv|txt|xml|json))?(\.(gz|bz2|xz|zst))?$", "", path.resolve().name, flags=re.IGNORECASE)


def complete(imported: Imported, path: Path, time_limit: float | None) -> Imported:
    """Bring an importer's runs under one time limit, unless they sweep several, and into the documented columns.

    Importers leave `status` empty where the data only says that there was no answer.
    """
    runs, notes = imported.runs, imported.notes
    if runs.empty:
        raise InputError(f"{path}: holds no runs")
    twice = runs[runs.duplicated(["formula", "solver", *trial_columns(runs)])]
    if len(twice):
        run = twice.iloc[0]
        raise InputError(f"{path}: {run['solver']} has two runs on {run['formula']} as repetition {run['repetition']}")
    swept = "time_limit" in trial_columns(runs) and (runs["time_limit"] > 0).all() and runs["time_limit"].nunique() > 1
    if swept and time_limit is None:
        limit = runs["time_limit"]
    else:
        if swept:  # under one limit, the settings are repetitions
            runs["repetition"] = trials(runs) + 1
        limit = pd.Series(_choose_limit(imported, path, time_limit), runs.index, float)
    _refuse_false_timeouts(imported, path, limit)
    _apply_limit(imported, limit)
    if "family" not in runs:
        folders = runs["formula"].map({name: name.rpartition("/")[0] for name in runs["formula"].unique()})
        if folders.nunique() > 1:
            runs["family"] = folders
            notes.append("The data names no families, so each formula's folder is taken as its family.")
    if "exit_code" in runs:
        runs["exit_code"] = runs["exit_code"].round().astype("Int64")
    said = [name for name in COLUMNS if name in runs and (runs[name].notna() & runs[name].ne("")).any()]
    kept = [name for name in COLUMNS if name in (*said, "wall_s")]
    return replace(imported, runs=runs[[*kept, *imported.further]])


def _choose_limit(imported: Imported, path: Path, asked: float | None) -> float:
    runs, notes = imported.runs, imported.notes
    if asked is not None and not 0 < asked < math.inf:
        raise InputError(f"the time limit must be a positive number of seconds, not {asked:g}")
    stated = runs["time_limit"].dropna() if "time_limit" in runs else pd.Series(dtype=float)
    timeouts = runs.loc[runs["status"] == Status.TIMEOUT, "wall_s"].dropna()
    if len(stated) == len(runs):
        lowest = float(stated.min())
        if not 0 < lowest < math.inf:
            raise InputError(f"{path}: the time limit must be a positive number of seconds, not {lowest:g}")
        if asked is not None and asked > lowest:
            raise InputError(
                f"{path}: runs were stopped after {lowest:g} s, so a limit of {asked:g} s cannot be applied"
            )
        if asked is None and stated.max() > lowest:
            notes.append(f"The runs had limits from {lowest:g} s to {stated.max():g} s; the lowest holds for all.")
        return asked or lowest
    if asked is not None:
        _check_early_timeouts(imported, path, asked)
        return asked
    # A solver is stopped a little after its limit, and people choose round limits.
    first, last = timeouts.min(), timeouts.max()
    slowest = runs.loc[runs["status"] == Status.SOLVED, "wall_s"].max()
    for limit in (float(f"{first:.1g}"), float(f"{first:.2g}"), round(first, 0)):
        exact = first == last and first % 1 == 0
        fits = limit == first if exact else 0.995 * limit <= first <= 1.02 * limit and last <= 1.1 * limit + 2
        if fits and limit > 0 and not slowest > first:
            notes.append(f"The data states no time limit; {limit:g} s is inferred from its timeouts.")
            return limit
    raise InputError(f"{path}: does not say which time limit the runs had; give it with --time-limit SECONDS")


def _check_early_timeouts(imported: Imported, path: Path, limit: float) -> None:
    """Refuse a limit that the runs did not have, and tell of single runs that were stopped before it.

    A solver with several threads uses up a limit on CPU time early. Importers mark such runs in `by_cpu`.
    """
    runs = imported.runs
    longest = runs.filter(["wall_s", "cpu_s"]).max(axis=1)
    reached = longest >= NEARLY * limit
    early = (runs["status"] == Status.TIMEOUT) & (runs["wall_s"] < NEARLY * limit)
    if not early.any():
        return
    unexplained = early & ~reached & ~column(runs, "by_cpu", False).astype(bool)
    always_short = ~reached.groupby(runs["solver"]).transform("any")
    often = unexplained.groupby(runs["solver"]).transform("sum") >= 3
    had_less = unexplained & always_short & often if reached.any() else early
    if had_less.any():
        run = runs[had_less].nsmallest(1, "wall_s").iloc[0]
        raise InputError(
            f"{path}: {run['solver']} timed out after {run['wall_s']:g} s on {run['formula']}, and none of its runs "
            f"took {limit:g} s, so that limit cannot be applied"
        )
    run = runs[early].nsmallest(1, "wall_s").iloc[0]
    imported.notes.append(
        f"Runs that were stopped early, before {limit:g} s of wall-clock time, count as timeouts: {early.sum():,} of "
        f"them. The shortest is that of {run['solver']} on {run['formula']}, after {run['wall_s']:g} s."
    )


def _refuse_false_timeouts(imported: Imported, path: Path, limit: pd.Series) -> None:
    """A "false" at the limit most likely means "not solved", and so may every other "false" of that table."""
    runs = imported.runs
    if imported.yes_or_no is None:
        return
    at_limit = runs[(runs["answer"] == "unsat") & runs["wall_s"].between(NEARLY * limit, 1.1 * limit + 2)]
    if len(at_limit):
        (yes, no), run = imported.yes_or_no, at_limit.iloc[0]
        raise InputError(
            f"{path}: {run['solver']} has {no!r} on {run['formula']} at the time limit, and no run is called a "
            f"timeout. Say --word {yes}=solved --word {no}=unknown if that means unsolved, or --word {no}=unsat if it "
            "is an answer"
        )


def _judge_before_dropping(imported: Imported) -> None:
    """An answer that does not count, as it came late or was not accepted, can still be wrong or contradict another."""
    runs = imported.runs
    all_counted = runs.assign(status=runs["status"].mask(runs["answer"].isin(["sat", "unsat"]), Status.SOLVED))
    verdicts = judge_table(all_counted, imported.tools)["verdict"]
    runs["verdict"] = verdicts.where(verdicts.isin([Verdict.WRONG, Verdict.DISPUTED]), column(runs, "verdict", ""))


def _separate_timeouts(imported: Imported, limit: pd.Series) -> None:
    """A table of times gives an unsolved run the limit, or a penalty above it."""
    runs = imported.runs
    unsolved = (runs["status"] == Status.SOLVED) & (runs["wall_s"] >= limit)
    runs.loc[unsolved, "status"] = Status.TIMEOUT
    runs.loc[unsolved, "wall_s"] = limit[unsolved]
    runs.loc[unsolved, runs.columns.intersection(["answer"])] = ""
    times = runs.loc[runs["status"] == Status.SOLVED, "wall_s"]
    longest = times.max()
    if (times == longest).sum() > 1 and longest % 10 == 0 and not unsolved.any():
        imported.warnings.append(
            f"The longest time, exactly {longest:g} s, occurs {(times == longest).sum():,} times and counts as solved. "
            f"If it marks unsolved runs, the limit of {limit.max():g} s is too high."
        )


def _apply_limit(imported: Imported, limit: pd.Series) -> None:
    runs, notes = imported.runs, imported.notes
    if imported.times_only:
        _separate_timeouts(imported, limit)
    unanswered = runs["status"] == ""
    runs.loc[unanswered, "status"] = Status.UNKNOWN
    runs.loc[unanswered & (runs["wall_s"] >= limit), "status"] = Status.TIMEOUT
    over = runs["wall_s"] > limit
    late = over & (runs["status"] == Status.SOLVED)
    if late.any():
        notes.append(f"Answers that took longer than the time limit count as timeouts: {late.sum():,} of them.")
    dropped = (late | (runs["status"] != Status.SOLVED)) & column(runs, "answer", "").isin(["sat", "unsat"])
    if dropped.any():
        _judge_before_dropping(imported)
    # Any run is stopped a moment after its own limit; only a lower limit changes why it ended.
    own_limit = runs["time_limit"] if "time_limit" in runs else runs["wall_s"] / 1.1
    cut = late | (over & (own_limit > limit) & (runs["status"] != Status.SKIPPED))
    runs.loc[cut, "status"] = Status.TIMEOUT
    runs.loc[cut, "wall_s"] = limit[cut]
    for name in runs.columns.intersection(["cpu_s", "memory_mib", "exit_code", *imported.further]):
        if name != "size":  # A crafted formula keeps its size; all else was measured on the longer run.
            runs[name] = runs[name].mask(cut, False if name == "certified" else math.nan)
    is_wrong = column(runs, "verdict", "") == Verdict.WRONG  # a wrong answer stands under any limit
    runs.loc[(cut | dropped) & ~is_wrong, runs.columns.intersection(["answer", "verdict"])] = ""
    runs["time_limit"] = limit
