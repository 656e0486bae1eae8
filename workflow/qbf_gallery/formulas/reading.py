"""Reading a formula in any format and compression, both recognised by content."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from qbf_gallery.formulas.circuit import Circuit
from qbf_gallery.formulas.cnf import Cnf
from qbf_gallery.formulas.compression import check_size, decompressed
from qbf_gallery.formulas.conversion import converted_in_pieces
from qbf_gallery.formulas.qcir import parse_circuit
from qbf_gallery.formulas.qdimacs import parse_cnf
from qbf_gallery.formulas.refusal import FormulaError, NotAFormula, line_at, naming
from qbf_gallery.formulas.statistics import statistics

__all__ = ["Format", "FormulaError", "NotAFormula", "Reading", "format_of", "parse", "read"]

Format = Literal["qdimacs", "dqdimacs", "qcir"]

_MAX_TITLE_LINES = 5
_QCIR_START = rb"(?:free|exists|forall|output)[ \t]*\(|\w++[ \t]*=[ \t]*(?:and|or|xor|ite|exists|forall)[ \t]*\("
_QCIR = re.compile(rb"[ \t]*+(?:%b)" % _QCIR_START, re.IGNORECASE)
_QDIMACS = re.compile(rb"[ \t]*+p[ \t]+cnf\b", re.IGNORECASE)
_CLAUSE_OR_BLOCK = re.compile(rb"[ \t]*+(?:[ade][ \t]++)?(?:-?[1-9]\d*+[ \t]++)*+0[ \t\r]*+$", re.MULTILINE)
_COMMENTS = re.compile(rb"(?:[ \t\r]*+(?:(?!%b)[c#][^\n]*+)?(?:\n|\Z))*+" % _QCIR_START, re.IGNORECASE)
_AIGER = re.compile(rb"a[ai]g(?: \d+){5}")
_DEPENDENCIES = re.compile(rb"^[ \t]*+depend[ \t]*\(", re.IGNORECASE | re.MULTILINE)
_TITLE = re.compile(rb"[^\0\n]*+\n")
_PLAIN_COMMENTS = re.compile(rb"(?:c(?: [\t -~]*+)?\r?\n)*+")


@dataclass(frozen=True, eq=False)
class Reading:
    formula: Cnf | Circuit
    """Logically equivalent to the file, with all its quantified variables. A CNF has no tautological clause."""
    format: Format
    repairs: tuple[str, ...]
    """How the file bends the standard or would trip a solver."""
    source: bytes
    """The file, decompressed."""
    size: int
    """How many clauses or gates the file has, which repairs can make more or fewer than the formula's."""

    def statistics(self) -> dict[str, int | str | None]:
        """The formula's statistics, with clauses and gates counted as in the file."""
        return statistics(self.formula) | {"gates" if self.format == "qcir" else "clauses": self.size}

    def for_solvers(self) -> bytes:
        """The file itself if it needs no repair, and otherwise its cleansed form."""
        return b"".join(self.pieces_for_solvers())

    def pieces_for_solvers(self) -> Iterable[Any]:
        return converted_in_pieces(self.formula, self.format) if self.repairs else [self.source]


def format_of(formula: Cnf | Circuit) -> Format:
    if isinstance(formula, Circuit):
        return "qcir"
    return "qdimacs" if formula.dependencies is None else "dqdimacs"


def read(path: Path) -> Reading:
    size = path.stat().st_size
    with naming(str(path)):
        check_size(size, size)
    return parse(path.read_bytes(), str(path))


def parse(data: bytes, name: str) -> Reading:
    """The name is for messages, and tells DQDIMACS without `d` lines from QDIMACS."""
    repairs: list[str] = []
    with naming(name):
        source = decompressed(data)
        formula, size = _formula(_plain(source, repairs), repairs, ".dqdimacs" in Path(name.lower()).suffixes)
    return Reading(formula, format_of(formula), tuple(dict.fromkeys(repairs)), source, size)


def _plain(data: bytes, repairs: list[str]) -> bytes:
    """The text without a byte-order mark, and with a line feed in each line end."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise NotAFormula("saved as UTF-16; formulas must be ASCII or UTF-8")
    if data.startswith(codecs.BOM_UTF8):
        repairs.append("byte-order mark")
        data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        repairs.append("carriage returns")
        if b"\n" not in data:
            data = data.replace(b"\r", b"\n")
    if not data.endswith(b"\n"):
        repairs.append("no final newline")
    return data


def _formula(data: bytes, repairs: list[str], named_dqdimacs: bool) -> tuple[Cnf | Circuit, int]:
    if _AIGER.match(data):
        raise NotAFormula("a QAIGER or AIGER file, which cannot be read as a formula; convert it to QCIR or QDIMACS")
    start = 0
    for titles in range(_MAX_TITLE_LINES + 1):
        start = _end(_COMMENTS, data, start)
        if titles:
            repairs.append("text above the header")
        if _QCIR.match(data, start):
            return _circuit(data, start, repairs)
        if _QDIMACS.match(data, start):
            if not titles and not _PLAIN_COMMENTS.fullmatch(data, 0, start):
                repairs.append("irregular comment or blank line")
            if re.search(rb"--[a-z]", data[:start]):  # Bloqqer would obey it
                repairs.append("option in a comment")
            return parse_cnf(data, start, repairs, named_dqdimacs)
        if _CLAUSE_OR_BLOCK.match(data, start):
            raise FormulaError(f"line {line_at(data, start)}: a clause or block with no 'p cnf' header above it")
        start = _end(_TITLE, data, start)
    if data[:5].upper() == b"#QCIR":
        raise FormulaError("no prefix, output or gate follows the QCIR header, so the file may be truncated")
    raise NotAFormula("not a formula: no 'p cnf' header and no QCIR statement" if data else "the file is empty")


def _circuit(data: bytes, start: int, repairs: list[str]) -> tuple[Circuit, int]:
    try:
        return parse_circuit(data, start, repairs)
    except FormulaError:
        if match := _DEPENDENCIES.search(data):
            raise FormulaError(
                f"line {line_at(data, match.start())}: `depend` makes this a DQCIR file, which cannot be read; "
                "convert it to DQDIMACS"
            ) from None
        raise


def _end(pattern: re.Pattern[bytes], data: bytes, start: int) -> int:
    match = pattern.match(data, start)
    return match.end() if match else start
