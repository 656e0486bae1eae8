from collections import Counter

import pytest

from qbf_gallery.errors import InputError
from qbf_gallery.sets.answers import match_answers, read_answers


def read(tmp_path, text):
    (tmp_path / "known.csv").write_text(text)
    return read_answers(tmp_path / "known.csv")


@pytest.mark.parametrize(
    "text",
    [
        "formula,answer\na,sat\nb,unsat\nc,\n",
        "\ufeffKnown answers\r\n\r\nFile;Expected\r\na;TRUE\r\nb;False\r\nc;Unknown\r\na;SAT\r\n",
        "instance\tresult\na\t10\nb\t20.0\nc\t0\n",
        "name,status\na,1\nb,0\nc,?\n",
        "formula,solver,status,answer,verdict\na,x,solved,sat,confirmed\na,y,solved,unsat,wrong\n"
        "b,x,solved,unsat,confirmed\nc,x,solved,sat,unchecked\nc,y,timeout,,\n",
    ],
)
def test_spellings(tmp_path, text):
    assert read(tmp_path, text) == {"a": "sat", "b": "unsat"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,sat\na,unsat", "line 3: a is unsat here, but sat on line 2"),
        ("a,unsta", "line 2: 'unsta' is not an answer"),
        (",sat", "line 2: an answer without a formula"),
    ],
)
def test_mistakes(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"formula,answer\n{rows}\n")


def test_the_corpus(shared):
    answers = read_answers(shared / "data/corpus/MANIFEST.csv")
    assert Counter(answers.values()) == {"sat": 167, "unsat": 181}
    within = {name.removeprefix("qdimacs/"): answer for name, answer in answers.items() if name.startswith("qdimacs/")}
    assert match_answers(answers, list(within)) == within


@pytest.mark.parametrize(
    "name", ["f/x.qdimacs.gz", "C:\\sets\\f\\x.qdimacs.gz", "./f/x.qdimacs", "x.qdimacs.xz", "x", "all/f/x"]
)
def test_other_spellings_of_a_path(name):
    assert match_answers({name: "sat"}, ["f/x.qdimacs.gz", "f/xx.qdimacs", "f/y.qdimacs"]) == {"f/x.qdimacs.gz": "sat"}


@pytest.mark.parametrize(
    ("answers", "formulas", "expected"),
    [
        ({"x.cnf": "sat"}, ["f/x.cnf", "g/x.cnf"], {}),
        ({"x": "sat"}, ["x.qcir", "x.qdimacs"], {}),
        ({"x.qcir": "sat"}, ["x.qdimacs"], {}),
        ({"g/x.cnf": "sat"}, ["f/x.cnf"], {}),
        ({"f/x.cnf": "sat", "g/x.cnf": "unsat"}, ["x.cnf"], {}),
        ({"x.cnf": "sat", "f/x.cnf": "unsat"}, ["x.cnf", "f/x.cnf"], {"x.cnf": "sat", "f/x.cnf": "unsat"}),
        ({"x.cnf": "sat", "f/x.cnf": "unsat"}, ["x.cnf"], {"x.cnf": "sat"}),
        ({"all/f/x.cnf": "sat"}, ["x.cnf", "f/x.cnf"], {"f/x.cnf": "sat"}),
        ({"f/x.cnf": "sat"}, ["x.cnf", "f/x.cnf.gz"], {"f/x.cnf.gz": "sat"}),
    ],
)
def test_nothing_is_guessed(answers, formulas, expected):
    assert match_answers(answers, formulas) == expected
