import bz2
import functools
import gzip
import hashlib
import http.server
import io
import lzma
import tarfile
import threading
import zipfile

import pytest

from qbf_gallery.edition.resolved import resolve
from qbf_gallery.errors import InputError
from qbf_gallery.sets import sources
from qbf_gallery.sets.members import published_members
from qbf_gallery.store.store import Store
from tests.lab import FALSE, HONEST, TRUE, formula

FILES = {
    "a/plain": formula(1).encode(),
    "a/packed.gz": gzip.compress(formula(2).encode()),
    "b b/“packed” é.bz2": bz2.compress(formula(3, False).encode()),
    "b b/deep/packed.txt": lzma.compress(formula(4).encode()),
    "a/tautology.qdimacs": b"c true\n" + TRUE.replace("2 2", "2 3").encode() + b"1 -1 0\n",
    "a/cut.qdimacs": FALSE[:-7].encode(),
    "README": b"Formulas from our lab.\n",
}


def tar_of(files, mode=0o644):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(data), mode
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def folder(lab):
    for name, data in FILES.items():
        lab.write(f"formulas/{name}", data)
    return lab


def test_every_file_is_run_or_set_aside_with_its_reason(folder):
    lab = folder.contest(
        {"s": folder.script("s", 'grep -q "^1 -1" "$1" && exit 3; grep -q "^e 2" "$1" && exit 10; exit 20')}
    )
    rows = {row["formula"]: row for row in lab.run().table("formulas", "all")}
    assert {name: row["sha256"] for name, row in rows.items()} == {
        n: hashlib.sha256(d).hexdigest() for n, d in FILES.items()
    }
    assert {name for name, row in rows.items() if row["set_aside"] == "True"} == {"a/cut.qdimacs"}
    assert "truncated" in rows["a/cut.qdimacs"]["reason"]
    assert "tautolog" in rows["a/tautology.qdimacs"]["repairs"]
    assert rows["b b/deep/packed.txt"]["family"] == "b b"
    assert [row["status"] for row in lab.table()] == ["solved"] * 5


def test_archives_give_the_same_table_as_the_folder(folder):
    folder.write("set.tgz", gzip.compress(tar_of({f"./wrapper/{name}": data for name, data in FILES.items()})))
    folder.write("set.zip", zip_of(FILES))
    folder.edition(sets={"all": {"path": "formulas"}, "tar": {"path": "set.tgz"}, "zip": {"path": "set.zip"}}).run()
    tables = [
        [{**row, "family": row["family"] * ("/" in row["formula"])} for row in folder.table("formulas", name)]
        for name in ("all", "tar", "zip")
    ]
    assert tables[0] == tables[1] == tables[2]


def test_a_member_cannot_escape_and_a_cut_archive_is_refused(lab):
    whole = tar_of({"../out": TRUE.encode(), "/abs": TRUE.encode(), "in": TRUE.encode()})
    lab.write("set.tar", whole)
    lab.edition(sets={"all": {"path": "set.tar"}}).run()
    assert lab.by("formula", "included", "formulas", "all") == {"../out": "False", "/abs": "False", "in": "True"}
    for length in (1024, 1500, 2048, 2600):
        lab.write("set.tar", whole[:length])
        with pytest.raises(InputError, match="cut short"):
            lab.run()


def test_a_set_without_a_usable_formula_is_an_error(lab):
    lab.write("formulas/cut", FALSE[:-7])
    lab.contest({"s": lab.script("s", HONEST)})
    assert "the set 'all' has no usable formula" in lab.command("run", "edition.yaml", status=2)
    assert len(lab.table("formulas", "all")) == 1


def test_unchanged_files_are_not_parsed_again(folder, monkeypatch):
    def read():
        sources.Source(resolve(folder.edition().path), "all", Store(folder.results / "store")).table()

    read()
    folder.write("formulas/a/new", formula("new"))
    parsed, parse = [], sources.parse
    monkeypatch.setattr(sources, "parse", lambda data, name: parsed.append(name) or parse(data, name))
    read()
    assert [name for name in parsed if name != "README"] == ["a/new"]


def test_an_archive_at_an_address_is_checked_and_cached(lab, monkeypatch):
    monkeypatch.setattr(sources, "cache_folder", lambda: lab.folder / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    data = lab.write("served/set.zip", zip_of(FILES)).read_bytes()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=lab.folder / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/set.zip"
        with pytest.raises(InputError, match="does not have the SHA-256"):
            lab.edition(sets={"all": {"url": url, "sha256": "0" * 64}}).run()
        lab.edition(sets={"all": {"url": url, "sha256": hashlib.sha256(data).hexdigest()}}).run()
        server.shutdown()
    assert len(lab.run().table("formulas", "all")) == len(FILES)


def test_an_exported_set_reads_back_with_its_answers_and_credits(folder):
    folder.write("answers.csv", "Known answers\n\nFormula;Result\r\nplain;TRUE\r\n")
    source = {"path": "formulas", "answers": "answers.csv", "author": "Lab", "families": {"a": {"licence": "CC0"}}}
    folder.edition(sets={"all": source, "mixed": {"from": "all", "scramble": True}}).run()
    assert ("a/plain", FILES["a/plain"], "sat") in published_members(folder.results / "sets" / "all")
    for name in ("all", "mixed"):
        folder.command("export", "edition.yaml", "--set", name, "-o", f"{name}.tar.gz")
    with tarfile.open(folder.folder / "all.tar.gz") as tar:
        assert tar.extractfile("a/tautology.qdimacs").read() == FILES["a/tautology.qdimacs"]
        assert b"sat,label,Lab,CC0" in tar.extractfile("formulas.csv").read()
    with tarfile.open(folder.folder / "mixed.tar.gz") as tar:
        assert tar.extractfile("a/packed").read().startswith(b"p cnf 2 2\n")
