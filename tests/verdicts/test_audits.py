"""Lone answers, rulings and refuted certificates, in editions of scripted solvers."""

import pytest

from qbf_gallery.control.published import standings
from qbf_gallery.formulas.reading import parse
from tests.formulas.brute import truth
from tests.lab import FALSE, HONEST, TRUE, formula

GUESSER = 'grep -q "^c true" "$1" && exit 10; exit 20'
DQBF = "p cnf 4 2\na 1 2 0\nd 3 1 0\nd 4 2 0\n1 3 4 0\n-1 -3 2 0\n"


@pytest.fixture
def no_certificates(monkeypatch, lab):
    """As if every formula were too hard for the certifying solvers. Calling it tells which ones were tried."""
    monkeypatch.setattr("qbf_gallery.verdicts.settling.can_seek", lambda *_: True)
    monkeypatch.setattr(
        "qbf_gallery.verdicts.settling.seek_certificate", lambda _, __, own, ___: lab.write(f"tried/{own.name}", "")
    )
    return lambda: {path.name for path in lab.folder.glob("tried/**/*") if path.is_file()}


def hard(lab, name, text=TRUE):
    """Without the comment by which scripted solvers know its value."""
    lab.write(f"formulas/{name}", f"c {name}\n{text}")


def test_a_certificate_sinks_a_guesser_whom_nobody_contradicts(lab):
    lab.formulas(1, 1)
    hard(lab, "hard")
    lab.contest({"honest": lab.script("honest", HONEST), "guesser": lab.script("guesser", GUESSER)}).run()
    assert (lab.ranking()["guesser"], lab.ranking("lone")["guesser"]) == ("1", "1")
    assert lab.ranking("rests_on") == {"guesser": "lone answers", "honest": "lone answers", "VBS": ""}
    assert "Places 1 and 2 rest on lone answers that nothing has checked: 1 of guesser." in standings(lab.results, None)
    lab.edition(disputes={"time": 60}).run()
    assert lab.ranking() == {"honest": "1", "guesser": "", "VBS": ""}
    assert [row["evidence"] for row in lab.table() if row["verdict"] == "wrong"] == ["certificate"]


def test_cross_examination_sinks_a_guesser_and_settles_nothing(lab, no_certificates):
    lab.formulas(1, 1)
    hard(lab, "hard")
    tools = {"honest": lab.script("honest", HONEST), "guesser": lab.script("guesser", GUESSER)}
    lab.edition(disputes={}).contest(tools).run(report=True)
    assert lab.ranking() == {"honest": "1", "guesser": "", "VBS": ""}
    assert [row["evidence"] for row in lab.table() if row["verdict"] == "wrong"] == ["cross-examination"]
    assert lab.by("formula", "truth", "formulas", "all")["hard"] == ""
    (folder,) = lab.results.glob("discrepancies/*")
    (negation,) = folder.glob("negation*")
    assert not truth(parse(negation.read_bytes(), "f").formula)
    assert f"guesser on the negation, {negation.name}: unsat" in (folder / "README.txt").read_text()
    lab.command("archive", "edition.yaml", "-o", "a.tar.zst")
    lab.command("verify", "a.tar.zst")
    # The finding stands for as long as the build does, whatever the budget is by then.
    assert lab.edition(disputes={"formulas": 0}).run().ranking("disqualified")["guesser"] == "True"


def test_consistent_answers_confirm_nothing(lab, no_certificates, real_tool):
    hard(lab, "hard")
    tools = {"weak": lab.script("weak", HONEST), "strong": lab.script("strong", f'exec {real_tool("depqbf")} "$1"')}
    lab.edition(disputes={}).contest(tools).run()
    assert sorted(record["answer"] for record in lab.records() if record["answer"]) == ["sat", "sat", "unsat"]
    assert (lab.ranking()["strong"], lab.ranking("lone")["strong"]) == ("1", "1")
    assert lab.by("solver", "verdict")["strong"] == "unchecked"


def test_a_solver_of_a_fragment_is_not_examined_outside_it_even_as_a_stage(lab, no_certificates):
    hard(lab, "hard")
    tools = {
        "weak": lab.script("weak", HONEST),
        "narrow": lab.script("narrow", "exit 10", accepts={"prefix": "ae"}),
        "copy": lab.script("copy", 'cat "$1" > "$2"', role="preprocessor"),
        "staged": {"stages": ["copy", "narrow"]},
    }
    lab.edition(
        disputes={}, tools=tools, tracks={"main": {"set": "all", "solvers": ["weak", "narrow", "staged"]}}
    ).run()
    assert no_certificates() == {"hard"}
    assert set(lab.ranking("disqualified").values()) == {"False"}


def test_a_dqbf_is_only_scrambled_and_a_solver_that_knows_the_file_is_caught(lab, no_certificates):
    hard(lab, "known.dqdimacs", DQBF)
    bodies = {"weak": "exit 0", "steady": "exit 10", "by-heart": 'grep -q "^c known" "$1" && exit 20; exit 10'}
    tools = {name: lab.script(name, body, formats="dqdimacs") for name, body in bodies.items()}
    lab.edition(disputes={}).contest(tools).run()
    assert lab.ranking() == {"steady": "1", "weak": "2", "by-heart": "", "VBS": ""}
    assert [set(record["made"]["recipe"]) for record in lab.records() if record["made"]] == [
        {"format", "target", "seed"}
    ]


