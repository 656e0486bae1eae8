"""The published editions, on small stand-in sets, with the tools at hand standing in for the others."""

import yaml

from qbf_gallery.edition.loading import load
from qbf_gallery.generators import registry
from qbf_gallery.locations import ROOT


def stand_in(lab, name, tools):
    values = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())
    for definition in (definition for definition in values["sets"].values() if "path" in definition):
        families = {"qcir": ["domino"], "dqbf": ["adder"]}.get(definition["path"].split("/")[-1], ["EQ", "TRUEPARITY"])
        for made in (made for family in families for made in registry.generate(family, [2, 3], {}, 1, 1)):
            lab.write(f"{definition['path']}/{made.family}/{made.name}", made.data)
    return values | {"name": "test", "tools": values.get("tools", {}) | tools}


def assert_all_tracks_ran(lab, values):
    summary = lab.edition(**values).run().summary()
    assert (summary["unfinished"], summary["discrepancies"]) == ([], [])
    for track in summary["tracks"]:
        assert {row["status"] for row in lab.table(track=track)} <= {"solved", "unknown"}, track
        assert lab.table("ranking", track)[-1]["solver"] == "VBS"
    return summary


def test_2013(lab):
    tools = {"hiqqer3e": {"from": "bloqqer-no-exp"}, "hiqqer3p": {"from": "bloqqer-no-exp-ve"}}
    tools["squeezebf"] = {"from": "bloqqer-basic"}
    tools["qbfcert"] = lab.script("qbfcert", 'test -s "$2"') | {
        "command": "./qbfcert {input} {trace}",
        "role": "certifier",
    }
    summary = assert_all_tracks_ran(lab, stand_in(lab, "gallery-2013", tools))
    assert len(lab.table("chains", "orders")) == 29 * 4
    assert summary["tracks"]["main"]["limits"] == [{"time": 900, "memory_mib": 7168}]
    assert {row["certified"] for row in lab.table("certificates", "certificates")} == {"True"}


def test_2023(lab):
    edition = load(ROOT / "config" / "gallery-2023.yaml")
    assert len(edition.sets["crafted"].generate) * len(edition.sets["crafted"].sizes) == 994
    at_hand = {"qdimacs": "depqbf", "qcir": "qfun", "dqdimacs": "z3"}
    tools = {
        name: {"from": "bloqqer" if tool.role == "preprocessor" else at_hand[tool.formats[0]], "author": name}
        for name, tool in edition.all_tools.items()
        if tool.command and not tool.environment
    }
    values = stand_in(lab, "gallery-2023", tools)
    values["sets"]["crafted"]["sizes"] = "2..3"
    values["sets"]["submitted"]["drop_trivial"]["under"] = "0.0001"
    values["sets"]["selected"]["select"] |= {"count": 2, "per_family": 1}
    assert_all_tracks_ran(lab, values)
    assert len(lab.table(track="repeats")) == 4 * len(lab.table(track="pcnf")) == 4 * 4 * 12
