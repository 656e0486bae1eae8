"""The published editions, on small stand-in sets, with the tools at hand standing in for the others.

All stand-ins of a kind are one build, and all sets hold the same formulas, so most tracks share their runs.
"""

import json

import pandas as pd
import yaml

from qbf_gallery.edition.loading import load
from qbf_gallery.generators import registry
from qbf_gallery.locations import ROOT
from qbf_gallery.report.edition import write_edition_report
from qbf_gallery.report.model import slug

STAND_INS = {"qdimacs": "depqbf", "qcir": "qfun", "dqdimacs": "z3"}


def published(name):
    path = ROOT / "config" / f"{name}.yaml"
    return load(path), yaml.safe_load(path.read_text()) | {"name": "test"}


def with_stand_ins(lab, edition, values):
    for definition in values["sets"].values():
        if "path" in definition:
            folder = definition["path"].split("/")[-1]
            for family in {"qcir": ["domino"], "dqbf": ["adder"]}.get(folder, ["EQ", "TRUEPARITY"]):
                for made in registry.generate(family, [3] if folder != "older" else [4], {}, 1, 1):
                    lab.write(f"{definition['path']}/{made.family}/{made.name}", made.data)
    certifier = lab.script("certifier", 'test -s "$2"', role="certifier") | {"command": "./certifier {input} {trace}"}
    stages = [stage.tool for tool in edition.tools.values() for stage in tool.stages]
    for name in (*edition.tools, *stages):
        tool = edition.all_tools[name]
        if tool.role == "certifier":
            values["tools"][name] = certifier
        elif tool.role == "preprocessor":  # This one leaves the formulas unsolved.
            values["tools"][name] = lab.script("copy", 'cp "$1" "$2"', role="preprocessor")
        elif tool.command and name != "caqe":
            values["tools"][name] = {"from": STAND_INS[tool.formats[0]], "author": name, "base": tool.base or name}
    return values


def run_to_the_end(lab, values):
    summary = lab.edition(**values).run().summary()
    assert (summary["unfinished"], summary["discrepancies"]) == ([], [])
    for track in summary["tracks"]:
        assert {row["status"] for row in lab.table(track=track)} <= {"solved", "unknown"}, track
    return summary


def blocks(lab, *tracks):
    """The names of the report's tables and figures on these tracks, and of those on the whole edition."""
    summary = lab.summary()
    summary["unfinished"] = [name for name in summary["tracks"] if name not in tracks]
    lab.write("results/test/summary.json", json.dumps(summary))
    write_edition_report(lab.results, lab.folder / "report", str, figures=False)
    folders = {track: f"tracks/{slug(track)}" for track in tracks} | {"edition": "edition"}
    return {
        name: {path.stem.partition("-data")[0] for path in (lab.folder / "report" / folder).glob("*.csv")}
        for name, folder in folders.items()
    }


