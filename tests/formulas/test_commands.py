import csv
import gzip
import lzma

import pytest

from qbf_gallery.cli import main

QDIMACS = b"p cnf 3 2\na 1 0\ne 2 3 0\n1 2 0\n-1 3 0\n"
QCIR = b"#QCIR-G14\nforall(x)\nexists(y)\noutput(g)\ng = or(x, y)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_stats_goes_on_past_a_bad_file(tmp_path, capsys):
    files = {'=Zoë, "a".txt': gzip.compress(QDIMACS), "cut": QDIMACS[:-7], "circuit": QCIR}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert main(["stats", "missing", ".", *files]) == 2
    output, errors = capsys.readouterr()
    header, first, second = csv.reader(output.splitlines())
    assert ",".join(header[:9]) == "file,format,variables,clauses,gates,blocks,universals,existentials,repairs"
    assert first == ['\'=Zoë, "a".txt', "qdimacs", "3", "2", "", "2", "1", "2", "", "1", "ae", "4"]
    assert second[:8] == ["circuit", "qcir", "2", "", "1", "2", "1", "1"]
    assert second[8] == "no final newline; name that is not a positive number"
    assert [line.split(": ")[1] for line in errors.splitlines()] == ["missing", ".", "cut"]


def test_stats_counts_the_clauses_and_gates_of_the_file(tmp_path, capsys):
    (tmp_path / "a").write_bytes(QDIMACS.replace(b"1 2 0", b"2 -2 0"))
    (tmp_path / "b").write_bytes(QCIR.replace(b"= or", b"= xor"))
    assert main(["stats", "a", "b"]) == 0
    rows = csv.DictReader(capsys.readouterr().out.splitlines())
    assert [(row["clauses"], row["gates"]) for row in rows] == [("2", ""), ("", "1")]


def test_convert_goes_by_the_extension(tmp_path):
    (tmp_path / "in").write_bytes(QCIR)
    assert main(["convert", "in", "new/OUT.QDIMACS.XZ"]) == 0
    text = lzma.decompress((tmp_path / "new/OUT.QDIMACS.XZ").read_bytes())
    assert text == b"p cnf 3 4\na 1 0\ne 2 3 0\n3 0\n3 -1 0\n3 -2 0\n-3 1 2 0\n"


def test_convert_cleanses_in_place(tmp_path, capsys):
    (tmp_path / "f.qdimacs").write_bytes(QDIMACS.replace(b"\n", b"\r\n"))
    assert main(["convert", "f.qdimacs", "f.qdimacs"]) == 0
    assert (tmp_path / "f.qdimacs").read_bytes() == QDIMACS
    assert capsys.readouterr().err == "f.qdimacs: repaired: carriage returns\n"


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        (QDIMACS, "out.txt", "out.txt: the name must end in"),
        (QDIMACS[:-3], "out.qcir", "in: line 5"),
        (b"p cnf 4 1\na 1 2 0\nd 3 1 0\nd 4 2 0\n1 2 3 4 0\n", "out.qdimacs", "in: not a QBF"),
    ],
)
def test_convert_writes_nothing_for_bad_input(tmp_path, capsys, text, target, message):
    (tmp_path / "in").write_bytes(text)
    assert main(["convert", "in", target]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
