"""The fuzzer's formulas, their oddities and their values, against the reader and the tests' own brute force."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from qbf_gallery.formulas import oddities
from qbf_gallery.formulas.drafts import Draft
from qbf_gallery.formulas.oddities import Standing
from qbf_gallery.formulas.reading import parse
from qbf_gallery.fuzzing import bending, shapes, truth
from qbf_gallery.fuzzing.abstraction import Abstraction
from tests.formulas import brute

FORMATS = ["qdimacs", "qcir", "dqdimacs"]


def drawn(format, count):
    choices = random.Random(format)
    return [sample for _ in range(count) for sample in shapes.samples(choices, format)]


def is_true(reading):
    return "sat" if brute.truth(reading.formula) else "unsat"


@pytest.mark.parametrize("format", FORMATS)
def test_formulas_need_no_repair_and_have_the_value_that_they_claim(format):
    answers = Counter()
    for draft, answer in drawn(format, 30):
        reading = parse(oddities.written(draft), f"f.{format}")
        assert (reading.format, reading.repairs, oddities.present(draft)) == (format, (), frozenset())
        if draft.variable_count() <= 9:
            assert answer == is_true(reading)
            answers[answer] += 1
    assert min(answers["sat"], answers["unsat"]) >= 5


def test_the_shapes_vary_and_depqbf_agrees_on_the_large_ones(solve):
    samples = drawn("qdimacs", 60)
    assert max(len(draft.prefix) for draft, _ in samples) >= 12
    assert max(len(row) for draft, _ in samples for row in draft.rows) >= 12
    large = [sample for sample in samples if sample.answer and sample.draft.variable_count() > truth.QUICK_VARIABLES]
    assert len(large) > 50
    for draft, answer in large:
        assert solve("depqbf", oddities.written(draft), "qdimacs") == (answer == "sat")


def test_the_abstraction_agrees_with_brute_force():
    answers = Counter()
    for seed in range(400):
        choices = random.Random(seed)
        cnf = brute.random_cnf(choices, choices.randint(2, 10))
        answer = Abstraction(Draft.of(cnf).blocks(), cnf.clauses()).solve(10_000)
        assert answer == brute.truth(cnf), seed
        answers[answer] += 1
    assert min(answers.values()) > 100


@pytest.mark.parametrize("format", FORMATS)
def test_every_oddity_is_made_keeps_a_known_value_and_can_be_taken_out(format):
    choices, seen = random.Random(1), set()
    small = [draft for draft, _ in drawn(format, 40) if draft.variable_count() <= 6 and len(draft.rows) < 40]
    drafts = [bending.bent(choices, choices.choice(small)) for _ in range(150)]
    drafts += [replace(small[0], layout=frozenset([name])) for name in oddities.layouts(format)]
    for draft in drafts:
        present, reading = oddities.present(draft), parse(oddities.written(draft), f"f.{format}")
        seen |= present
        assert truth.value(draft) == truth.prove(reading.source, format, 0).answer == is_true(reading)
        assert not oddities.present(oddities.tidied(draft))
        if all(oddities.standing(format, name) == Standing.STANDARD for name in present):
            allowed = {"duplicate literal", "tautological clause", "free variable", "adjacent like blocks"}
            if "tautological clause" in present:  # The reader looks for unused variables after dropping these.
                allowed.add("unused quantified variable")
            assert allowed.issuperset(reading.repairs)
    assert seen >= {*oddities.structures(format), *oddities.layouts(format)} - {"innermost block universal"}
