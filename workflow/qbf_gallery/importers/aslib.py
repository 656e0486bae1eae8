"""ASlib scenarios: reading their runs, and writing ours as one."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from qbf_gallery import files, tables
from qbf_gallery.analysis.scores import trials
from qbf_gallery.errors import InputError
from qbf_gallery.importers.imported import Imported
from qbf_gallery.importers.statuses import parse_status
from qbf_gallery.statuses import Status, Verdict

RUNS = "algorithm_runs.arff"
DESCRIPTION = "description.txt"

_RUNSTATUS = {
    "solved": "ok",
    "timeout": "timeout",
    "memout": "memout",
    "skipped": "not_applicable",
    "error": "crash",
    "unknown": "other",
}
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CELL = re.compile(rf"\s*+((?:{_QUOTED})(?=\s*,)|[^,]*+)\s*,")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|\S+)", re.IGNORECASE)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_aslib(folder: Path) -> Imported:
    description = _read_description(folder / DESCRIPTION)
    table = _read_arff(folder / RUNS)
    measure = _time_measure(description, table)
    for name in ("instance_id", "repetition", "algorithm", "runstatus", measure):
        if name not in table.columns:
            raise InputError(f"{table.path}: has no attribute {name}")
    words = table.columns["runstatus"]
    statuses = {word: parse_status(word) for word in dict.fromkeys(words)}
    for word, status in statuses.items():
        if not status:
            raise table.error(words.index(word), f"runstatus {word!r} is none of {', '.join(_RUNSTATUS.values())}")
    runs = pd.DataFrame(
        {
            "formula": table.columns["instance_id"],
            "solver": table.columns["algorithm"],
            "repetition": pd.Series(table.numbers("repetition"), dtype=float).fillna(1).astype(int),
            "status": [statuses[word] for word in words],
            "wall_s": pd.Series(table.numbers(measure), dtype=float),
        }
    )
    untimed = (runs["status"] == Status.SOLVED) & ~(runs["wall_s"] >= 0)
    if untimed.any():
        raise table.error(int(untimed.argmax()), "a solved run has no time")
    if measure.startswith("par"):  # the score of an unsolved run is a penalty, not a time
        runs.loc[runs["status"] != Status.SOLVED, "wall_s"] = math.nan
    for column, key in (("time_limit", "algorithm_cutoff_time"), ("memory_limit_mib", "algorithm_cutoff_memory")):
        runs[column] = float(pd.to_numeric(str(description.get(key)), errors="coerce"))
    return Imported(str(description.get("scenario_id") or folder.resolve().name), runs)


def _read_description(path: Path) -> dict[str, Any]:
    try:
        description = yaml.safe_load(tables.read_text(path)) if path.exists() else {}
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not YAML: {error}") from None
    if not isinstance(description, dict):
        raise InputError(f"{path}: expected keys such as algorithm_cutoff_time")
    return description


def _time_measure(description: dict[str, Any], table: tables.Table) -> str:
    measures, kinds = (
        value if isinstance(value := description.get(key, "runtime"), list) else [value]
        for key in ("performance_measures", "performance_type")
    )
    for measure, kind in zip(measures, kinds, strict=False):
        if kind == "runtime":
            return str(measure).lower()
    raise InputError(f"{table.path.with_name(DESCRIPTION)}: no performance measure is of type runtime")


def _read_arff(path: Path) -> tables.Table:
    lines = _content_lines(path)
    names = []
    for _, line in lines:
        if line.lower() == "@data":
            break
        if attribute := _ATTRIBUTE.match(line):
            names.append(_unquote(attribute[1]).lower())
    table = tables.Table(path, {name: [] for name in names}, {name: name for name in names}, [], ",")
    seen: dict[str, str] = {}  # equal cells share one string
    for number, line in lines:
        cells = _CELL.findall(line + ",") if "'" in line or '"' in line else line.split(",")
        table.lines.append(number)
        if len(cells) != len(table.columns):
            raise table.error(-1, f"{len(cells)} values for {len(table.columns)} attributes")
        for column, cell in zip(table.columns.values(), cells, strict=True):
            column.append(seen.get(cell) or seen.setdefault(cell, _unquote(cell.strip())))
    return table


def _content_lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", tables.read_text(path)), 1):
        if (content := line.strip()) and not content.startswith("%"):
            yield number, content


def _unquote(cell: str) -> str:
    if len(cell) < 2 or cell[0] != cell[-1] or cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])


def _quote(value: Any) -> str:
    if not isinstance(value, str):
        return "?" if pd.isna(value) else str(value)
    if re.fullmatch(r"[\w./=+-]+", value):
        return value
    escapes = {"\\": "\\\\", "'": "\\'"} | {character: "\\" + letter for letter, character in _ESCAPES.items()}
    return f"'{value.translate(str.maketrans(escapes))}'"


def write_aslib(runs: pd.DataFrame, folder: Path, name: str) -> None:
    """Write runs as a scenario without features. A wrong or disputed answer gets the status `other`."""
    runstatus = runs["status"].map(_RUNSTATUS)
    if "verdict" in runs:
        runstatus = runstatus.mask(
            (runstatus == "ok") & runs["verdict"].isin([Verdict.WRONG, Verdict.DISPUTED]), "other"
        )
    limit = runs["time_limit"].min()  # a scenario has one
    runstatus = runstatus.mask((runs["time_limit"] > limit) & (runs["wall_s"] > limit), "timeout")
    repetition = trials(runs) + 1
    instance = {"instance_id": "STRING", "repetition": "NUMERIC"}
    outcome = {"algorithm": "STRING", "runtime": "NUMERIC", "runstatus": f"{{{', '.join(_RUNSTATUS.values())}}}"}
    seconds = runs["wall_s"].mask(runstatus == "timeout", limit)
    rows = zip(runs["formula"], repetition, runs["solver"], seconds, runstatus, strict=True)
    _write_arff(folder / RUNS, name, instance | outcome, rows)
    for file in ("feature_values.arff", "feature_runstatus.arff"):
        _write_arff(folder / file, name, instance, ((formula, 1) for formula in runs["formula"].unique()))

    def cutoff(column: str) -> float | str:
        return float(runs[column].min()) if column in runs and runs[column].notna().any() else "?"

    description = {
        "scenario_id": name,
        "performance_measures": ["runtime"],
        "maximize": [False],
        "performance_type": ["runtime"],
        "algorithm_cutoff_time": cutoff("time_limit"),
        "algorithm_cutoff_memory": cutoff("memory_limit_mib"),
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": [],
        "features_stochastic": [],
        "number_of_feature_steps": 0,
        "feature_steps": {},
        "default_steps": [],
        "metainfo_algorithms": {
            solver: {"configuration": "", "deterministic": bool(repetition.max() == 1)}
            for solver in sorted(runs["solver"].unique())
        },
    }
    files.write_bytes(folder / DESCRIPTION, yaml.safe_dump(description, sort_keys=False, encoding="utf-8"))


def _write_arff(path: Path, name: str, attributes: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    lines = [f"@RELATION {_quote(f'{path.stem}_{name}')}", ""]
    lines += [f"@ATTRIBUTE {attribute} {kind}" for attribute, kind in attributes.items()]
    lines += ["", "@DATA", *(",".join(map(_quote, row)) for row in rows), ""]
    files.write_bytes(path, "\n".join(lines).encode(errors="surrogateescape"))
