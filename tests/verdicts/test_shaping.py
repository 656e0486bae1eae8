"""Frozen sets, and the tools that made them."""

from qbf_gallery.control.published import standings
from qbf_gallery.tables import read_csv
from tests.lab import HONEST, TRUE, formula

RULING = {"formula": "f0", "answer": "sat", "reason": "by hand"}


def doubts(lab):
    return " ".join(doubt["text"] for doubt in lab.summary()["doubts"])


def verified(lab):
    lab.command("archive", "edition.yaml", "-o", "a.tar.zst")
    return lab.command("verify", "a.tar.zst")


def test_a_refuted_probe_loses_its_say_and_stays_disqualified_without_the_formula_that_sank_it(lab):
    lab.formulas(1, 1)
    lab.write("formulas/hard", TRUE)
    tools = {"good": lab.script("good", HONEST), "liar": lab.script("liar", "exit 20")}
    sets = {"all": {"path": "formulas"}, "p": {"from": "all", "drop_trivial": {"solvers": list(tools), "under": 10}}}
    lab.edition(tools=tools, sets=sets, tracks={"main": {"set": "p", "solvers": list(tools)}}).run()
    assert {row["formula"] for row in lab.table()} == {"family0/f0.qdimacs", "hard"}
    lab.edition(rulings=[RULING]).run()
    assert {row["formula"] for row in lab.table()} == {"hard"}
    assert {row["formula"] for row in lab.table("raw")} == {"hard"}
    raw_set = read_csv(lab.results / "sets" / "p" / "raw.csv")
    assert list(raw_set.loc[raw_set["included"], "formula"]) == ["hard"]
    assert lab.ranking("disqualified")["liar"] == "True"
    assert "a refuted build of liar had shaped it. Formulas added: 0; removed: 1." in standings(lab.results, None)


def test_a_probe_that_enters_no_track_is_refuted_too_and_its_guesses_class_nothing(lab):
    sets = {"all": {"generate": "TRUEPARITY", "sizes": "2..4"}}
    sets["p"] = {"from": "all", "select": {"count": 2, "solvers": ["liar"]}}
    lab.edition(
        tools={"liar": lab.script("liar", "exit 20")}, sets=sets, tracks={"main": {"set": "p", "solvers": "depqbf"}}
    )
    assert all("no probe runs" in row["reason"] for row in lab.run().table("formulas", "p"))
    assert "refuted build of liar" in doubts(lab)


def preprocessed(lab, body, report=False):
    tools = {"s": lab.script("s", HONEST), "pre": lab.script("pre", f'{body}; cat "$1" > "$2"', role="preprocessor")}
    sets = {"all": {"path": "formulas"}, "p": {"from": "all", "preprocess": {"tools": {"A": "pre"}, "order": "A"}}}
    return lab.edition(tools=tools, sets=sets, tracks={"main": {"set": "p", "solvers": ["s"]}}).run(report=report)


def test_a_fixed_preprocessor_makes_its_set_again(lab):
    lab.write("formulas/f0", formula(0))
    lab.write("formulas/f1", formula(1))
    guess = 'grep -q "^c true 0" "$1" && exit 20'
    assert "preprocessing" in preprocessed(lab, guess).ranking("rests_on")["s"]

    # A new build alone changes no frozen set, and is not taken for the one that made it.
    assert preprocessed(lab, f"true; {guess}", report=True).ranking("formulas")["s"] == "1"
    assert "made by an earlier build of pre" in doubts(lab)
    assert "Derived again: the frozen set p." in verified(lab)

    lab.edition(rulings=[RULING])
    assert preprocessed(lab, guess).ranking("formulas")["s"] == "1"
    assert "was shaped by a refuted build of pre" in doubts(lab)
    assert preprocessed(lab, "true").ranking("formulas")["s"] == "2"
    assert (lab.summary()["discrepancies"], lab.table("preprocessed")) == ([], [])
    assert "Formulas added: 1; removed: 0." in doubts(lab)
