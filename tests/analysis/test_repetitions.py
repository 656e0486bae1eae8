"""Solvers with different numbers of repetitions."""

import random

import pandas as pd
import pytest

from qbf_gallery.analysis.contribution import contributions
from qbf_gallery.analysis.performance import by_family
from qbf_gallery.analysis.portfolios import portfolios
from qbf_gallery.analysis.ranking import ranking
from qbf_gallery.errors import InputError
from tests.analysis.synthetic import table


def uneven(seed):
    """Each solver has from one to four runs on each formula."""
    draw = random.Random(seed)
    passes = [
        table({name: [draw.choice([None, 1, 3, 8]) for _ in range(6)] for name in "abc"}, repetition=repetition)
        for repetition in range(1, 5)
    ]
    runs = pd.concat(passes, ignore_index=True)
    return runs[[repetition == 1 or draw.random() < 0.5 for repetition in runs["repetition"]]]


@pytest.mark.parametrize("seed", range(15))
def test_the_vbs_is_never_below_a_ranked_solver(seed):
    runs = uneven(seed)
    found = ranking(runs).set_index("solver")
    means = (runs["status"] == "solved").groupby([runs["solver"], runs["formula"]]).mean().groupby("solver").sum()
    assert found["solved"].drop("VBS").to_dict() == pytest.approx(means.to_dict())
    assert found.loc["VBS", "solved"] == found["solved"].max()
    assert found.loc["VBS", "par2"] == pytest.approx(found["par2"].min())
    assert by_family(runs).set_index("solver").loc["VBS", "solved"] == found.loc["VBS", "solved"]
    assert portfolios(runs)["solved"].iloc[[0, -1]].tolist() == pytest.approx([means.max(), found["solved"].max()])


@pytest.mark.parametrize("seed", range(10))
def test_repeating_a_solvers_runs_changes_nothing(seed):
    runs = uneven(seed)
    own = runs[runs["solver"] == "a"]
    copies = [own.assign(repetition=own["repetition"] + 4 * turn) for turn in range(1, 2 + seed % 3)]
    repeated = pd.concat([runs, *copies]).sample(frac=1, random_state=seed)
    for analysis in (ranking, contributions):
        pd.testing.assert_frame_equal(analysis(repeated), analysis(runs))
    assert portfolios(repeated)["solved"].tolist() == pytest.approx(portfolios(runs)["solved"].tolist())


def test_numbers_of_repetitions_that_cannot_be_paired_are_named():
    counts = {"a": 97, "b": 98, "c": 99, "d": 101}
    runs = pd.concat(table({name: [1] * count}).assign(formula="f") for name, count in counts.items())
    with pytest.raises(InputError, match="97, 98, 99, 101 runs on f"):
        ranking(runs)
