import bz2
import gzip
import lzma
import subprocess
import sys

import pytest
import zstandard

from qbf_gallery.formulas import refusal
from qbf_gallery.formulas.reading import FormulaError, NotAFormula, parse, read

TEXT = b"p cnf 2 1\na 1 0\ne 2 0\n1 2 0\n"
CIRCUIT = b"#QCIR-G14\nexists(1)\nforall(2)\noutput(3)\n3 = or(1, 2)\n"
PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]


@pytest.mark.parametrize("pack", [bytes, *PACKERS])
@pytest.mark.parametrize(("text", "format"), [(TEXT, "qdimacs"), (CIRCUIT, "qcir")])
def test_format_and_compression_are_recognised_by_content(tmp_path, pack, text, format):
    path = tmp_path / "formula.qcir.gz"
    path.write_bytes(pack(text))
    reading = read(path)
    assert (reading.format, reading.repairs, reading.for_solvers()) == (format, (), text)


@pytest.mark.parametrize("pack", PACKERS)
def test_compressed_data_that_is_cut_short_is_refused(pack):
    packed = pack(TEXT + b"c nothing depends on this\n" * 20_000)
    with pytest.raises(FormulaError, match="damaged or cut short"):
        parse(packed[:-3], "f")


@pytest.mark.parametrize("pack", PACKERS)
def test_a_decompression_bomb_is_refused(monkeypatch, pack):
    monkeypatch.setattr(refusal, "BYTES_AT_ANY_RATIO", 2**20)
    with pytest.raises(FormulaError, match="decompression bomb"):
        parse(pack(TEXT + b" " * 2**21), "f")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(refusal.MAX_BYTES + 1)
    with pytest.raises(FormulaError, match="huge: larger than the limit of 4 GiB"):
        read(tmp_path / "huge")


@pytest.mark.parametrize("text", [TEXT, CIRCUIT])
def test_the_lines_of_a_prefix_are_limited(monkeypatch, text):
    monkeypatch.setattr(refusal, "MAX_PREFIX_LINES", 1)
    with pytest.raises(FormulaError, match="2 lines in the prefix; the limit is 1"):
        parse(text, "f")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"# Benchmarks\n\nThese were made in 2023.\n", "not a formula"),
        (b"formula,answer\nf,sat\n", "not a formula"),
        (bytes(range(256)), "not a formula"),
    ],
)
def test_other_files_are_not_formulas(data, reason):
    with pytest.raises(NotAFormula, match=reason):
        parse(data, "f")


def test_utf_16_is_refused_by_name():
    with pytest.raises(FormulaError, match="UTF-16"):
        parse(TEXT.decode().encode("utf-16"), "f")


def test_small_files_are_read_without_numba_or_pandas(tmp_path):
    (tmp_path / "a").write_bytes(TEXT)
    (tmp_path / "b").write_bytes(CIRCUIT)
    script = (
        "import sys; from qbf_gallery.cli import main;"
        "print(main(['stats', 'a', 'b']), main(['convert', 'b', 'c.qdimacs']),"
        "{'numba', 'pandas'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.endswith("0 0 set()\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"#QCIR-G14\nforall(1, 2)\ndepend(3, 1)\noutput(4)\n4 = and(1, 3)\n", "line 3: .* DQCIR"),
        (b"aag 3 2 0 1 1\n2\n4\n6\n6 2 4\ni0 1 x\ni1 2 y\n", "QAIGER"),
    ],
)
def test_other_formats_of_the_field_are_refused_by_their_names(text, message):
    with pytest.raises(FormulaError, match=message):
        parse(text, "f")
