"""One edition through the organisers' decisions, to its report, its archive and an author's own results."""

import tarfile

import bagit
import pytest
import yaml

from qbf_gallery.archive.describing import citation
from qbf_gallery.archive.opening import opened
from qbf_gallery.archive.reviving import Revival
from qbf_gallery.edition.loading import load
from qbf_gallery.edition.resolved import resolve
from qbf_gallery.errors import InputError
from qbf_gallery.tarballs import unpack
from tests.lab import HONEST, Lab, formula

RULINGS = [
    {"formula": "family0/f0.qdimacs", "void": True, "reason": "it was sent by mistake"},
    {"solver": "cheat", "disqualify": True, "reason": "it looks up file names"},
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("decisions"))
    lab.formulas(true=3, false=3)
    lab.write("formulas/LICENCE", "CC0")
    lab.write("intro.md", "\ufeff# Welcome\r\n\r\nOur *own* words <script>alert(1)</script>\r\n")
    tools = {
        "ada": lab.script("a/s", f'echo ada-says; grep -q "^c false 5" "$1" && exit 3; {HONEST}', author="Ada and Bob"),
        "rival": lab.script("r/s", f"echo rival-says; {HONEST}", author=["Cy"]),
        "cheat": lab.script("c/s", 'grep -q "^c" "$1" && exit 10; exit 0'),
        "quitter": lab.script("q/secret-name", 'echo quitter-says; grep -q "^c" "$1" && exit 20; exit 0', author="Di"),
    }
    sets = {"all": {"path": "formulas"}, "chosen": {"from": "all", "select": {"count": 6, "solvers": "rival"}}}
    track = {"set": "chosen", "solvers": list(tools), "intro": "The **main** track."}
    words = {"title": "Our Gallery", "intro": "intro.md"}
    lab.edition(tools=tools, sets=sets, tracks={"main": track}, report=words, citation={"doi": "doi:10.5281/z.1"}).run()
    lab.before = lab.table()

    for number in range(2):
        lab.write(f"formulas/late/l{number}.qdimacs", formula(f"late {number}"))
    tools["quitter"]["withdrawn"] = "at its author's wish"
    (lab.folder / "q/secret-name").unlink()
    lab.edition(tools=tools, rulings=RULINGS)
    appeal = ["--track", "main", "--solver", "ada", "--formula", "f1", "--reason", "an appeal"]
    lab.printed = lab.command("rerun", "edition.yaml", *appeal)
    return lab


def test_decisions_shape_the_ranking_and_are_listed(lab):
    assert {row["verdict"] for row in lab.before if row["solver"] == "rival"} == {"disputed"}
    assert lab.ranking("solved") == {"rival": "7", "ada": "6", "cheat": "4", "VBS": "7"}
    assert lab.ranking() == {"rival": "1", "ada": "2", "cheat": "", "VBS": ""}
    assert [(found["decision"], found["subject"], found["reason"]) for found in lab.summary()["decisions"]] == [
        ("withdrawn", "quitter", "at its author's wish"),
        ("disqualified", "cheat", "it looks up file names"),
        ("void", "family0/f0.qdimacs", "it was sent by mistake"),
        ("topped up", "set chosen", "6 of its 6 formulas stayed, and 2 joined"),
        ("measured again", "ada on family1/f1.qdimacs", "an appeal"),
    ]
    assert lab.by("formula", "reason", "formulas", "chosen")["family0/f0.qdimacs"] == "void: it was sent by mistake"
    assert "quitter is withdrawn: at its author's wish" in lab.printed


def test_an_appeal_measures_one_run_again(lab):
    logs = {row["log"] for row in lab.before}
    new = [
        (row["solver"], row["formula"])
        for row in lab.table()
        if row["log"] not in logs and "late" not in row["formula"]
    ]
    assert new == [("ada", "family1/f1.qdimacs")]


def test_the_report_has_the_editions_words_and_podiums(lab):
    page = (lab.results / "report/index.html").read_text()
    for text in ("<h1>Our Gallery</h1>", "<h3>Welcome</h3>", "<em>own</em>", "&lt;script&gt;", "<strong>main</strong>"):
        assert text in page
    assert "an appeal" in page
    tables = lab.results / "report/tracks/main"
    assert "quitter,Di,withdrawn: at its" in (tables / "roster.csv").read_text()
    for name, starts in (("podium-true", ["rival,4", "ada,4"]), ("podium-false", ["rival,3", "ada,2"])):
        lines = (tables / f"{name}.csv").read_text().splitlines()[1:]
        assert {",".join(line.split(",")[:2]) for line in lines} == set(starts)
    assert (tables / "alternations.csv").read_text().splitlines()[1] == "1,7,7,6,4,7"


