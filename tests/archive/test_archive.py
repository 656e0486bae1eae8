import getpass
import hashlib
import io
import json
import os
import shutil
import tarfile

import bagit
import pytest
import zstandard

from qbf_gallery import tarballs
from qbf_gallery.locations import ROOT
from tests.lab import FALSE, HONEST, TRUE, Lab

SECRET = "s3cr3t-t0ken"


def small_edition(lab):
    """With a certificate, a wrong answer, a preprocessed set, a wrapper with its binary, and a solver that blabs."""
    lab.formulas()
    lab.script("entry/bin/core", f"sleep 0.06; {HONEST}")
    tools = {
        "wrapped": lab.script("entry/run.sh", f'cd {lab.folder} 2>&-; exec {lab.folder}/entry/bin/core "$1"'),
        "chatty": lab.script("chatty", f'env; id -un; uname -n; echo "$0"; {HONEST}', variables={"KEY": SECRET}),
        "liar": lab.script("liar", "exit 10"),
        "pre": lab.script(
            "pre", 'grep -q "^c true 0" "$1" && exit 10; (echo c pre; cat "$1") > "$2"', role="preprocessor"
        ),
    }
    sets = {"all": {"path": str(lab.folder / "formulas")}}
    sets["left"] = {"from": "all", "preprocess": {"tools": {"A": "pre"}, "order": "A"}}
    tracks = {"main": {"set": "all", "solvers": ["wrapped", "chatty", "liar"]}}
    tracks["after"] = {"set": "left", "solvers": ["wrapped"]}
    return lab.edition(tools=tools, sets=sets, tracks=tracks, disputes={"time": 60}).run(report=True)


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    lab = small_edition(Lab(tmp_path_factory.mktemp("organiser")))
    lab.command("archive", "edition.yaml", "-o", "a.tar.zst", env=lab.environment(TOKEN=SECRET))
    return lab


def tampered(source, lab, change):
    """The archive with a change, and with checksums that fit it."""
    tarballs.unpack(source, lab.folder / "bag")
    (top,) = (lab.folder / "bag").iterdir()
    change(top / "data")
    bagit.Bag(str(top)).save(manifests=True)
    return shutil.make_archive(lab.folder / "tampered", "gztar", lab.folder / "bag")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_packing_twice_gives_the_same_bytes_and_they_verify(packed):
    for suffix in ("zst", "gz"):
        packed.command("archive", "edition.yaml", "-o", f"b.tar.{suffix}")
    packed.command("archive", "edition.yaml", "-o", "c.tar.gz")
    same = [(packed.folder / name).read_bytes() for name in ("a.tar.zst", "b.tar.zst", "b.tar.gz", "c.tar.gz")]
    assert (same[0], same[2]) == (same[1], same[3])
    printed = packed.command("verify", "b.tar.gz", env={"PATH": "/nowhere", "HOME": os.environ["HOME"]})
    assert "the report's tables" in printed
    assert "NOT checked" not in printed
    assert " 0 of 0 certificates" not in printed


def test_nothing_about_the_organiser_is_in_it(packed, tmp_path):
    tarballs.unpack(packed.folder / "a.tar.zst", tmp_path)
    private = [
        SECRET,
        str(packed.folder),
        os.environ["HOME"] + "/",
        f"\n{getpass.getuser()}\n",
        f"\n{os.uname().nodename}\n",
    ]
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        assert not [text for text in private if text.encode() in path.read_bytes()], path


