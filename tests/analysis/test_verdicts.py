import random
from collections import defaultdict

import pandas as pd

from qbf_gallery.analysis.verdicts import Claim, Edge, Evidence, Judgement, Truth, judge_table


def verdicts(text, **evidence):
    """Each claim is written formula:tool:answer, with an optional track at its end."""
    parts = [[*word.split(":"), "main"] for word in text.split()]
    claims = [Claim(formula, track, tool, answer) for formula, tool, answer, track, *_ in parts]
    judgement = Judgement(claims, Evidence(**evidence))
    return " ".join(judgement.of(claim)[0] for claim in claims)


def proved(**answers):
    return {formula: Truth(answer, "certificate") for formula, answer in answers.items()}


def test_agreement_confirms_nothing_and_a_majority_wins_nothing():
    assert verdicts("f:a:sat f:b:sat") == "unchecked unchecked"
    assert verdicts("f:a:sat f:b:sat f:c:unsat") == "disputed disputed disputed"
    assert verdicts("f:a:sat f:b:sat f:c:unsat", truths=proved(f="unsat")) == "wrong wrong confirmed"


def test_a_label_disqualifies_only_with_the_support_of_two_bases():
    claims, labels = "f:a:sat f:b:unsat f:c:unsat", {"f": "unsat"}
    assert verdicts("f:a:sat", labels=labels) == "disputed"
    assert verdicts("f:a:sat f:b:unsat", labels=labels) == "disputed disputed"
    assert verdicts(claims, labels=labels) == "wrong confirmed confirmed"
    assert verdicts(claims, labels=labels, bases={"c": "b"}) == "disputed disputed disputed"
    assert verdicts(claims, labels=labels, truths=proved(f="sat")) == "confirmed wrong wrong"


def test_a_tool_that_is_contradicted_elsewhere_supports_no_label():
    claims, labels = "f:a:sat f:b:unsat f:c:unsat g:c:unsat", {"f": "unsat"}
    assert "wrong" not in verdicts(claims + " g:a:sat", labels=labels)
    assert "wrong" not in verdicts(claims, labels=labels | {"g": "sat"})
    assert verdicts(claims, labels=labels, truths=proved(g="sat")) == "disputed disputed disputed wrong"


def test_a_second_answer_against_a_supported_label_does_not_save_a_liar():
    claims = "f:a:sat f:b:unsat f:c:unsat g:a:sat g:b:unsat g:c:unsat"
    assert verdicts(claims, labels={"f": "unsat", "g": "unsat"}).count("wrong") == 2


def test_a_build_that_contradicts_itself_is_out_and_settles_nothing():
    guess, other = Claim("f", "main", "guesser", "unsat"), Claim("f", "main", "honest", "sat")
    judgement = Judgement([guess, other], Evidence(self_contradicting={guess}))
    assert [judgement.of(guess), judgement.of(other)] == [("wrong", "cross-examination"), ("unchecked", "")]
    assert (judgement.disqualified, judgement.truths) == ({("main", "guesser")}, {})


def test_an_answer_is_lone_unless_a_sound_tool_of_another_base_gives_it():
    claims = [Claim(*words.split()) for words in ("f t a sat", "f t variant sat", "f u liar sat", "g u liar sat")]
    evidence = Evidence(proved(g="unsat"), bases={"variant": "a"})
    assert Judgement(claims, evidence).rests_on(claims[0]) == "lone answers"
    assert Judgement(claims[:3], evidence).rests_on(claims[0]) == ""


def test_a_disqualified_tool_creates_no_dispute():
    assert verdicts("f:liar:sat g:liar:sat g:b:unsat", truths=proved(f="unsat")) == "wrong disputed unchecked"


def test_answers_conflict_across_tracks():
    assert verdicts("f:a:sat:one f:b:unsat:two") == "disputed disputed"


def test_a_solver_is_not_blamed_for_what_a_preprocessor_did():
    edges = {Edge("f", "g", "pre")}
    assert verdicts("g:a:unsat", truths=proved(f="sat"), edges=edges) == "disputed"
    assert verdicts("g:a:sat", truths=proved(f="sat"), edges=edges) == "confirmed"
    assert verdicts("f:b:sat g:a:unsat", edges=edges) == "disputed disputed"
    assert verdicts("g:a:unsat", truths=proved(f="sat", g="unsat"), edges=edges) == "confirmed"


def test_on_random_editions_no_honest_tool_is_blamed_and_opposites_never_both_count():
    chance = random.Random(1)
    for _ in range(2000):
        values = {f"f{n}": chance.choice(["sat", "unsat"]) for n in range(5)}
        claims = [
            Claim(formula, "main", tool, value if tool < "c" else chance.choice(["sat", "unsat"]))
            for formula, value in values.items()
            for tool in "abcd"
            if chance.random() < 0.6
        ]
        known = [formula for formula in values if chance.random() < 0.4]
        evidence = Evidence(proved(**{f: values[f] for f in known[:1]}), {f: values[f] for f in known[1:]})
        judgement, counted = Judgement(claims, evidence), defaultdict(set)
        for claim in claims:
            verdict = judgement.of(claim)[0]
            assert verdict != ("wrong" if claim.answer == values[claim.formula] else "confirmed")
            if verdict in ("confirmed", "unchecked") and ("main", claim.tool) not in judgement.disqualified:
                counted[claim.formula].add(claim.answer)
        assert all(len(answers) == 1 for answers in counted.values())


def test_imported_runs_get_the_verdicts_that_they_lack():
    runs = pd.DataFrame({"formula": list("ffgg"), "solver": list("abab"), "answer": ["sat", "unsat", "sat", ""]})
    runs["status"] = ["solved", "solved", "solved", "timeout"]
    assert list(judge_table(runs)["verdict"]) == ["disputed", "disputed", "unchecked", ""]
