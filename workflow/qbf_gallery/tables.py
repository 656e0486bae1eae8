"""CSV tables: writing ours, reading them back typed, and reading tables as users save them."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qbf_gallery import files
from qbf_gallery.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Columns of our own tables that are text even where every cell looks like a number or a truth value.
TEXT_COLUMNS = frozenset(
    {
        "formula",
        "family",
        "solver",
        "base",
        "tool",
        "preprocessor",
        "order",
        "samples",
        "name",
        "file",
        "path",
        "format",
    }
    | {"set", "track", "sha256", "key", "identity", "version", "command", "log", "cpu_model", "host", "repairs"}
    | {"status", "answer", "known_answer", "verdict", "evidence", "outcome", "reason", "note", "source", "original"}
    | {"rests_on", "rank_by"}
)
HEADER_SEARCH_ROWS = 50

# Leading apostrophes are matched too, so that escaping can be undone.
_SPREADSHEET_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_GROUPING = "[ '’\u00a0\u202f]"
_NUMBER = {
    point: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?:(?:[{group}]|{_GROUPING})\d{{3}})+|\d*)(?:[{point}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for point, group in (".,", ",.")
}
_THOUSANDS = re.compile(r"^[-+]?[1-9]\d{0,2}\.\d{3}(?:\.|$)")
_NO_VALUE = frozenset({"", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"})


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    return "'" + text if _SPREADSHEET_FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text[:1] == "'" and _SPREADSHEET_FORMULA.match(text) else text


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return escape_cell(value)
    if isinstance(value, float):
        return "" if math.isnan(value) else float.__repr__(value).removesuffix(".0")
    return "" if value is None else str(value)


def rows_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    """Rows of plain values, the header first, as CSV."""
    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    quoted = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)  # `plain` leaves a carriage return bare
    for row in rows:
        cells = list(map(_cell, row))
        (quoted if "\r" in "".join(cells) else plain).writerow(cells)
    return text.getvalue().encode(errors="surrogateescape")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """The frame without its index: floats unrounded, whole numbers without a fraction, missing values empty."""
    columns = (column.to_numpy(dtype=object, na_value=math.nan) for _, column in frame.items())
    return rows_bytes(itertools.chain([frame.columns], zip(*columns, strict=True)))


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    files.write_bytes(path, csv_bytes(frame))


def read_csv(path: Path, text: Iterable[str] = ()) -> pd.DataFrame:
    """Read a file that `write_csv` wrote. `text` names further columns that must stay text."""
    import pandas as pd

    try:
        frame = pd.read_csv(
            path,
            dtype=dict.fromkeys(TEXT_COLUMNS.union(text), str),
            keep_default_na=False,
            na_values=[""],
            encoding_errors="surrogateescape",
            low_memory=False,
        )
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except pd.errors.ParserError as error:
        raise InputError(f"{path}: {str(error).strip()}") from None
    for name, column in frame.items():
        if pd.api.types.infer_dtype(column) == "boolean":
            frame[name] = column.astype("boolean" if column.hasnans else bool)
        elif not pd.api.types.is_numeric_dtype(column):
            frame[name] = pd.Series(map(unescape_cell, column.fillna("").tolist()), dtype=str)
    return frame.rename(columns=unescape_cell)


class HeaderError(InputError):
    """No row of a table has the needed headings."""


@dataclass(frozen=True)
class Table:
    """The wanted columns of a user's table, as trimmed text under our names."""

    path: Path
    columns: dict[str, list[str]]
    headings: dict[str, str]  # our name -> the heading as written
    lines: list[int]  # where each row starts
    delimiter: str
    others: tuple[str, ...] = ()  # the names in `columns` of those that were not asked for

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")

    def numbers(self, name: str, cells: Sequence[str] | None = None) -> list[float]:
        """A column (or `cells` in its place) as numbers, NaN where there is none. One decimal mark holds throughout."""
        cells = self.columns[name] if cells is None else cells
        distinct = [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
        pointed = [cell for cell in distinct if "." in cell]
        grouped = bool(pointed) and all(map(_THOUSANDS.match, pointed))
        marks = ".," if grouped or any("," in cell for cell in distinct) else "."
        readings = {mark: {cell: _number(cell, mark) for cell in distinct} for mark in marks}
        whole = [mark for mark in marks if None not in readings[mark].values()]
        if not whole:
            closest = min(readings.values(), key=lambda reading: list(reading.values()).count(None))
            cell = next(cell for cell, value in closest.items() if value is None)
            cause = "is not a number"
            if any(reading[cell] is not None for reading in readings.values()):
                cause = "has another decimal mark than the rest of the column"
            raise self.error(cells.index(cell), f"{self.headings[name]} {cell!r} {cause}")
        mark = whole[0]
        if len(whole) == 2:
            cell = next(cell for cell in distinct if readings["."][cell] != readings[","][cell])
            if not (mark := self._decimal_mark(cell)):
                raise self.error(
                    cells.index(cell),
                    f"{self.headings[name]} {cell!r} may hold a decimal {'comma' if ',' in cell else 'point'} or a "
                    "thousands separator; write decimal points and no thousands separators, in a file separated by "
                    "commas",
                )
        values: dict[str, Any] = readings[mark]
        return [values.get(cell, math.nan) for cell in cells]

    def _decimal_mark(self, cell: str) -> str:
        """The mark by which to read a cell such as "1.800", or "" if the rest of the table does not tell."""
        marks, has_commas = set(), False
        for name in self.columns.keys() - TEXT_COLUMNS:
            for other in set(self.columns[name]):
                figures = other.lstrip(">= ").rstrip(" cdemnos")  # without a unit such as "secs"
                fitting = [mark for mark in ".," if _number(figures, mark) is not None]
                has_commas |= bool(fitting) and "," in figures
                if len(fitting) == 1:
                    marks.add(fitting[0])
        if len(marks) == 1:
            return marks.pop()
        # Spreadsheets separate by semicolons exactly where the comma is the decimal mark.
        if self.delimiter == ";":
            return "," if has_commas and not marks else ""
        return "" if "," in cell or has_commas else "."


def is_blank(cell: str) -> bool:
    """Whether a cell says that there is no value."""
    return cell.lower() in _NO_VALUE


def _number(cell: str, point: str) -> float | None:
    if not _NUMBER[point].fullmatch(cell):
        return None
    try:
        value = float(re.sub(rf"[^\d{point}eE+-]", "", cell).replace(point, "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def heading_key(heading: str) -> str:
    """What is left of a heading when case, spaces and punctuation do not count."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def read_text(path: Path, content: bytes | None = None) -> str:
    """`content` stands for the file's own, if that is compressed."""
    try:
        return (path.read_bytes() if content is None else content).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f'{path}, line {line}: not UTF-8 text; save the file as "CSV UTF-8"') from None


def read_table(
    path: Path,
    wanted: Mapping[str, Sequence[str]],
    required: Sequence[Sequence[str]],
    *,
    text: str | None = None,
    delimiters: str = ",;\t|",
    others: bool = False,
) -> Table:
    """Read a table as users save it.

    `wanted` maps our name of each column to the headings that may stand for it, best first. The header is the first
    row that has, of each group in `required`, at least one column. With `others`, all other columns that have a
    heading are kept too. `text` is the file's, if that has been read already.
    """
    text = read_text(path) if text is None else text
    delimiter, header_row, header, places = _find_header(path, text, wanted, required, delimiters)
    further = {f"column {i + 1}": i for i, cell in enumerate(header) if others and cell and i not in places.values()}
    places |= further
    headings = {name: unescape_cell(header[place]) for name, place in places.items()}
    table = Table(path, {name: [] for name in places}, headings, [], delimiter, tuple(further))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for _ in range(header_row + 1):
        next(reader)
    line = reader.line_num
    targets = [(table.columns[name].append, place) for name, place in places.items()]
    seen: dict[str, str] = {}  # equal cells share one string
    try:
        for cells in reader:
            start, line = line + 1, reader.line_num
            row = [cell.strip() for cell in cells]
            if not any(row) or row == header or (row[0].startswith("#") and not any(row[1:])):
                continue
            if line > start and len(row) < len(header):
                raise InputError(f"{path}, line {start}: a quotation mark is not closed")
            if any(row[len(header) :]):
                raise InputError(
                    f"{path}, line {start}: {len(row)} cells under {len(header)} headings; "
                    f"quote cells that contain {delimiter!r}"
                )
            row += [""] * (len(header) - len(row))
            table.lines.append(start)
            for append, place in targets:
                append(seen.setdefault(row[place], unescape_cell(row[place])))
    except csv.Error as error:
        raise InputError(f"{path}, line {line + 1}: {error}; is a quotation mark not closed?") from None
    return table


def _find_header(
    path: Path, text: str, wanted: Mapping[str, Sequence[str]], required: Sequence[Sequence[str]], delimiters: str
) -> tuple[str, int, list[str], dict[str, int]]:
    """The delimiter, the header's row number and cells, and the place of each wanted column."""
    spellings = {name: [heading_key(heading) for heading in headings] for name, headings in wanted.items()}
    lacking, closest, closest_line = list(required), list[str](), 0
    for delimiter in delimiters:
        reader = csv.reader(io.StringIO(text[:1_000_000], newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(row, reader.line_num) for row in itertools.islice(reader, HEADER_SEARCH_ROWS)]
        except csv.Error:
            continue
        for number, (row, line) in enumerate(rows):
            keys = [heading_key(cell) for cell in row]
            found = {name: key for name, known in spellings.items() for key in reversed(known) if key in keys}
            missing = [group for group in required if not any(name in found for name in group)]
            if not missing:
                for key in found.values():
                    if keys.count(key) > 1:
                        raise InputError(f"{path}, line {line}: two columns are headed {row[keys.index(key)]!r}")
                places = {name: keys.index(key) for name, key in found.items()}
                return delimiter, number, [cell.strip() for cell in row], places
            if len(missing) < len(lacking) or (not closest and len(row) > 1):
                lacking, closest, closest_line = missing, row, line
    needs = "; ".join(" or ".join(heading for name in group for heading in wanted[name][:2]) for group in lacking)
    message = f"{path}: no header in the first {HEADER_SEARCH_ROWS} rows has the needed columns: {needs}"
    if closest:
        cells = [repr(cell.strip()[:40]) for cell in closest[:20]]
        message += f". Line {closest_line} has {', '.join(cells)}{', ...' if len(closest) > 20 else ''}"
    raise HeaderError(message)