def swap_certificate(data):
    store = data / "results" / "store"
    for journal in (path for path in store.glob("runs/*.jsonl") if '"attempts"' in path.read_text()):
        records = [json.loads(line) for line in journal.read_text().splitlines()]
        fake = b"aag 0 0 0 1 0\n1\no0 1\n"
        (store / "objects" / f"{hashlib.sha256(fake).hexdigest()}.zst").write_bytes(zstandard.compress(fake))
        for record in records:
            del record["crc"]  # A forger can write lines of format 1, which have none.
            record["made"]["attempts"][0]["certificate"] = hashlib.sha256(fake).hexdigest()
        journal.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda d: edit(d / "results/tracks/main/ranking.csv", "wrapped,4", "wrapped,3"),
            "tracks/main/ranking.csv, line",
        ),
        (lambda d: edit(d / "results/tracks/main/runs.csv", ",wrong,", ",confirmed,"), "tracks/main/runs.csv, line"),
        (lambda d: edit(d / "results/report/track-main.html", ">chatty<", ">winner<"), "report/track-main.html, line"),
        (lambda d: next(d.glob("results/store/runs/*solve*.jsonl")).unlink(), "are incomplete"),
        (lambda d: min(d.glob("results/store/objects/*")).write_bytes(zstandard.compress(b"x")), "with that hash"),
        (swap_certificate, "does not prove"),
        (lambda d: edit(d / "archive.json", '"withheld": []', '"withheld": ["00"]'), "withholds other files"),
        (lambda d: edit(min(d.glob("results/discrepancies/*/README.txt")), "wrong", "right"), "README.txt, line"),
        (lambda d: (d / "results/report/final.html").write_text("liar wins"), "final.html does not come from"),
        (lambda d: min(d.glob("tools/*/files/liar")).write_text("exit 20"), "not the file that was measured"),
    ],
)
def test_an_edit_fails_even_with_its_checksums_fixed(packed, lab, change, message):
    assert message in lab.command("verify", tampered(packed.folder / "a.tar.zst", lab, change), status=1)


def test_a_report_that_names_other_code_as_its_writer_does_not_verify(packed, lab):
    def change(data):
        (data / "results/report/index.html").write_text("liar wins")
        (data / "pipeline/workflow/qbf_gallery/analysis/__init__.py").write_text("")

    assert "verifies" not in lab.command("verify", tampered(packed.folder / "a.tar.zst", lab, change), status=3)


def test_what_an_organiser_keeps_in_the_checkout_stays_out(packed, tmp_path):
    tarballs.unpack(packed.folder / "a.tar.zst", tmp_path)
    source = tmp_path / "test" / "data" / "pipeline"
    assert not (source / "config").exists()
    assert "slurm_account" not in (source / "workflow/profiles/slurm/config.yaml").read_text()
    assert {path.name for path in source.glob("envs/*")} == {path.name for path in ROOT.glob("envs/*")}


