"""`fuzz` and `shrink --tool` on real solvers, and on scripts that give one a fault."""

import gzip
import re
import shlex
from pathlib import Path

import pytest
import yaml

from qbf_gallery.cli import main
from qbf_gallery.formulas.reading import read
from qbf_gallery.generators.registry import generate
from tests.formulas.brute import truth

LONG_CLAUSE = r"grep -Eq '^(-?[0-9]+ ){4,}0' $1"


@pytest.fixture
def gallery(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line):
        status = main(shlex.split(line))
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return call


@pytest.fixture
def enter(tmp_path, real_tool):
    """Writes an edition whose tool `mine` runs a line of shell, and then DepQBF."""

    def write(line, **keys):
        script = tmp_path / "mine.sh"
        script.write_text(f'#!/bin/sh\n{line}\nexec {real_tool("depqbf")} "$1"\n')
        script.chmod(0o755)
        edition = {"name": "week", "limits": {"time": 10, "memory": "1G"}}
        edition["tools"] = {"mine": {"command": "./mine.sh {input}", **keys}}
        edition["sets"] = {"all": {"generate": "KBKF", "sizes": 2}}
        edition["tracks"] = {"main": {"set": "all", "solvers": ["depqbf"]}}
        (tmp_path / "edition.yaml").write_text(yaml.safe_dump(edition))

    return write


def only(pattern):
    (path,) = Path().glob(pattern)
    return path


@pytest.mark.parametrize("tool", ["caqe", "rareqs"])
def test_the_wrong_answer_on_tautologies_is_found_and_shrunk(gallery, solve, tool):
    status, said = gallery(f"fuzz {tool} --seed 1 --faults 1 --time 120 --out found")
    assert status == 1
    assert "wrong answer on qdimacs [tautological clause]: says unsat" in said
    small = only("found/wrong-answer-*/shrunk.qdimacs")
    assert truth(read(small).formula)
    assert solve(tool, small.read_bytes(), "qdimacs") is False
    assert len(small.read_bytes()) < 45
    assert "The formula is sat, by trying all assignments." in small.with_name("README.txt").read_text()


def test_qutes_wrong_answer_on_complementary_inputs_is_found(gallery, enter, real_tool):
    enter(f'exec {real_tool("qute")} "$1"', formats=["qcir"])
    status, said = gallery("fuzz mine --seed 1 --faults 1 --time 120")
    assert (status, "wrong answer on qcir [complementary inputs]" in said) == (1, True), said


def test_a_sound_solver_passes_and_its_proofs_are_checked(gallery):
    status, said = gallery("fuzz depqbf --seed 1 --formulas 150 --time 120")
    assert status == 0
    assert re.search(r"150 formulas in .* valid proofs", said)
    assert "No fault was found" in said


def test_like_crashes_are_one_fault_and_odd_files_are_set_apart(gallery, enter):
    message = "core.c:12: Assertion failed at formula.qdimacs:$(wc -c <$1)"
    crash = f'if {LONG_CLAUSE}; then echo "{message}" >&2; kill -ABRT $$; fi'
    enter(f"{crash}\ngrep -q '^0' $1 && exit 3")
    status, said = gallery("fuzz mine --seed 1 --formulas 120 --time 120")
    faults, apart = said.partition("Faults:")[2].split("On files that the tool need not accept:")
    assert status == 1
    assert re.findall(r"  (\w.*) \(\d+ times\)", faults) == [
        "crash on qdimacs: ended by signal 6 (Aborted): core.c:12: Assertion failed at formula.qdimacs:N"
    ]
    assert "exit code 3" in apart
    assert [len(clause) for clause in read(only("faults/mine/crash-*/shrunk.qdimacs")).formula.clauses()] == [4]


def test_faults_outside_the_standard_do_not_fail_the_campaign(gallery, enter):
    enter("grep -q '^0' $1 && kill -SEGV $$")
    status, said = gallery("fuzz mine --seed 1 --formulas 120 --time 120")
    assert status == 0
    assert "No fault was found on standard files." in said
    assert list(Path().glob("faults/mine/outside-the-standard/crash-*/shrunk.qdimacs"))


