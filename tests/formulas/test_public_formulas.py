import csv
from collections import defaultdict

import pytest

from qbf_gallery.formulas.conversion import convert
from qbf_gallery.formulas.reading import FormulaError, parse, read
from tests.formulas.brute import truth

SOLVERS = {
    "qdimacs": ("depqbf", "caqe", "rareqs", "qute", "qfun", "nenofex"),
    "qcir": ("qute", "qfun"),
    "dqdimacs": (),
}
# A refusal's words, and the oddity that the corpus must list for the file.
CAUSES = {
    "declared clauses": "fewer clauses than declared",
    "quantified twice": "variable quantified twice",
    "defined differently": "gate defined twice",
}
REPAIRS = {
    "blank lines": "blank line",
    "CRLF line ends": "carriage returns",
    "gate used before definition": "gate used before its definition",
    "missing final newline": "no final newline",
    "more clauses than declared": "more clauses than declared",
    "non-prenex": "not prenex",
    "tautological clause": "tautological clause",
    "undefined gate input": "undeclared variable",
    "xor or ite gates": "xor or ite gate",
}


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_awkward_cases(shared, solve):
    cases = [row for row in table(shared / "data/cases/expected.csv") if row["file"].split(".")[1] in SOLVERS]
    assert len(cases) >= 18
    for row in cases:
        path, value = shared / "data/cases" / row["file"], row["expected"] == "sat"
        if row["expected"] == "refuse":
            with pytest.raises(FormulaError):
                read(path)
            continue
        reading = read(path)
        assert (reading.format, truth(reading.formula)) == (path.suffix[1:], value), path
        for solver in SOLVERS[reading.format]:
            is_wrong = (solver, path.stem) == ("qute", "complementary-inputs")
            assert solve(solver, reading.for_solvers(), reading.format) == (value != is_wrong), (path, solver)
        for solver in ("z3", "cvc5") if reading.format == "dqdimacs" else ("depqbf",):
            target = "qdimacs" if solver == "depqbf" else "smt2"
            assert solve(solver, convert(reading.formula, target), target) == value, (path, solver)


def test_every_file_of_the_corpus_is_read_or_refused_for_a_true_reason(shared):
    corpus = shared / "data/corpus"
    oddities = defaultdict(set)
    for row in table(corpus / "ODDITIES.csv"):
        oddities[row["path"]].add(row["oddity"])
    for row in table(corpus / "MANIFEST.csv"):
        listed = oddities[row["path"]]
        try:
            reading = read(corpus / row["path"])
        except FormulaError as error:
            assert any(words in error.reason and oddity in listed for words, oddity in CAUSES.items()), error
            continue
        size = reading.statistics()["gates" if reading.format == "qcir" else "clauses"]
        assert (reading.format, size) == (row["format"], int(row["clauses_or_gates"])), row["path"]
        assert not listed & {"fewer clauses than declared", "variable quantified twice"}
        assert {REPAIRS[oddity] for oddity in listed & set(REPAIRS)} <= set(reading.repairs), row["path"]
        assert parse(reading.for_solvers(), row["path"]).repairs == (), row["path"]


def test_converting_and_solving_a_small_labelled_circuit_gives_its_label(shared, solve):
    corpus = shared / "data/corpus"
    rows = [row for row in table(corpus / "MANIFEST.csv") if row["format"] == "qcir" and row["answer"]]
    small = [row for row in rows if int(row["clauses_or_gates"]) < 300]
    assert len(small) >= 20
    for row in small:
        text = convert(read(corpus / row["path"]).formula, "qdimacs")
        assert solve("depqbf", text, "qdimacs") == (row["answer"] == "sat"), row["path"]
