import numpy as np
import pytest
from scipy import stats

from qbf_gallery.analysis.comparison import changes, paired_test
from qbf_gallery.errors import InputError
from tests.analysis.synthetic import random_runs, table


def test_changes_come_worst_first_and_noise_is_no_change():
    runs = table({"old": [1, None, 1, 0.01, 4, 1, None, 5], "new": [1.05, 2, 3, 0.04, 1, None, None]})
    found = changes(runs, "old", "new")
    assert found[["formula", "change"]].to_numpy().tolist() == [
        ["f5", "lost"],
        ["f2", "slower"],
        ["f3", "same"],
        ["f0", "same"],
        ["f6", "unsolved"],
        ["f4", "faster"],
        ["f1", "gained"],
    ]


def test_paired_tests_equal_scipys():
    runs = random_runs(["old", "new", "other"], 80)
    times = runs.assign(time=runs["wall_s"].where(runs["status"] == "solved"))
    times = times.pivot(index="formula", columns="solver", values="time")
    old, new, found = times["old"], times["new"], paired_test(runs, "old", "new")
    gained, lost = (old.isna() & new.notna()).sum(), (new.isna() & old.notna()).sum()
    assert (found["gained"], found["lost"]) == (gained, lost)
    assert found["p_value"] == pytest.approx(stats.binomtest(gained, gained + lost).pvalue)
    par2 = stats.ttest_rel(new.fillna(1800), old.fillna(1800)).confidence_interval()
    assert (found["par2_low"], found["par2_high"]) == pytest.approx(par2)
    logs = stats.ttest_1samp(np.log(new / old).dropna(), 0).confidence_interval()
    assert (found["ratio_low"], found["ratio_high"]) == pytest.approx(np.exp(logs))


def test_an_unknown_solver_is_named():
    with pytest.raises(InputError, match="'c' are not two of the solvers a, b"):
        changes(table({"a": [1], "b": [1]}), "a", "c")