def limits(summary, track):
    return [(limit["time"], limit["memory_mib"] // 1024) for limit in summary["tracks"][track]["limits"]]


def test_2013(lab):
    edition, values = published("gallery-2013")
    summary = run_to_the_end(lab, with_stand_ins(lab, edition, values))
    sets, tracks = edition.sets, edition.tracks
    chains = ["alone-eval2012r2", "ABCD-eval2012r2", "ABCD-sauer-reimer", "orders", "after-AABBCCDD", "after-AADDBBCC"]
    shown = blocks(lab, "eval2010", "samples", "best-foot-eval2010", *chains, "certificates")

    # Sets: statistics, stratified samples, applications, and 2QBF.
    assert {"sets", "set-eval2010"} <= shown["edition"]
    assert (sets["samples"].sample.per_family, sets["samples"].sample.repeat) == (6, 7)
    assert {"samples-solved", "samples-par10"} <= shown["samples"]
    assert (limits(summary, "samples"), tracks["samples"].pseudonyms) == ([(200, 7)], True)
    applications = ["bomb", "dungeon", "planning-CTE", "qbf-hardness", "reduction-finding", "sauer-reimer"]
    assert [sets[tracks[name].set].sample.count for name in applications] == [150] * 6
    assert sets["2qbf"].filter.prefix == ["ae"]

    # Solving: limits, the solver and family tables, the cactus plot, the roster, and best foot forward.
    for name in ("eval2010", "eval2012r2"):
        for track in (name, f"{name}-bloqqer"):
            assert limits(summary, track) == [(900, 7)]
            assert len(lab.ranking(track=track)) == 12 + 1
        assert tracks[f"best-foot-{name}"].preprocessors == ["Bloqqer"]
    assert {"solvers", "families", "cactus", "roster"} <= shown["eval2010"]
    assert "best-foot-forward" in shown["best-foot-eval2010"]

    # Preprocessing: individually, incrementally, and the derived sets.
    for name in ("eval2012r2", "conformant-planning", *applications[2:]):
        assert (tracks[f"alone-{name}"].orders, limits(summary, f"alone-{name}")) == (list("ABCD"), [(300, 7)])
        assert (tracks[f"ABCD-{name}"].rounds, limits(summary, f"ABCD-{name}")) == (6, [(120, 7)])
    assert {"individually", "pairwise"} <= shown["alone-eval2012r2"]
    assert len(lab.ranking(track="orders")) == 24 + 5 + 1
    assert {"orders", "rounds-solved", "rounds-fixpoint"} <= shown["orders"]
    for rounds in (12, 24):
        assert (tracks[f"ABCD-{rounds}-rounds"].orders, tracks[f"ABCD-{rounds}-rounds"].rounds) == (["ABCD"], rounds)
    assert "combined" in shown["after-AABBCCDD"] & shown["after-AADDBBCC"]
    assert {"orders-across-sets", "derived-sets"} <= shown["edition"]

    # Certificates.
    assert {"certified", "proof-sizes"} <= shown["certificates"]
    assert set(lab.by("certifier", "certified", "certificates", "certificates")) == {"qbf-gallery", "QBFcert", "ResQu"}
    assert limits(summary, "certificates") == [(600, 3)]


def test_2023(lab):
    edition, values = published("gallery-2023")
    sets = edition.sets
    assert (sets["submitted"].drop_trivial.under, sets["selected"].select.count) == (1, 130)
    assert (sets["selected"].select.per_family.min, sets["selected"].select.per_family.max) == (14, 21)
    assert (len(sets["crafted"].generate), sets["crafted"].sizes) == (14, list(range(5, 76)))
    with_stand_ins(lab, edition, values)
    values["sets"]["crafted"] |= {"sizes": "2..3", "generate": ["EQ"]}
    values["sets"]["submitted"]["drop_trivial"] = {"solvers": "depqbf", "under": "0.0001"}
    values["sets"]["selected"]["select"] |= {"count": 1, "per_family": "0..1", "solvers": "depqbf"}
    summary = run_to_the_end(lab, values)
    shown = blocks(lab, "pcnf", "repeats", "crafted", "preprocessors")

    # The tracks and their entries. The PCNF set is the older one with the selected formulas.
    entries = {name: len(track["solvers"]) for name, track in summary["tracks"].items()}
    assert entries == {"pcnf": 12, "repeats": 12, "non-cnf": 11, "dqbf": 4, "crafted": 12, "preprocessors": 12}
    assert "Pedant" in lab.ranking(track="pcnf")
    assert len(lab.table("formulas", "pcnf")) == 2 + 1
    assert "repairs" in lab.table("formulas", "non-cnf")[0]

    # Both podiums, similarity, spider plots, repeats, the crafted track and the preprocessor track.
    assert limits(summary, "pcnf") == [(900, 8)]
    assert {"solvers", "unique-podium", "cactus", "heat-map", "spiders-1", "roster"} <= shown["pcnf"]
    assert (limits(summary, "repeats"), summary["tracks"]["repeats"]["repetitions"]) == ([(900, 8), (900, 100)], 2)
    assert "repeats" in shown["repeats"]
    assert {"crafted", "crafted-bars"} <= shown["crafted"]
    assert {"preprocessors", "with-and-without", "with-and-without-times"} <= shown["preprocessors"]
    assert len(lab.ranking(track="preprocessors")) == 12 * 4 + 1


def test_the_old_modal_method_gives_trivial_formulas_where_the_new_one_does_not(lab):
    _, values = published("modal")
    for name, definition in values["sets"].items():
        if "generate" in definition:
            definition |= {"sizes": "10, 480", "count": 4} if name in ("old", "new") else {"sizes": "10", "count": 1}
    values["tracks"]["modal"] |= {"solvers": "depqbf", "time": 0.05}
    lab.edition(**values).run(report=True)
    folder = lab.results / "report/tracks/modal"
    assert (folder / "sweep.svg").exists()
    shares = pd.read_csv(folder / "sweep-data-shares.csv")
    assert shares["setting"].nunique() == 7
    trivial = shares[shares["ratio"] == 120].set_index("setting")["trivially_unsat"]
    assert trivial["modal C=3 N=4 d=2 method=old p=0.5"] >= 0.5
    assert trivial["modal C=3 N=4 d=2 method=new p=0.5"] == 0
