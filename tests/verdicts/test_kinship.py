"""A faulty tool cannot be its own witness, under whatever names it enters."""

from qbf_gallery.analysis.verdicts import Claim, Edge, Evidence, Judgement
from tests.lab import HONEST, TRUE


def test_a_guesser_is_lone_beside_its_own_options_and_stages(lab):
    lab.write("formulas/hard", TRUE)
    tools = {
        "honest": lab.script("honest", HONEST),
        "guesser": lab.script("guesser", "exit 20"),
        "other-options": {"command": "./guesser {input} --fast"},
        "copy": lab.script("copy", 'cat "$1" > "$2"', role="preprocessor"),
        "staged": {"stages": ["copy", "guesser"]},
    }
    guessers = ["guesser", "other-options", "staged"]
    lab.edition(tools=tools, tracks={"main": {"set": "all", "solvers": ["honest", *guessers]}}).run()
    assert [lab.ranking("lone")[name] for name in guessers] == ["1", "1", "1"]


def test_entries_that_share_a_stage_uphold_no_label_against_an_honest_solver():
    claims = [Claim("f", "t", "pre+a", "unsat"), Claim("f", "t", "pre+b", "unsat"), Claim("f", "t", "honest", "sat")]
    evidence = Evidence(labels={"f": "unsat"}, stages={"pre+a": ["pre", "a"], "pre+b": ["pre", "b"]})
    assert Judgement(claims, evidence).disqualified == set()
    assert Judgement([*claims, Claim("f", "t", "a", "unsat")], evidence).disqualified == {("t", "honest")}


def test_chains_that_pass_through_one_preprocessor_do_not_corroborate_each_other():
    ab, ac, direct = (Claim("f", "t", order, "unsat") for order in ("AB", "AC", "BA"))
    last_calls = [Claim("made", "t", tool, "unsat") for tool in "bc"]
    evidence = Evidence(edges={Edge("f", "made", "a")}, relayed={ab: "b", ac: "c", direct: "b"})
    evidence.prepared_by = {ab: {"a"}, ac: {"a"}}
    assert Judgement([ab, ac, *last_calls], evidence).rests_on(ab) == "lone answers"
    assert Judgement([ab, ac, direct, *last_calls], evidence).rests_on(ab) == ""
