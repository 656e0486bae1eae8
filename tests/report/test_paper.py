"""`report --paper`: the tables and figures that an author chooses."""

import re

import pytest

from qbf_gallery import tables
from qbf_gallery.errors import InputError
from qbf_gallery.report.imported import write_runs_report
from qbf_gallery.report.paper import figure_text
from tests.analysis.synthetic import table
from tests.report.latex import compile_tables

PAPER = r"""
latex: true
solvers:
  no_name:
  mine: '\textsc{Mine} ($\alpha = 2$)'
  VBS: '\emph{Best}'
columns: {solved: '\# solved', unique: , conflicts: }
cactus: {width: 8.5cm, height: 6cm, legend: inside, time_axis: x, scale: linear, time: [0, 8], y_label: '$n$'}
scatter:
  - {x: no_name, y: mine, by: conflicts, width: 240pt, height: 3in, legend: below, range: [1, 1000]}
"""


def write(tmp_path, text, figures=False):
    times = {"mine": [1, 2, 3, None], "no_name": [2, None, None, 4], "left-out": [1, 1, 1, 1]}
    runs = table(times, conflicts=range(10, 130, 10), family=["a_1", "a_1", "b", "b"] * 3)
    (tmp_path / "paper.yaml").write_text(text)
    write_runs_report("t", runs, tmp_path / "out", paper=tmp_path / "paper.yaml", figures=figures)
    return tmp_path / "out/paper"


def test_the_chosen_solvers_labels_columns_and_sizes(tmp_path):
    paper = write(tmp_path, PAPER, figures=True)
    assert (paper / "solvers.tex").read_text().splitlines()[3:-2] == [
        r"Solver & \# solved & Unique & Mean Conflicts \\",
        r"\midrule",
        r"no\_name & 2 & 1 & 65 \\",
        r"\textsc{Mine} ($\alpha = 2$) & 3 & 2 & 20 \\",
        r"\midrule",
        r"\emph{Best} & 4 &  &  \\",
    ]
    assert compile_tables(paper, tmp_path) == 2
    for name, inches in (("cactus", (8.5 / 2.54, 6 / 2.54)), ("scatter-no_name--mine-conflicts", (240 / 72.27, 3))):
        box = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+) \]", (paper / f"{name}.pdf").read_bytes())
        assert (float(box[1]) / 72, float(box[2]) / 72) == pytest.approx(inches, abs=0.02)
    curves = tables.read_csv(paper / "cactus-data.csv")
    assert curves.groupby("solver")["solved"].max().to_dict() == {"mine": 3, "no_name": 2, "VBS": 4}


def test_labels_are_text_unless_latex_is_asked_for(tmp_path):
    paper = write(tmp_path, "solvers: {no_name: '$1 & co', mine: }\nvbs: no\norder: rank\ncolumns: rank")
    assert tables.read_csv(paper / "solvers.csv").to_numpy().tolist() == [["mine", 1], ["$1 & co", 2]]
    assert r"\$1 \& co & 2" in (paper / "solvers.tex").read_text()


def test_a_figure_keeps_the_mathematics_of_a_label():
    assert figure_text(r"\textsc{Dep\_QBF}~$\frac{a}{b}$ \& co") == r"Dep_QBF $\frac{a}{b}$ & co"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("solvers: [mine, yours]", "none is named 'yours'"),
        ("columns: [speed]", "no 'speed'; choose from solved"),
        ("vbs: true\ncactus: {widht: 3in}", "line 2: cactus.widht: unknown key.*width"),
        ("cactus: {width: 8}", "line 1: cactus.width: '8' is not a length"),
        ("cactus: {time: [0, 9]}", "cannot start at 0"),
        ("solvers: [mine]\nscatter: [{x: mine, y: no_name}]", "scatter: 'mine' and 'no_name' are not two of"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, text, message):
    with pytest.raises(InputError, match=f"paper.yaml.*{message}"):
        write(tmp_path, text)
    assert not (tmp_path / "out").exists()
