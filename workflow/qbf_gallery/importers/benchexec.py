"""BenchExec's result files, and the CSV tables that its table-generator makes of them."""

import csv
import io
import itertools
import math
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from qbf_gallery.errors import InputError
from qbf_gallery.importers.imported import Imported, Meanings, content, further_name, title
from qbf_gallery.importers.statuses import parse_checked, parse_status
from qbf_gallery.statuses import Status, Verdict

_ANSWERS = {"sat": "sat", "true": "sat", "unsat": "unsat", "false": "unsat"}
_VERDICTS = {"correct": Verdict.CONFIRMED, "wrong": Verdict.WRONG}
_QUANTITY = re.compile(r"(-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)\s*(|s|B|kB|MB|GB)")
_UNITS = {"": 1, "s": 1, "B": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9}
# What tells two entries of one tool apart, in the order in which it is added to their names.
_IDENTITY = ["version", "definition", "options"]
_OWN_TITLES = {"status", "category", "walltime", "cputime", "memory", "memUsage", "returnvalue", "host"}
_FURTHER = "further "  # starts the names of further columns until they are known to hold numbers
_GENERATED = re.compile(r"tool\t[^\r\n]*[\r\n]+run set\t")


def is_result_file(path: Path) -> bool:
    endings = (".xml", ".xml.bz2", ".xml.gz", ".xml.xz")
    return path.name.lower().endswith(endings) and not path.name.startswith(".") and path.is_file()


def is_generated_table(text: str) -> bool:
    return bool(_GENERATED.match(text))


def read_benchexec(path: Path, results: Sequence[Path], meanings: Meanings) -> Imported:
    frames = [frame for file in results if len(frame := _read_file(file, meanings))]
    if not frames:
        raise InputError(f"{path}: holds no BenchExec results")
    runs = pd.concat(frames, ignore_index=True)
    # BenchExec writes a run both into its block's file and into the file of all blocks.
    runs = runs.drop_duplicates(["tool", "version", "options", "run_options", "date", "formula", "wall_s", "cpu_s"])
    # Options on single runs make entries of their own if a formula is run with several. Otherwise they only suit the
    # tool to each block of tasks.
    entry = [runs["tool"], runs["version"], runs["options"]]
    variants = runs["run_options"].groupby([*entry, runs["formula"]]).transform("nunique")
    rivals = variants.groupby(entry).transform("max") > 1
    runs["options"] = runs["options"].mask(rivals, (runs["options"] + " " + runs["run_options"]).str.strip())
    return _imported(path, runs)


def read_generated_table(path: Path, text: str, meanings: Meanings) -> Imported:
    """Three rows name each column's tool, run set and title. The columns without a tool name the task."""
    lines = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t", quoting=csv.QUOTE_NONE))
    if len(lines) < 3 or not len(lines[0]) == len(lines[1]) == len(lines[2]):
        raise InputError(f"{path}: the three rows of headings that table-generator writes are incomplete")
    tools, run_sets, titles = lines[:3]
    first = next((place for place in range(1, len(tools)) if tools[place]), len(tools))
    blocks: list[list[int]] = []
    for place in range(first, len(tools)):
        same = blocks and (tools[place], run_sets[place]) == (tools[place - 1], run_sets[place - 1])
        if not same or titles[place] == titles[blocks[-1][0]]:
            blocks.append([])
        blocks[-1].append(place)
    tasks = [(number, cells) for number, cells in enumerate(lines[3:], 4) if any(cells)]
    names_suffice = len({cells[0] for _, cells in tasks}) == len(tasks)
    rows = []
    for block, (number, cells) in itertools.product(blocks, tasks):
        values = dict(_measurement(titles[place], cells[place]) for place in block if place < len(cells))
        values.setdefault("walltime", values.get("cputime", ""))
        expected = [cell for cell in cells[1:first] if cell in _ANSWERS]
        name = cells[0] if names_suffice else " ".join(filter(None, cells[:first]))
        try:
            run = _run(name, values, values.keys() - _OWN_TITLES, meanings)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        tool, version = _tool_and_version(tools[block[0]])
        entry = {"tool": tool, "version": version, "definition": run_sets[block[0]], "options": run_sets[block[0]]}
        rows.append(run | entry | {"date": "", "known_answer": _ANSWERS[expected[0]] if expected else ""})
    if not rows:
        raise InputError(f"{path}: holds no runs")
    imported = _imported(path, pd.DataFrame(rows))
    if not any(heading.startswith("walltime") for heading in titles):
        imported.notes.append("The data has no wall-clock times, so CPU times stand in for them.")
    return imported


