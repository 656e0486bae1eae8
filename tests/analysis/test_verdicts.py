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


def test_a_label_disqualifies_only_with_support():
    assert verdicts("f:a:sat", labels={"f": "unsat"}) == "disputed"
    assert verdicts("f:a:sat f:b:unsat", labels={"f": "unsat"}) == "wrong confirmed"
    assert verdicts("f:a:sat f:b:unsat", labels={"f": "unsat"}, truths=proved(f="sat")) == "confirmed wrong"


def test_a_liar_is_no_support_for_a_mistaken_label():
    claims = "f:honest:unsat f:liar:sat g:honest:unsat g:liar:sat"
    assert "wrong" not in verdicts(claims, labels={"f": "sat", "g": "unsat"})
    assert verdicts(claims, labels={"f": "sat"}, truths=proved(g="unsat")) == "disputed disputed confirmed wrong"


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
