"""Races and budgets as tracks: against a store that the test fills, and once each through the workflow."""

import pytest

from qbf_gallery.edition.loading import load
from qbf_gallery.errors import InputError
from qbf_gallery.importers.reading import read_runs
from tests.lab import HONEST, formula


def solver(solves, wrong_on=None):
    """It answers the formulas below a number at once, and gives up on the others."""
    lie = f'[ "$n" = {wrong_on} ] && exit 20' if wrong_on is not None else ""
    return f"""
        n=$(sed -n 's/^c [a-z]* //p' "$1")
        {lie}
        [ "${{n:-0}}" -lt {solves} ] || exit 0
        {HONEST}
    """


def enter(lab, formulas, bodies, **keys):
    for number in range(formulas):
        lab.write(f"formulas/f{number}.qdimacs", formula(number))
    tools = {name: lab.script(name, body) for name, body in bodies.items()}
    # Under this limit there are no short runs, which would tell all about solvers that never take long.
    return lab.contest(tools, time=4, **keys)


def test_a_race_is_reopened_by_a_disqualification_and_verified(lab):
    bodies = {
        "liar": solver(200, wrong_on="$((n - n % 2))"),
        "best": solver(120),
        "weak": solver(10),
        "worst": solver(5),
    }
    enter(lab, 150, bodies, race=1)
    lab.edition(rulings=[{"formula": f"f{n}.qdimacs", "answer": "sat", "reason": "by hand"} for n in range(0, 150, 2)])
    lab.run(report=True)

    assert lab.ranking() == {"best": "1", "weak": "", "worst": "", "liar": "", "VBS": ""}
    assert lab.ranking("disqualified")["liar"] == "True"
    assert set(lab.ranking("unique").values()) == {""}
    estimates = {row["solver"]: row for row in lab.table("estimates")}
    assert float(estimates["weak"]["solved_low"]) <= 10 <= float(estimates["weak"]["solved_high"])
    assert lab.ranking("solved")["weak"] == ""
    sampled = lab.summary()["tracks"]["main"]["sampled"]
    assert sampled["runs_not_made"] == 600 - len(lab.table()) > 200
    assert "timeout" not in {row["status"] for row in lab.table()}
    assert "A race decided first place with 95% confidence" in lab.printed and "≈" in lab.printed
    assert "How the intervals narrowed" in (lab.results / "report/index.html").read_text()

    lab.command("archive", "edition.yaml", "-o", "race.tar.zst")
    lab.command("verify", "race.tar.zst")
    assert "The ranking holds. Solved counts are estimates." in lab.command("reproduce", "race.tar.zst")


def test_a_newcomer_within_a_budget_that_grows(lab):
    enter(lab, 30, {"first": solver(25), "last": solver(5)}).run(report=True)
    lab.command("archive", "edition.yaml", "-o", "old.tar.zst")
    # A run of this one takes at least 0.1 s, and may be started only while the budget has 4 s left.
    lab.script("new", f"sleep 0.1\n{solver(15)}")
    words = ["extend", "old.tar.zst", "--solver", "new", "--command", "./new {input}", "--name", "more", "--budget"]
    printed = lab.command(*words, "4.25")
    lab.results = lab.results.with_name("more")
    made = {row["log"] for row in lab.table() if row["solver"] == "new"}
    assert 1 <= len(made) <= 3
    assert lab.ranking() == {"first": "1", "last": "2", "new": "", "VBS": ""}
    assert lab.ranking("provisional")["last"] == "True"
    assert lab.ranking("solved")["VBS"] == "25"
    assert "ESTIMATES" in printed
    imported = read_runs(lab.results / "tracks/main")
    assert set(imported.runs["solver"]) == {"first", "last"} and "new" in imported.warnings[0]

    lab.command(*words, "100%")
    assert made < {row["log"] for row in lab.table()}
    assert lab.ranking() == {"first": "1", "new": "2", "last": "3", "VBS": ""}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"race": 2, "budget": "1h"}, "takes `race` or `budget`"),
        ({"race": "three"}, "not a number of places"),
        ({"race": True}, "not a number of places"),
        ({"race": {"places": 1, "confidence": 95}}, "not a confidence"),
        ({"budget": "150%"}, "neither a CPU time"),
        ({"race": 1, "limits": [{"time": 1}, {"time": 2}]}, "one setting of the limits"),
        ({"race": 1, "kind": "crafted"}, "`race` needs `kind: solving"),
    ],
)
def test_mistakes_in_the_keys(lab, keys, message):
    with pytest.raises(InputError, match=message):
        load(enter(lab, 1, {"one": solver(1)}, **keys).path)