def _measurement(heading: str, cell: str) -> tuple[str, str]:
    """A cell under a heading such as "memory (MB)", as a result file has it: with the unit behind the value."""
    name, _, unit = heading.removesuffix(")").partition(" (")
    if name not in _OWN_TITLES:
        return heading, cell
    return name, cell + unit if cell[-1:].isdigit() else cell


def _tool_and_version(heading: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.+?) (v?\d.*)", heading)
    return (match[1], match[2]) if match else (heading.strip(), "")


def _imported(path: Path, runs: pd.DataFrame) -> Imported:
    notes = []
    if unfinished := int((runs["status"] == "").sum()):
        notes.append(f"Tasks that BenchExec lists but did not run are left out: {unfinished:,} of them.")
    runs = runs[runs["status"] != ""].sort_values("date", kind="stable", ignore_index=True)
    if runs.empty:
        raise InputError(f"{path}: holds no run that has a status")
    runs["solver"] = _solver_names(runs)
    shared_folder = os.path.commonpath([os.path.dirname(name) for name in runs["formula"].unique()])
    runs["formula"] = runs["formula"].str.removeprefix(f"{shared_folder}/")
    runs["repetition"] = runs.groupby(["formula", "solver"]).cumcount() + 1
    if runs["repetition"].max() > 1:
        notes.append("Runs of one tool with the same version and options on one formula are taken as repetitions.")
    tools = {name: {"version": version} for name, version in runs[["solver", "version"]].drop_duplicates().to_numpy()}
    further = []
    for name in [name for name in runs.columns if name.startswith(_FURTHER)]:
        cells = runs[name].mask(runs[name].isin(["", "-"]))
        numbers = pd.to_numeric(cells.astype(str).str.replace(r"(?<=\d)\s*[sB]$", "", regex=True), errors="coerce")
        if numbers.count() == cells.count() > 0:
            further.append(further_name(name.removeprefix(_FURTHER)))
            runs[further[-1]] = numbers.astype(float)
    return Imported(title(path), runs, notes, tools, further)


def _solver_names(runs: pd.DataFrame) -> pd.Series:
    """The tool's name, and as much more as tells its entries apart. An entry is a tool, a version and options."""
    entry = ["tool", "version", "options"]
    entries = runs.drop_duplicates(entry)[["tool", *_IDENTITY]]
    names = entries["tool"]
    for detail in _IDENTITY:
        differs = entries[detail].groupby(names).transform("nunique") > 1
        names = names.mask(differs, (names + " " + entries[detail]).str.strip())
    return runs[entry].merge(entries.assign(solver=names), on=entry, how="left")["solver"]


def _read_file(path: Path, meanings: Meanings) -> pd.DataFrame:
    rows, models = [], {}
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(content(path))):
            if element.tag == "run":
                values = {column.get("title", ""): column.get("value", "") for column in element}
                shown = {column.get("title", "") for column in element if column.get("hidden") != "true"}
                run = _run(element.get("name", ""), values, shown - _OWN_TITLES, meanings)
                rows.append(run | {"run_options": element.get("options", "")})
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


def _run(name: str, values: Mapping[str, str], further: Collection[str], meanings: Meanings) -> dict[str, Any]:
    written = values.get("status", "")
    word = meanings.words.get(written, written)
    answer = _ANSWERS.get(word.partition("(")[0].strip().lower(), "")
    verdict = _VERDICTS.get(values.get("category", ""), "") if answer else ""
    if answer:
        status = str(Status.SOLVED)
    elif written in meanings.words:
        verdict = parse_checked(word)[0]
        status = Status.SOLVED if verdict else word
    else:
        status = parse_status(word) or (Status.ERROR if word else "")
        if status == Status.SOLVED:  # "done": the tool ended, and gave no answer
            status = Status.UNKNOWN
    wall = _quantity(values.get("walltime"))
    if not name or (status == Status.SOLVED and math.isnan(wall)):
        raise ValueError(f"the run {name!r} lacks its name or its walltime")
    return {
        "formula": re.sub(r"^(\.{0,2}/)+", "", name),
        "status": status,
        "answer": answer,
        "verdict": verdict,
        "cause": written if status == Status.ERROR else "",
        "wall_s": wall,
        "cpu_s": _quantity(values.get("cputime")),
        "memory_mib": _quantity(values.get("memory") or values.get("memUsage")) / 2**20,
        "exit_code": _quantity(values.get("returnvalue")),
        "host": values.get("host"),
        **{_FURTHER + heading: values[heading] for heading in sorted(further)},
    }


def _quantity(text: str | None) -> float:
    """Seconds or bytes."""
    if not text or text == "-":
        return math.nan
    if not (match := _QUANTITY.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is not a measurement")
    return float(match[1]) * _UNITS[match[2]]