def test_the_archive_verifies_and_has_nothing_of_a_withdrawn_entry(lab):
    lab.command("archive", "edition.yaml", "-o", "all.tar.zst")
    assert "NOT checked" not in lab.command("verify", "all.tar.zst")
    unpack(lab.folder / "all.tar.zst", lab.folder / "unpacked")
    bag = bagit.Bag(str(lab.folder / "unpacked/test"))
    assert bag.is_valid()
    assert bag.version_info == (1, 0)
    data = lab.folder / "unpacked/test/data"
    everything = b"".join(
        path.read_bytes() for path in data.rglob("*") if path.is_file() and "pipeline" not in path.parts
    )
    assert b"rival-says" in everything
    assert b"quitter-says" not in everything
    assert b"secret-name" not in everything
    assert (data / "documents/all/LICENCE").read_text() == "CC0"
    assert all(text in (data / "README.md").read_text() for text in ("# Our Gallery", "*own* words", "**main**"))
    assert yaml.safe_load((data / "CITATION.cff").read_text())["doi"] == "10.5281/z.1"


def test_a_part_of_the_archive_can_run_without_the_disqualified_entry(lab, monkeypatch):
    """`extend` does that to compare the hardware."""
    monkeypatch.chdir(lab.folder)
    lab.command("archive", "edition.yaml", "-o", "part.tar.zst")
    with opened(lab.folder / "part.tar.zst", []) as archive:
        revival = Revival(archive, "part", with_runs=False)
        revival.write(revival.edition_values() | {"tracks": {"t": {"set": "all", "solvers": ["ada"]}}}, ["ada"])
    assert [ruling.void for ruling in resolve(revival.path).edition.rulings] == [True]


def test_an_author_gets_their_own_results_and_nothing_else(lab):
    assert "7 runs of ada, and 1 failing" in lab.command("export", "--author", "bob", "-o", "bob.tar.gz")
    with tarfile.open(lab.folder / "bob.tar.gz") as tar:
        files = {member.name: tar.extractfile(member).read() for member in tar}
    everything = b"".join([*files.values(), *map(str.encode, files)])
    assert everything.count(b"ada-says") == 8
    assert not any(name in everything for name in (b"rival", b"cheat", b"quitter"))
    assert [data for name, data in files.items() if name.endswith(".qdimacs")] == [formula(5, False).encode()]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rulings": [{"solver": "depqbf", "reason": "x"}]}, "`solver` with `disqualify: true`"),
        ({"rulings": [{"formula": "f", "void": True, "answer": "sat", "reason": "x"}]}, "or with `void: true`"),
        ({"rulings": [{"solver": "depqb", "disqualify": True, "reason": "x"}]}, "did you mean 'depqbf'"),
        ({"tools": {"caqe": {"withdrawn": True}}}, "give the reason"),
        ({"tools": {"caqe": {"author": "Ada, florian lonsing"}}}, "Florian Lonsing has 2 entries"),
    ],
)
def test_mistakes_are_refused(tmp_path, keys, message):
    lab = Lab(tmp_path).edition(
        tracks={"t": {"set": "all", "solvers": ["depqbf", "caqe"], "max_per_author": 1}}, **keys
    )
    with pytest.raises(InputError, match=message):
        load(lab.path)


def test_a_doi_may_be_an_address(tmp_path):
    for doi in ("10.1000/a(1)", "https://doi.org/10.1000/a%281%29", "http://dx.doi.org/10.1000/a(1)"):
        assert citation(load(Lab(tmp_path).edition(citation={"doi": doi}).path), "2027-01-01")["doi"] == "10.1000/a(1)"
    with pytest.raises(InputError, match="is not a DOI"):
        citation(load(Lab(tmp_path).edition(citation={"doi": "https://zenodo.org/1"}).path), "2027-01-01")


def test_a_grid_is_withdrawn_from_one_track(tmp_path):
    tools = {"g": {"command": "./g {k} {input}", "grid": {"k": [1, 2]}}}
    track = {"set": "all", "solvers": ["g", "caqe"]}
    tracks = {"t": track | {"withdrawn": {"g": "too slow"}}, "u": track}
    found = load(Lab(tmp_path).edition(tools=tools, tracks=tracks).path).tracks
    assert (found["t"].solvers, len(found["t"].withdrawn), len(found["u"].solvers)) == (["caqe"], 2, 3)
