"""The JSON files that mkplot reads: one for each solver, with a `preamble` and the `stats` of each formula."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from qbf_gallery import tables
from qbf_gallery.errors import InputError
from qbf_gallery.importers.imported import Imported, content, further_name, title
from qbf_gallery.statuses import Status

# What tells two files of one program apart, in the order in which it is added to their names.
_IDENTITY = ("prog_alias", "prog_args")


def is_stat_file(path: Path) -> bool:
    return path.name.lower().endswith((".json", ".json.gz")) and not path.name.startswith(".") and path.is_file()


def read_mkplot(path: Path, files: Sequence[Path]) -> Imported:
    loaded = {file: _load(file) for file in files}
    # mkplot keeps its own settings in a JSON file too.
    found = {file: data for file, data in loaded.items() if isinstance(data, dict) and "stats" in data}
    if not found:
        raise InputError(f"{path}: holds no mkplot results, which have the keys 'preamble' and 'stats'")
    names = _solver_names({file: data.get("preamble") for file, data in found.items()})
    rows = []
    for file, data in found.items():
        if not isinstance(data["stats"], dict):
            raise InputError(f"{file}: 'stats' must map each formula to its 'status' and 'rtime'")
        rows += [_run(file, formula, stats) | {"solver": names[file]} for formula, stats in data["stats"].items()]
    if not rows:
        raise InputError(f"{path}: holds no runs")
    runs = pd.DataFrame(rows)
    further = [name for name in runs.columns if name not in ("formula", "solver", "status", "wall_s")]
    runs["repetition"] = runs.groupby(["formula", "solver"]).cumcount() + 1
    notes = []
    if runs["repetition"].max() > 1:
        notes.append("Runs of one program with the same arguments on one formula are taken as repetitions.")
    return Imported(title(path), runs, notes, further=further)


def _load(file: Path) -> Any:
    try:
        return json.loads(tables.read_text(file, content(file)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not JSON: {error}") from None


def _solver_names(preambles: dict[Path, Any]) -> dict[Path, str]:
    for file, preamble in preambles.items():
        if not isinstance(preamble, dict) or not preamble.get("program"):
            raise InputError(f"{file}: the 'preamble' does not name the 'program'")
    names = {file: str(preamble["program"]).strip() for file, preamble in preambles.items()}
    for key in _IDENTITY:
        details = {file: str(preamble.get(key, "")) for file, preamble in preambles.items()}
        variants = Counter(name for name, _ in {(names[file], details[file]) for file in names})
        names = {
            file: f"{name} {details[file]}".strip() if variants[name] > 1 else name for file, name in names.items()
        }
    return names


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _run(file: Path, formula: str, stats: Any) -> dict[str, Any]:
    if not isinstance(stats, dict) or stats.get("status") not in (True, False):
        raise InputError(f"{file}: {formula} needs a 'status' that is true or false")
    timed = _is_number(stats.get("rtime")) and stats["rtime"] >= 0
    if stats["status"] and not timed:
        raise InputError(f"{file}: {formula} is solved, but its 'rtime' is not a number of seconds")
    further = {
        further_name(key): float(value)
        for key, value in stats.items()
        if key not in ("status", "rtime") and _is_number(value)
    }
    status = Status.SOLVED if stats["status"] else ""
    return further | {"formula": formula, "status": status, "wall_s": float(stats["rtime"]) if timed else math.nan}
