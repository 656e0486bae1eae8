import csv
import hashlib
import subprocess
import sys

import pytest

from qbf_gallery.cli import main
from qbf_gallery.errors import InputError
from qbf_gallery.generators.registry import GENERATORS, generate, validate

RANDOM = [name for name, generator in GENERATORS.items() if generator.random]


def test_checking_a_request_loads_no_heavy_library():
    code = (
        "import sys; from qbf_gallery.generators.registry import *\n"
        "for name in GENERATORS: validate(name, [5], {}, 1)\n"
        "print({'numpy', 'numba', 'pysat', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("name", RANDOM)
def test_a_formula_depends_on_its_seed_size_and_number_alone(name):
    many = {f.name: f.data for f in generate(name, [30, 20, 25], {}, 3, 1)}
    assert len(set(many.values())) == 9
    assert all(many[f.name] == f.data for f in generate(name, [20], {}, 2, 1))
    assert all(many[f.name] != f.data for f in generate(name, [20], {}, 2, 2))


def test_a_seed_keeps_giving_the_same_formulas():
    """Published editions rest on this. A change here changes their sets."""
    digests = {name: hashlib.sha256(next(generate(name, [20], {}, 1, 1)).data).hexdigest()[:12] for name in RANDOM}
    assert digests == {
        "modal": "6cbdf3e609f7",
        "random": "818fdf0fc353",
        "random-2qbf": "0ee518a826e1",
        "adder": "706e4a2a27e2",
    }


def test_names_and_parameters_in_any_spelling():
    assert [f.name for f in generate("kbkf_ld", [5, 5], {}, 3, 1)] == ["LDKBKF-005.qdimacs"]
    spellings = [{"length": [["0", "1", "1"]], "variables": "5"}, {"C": "[[0, 1, 1]]", "N": 5}, {"c": 2.5, "n": " 5"}]
    assert len({next(generate("Modal", [9], parameters, 1, 1)).data for parameters in spellings}) == 1
    spellings = [{}, {"literals": "2,3"}, {"Literals": ["2", "3"], "variables": "[40, 40]"}]
    assert len({next(generate("random-2QBF", [9], parameters, 1, 1)).data for parameters in spellings}) == 1


@pytest.mark.parametrize(
    ("name", "size", "parameters", "message"),
    [
        ("KBFK", 5, {}, "there is no generator 'KBFK'; did you mean KBKF?"),
        ("KBKF", 1, {}, "KBKF has the sizes 2 to 100000, not 1"),
        ("TRAP", 251, {}, "TRAPDOOR has the sizes 2 to 250, not 251"),
        ("EQ", 5, {"depth": "1"}, "EQ takes no parameters, but was given depth"),
        ("domino", 5, {"depth": "1"}, "domino: there is no parameter 'depth'; it has none"),
        ("modal", 5, {"dept": "1"}, "did you mean depth?"),
        ("modal", 5, {"d": "1", "depth": "2"}, "depth is given twice"),
        ("modal", 5, {"d": "two"}, "depth should be a valid integer"),
        ("modal", 5, {"N": "2"}, "a clause of length 3 at level 2 needs 3 different variables, and there are 2"),
        ("modal", 5, {"N": "2", "method": "old"}, "needs 3 different variables, and there are 2"),
        ("modal", 5, {"d": "1", "N": "1", "C": "[[0,0,1],[1]]", "p": "0"}, "3 different modal atoms, and there are 2"),
        ("modal", 5, {"d": "50"}, "the limit is 2,000,000"),
        ("modal", 5, {"C": "0.5"}, "length must be between 1 and 100"),
        ("modal", 5, {"C": "1e999999999"}, "length should hold numbers from 0 up"),
        ("modal", 5, {"C": "[[1,-1]]"}, "length should hold numbers from 0 up"),
        ("modal", 5, {"C": "[1,8,1]"}, "lists nested as in [[1,8,1]]"),
        ("modal", 5, {"C": "[[1,8,1]"}, "with every bracket closed"),
        ("modal", 5, {"C": "[" * 5000}, "length should be a list of numbers"),
        ("modal", 5, {"C": "[]"}, "length should"),
        ("modal", 5, {"C": "[[0,0]]"}, "length at level 0 has no weight above 0"),
        ("modal", 5, {"p": "1.5"}, "propositional must be between 0 and 1"),
        ("modal", 5, {"p": "[[[1,0]]]"}, "propositional for length 3 at level 0 needs 4 weights"),
        ("modal", 5, {"C": "2.5", "method": "old"}, "the old method needs a whole number"),
        ("random", 5, {"variables": "2"}, "cannot take 3 literals from the 2 variables of block 3"),
        ("random", 5, {"variables": "9,9"}, "variables lists 2 blocks, but literals lists 3"),
        ("random", 10**6, {"literals": "9,9"}, "the limit is 10,000,000"),
        ("random-2qbf", 5, {"literals": "1,1,1"}, "literals must be two numbers"),
        ("adder", 3, {"boxes": "3"}, "3 boxes need a size of at least 4"),
        ("adder", 3, {"faulty": "maybe"}, "faulty should be 'true', 'false' or 'alternate'"),
    ],
)
def test_refusals_name_the_cause(name, size, parameters, message):
    with pytest.raises(InputError) as error:
        validate(name, [size], parameters, 1)
    assert message in str(error.value)


def test_the_command_prints_one_formula(capsys):
    assert main(["generate", "eq", "2"]) == 0
    clauses = "1 3 -5 0\n-1 -3 -5 0\n2 4 -6 0\n-2 -4 -6 0\n5 6 0\n"
    assert capsys.readouterr().out == f"p cnf 6 5\ne 1 2 0\na 3 4 0\ne 5 6 0\n{clauses}"
    assert main(["generate", "modal", "7", "N=5", "--seed", "3", "d=1", "--format", "InToHyLo"]) == 0
    assert capsys.readouterr().out.encode() == next(generate("modal", [7], {"N": 5, "d": 1}, 1, 3, "intohylo")).data


def test_the_command_writes_a_folder_and_prints_its_answers(capsys, tmp_path):
    assert main(["generate", "TWINCR,domino", "4..5", "--out", str(tmp_path)]) == 0
    answers = {row["formula"]: row["answer"] for row in csv.DictReader(capsys.readouterr().out.splitlines())}
    assert answers == {
        "TWINCR (reconstructed)/TWINCR-reconstructed-004.qdimacs": "unsat",
        "TWINCR (reconstructed)/TWINCR-reconstructed-005.qdimacs": "unsat",
        "domino/domino-004.qcir": "sat",
        "domino/domino-005.qcir": "unsat",
    }
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/*")} == set(answers)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("EQ 2..3", "add --out DIR"),
        ("EQ five", "five"),
        ("EQ 9..3", "9..3"),
        ("EQ 3 --format qcir", "EQ is written as qdimacs, not as qcir"),
        ("modal 3 deep", "KEY=VALUE"),
        ("modal 3 --count 0", "count must be at least 1"),
    ],
)
def test_the_command_refuses_bad_usage(words, message, capsys):
    assert main(["generate", *words.split()]) == 2
    out, err = capsys.readouterr()
    assert not out
    assert message in err


def test_help_lists_families_and_parameters(capsys):
    with pytest.raises(SystemExit):
        main(["generate", "--help"])
    text = capsys.readouterr().out
    assert all(generator.family in text for generator in GENERATORS.values())
    assert "literals=2,3" in text
