import pandas as pd
import pytest

from qbf_gallery.analysis import certificates, chains, preprocessors
from tests.analysis.synthetic import table


def frame(header, *rows):
    return pd.DataFrame(rows, columns=header.split())


@pytest.fixture
def ends():
    rows = frame(
        "formula order outcome answer verdict rounds",
        ("f", "A", "solved", "sat", "unchecked", 1),
        ("g", "A", "solved", "unsat", "unchecked", 2),
        ("h", "A", "fixpoint", "", "", 2),
        ("f", "B", "solved", "sat", "unchecked", 1),
        ("g", "B", "open", "", "", 3),
        ("h", "B", "solved", "sat", "disputed", 1),
    )
    return rows.assign(wall_s=1.0, **{f"{name}_before": 100 for name in chains.SIZES})


def test_orders_their_union_and_their_rounds(ends):
    found = chains.by_order(ends).fillna(0).drop(columns="mean_s").to_numpy().tolist()
    assert found == [["A", 2, 1, 1, 1, 1, 0], ["B", 1, 1, 0, 0, 0, 1], ["Union", 2, 1, 1, 0, 0, 0]]
    assert chains.pairwise(ends).to_numpy().tolist() == [[0, 1], [0, 0]]
    assert chains.by_round(ends).query("order == 'A'")[["solved", "fixpoint"]].to_numpy().tolist() == [
        [1, 0],
        [1, 1],
        [0, 0],
    ]
    assert chains.by_order(chains.individually(ends))["solved"].tolist() == [1, 1, 1]


def test_an_order_with_a_wrong_answer_adds_nothing_to_the_union(ends):
    ends.loc[2, ["outcome", "answer", "verdict"]] = ["solved", "sat", "wrong"]
    assert chains.by_order(ends)["solved"].iloc[-1] == 1


def test_sizes_along_a_chain(ends):
    calls = frame(
        "formula round step status clauses",
        ("f", 1, 1, "solved", None),
        ("g", 1, 1, "simplified", 60),
        ("g", 2, 1, "solved", None),
        ("h", 1, 1, "timeout", None),
        ("h", 2, 1, "simplified", 30),
    ).assign(order="A", variables=1, alternations=1)
    assert chains.along_chain(ends, calls)["clauses"].tolist() == pytest.approx([1, 1.6 / 3, 0.3 / 3])


def test_preprocessing_plus_solver_leaves_out_disputes_and_broken_formulas():
    runs = table({"a": [1, 1, None]}, broken=[False, True, False])
    found = chains.combined(runs, pd.DataFrame({"verdict": ["unchecked", "confirmed", "disputed"]}))
    assert found.iloc[0].tolist() == ["a", 2, 1, 3, True]


def test_removed_formulas_count_only_as_failures():
    calls = frame(
        "formula tool status answer removed wall_s",
        ("f", "P", "timeout", "", True, 900),
        ("f", "Q", "solved", "sat", True, 9),
        ("g", "P", "simplified", "", False, 2),
        ("g", "Q", "solved", "unsat", False, 4),
    ).assign(**{f"{name}_{when}": size for name in chains.SIZES for when, size in (("before", 8), ("after", 3))})
    found = preprocessors.preprocessor_table(calls).set_index("preprocessor")
    assert found.loc["P", ["timeouts", "solved", "mean_s", "clauses_after"]].tolist() == [1, 0, 2, 3]
    assert found.loc["Q", ["timeouts", "solved", "unsat", "mean_s"]].tolist() == [0, 1, 1, 4]
    assert found.loc[["P", "Q"], ["clauses_before", "clauses_after"]].to_numpy().tolist() == [[8, 3], [8, 0]]


def test_best_foot_forward_looks_only_at_what_the_preprocessor_left():
    x = None
    times = {"a": [x, 1, x], "a after P": [1, x, 1], "b": [1, 1, 1], "b after P": [1, 1, x]}
    runs = table(times | {"c": [1, x, x], "c after P": [1, 1, x]})
    names = runs["solver"].str.partition(" after ")
    runs = runs.assign(base_solver=names[0], preprocessor=names[2])
    runs["by_preprocessor"] = (runs["formula"] == "f0") & (runs["preprocessor"] == "P")
    found = preprocessors.best_foot_forward(runs).sort_values("solver")
    assert found[["wants", "best_foot", "worst_foot"]].to_numpy().tolist() == [
        ["tie", 1, 1],
        ["no", 2, 1],
        ["yes", 1, 0],
    ]
    assert preprocessors.with_and_without(runs)["solved"].tolist() == [1, 2, 3, 2, 1, 2]


def test_certified_counts_failures_and_sizes():
    rows = frame(
        "formula certifier status answer extracted certified failure proof_steps",
        ("f", "ours", "solved", "sat", True, True, "", 10),
        ("g", "ours", "solved", "unsat", True, True, "", 30),
        ("h", "ours", "timeout", "", False, False, "", None),
        ("f", "theirs", "solved", "sat", True, True, "", 10),
        ("g", "theirs", "solved", "unsat", True, False, "memout", 30),
    ).assign(solver="s")
    found = certificates.certified_table(rows)
    assert found[["solved", "extracted", "certified", "certified_unsat", "unique"]].to_numpy().tolist() == [
        [2, 2, 2, 1, 1],
        [2, 2, 1, 0, 0],
    ]
    assert certificates.failures(rows).to_numpy().tolist() == [["s", "theirs", "memout", 1]]
    assert certificates.proof_sizes(rows).iloc[0].tolist() == ["s", "ours", "proof_steps", 20, 20, 10, 30]