def test_a_hang_is_found(gallery, enter):
    enter("grep -q '^a' $1 && exec sleep 100")
    status, said = gallery("fuzz mine --seed 1 --faults 1 --hang 0.2 --time 120")
    assert (status, "hang on qdimacs" in said) == (1, True)
    assert read(only("faults/mine/hang-*/shrunk.qdimacs")).statistics()["variables"] == 2


def test_a_preprocessor_that_loses_a_clause_is_found(gallery, enter):
    lose = """awk '/^p/ {$4 -= 1} NR > 1 {print last} {last = $0}' $1; exit 0"""
    enter(f"test $(wc -l <$1) -lt 6 && exec cat $1; {lose}", role="preprocessor")
    status, said = gallery("fuzz mine --seed 1 --faults 1 --time 120")
    assert (status, "changed value on qdimacs" in said) == (1, True)
    folder = only("faults/mine/changed-value-*")
    assert not truth(read(folder / "shrunk.qdimacs").formula)
    assert truth(read(folder / "output.qdimacs").formula)


def test_an_invalid_certificate_is_found(gallery, enter):
    enter(
        """test -n "$2" && printf 'aag 0 0 0 1 0\\n1\\no0 result\\n' >$2""",
        certificate="./mine.sh {input} {certificate}",
    )
    status, said = gallery("fuzz mine --seed 1 --faults 1 --time 120")
    assert (status, "invalid proof on qdimacs from `certificate`" in said) == (1, True)


def test_a_solver_of_a_fragment_gets_nothing_else(gallery, enter):
    enter(
        """test "$(grep -o '^[ae] [1-9]' $1 | cut -c1 | uniq | tr -d '\\n')" = ae || exit 30""",
        accepts={"prefix": "ae"},
    )
    status, said = gallery("fuzz mine --seed 1 --formulas 40 --time 120")
    assert (status, "40 formulas in" in said) == (0, True), said


def test_a_tool_that_never_answers_does_not_pass(gallery, enter):
    enter("exit 0")
    status, said = gallery("fuzz mine --formulas 5")
    assert (status, "no result that could be checked" in said) == (3, True)


def test_a_compressed_file_shrinks_to_its_crash_and_no_file_is_replaced(gallery, enter):
    enter(f"{LONG_CLAUSE} && kill -SEGV $$")
    (large,) = generate("KBKF", [30], {}, 1, 0)
    Path("large.gz").write_bytes(gzip.compress(large.data))
    Path("shrunk.qdimacs").write_text("mine")
    status, said = gallery("shrink large.gz --tool mine --time 120")
    assert (status, "crash on qdimacs: ended by signal 11" in said) == (0, True)
    assert Path("shrunk.qdimacs").read_text() == "mine"
    assert read(Path("shrunk-2.qdimacs")).statistics()["literals"] == 4


def test_a_file_keeps_the_oddity_that_causes_the_wrong_answer(gallery):
    Path("f.qdimacs").write_text("c mine\np cnf 4 4\na 1 2 0\ne 3 4 0\n2 3 3 0\n1 -1 0\n-2 4 0\n3 4 0\n")
    status, said = gallery("shrink f.qdimacs --tool caqe -o small.qdimacs")
    assert (status, "[tautological clause]: says unsat" in said) == (0, True)
    assert read(Path("small.qdimacs")).size <= 2


def test_a_file_that_we_refuse_shrinks_as_text(gallery, enter):
    enter("grep -q oops $1 && kill -SEGV $$")
    Path("f.qdimacs").write_text("p cnf 2 2\ne 1 2 0\n1 oops 0\n2 0\n")
    assert gallery("shrink f.qdimacs --tool mine")[0] == 0
    assert Path("shrunk.qdimacs").read_text().strip() == "oops"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("shrink f.qdimacs --tool depqbf", 1, "does not fail on this formula: it says sat, as it should"),
        ("shrink f.qdimacs", 2, "with --tool"),
        ("shrink f.qdimacs --tool depqbf -o f.qdimacs", 2, "would be lost"),
        ("shrink absent --tool depqbf", 2, "there is no file or folder absent"),
        ("fuzz depqfb", 2, "did you mean"),
        ("fuzz depqbf --out f.qdimacs/below", 2, "no folder that can be written to"),
    ],
)
def test_mistakes_are_named(gallery, line, status, message):
    Path("f.qdimacs").write_text("p cnf 1 1\ne 1 0\n1 0\n")
    given, said = gallery(line)
    assert (given, message in said) == (status, True), said
