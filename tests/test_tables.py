import math
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qbf_gallery import tables
from qbf_gallery.errors import InputError

WANTED = {"formula": ["formula", "instance"], "time": ["wall_s", "time"]}


def read(tmp_path, content):
    path = tmp_path / "t.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return tables.read_table(path, WANTED, [["formula"], ["time"]])


def test_cells_are_unrounded_and_safe_in_a_spreadsheet():
    frame = pd.DataFrame(
        {"solver": ["=1+1", "-x", "a,b"], "wall_s": [0.1 + 0.2, -3.0, math.nan], "rank": pd.array([1, None, 3])}
    )
    assert tables.csv_bytes(frame) == b"solver,wall_s,rank\n'=1+1,0.30000000000000004,1\n'-x,-3,\n\"a,b\",,3\n"


def test_types_come_back(tmp_path):
    frame = pd.DataFrame(
        {
            "family": ["2013", "007"],
            "solver": ["NA", "True"],
            "answer": ["", ""],
            "included": [True, False],
            "closed": pd.array([True, None]),
            "=clauses": [3, 4],
            "wall_s": [0.1 + 0.2, math.nan],
            "other": ["x", ""],
        }
    )
    tables.write_csv(frame, tmp_path / "t.csv")
    pd.testing.assert_frame_equal(tables.read_csv(tmp_path / "t.csv"), frame)
    tables.write_csv(frame[:0], tmp_path / "t.csv")
    assert list(tables.read_csv(tmp_path / "t.csv")) == list(frame)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("='+-@\t\r\n\", a1é"), min_size=1, max_size=5))
def test_any_name_comes_back(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    tables.write_csv(pd.DataFrame({"formula": names, "n": 1}), path)
    assert tables.read_csv(path)["formula"].tolist() == names


def test_escaping_needs_no_pandas():
    code = "import sys, qbf_gallery.tables as t; print(t.escape_cell('@x'), 'pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "'@x False\n"


@pytest.mark.parametrize(
    "content",
    [
        "formula,time\né,1.5\nb,1200\n",
        "\ufeffFormula;Time\r\né;1,5\r\n;\r\nb;1.200\r\n",
        "sep=;\nMy results, 2025\n\n;INSTANCE ; Wall (s)\n;é;1,50\n;b;1 200\n",
        'time\tformula\r1.5\té\r\r1,200.0\t"b"',
        'formula, time\né, "1,5"\n# a remark\nformula, time\nb, 12e2\n',
    ],
)
def test_tables_as_users_save_them(tmp_path, content):
    table = read(tmp_path, content)
    assert (table.columns["formula"], table.numbers("time")) == (["é", "b"], [1.5, 1200])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needed columns: formula or instance; wall_s or time"),
        ("formula,x\n", "needed columns: wall_s or time"),
        ("formula,time,Time\n", "line 1: two columns"),
        ("formula,time\n\na,1,5\n", "line 3: 3 cells under 2 headings"),
        ("formula,time\na,1\nb,soon\n", "line 3: time 'soon' is not a number"),
        ('formula,time\na,"1,234"\n', "line 2: .*decimal comma or a thousands separator"),
        ("formula;time\na;1,5\nb;2,5\nc;1.5\n", "line 4: .*another decimal mark"),
        ('formula,time\n"a,1\nb,2\n', "line 2: a quotation mark is not closed"),
        (b"formula,time\n\xe9,1\n", "line 2: not UTF-8"),
    ],
)
def test_errors_name_the_place_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read(tmp_path, content).numbers("time")
