"""The data behind an explorer page. Pages opened from disk may not fetch, so data and logs come as scripts."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from qbf_gallery.analysis import comparison
from qbf_gallery.report.findings import findings
from qbf_gallery.report.model import Explorer
from qbf_gallery.report.tabular import heading

LOGS_PER_FILE = 250
LOG_CHARACTERS = (1500, 8000)  # of each log: the least and the most
ALL_LOG_CHARACTERS = 50_000_000
# Solvers print the path of their input, whose start may name the organiser's account.
_SCRATCH = re.compile(r"""(?<![^\s"'=(:])/[^\s"'=(:]*/qbf-gallery-\w+/""")
_WHO = ("track", "solver", "tool", "order", "certifier")
_OUTCOME = ("status", "answer", "verdict", "failure")
_FILTERS = (*_WHO, "family", *_OUTCOME, "remeasured")
_LISTED = ("formula", *_WHO, "round", *_OUTCOME, "certified")
_LISTED_LAST = ("wall_s", "certify_s", "memory_mib")
_LISTED_IF_VARIED = ("repetition", "time_limit", "memory_limit_mib")
# Other numeric columns are a solver's own statistics, or came with an imported table, and are listed too.
_RECORDED = ("cpu_s", "conversion_s", "preprocess_s", "waited_s", "scratch_mib")
MOST_FURTHER_COLUMNS = 12
_IDENTITY = (*_WHO, "round", "step", "repetition")
MOST_FINDINGS = 50_000  # pairs of solvers, times the columns by which they are compared


def scripts(explorer: Explorer, read_log: Callable[[str], str] | None) -> Iterator[tuple[str, bytes]]:
    """The explorer's files, by name."""
    rows = explorer.rows if read_log else explorer.rows.drop(columns="log", errors="ignore")
    varied = [name for name in _LISTED_IF_VARIED if name in rows and rows[name].nunique() > 1]
    columns = {str(name): _column(str(name), values) for name, values in rows.items()}
    said = [name for name, own in columns.items() if own.get("texts") not in ([], [""])]
    measured = comparison.measures(rows) if explorer.compare else []
    further = [name for name in measured if name not in _RECORDED][:MOST_FURTHER_COLUMNS]
    listed = dict.fromkeys((*_LISTED, *varied, *_LISTED_LAST, *further))
    data = {
        "count": len(rows),
        "columns": [columns[name] for name in said],
        "listed": [name for name in listed if name in said],
        "identity": [name for name in dict.fromkeys((*_IDENTITY, *varied)) if name in said],
        "filterable": _FILTERS,
        "filters": [name for name in _FILTERS if name in said and len(columns[name].get("texts", [])) > 1],
        "logsPerFile": LOGS_PER_FILE,
        "comparison": _comparison(rows, measured, explorer.disqualified) if explorer.compare else None,
    }
    yield "data.js", _call("explore", data)
    if read_log and "log" in said:
        refs = columns["log"]["texts"]
        room = int(np.clip(ALL_LOG_CHARACTERS // len(refs), *LOG_CHARACTERS))
        for number, start in enumerate(range(0, len(refs), LOGS_PER_FILE)):
            logs = [public_log(read_log(ref), room) if ref else "" for ref in refs[start : start + LOGS_PER_FILE]]
            yield f"logs-{number}.js", _call("receiveLogs", number, logs)


def _column(name: str, values: pd.Series) -> dict[str, Any]:
    described = {"name": name, "heading": heading(name)}
    if pd.api.types.is_bool_dtype(values):
        values = values.map({True: "yes", False: "no"})
    if pd.api.types.is_numeric_dtype(values) and values.notna().any():
        return described | {"numbers": _json(values.astype(float), 4)}
    codes, texts = pd.factorize(values.astype(object).fillna("").astype(str), sort=True)
    return described | {"texts": texts.tolist(), "codes": _json(pd.Series(codes))}


def _comparison(runs: pd.DataFrame, columns: list[str], disqualified: list[str]) -> dict[str, Any]:
    offered = [name for name in columns if name in comparison.TIMES or name not in _RECORDED]
    room = min(MOST_FURTHER_COLUMNS, max(1, MOST_FINDINGS // runs["solver"].nunique() ** 2))
    measures = [comparison.Measure.of(runs, name) for name in offered[:room]]
    scores = measures[0].scores
    return {
        "formulas": scores.formulas.tolist(),
        "solvers": scores.solvers.tolist(),
        "solved": [_json(pd.Series(own), 4) for own in np.where(scores.given, measures[0].solved, np.nan).T],
        "measures": [_measure(measure, disqualified) for measure in measures],
        "noiseRatio": comparison.NOISE_RATIO,
    }


def _measure(measure: comparison.Measure, disqualified: list[str]) -> dict[str, Any]:
    tests = comparison.tests_of(measure).to_dict("records")
    return {
        "name": measure.by,
        "heading": heading(measure.by),
        "isTime": measure.is_time,
        "values": [_json(pd.Series(own), 4) for own in measure.values.T],
        "largest": measure.largest,
        "floor": float(f"{measure.floor:.4g}"),
        "noise": measure.noise,
        "changes": measure.changes,
        "findings": [[test["old"], test["new"], findings(test, disqualified)] for test in tests],
    }


def _json(values: pd.Series, digits: int = 0) -> str:
    """An array as JSON text, which is quicker to write and for a browser to parse than a literal."""
    return values.to_json(orient="records", double_precision=digits)


def public_log(log: str, room: int) -> str:
    """A log without scratch folders, and with only its start and end if it has more than `room` characters."""
    return _SCRATCH.sub("", _clip(log, room))


def _clip(log: str, room: int) -> str:
    if len(log) <= room:
        return log
    half = room // 2
    return f"{log[:half]}\n[{len(log) - 2 * half:,} characters left out; `qbf-gallery log` prints them]\n{log[-half:]}"


def _call(function: str, *arguments: Any) -> bytes:
    return f"{function}({json.dumps(arguments, separators=(',', ':'))[1:-1]});\n".encode()