def test_a_flipped_byte_fails(packed, lab):
    packed_bytes = (packed.folder / "a.tar.zst").read_bytes()
    plain = zstandard.ZstdDecompressor().decompressobj().decompress(packed_bytes)
    place = plain.index(b"formula,family,solver")
    for data, at in ((packed_bytes, 0), (packed_bytes, len(packed_bytes) // 2), (packed_bytes, -1), (plain, place)):
        flipped = bytearray(data)
        flipped[at] ^= 0xFF  # A single bit of compressed data may be one that decoding never uses.
        lab.command("verify", lab.write("flipped.tar.zst", bytes(flipped)), status=1)


@pytest.mark.parametrize(
    ("name", "kind"), [("../out", tarfile.REGTYPE), ("/tmp/x", tarfile.REGTYPE), ("l", tarfile.SYMTYPE)]
)
def test_a_member_that_leads_outside_is_refused(lab, name, kind):
    with tarfile.open(lab.folder / "bad.tar.gz", "w:gz") as tar:
        info = tarfile.TarInfo(name)
        info.type, info.linkname = kind, ".."
        tar.addfile(info, io.BytesIO())
    assert "outside its folder" in lab.command("verify", "bad.tar.gz", status=1)


def test_a_newer_format_is_refused_by_name(packed, lab):
    newer = tampered(packed.folder / "a.tar.zst", lab, lambda d: edit(d / "archive.json", '"format": 2', '"format": 7'))
    assert "archive format 7" in lab.command("verify", newer, status=2)


def test_an_unfinished_edition_is_refused_and_leaves_no_file(lab):
    lab.formulas()
    lab.contest({"s": lab.script("s", HONEST)}).run()
    assert "report" in lab.command("archive", "edition.yaml", "-o", "out/a.tar.gz", status=1)
    lab.run(report=True)
    lab.command("archive", "edition.yaml", "-o", "out/a.tar.gz", before=["prlimit", "--fsize=200000"], status=1)
    lab.write("formulas/new", TRUE)
    assert "unfinished" in lab.command("archive", "edition.yaml", "-o", "out/a.tar.gz", status=1)
    assert not list(lab.folder.glob("out/*")) + list(lab.folder.glob("out/.*"))


def test_reproduce_on_a_sample_with_the_withheld_variable(packed, lab):
    archive = packed.folder / "a.tar.zst"
    assert "needs the variable KEY" in lab.command("reproduce", archive, status=2)
    printed = lab.command("reproduce", archive, "--sample", "2", env=lab.environment(KEY="mine"))
    assert "Track main: of 6 runs, 0 gave another answer and 0 another status" in printed
    assert "Track after: of 2 runs, 0 gave another answer" in printed


def test_what_is_not_redistributable_is_withheld_and_can_be_supplied(lab):
    lab.write("formulas/private", "c true trade secret\n" + TRUE)
    lab.write("formulas/other", "c false trade secret\n" + FALSE)
    tool = lab.script("own/s", f"# trade secret\n{HONEST}", redistributable=False)
    sets = {"all": {"path": "formulas", "redistributable": False}}
    lab.edition(sets=sets, disputes={"time": 60}).contest(
        {"s": tool, "liar": lab.script("liar", 'test -x "$(dirname "$0")/own/s"; exit 10')}
    )
    lab.run(report=True).command("archive", "edition.yaml", "-o", "a.tar.gz")
    tarballs.unpack(lab.folder / "a.tar.gz", lab.folder / "bag")
    assert not list(lab.folder.glob("bag/*/data/results/store/objects/*"))
    assert not any(b"trade secret" in path.read_bytes() for path in lab.folder.glob("bag/**/*") if path.is_file())
    assert "NOT checked" in lab.command("verify", "a.tar.gz")
    assert "withholds 2 formulas" in lab.command("reproduce", "a.tar.gz", status=2)
    assert "withholds s of s" in lab.command("reproduce", "a.tar.gz", "--supply", "formulas", status=2)
    printed = lab.command("reproduce", "a.tar.gz", "--supply", "formulas", "--supply", "own")
    assert "of 4 runs, 0 gave another answer" in printed


def test_on_other_hardware_a_newcomer_gets_an_estimate_and_no_rank(packed, lab):
    archive = packed.folder / "a.tar.zst"
    before = archive.read_bytes()
    words = ["--solver", "new", "--command", lab.script("new", HONEST)["command"], "--track", "main", "--calibrate"]
    printed = lab.command("extend", archive, *words, "--name", "test", env=lab.environment(KEY="mine"))
    assert "ESTIMATE for new in main: place " in printed
    assert (lab.ranking()["new"], lab.ranking("solved")["new"]) == ("", "4")
    assert "ESTIMATE" in (lab.results / "report" / "index.html").read_text()
    assert [row for row in lab.table() if row["solver"] != "new"] == packed.table()
    lab.command("archive", "results/test/resolved.json", "-o", "child.tar.gz")
    lab.command("verify", "child.tar.gz")
    with tarfile.open(lab.folder / "child.tar.gz") as tar:
        assert (
            json.load(tar.extractfile("test/data/archive.json"))["parent"]["sha256"]
            == hashlib.sha256(before).hexdigest()
        )
    assert archive.read_bytes() == before


def test_format_1_opens_whole(lab):
    fixture = ROOT / "tests" / "archive" / "format-1.tar.zst"
    assert "Validated again: 4 of 4 certificates" in lab.command("verify", fixture, "--without-report")
    lab.command(
        "extend",
        fixture,
        "--solver",
        "new",
        "--command",
        lab.script("new", HONEST)["command"],
        "--name",
        "test",
        env=lab.environment(KEY="mine"),
    )
    assert lab.ranking("solved") == {"wrapped": "4", "chatty": "4", "new": "4", "liar": "2", "VBS": "4"}