def test_the_budget_goes_to_the_answers_that_decide_a_place_and_is_spent_once(lab, no_certificates):
    for name in ("ab1", "ab2", "ab3", "bc1", "ac1", "ac2", "ac3", "a1", "b1", "b2", "d1"):
        hard(lab, name)
    # Solved: a 7, b 6, c 4, d 1. Without its lone answers, a ties with b but is quicker, and b falls behind c.
    waits = {"a": 0, "b": 0.3, "c": 0, "d": 0}
    tools = {
        name: lab.script(name, f'grep -q "^c [a-d]*{name}[a-d]*[0-9]$" "$1" || exit 0; sleep {wait}; exit 10')
        for name, wait in waits.items()
    }
    lab.edition(disputes={"formulas": 2}).contest(tools).run()
    assert no_certificates() == {"b1", "b2"}
    made = len(lab.records())
    assert len(lab.run().records()) == made
    lab.edition(disputes={}).run()
    assert no_certificates() == {"a1", "b1", "b2"}


def test_variants_of_one_solver_are_not_audited_against_each_other(lab, no_certificates):
    lab.formulas(1, 0)
    tools = {"old": lab.script("old", HONEST), "new": lab.script("new", f"true; {HONEST}", base="old")}
    lab.edition(disputes={}).contest(tools).run()
    assert (no_certificates(), lab.ranking("lone")) == (set(), {"old": "1", "new": "1", "VBS": ""})


def test_a_ruling_that_everyone_contradicts_is_checked_and_overruled(lab):
    lab.write("formulas/f", formula("f"))
    lab.edition(rulings=[{"formula": "f", "answer": "unsat", "reason": "a hunch"}])
    lab.contest({"a": lab.script("a", HONEST), "idle": lab.script("idle", "exit 0")}).run()
    assert (lab.ranking("disqualified")["a"], lab.ranking("rests_on")["idle"]) == ("True", "a ruling")
    lab.edition(disputes={"time": 60}).run()
    assert lab.ranking()["a"] == "1"
    assert "A certificate overrules the ruling on f: it is sat." in standings(lab.results, None)


def test_a_ruling_lapses_when_its_formula_is_corrected(lab):
    lab.write("formulas/f", f"c false\n{FALSE}")
    ruling = {"formula": "f", "answer": "unsat", "reason": "by hand"}
    assert (
        lab.edition(rulings=[ruling]).contest({"a": lab.script("a", HONEST)}).run().table()[0]["evidence"] == "ruling"
    )
    lab.write("formulas/f", f"c true\n{TRUE}")
    assert lab.run().table()[0]["verdict"] == "unchecked"
    assert "was made on another file of that name" in standings(lab.results, None)
    assert lab.edition(rulings=[ruling | {"reason": "by hand, again"}]).run().table()[0]["verdict"] == "wrong"


def test_a_certification_track_ranks_by_certificates_and_a_refuted_one_disqualifies(lab):
    lab.write("formulas/f", "p cnf 3 3\ne 1 0\na 2 0\ne 3 0\n1 2 0\n-1 2 -3 0\n-1 -2 3 0\n")
    bodies = {
        "good": ("certificate", r"sleep 0.2; printf 'aag 1 1 0 2 0\n2\n1\n2\ni0 2\no0 1\no1 3\n'"),
        "counterexample": ("certificate", r"printf 'aag 1 1 0 2 0\n2\n0\n2\ni0 2\no0 1\no1 3\n'"),
        "peeking": ("certificate", r"printf 'aag 1 1 0 2 0\n2\n2\n2\ni0 2\no0 1\no1 3\n'"),
        "other-calculus": ("trace", "echo 'p other 3 3'"),
    }
    tools = {
        name: lab.script(name, f"{body}; exit 10") | {key: f"./{name} {{input}}"}
        for name, (key, body) in bodies.items()
    }
    lab.contest(tools, kind="certification").run(report=True)
    assert lab.ranking() == {"good": "1", "other-calculus": "2", "counterexample": "", "peeking": "", "VBS": ""}
    printed = standings(lab.results, None)
    assert (printed.count("disqualified, 1 refuted"), printed.count("1 not certified")) == (2, 1)
    lab.command("archive", "edition.yaml", "-o", "a.tar.zst")
    lab.command("verify", "a.tar.zst")


def test_the_all_clear_is_earned_and_a_tracks_page_has_only_its_own_doubts(lab):
    lab.formulas(1, 1)
    tools = {"a": lab.script("a", HONEST), "b": lab.script("b", f"true; {HONEST}")}
    lab.contest(tools).run(report=True)
    assert "No disputes" in (lab.results / "report" / "index.html").read_text()
    lab.write("more/alone", formula("alone"))
    lab.write("more/cut", "p cnf 2 2\n1 0\n")
    sets = {"all": {"path": "formulas"}, "more": {"path": "more"}}
    lab.edition(sets=sets, tracks=lab.values["tracks"] | {"other": {"set": "more", "solvers": ["a"]}}).run(report=True)
    front, main, other = (
        (lab.results / f"report/{n}.html").read_text() for n in ("index", "track-main", "track-other")
    )
    assert "No disputes" not in front
    for doubt in ("Place 1 rests on lone answers", "1 file was set aside"):
        assert (doubt in front, doubt in main, doubt in other) == (True, False, True)
