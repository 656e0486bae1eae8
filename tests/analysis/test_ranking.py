import itertools
import random
from collections import defaultdict
from fractions import Fraction

import pandas as pd
import pytest

from qbf_gallery.analysis.ranking import ranking
from tests.analysis.synthetic import table


def mean(values):
    values = list(values)
    return Fraction(sum(values), len(values))


def solved(run):
    return run["status"] == "solved" and run["verdict"] not in ("disputed", "wrong")


def par(run, k):
    return run["wall_s"] if solved(run) else k * run["time_limit"]


def by_the_rules(rows, tools):
    """The ranking in exact arithmetic, one run at a time."""
    wrong = {run["solver"] for run in rows if run["verdict"] == "wrong"}
    ranked = {run["solver"] for run in rows if tools[run["solver"]]["competing"]} - wrong
    passes = defaultdict(list)
    for run in rows:
        if run["solver"] in ranked:
            passes[run["formula"], run["repetition"], run["time_limit"]].append(run)
    best = [min(own, key=lambda run: par(run, 2)) | {"solver": "VBS"} for own in passes.values()]
    cells = defaultdict(lambda: defaultdict(list))
    for run in rows + best:
        cells[run["solver"]][run["formula"]].append(run)

    def alone(run):
        rivals = passes[run["formula"], run["repetition"], run["time_limit"]]
        return solved(run) and not any(solved(other) for other in rivals if other["solver"] != run["solver"])

    measures = {
        "solved": solved,
        "sat": lambda run: solved(run) and run["answer"] == "sat",
        "unsat": lambda run: solved(run) and run["answer"] == "unsat",
        "unique": alone,
        "total_s": lambda run: par(run, 1),
        "par2": lambda run: Fraction(par(run, 2), len(cells[run["solver"]])),
        "par10": lambda run: Fraction(par(run, 10), len(cells[run["solver"]])),
    }
    result = {
        name: {key: sum(mean(map(measure, runs)) for runs in own.values()) for key, measure in measures.items()}
        for name, own in cells.items()
    }
    key = {name: (-result[name]["solved"], result[name]["par2"]) for name in ranked}
    leaders = {tools[name]["base"]: name for name in sorted(ranked, key=lambda n: (key[n], n), reverse=True)}.values()
    for name, row in result.items():
        row["disqualified"] = name in wrong
        row["rank"] = 1 + sum(key[other] < key[name] for other in ranked) if name in ranked else 0
        row["unique_rank"] = 1 + sum(key[other] < key[name] for other in leaders) if name in leaders else 0
    result.get("VBS", {}).pop("unique", None)
    return result


def random_track(seed):
    """Few distinct times, so that ties are common."""
    draw = random.Random(seed)
    tools = {name: {"base": draw.choice("xyz"), "competing": draw.random() < 0.85} for name in "abcde"}
    rows = []
    for formula in range(draw.randint(1, 4)):
        truth, disputed = draw.choice(["sat", "unsat"]), draw.random() < 0.25
        for solver, repetition, limit in itertools.product(tools, range(1 + seed % 3), [4, 8][: 1 + seed % 2]):
            status = draw.choice(["solved"] * 5 + ["timeout", "memout", "error", "unknown", "skipped"])
            answer = ("sat" if solver in "ace" else "unsat") if disputed else truth
            verdict = "disputed" if disputed else "wrong" if draw.random() < 0.02 else "unchecked"
            said = {"answer": answer, "verdict": verdict} if status == "solved" else {"answer": "", "verdict": ""}
            run = {"formula": f"f{formula}", "solver": solver, "repetition": repetition, "time_limit": limit}
            rows.append(run | said | {"status": status, "wall_s": draw.randint(1, 2)})
    draw.shuffle(rows)
    return rows, tools


@pytest.mark.parametrize("seed", range(120))
def test_the_ranking_follows_the_rules(seed):
    rows, tools = random_track(seed)
    found = ranking(pd.DataFrame(rows), tools).set_index("solver").fillna(0)
    for name, expected in by_the_rules(rows, tools).items():
        assert found.loc[name, list(expected)].tolist() == pytest.approx([float(v) for v in expected.values()]), name
    places = [place or 99 for place in found["rank"]]
    assert places == sorted(places)
    assert found.index[-1] == "VBS"


def test_a_place_that_any_settlement_of_the_disputes_changes_is_provisional():
    moved = safe = 0
    for seed in range(150):
        rows, tools = random_track(seed)
        disputes = sorted({run["formula"] for run in rows if run["verdict"] == "disputed"})
        found = ranking(pd.DataFrame(rows), tools).set_index("solver")
        assert disputes or not found["provisional"].any()
        before = by_the_rules(rows, tools)
        for answers in itertools.product(["sat", "unsat", ""], repeat=len(disputes)):
            truth = dict(zip(disputes, answers, strict=True))
            settled = [
                run | {"verdict": "confirmed" if run["answer"] == truth[run["formula"]] else "wrong"}
                if run["verdict"] == "disputed" and truth[run["formula"]]
                else run
                for run in rows
            ]
            after = by_the_rules(settled, tools)
            for name in tools:
                if after[name]["rank"] != before[name]["rank"]:
                    moved += 1
                    assert found.loc[name, "provisional"], (seed, name)
        safe += bool(disputes) and (found["rank"].notna() & ~found["provisional"]).sum()
    assert moved > 50
    assert safe > 0


def test_repetitions_count_by_their_mean_and_never_by_the_best():
    first, second = table({"lucky": [1, 1, 1], "steady": [9, 9, None]}), table({"lucky": [None] * 3, "steady": [9] * 3})
    found = ranking(pd.concat([first, second.assign(repetition=2)]))
    assert found[["solver", "solved"]].to_numpy().tolist() == [["steady", 2.5], ["lucky", 1.5], ["VBS", 3]]


def test_more_solved_beats_a_better_par2():
    found = ranking(table({"fast": [0.1, 0.1, 0.1, None], "slow": [9.9] * 4}))
    assert found["solver"].tolist()[:2] == ["slow", "fast"]
    assert found.loc[0, "par2"] > found.loc[1, "par2"]


def test_a_tie_does_not_depend_on_the_order_of_adding():
    found = ranking(table({"a": [0.1, 0.2, 0.3], "b": [0.3, 0.2, 0.1], "c": [1, 1, 1]}))
    assert found["rank"].tolist()[:3] == [1, 1, 3]


def test_a_missing_run_is_no_timeout():
    found = ranking(table({"a": [1, 3], "b": [2]})).set_index("solver")
    assert found.loc["b", ["formulas", "par2"]].tolist() == [1, 2]


def test_an_earlier_wrong_answer_disqualifies():
    found = ranking(table({"a": [1, 1], "b": [2, None]}), {"a": {"disqualified": True}})
    assert found[["solver", "solved", "disqualified"]].to_numpy().tolist() == [
        ["b", 1, False],
        ["a", 2, True],
        ["VBS", 1, False],
    ]


@pytest.mark.parametrize("runs", [pd.DataFrame(), table({})])
def test_no_runs_give_only_the_vbs(runs):
    assert ranking(runs)[["solver", "solved"]].to_numpy().tolist() == [["VBS", 0]]


def test_what_the_runs_lack_is_left_out():
    columns = set(ranking(table({"a": [1, None]}).drop(columns=["answer", "time_limit"])))
    assert "solved" in columns
    assert not columns & {"sat", "unsat", "par2", "par10"}
