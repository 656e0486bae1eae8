"""Sets as they are submitted: lists of paths, folders of archives, and exports."""

import gzip
import tarfile

import pytest

from qbf_gallery.analysis.sets import set_statistics
from qbf_gallery.edition.resolved import resolve
from qbf_gallery.errors import InputError
from qbf_gallery.files import write_bytes
from qbf_gallery.sets.exporting import export
from qbf_gallery.sets.layout import documents
from qbf_gallery.sets.members import included, table_bytes
from qbf_gallery.sets.sources import Source
from qbf_gallery.store.store import Store
from qbf_gallery.tables import read_csv
from tests.lab import formula
from tests.sets.test_sources import tar_of, zip_of


def files(*names):
    return {name: formula(name).encode() for name in names}


def read(lab, **definition):
    lab.edition(sets={"all": definition})
    table = Source(resolve(lab.path), "all", Store(lab.results / "store")).table()
    write_bytes(lab.results / "sets/all/formulas.csv", table_bytes(table))
    return table


def families(table):
    return {row.name: row.family for row in included(table)}


def test_a_folder_of_archives(lab):
    litter = {"__MACOSX/._x": b"\0\5", "._y": b"\0\5", ".DS_Store": b"\0"}
    lab.write("in/ada.zip", zip_of(files("x", "y") | litter | {"LICENSE": b"CC0", "ReadMe.txt": b"Ours."}))
    lab.write("in/bob.tar.gz", gzip.compress(tar_of(files("v1/EQ/x", "v1/benchmarks/x") | {"v1/COPYING": b"GPL"})))
    lab.write("in/cy.tar", tar_of(files("benchmarks/x") | {"benchmarks/notice-1.qdimacs": b"p cnf"}))
    lab.write("in/old/more.zip", zip_of(files("z")))
    lab.write("in/old/readme-like", formula("a formula, whatever its name"))
    table = read(lab, path="in")
    assert families(table) == {
        "ada/x": "ada",
        "ada/y": "ada",
        "EQ/x": "EQ",
        "bob/benchmarks/x": "bob",
        "cy/benchmarks/x": "cy",
        "old/more/z": "old",
        "old/readme-like": "old",
    }
    assert [row.name for row in documents(table)] == ["ada/LICENSE", "ada/ReadMe.txt", "bob/COPYING"]
    assert [row.name for row in table if row.set_aside] == ["cy/benchmarks/notice-1.qdimacs"]
    assert set_statistics(read_csv(lab.results / "sets/all/formulas.csv"))["submitted"].iloc[-1] == 8

    lab.write("in/cy.tar", tar_of(files("x"))[:1024])
    with pytest.raises(InputError, match=r"cy\.tar.*cut short"):
        read(lab, path="in")


def test_a_list_of_paths_loses_no_formula(lab):
    for name, text in {"old/EQ/x": "1", "old/EQ/same": "2", "new/EQ/x": "3", "new/EQ/same": "2", "CR/x": "4"}.items():
        lab.write(name, formula(text))
    lab.write("one.qdimacs", formula("5"))
    assert families(read(lab, path=["old", "new", "CR", "one.qdimacs"])) == {
        "EQ/x": "EQ",
        "new/EQ/x": "EQ",
        "EQ/same": "EQ",
        "CR/x": "CR",
        "one.qdimacs": "all",
    }


@pytest.mark.parametrize("source", ["files", "generator"])
def test_an_export_reads_back_as_the_same_set(lab, source):
    if source == "files":
        lab.write("in.zip", zip_of(files("=x", "a/deep/y", "a/007") | {"README": b"Ours.", "a/LICENCE": b"CC0"}))
        lab.write("answers.csv", "formula,answer\na/007,sat\n")
        credits = {"author": "Lab, A.", "families": {"a": {"licence": "CC0", "author": "Ada"}}}
        table = read(lab, path="in.zip", answers="answers.csv", **credits)
    else:
        table = read(lab, generate=["modal"], sizes="4,8", parameters={"d": 1})
    export(lab.results, "all", ["all"], lab.folder / "out.tar.gz")
    with tarfile.open(lab.folder / "out.tar.gz") as tar:
        tar.extractall(lab.folder / "out", filter="data")

    def facts(rows):
        keys = ("name", "sha256", "input", "answer", "author", "licence", "family", "columns")
        return [[getattr(row, key) for key in keys] for row in included(rows)], [row.name for row in documents(rows)]

    for path in ("out.tar.gz", "out"):
        assert facts(read(lab, path=path)) == facts(table)
