"""`report --compare` by other columns, with families, and as a gate."""

import numpy as np
import pytest
from scipy import stats

from qbf_gallery import tables
from qbf_gallery.analysis.comparison import changes, paired_test
from qbf_gallery.analysis.verdicts import judge_table
from qbf_gallery.cli import main
from qbf_gallery.report.findings import findings
from qbf_gallery.report.regressions import regressions
from tests.analysis.synthetic import random_runs, table


def in_families(runs, family_of):
    return runs.assign(family=[f"family {family_of(int(name[1:]))}" for name in runs["formula"]])


def test_the_family_interval_is_the_jackknifes():
    runs = random_runs(["old", "new"], 90, families=8)
    par2 = runs.assign(cost=runs["wall_s"].where(runs["status"] == "solved", 1800))
    par2 = par2.pivot(index=["family", "formula"], columns="solver", values="cost")
    change = par2["new"] - par2["old"]
    without = np.array([change.drop(family).mean() for family in runs["family"].unique()])
    margin = stats.t.ppf(0.975, 7) * np.sqrt(7 / 8 * np.square(without - change.mean()).sum())
    found = paired_test(runs, "old", "new")
    assert (found["par2_family_low"], found["par2_family_high"]) == pytest.approx(
        change.mean() + [-margin, margin] * np.ones(2)
    )


def test_a_gain_in_one_family_is_not_called_real():
    runs = table({"old": [None] * 30 + [1] * 30, "new": [1] * 60})
    said = [
        findings(paired_test(in_families(runs, family_of), "old", "new"))[0]
        for family_of in (lambda i: max(i, 29) // 3, lambda i: i % 10, lambda i: i % 3)
    ]
    assert said[0].endswith("not consistent across the 11 families, so it could be chance.")
    assert said[1].endswith("The gain is real.")
    assert "3 families are too few" in said[2]


def test_cpu_time_and_a_statistic_are_compared_on_their_own():
    runs = table({"old": [2, 2, 2, None], "new": [1, 1, None, None]})
    runs = runs.assign(cpu_s=[2, 2, 2, 9, 4, np.nan, 9, 9], conflicts=[10, 0, 5, 7, 2, 4, np.nan, 9])
    assert changes(runs, "old", "new")["change"].tolist() == ["lost", "unsolved", "faster", "faster"]
    by_cpu = changes(runs, "old", "new", "cpu_s").set_index("formula")
    assert by_cpu.loc["f0"].tolist() == [2, 4, 2, "slower"]
    assert np.isnan(by_cpu.loc["f1", "new_s"])
    by_conflicts = changes(runs, "old", "new", "conflicts")
    assert by_conflicts[["formula", "change"]].to_numpy().tolist() == [
        ["f2", "lost"],
        ["f1", "higher"],
        ["f3", "unsolved"],
        ["f0", "lower"],
    ]


@pytest.mark.parametrize(
    ("new", "kinds", "found"),
    [
        ([1, 1.05, 1], ["lost", "slower", "wrong"], []),
        ([1, 3, None], ["lost"], []),
        ([1, 3, None], ["slower"], ["is slower on 1 formula: f1"]),
        ([None, 3, 1], ["lost"], ["loses 1 formula: f0"]),
        ([1], ["lost"], ["has no run on 1 formula: f1"]),
    ],
)
def test_what_counts_as_a_regression(new, kinds, found):
    runs = table({"old": [1, 1, None], "new": new})
    assert regressions(runs, "old", "new", "wall_s", kinds) == [f"against old, new {text}" for text in found]


def test_an_opposite_answer_is_a_regression():
    runs = judge_table(table({"old": [1], "new": [1]}, answer=["sat", "unsat"]))
    for kind in ("lost", "wrong"):
        assert "disputed answer on 1 formula" in regressions(runs, "old", "new", "wall_s", [kind])[0]


def test_the_command_compares_by_an_imported_column_and_fails(tmp_path, capsys):
    runs = table({"old": [1] * 8, "new": [1] * 8}, conflicts=[100] * 8 + [300] * 8)
    tables.write_csv(runs, tmp_path / "in.csv")
    command = ["report", str(tmp_path / "in.csv"), "--out", str(tmp_path / "out"), "--fail-on", "lost,slower"]
    assert main(command) == 2
    command += ["--compare", "old", "new"]
    assert main([*command, "--by", "decisions"]) == 2
    assert "choose from wall_s, conflicts" in capsys.readouterr().err
    assert main([*command, "--by", "conflicts"]) == 1
    printed = capsys.readouterr()
    assert "new has 3 times the conflicts" in printed.out
    assert "new is higher in conflicts on 8 formulas" in printed.err
    assert set(tables.read_csv(tmp_path / "out/tracks/all/scatter-old--new-data.csv")["new_value"]) == {300}
    assert main(command) == 0
