"""BenchExec's result files."""

import bz2
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from qbf_gallery.errors import InputError
from qbf_gallery.importers.imported import Imported
from qbf_gallery.importers.statuses import parse_status
from qbf_gallery.statuses import Status

_ANSWERS = {"sat": "sat", "true": "sat", "unsat": "unsat", "false": "unsat"}
_VERDICTS = {"correct": "confirmed", "wrong": "wrong"}
_QUANTITY = re.compile(r"(-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)\s*(|s|B|kB|MB|GB)")
_UNITS = {"": 1, "s": 1, "B": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9}
# What tells two entries of one tool apart, in the order in which it is added to their names.
_IDENTITY = ["version", "definition", "options"]


def is_result_file(path: Path) -> bool:
    return path.name.lower().endswith((".xml", ".xml.bz2")) and not path.name.startswith(".") and path.is_file()


def read_benchexec(path: Path, results: Sequence[Path]) -> Imported:
    frames = [frame for file in results if len(frame := _read_file(file))]
    if not frames:
        raise InputError(f"{path}: holds no BenchExec results")
    runs, notes = pd.concat(frames, ignore_index=True), []
    # BenchExec writes a run both into its block's file and into the file of all blocks.
    runs = runs.drop_duplicates(["tool", "version", "options", "date", "formula", "wall_s", "cpu_s"])
    if unfinished := int((runs["status"] == "").sum()):
        notes.append(f"Tasks that BenchExec lists but did not run are left out: {unfinished:,} of them.")
    runs = runs[runs["status"] != ""].sort_values("date", kind="stable", ignore_index=True)
    runs["solver"] = _solver_names(runs)
    shared_folder = os.path.commonpath([os.path.dirname(name) for name in runs["formula"].unique()])
    runs["formula"] = runs["formula"].str.removeprefix(f"{shared_folder}/")
    runs["repetition"] = runs.groupby(["formula", "solver"]).cumcount() + 1
    if runs["repetition"].max() > 1:
        notes.append("Runs of one tool with the same version and options on one formula are taken as repetitions.")
    tools = {name: {"version": version} for name, version in runs[["solver", "version"]].drop_duplicates().to_numpy()}
    return Imported(re.sub(r"\.xml(\.bz2)?$", "", path.resolve().name), runs, notes, tools)


def _solver_names(runs: pd.DataFrame) -> pd.Series:
    """The tool's name, and as much more as tells its entries apart. An entry is a tool, a version and options."""
    entry = ["tool", "version", "options"]
    entries = runs.drop_duplicates(entry)[["tool", *_IDENTITY]]
    names = entries["tool"]
    for detail in _IDENTITY:
        differs = entries[detail].groupby(names).transform("nunique") > 1
        names = names.mask(differs, (names + " " + entries[detail]).str.strip())
    return runs[entry].merge(entries.assign(solver=names), on=entry, how="left")["solver"]


def _read_file(path: Path) -> pd.DataFrame:
    rows, models = [], {}
    try:
        with (bz2.open if path.suffix.lower() == ".bz2" else open)(path, "rb") as file:
            for _, element in ElementTree.iterparse(file):
                if element.tag == "run":
                    rows.append(_run(element))
                    element.clear()
                elif element.tag == "systeminfo" and (cpu := element.find("cpu")) is not None:
                    models[element.get("hostname")] = cpu.get("model", "")
        if element.tag != "result" or not rows:  # a benchmark or table definition beside the results
            return pd.DataFrame()
        header = element.attrib
        limits = [_quantity(header[key]) for key in ("timelimit", "walltimelimit") if header.get(key, "-") != "-"]
        memory_limit = _quantity(header.get("memlimit")) / 2**20
    except (ElementTree.ParseError, EOFError, OSError, LookupError, ValueError) as error:
        raise InputError(f"{path}: not a BenchExec result file: {error}") from None
    runs = pd.DataFrame(rows)
    only_model = next(iter(models.values())) if len(set(models.values())) == 1 else ""
    return runs.assign(
        cpu_model=[models.get(host, only_model) for host in runs["host"]],
        time_limit=min(limits, default=math.nan),
        memory_limit_mib=memory_limit,
        tool=header.get("displayName") or header.get("tool") or path.name,
        version=header.get("version", ""),
        definition=header.get("name", "").removesuffix(header.get("block", "")).rstrip("."),
        options=header.get("options", ""),
        date=header.get("date", ""),
    )


def _run(element: ElementTree.Element) -> dict[str, Any]:
    values = {column.get("title"): column.get("value", "") for column in element}
    word = values.get("status", "")
    answer = _ANSWERS.get(word.partition("(")[0].strip().lower(), "")
    status = Status.SOLVED if answer else parse_status(word) or ("error" if word else "")
    if status == Status.SOLVED and not answer:  # "done": the tool ended, and gave no answer
        status = Status.UNKNOWN
    name, wall = element.get("name", ""), _quantity(values.get("walltime"))
    if not name or (answer and math.isnan(wall)):
        raise ValueError(f"the run {name!r} lacks its name or its walltime")
    return {
        "formula": re.sub(r"^(\.{0,2}/)+", "", name),
        "status": status,
        "answer": answer,
        "verdict": _VERDICTS.get(values.get("category", ""), "") if answer else "",
        "wall_s": wall,
        "cpu_s": _quantity(values.get("cputime")),
        "memory_mib": _quantity(values.get("memory") or values.get("memUsage")) / 2**20,
        "exit_code": _quantity(values.get("returnvalue")),
        "host": values.get("host"),
    }


def _quantity(text: str | None) -> float:
    """Seconds or bytes."""
    if not text or text == "-":
        return math.nan
    if not (match := _QUANTITY.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is not a measurement")
    return float(match[1]) * _UNITS[match[2]]
