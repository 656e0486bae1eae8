import gzip
import random

from qbf_gallery.edition.sets import Sample
from qbf_gallery.sets.operations import sampled
from qbf_gallery.store.formulas import Formula
from tests.lab import FALSE, HONEST, TRUE, formula

SLOW_ON_0 = f'grep -q "^c true 0" "$1" && sleep 60; {HONEST}'


def kept(lab, name):
    return [row["formula"] for row in lab.table("formulas", name) if row["included"] == "True"]


def test_union_duplicates_and_filters(lab):
    lab.write("one/x/a", TRUE)
    lab.write("one/x/b", FALSE)
    lab.write("two/x/a", "p cnf 1 3\ne 1 0\n1 0\n-1 0\n1 0\n")
    lab.write("two/y/reordered.gz", gzip.compress(b"c other\np cnf 2 2\na 1 0\ne 2 0\n2 -1 0\n1 -2 0\n"))
    sets = {"one": {"path": "one"}, "two": {"path": "two"}, "both": {"from": ["one", "two"], "dedupe": True}}
    sets["2qbf"] = {"from": "both", "filter": {"prefix": "AE"}}
    sets["small"] = {"from": "both", "filter": {"clauses": "..2", "exclude": "one/*"}}
    lab.edition(sets=sets).run()
    assert kept(lab, "both") == ["one/x/a", "x/b", "two/x/a"]
    assert lab.by("formula", "reason", "formulas", "both")["y/reordered.gz"] == "duplicate of one/x/a"
    assert kept(lab, "2qbf") == ["one/x/a", "x/b"]
    assert lab.by("formula", "reason", "formulas", "small") == {
        "one/x/a": "filter: excluded by name",
        "x/b": "",
        "two/x/a": "filter: clauses is 3",
    }


def test_samples_are_stratified_and_ignore_the_order_of_the_files():
    sizes = {"a": 40, "b": 20, "c": 2}
    table = [Formula(f"{f}/{n}", f) for f, size in sizes.items() for n in range(size)]

    def drawn(table, seed=1, **keys):
        return {m.name: m.columns.get("samples") for m in sampled(table, Sample(**keys), seed) if m.included}

    repeated = drawn(table, per_family=6, repeat=7)
    for number in "1234567":
        assert sorted(name[0] for name, own in repeated.items() if number in own) == list("aaaaaabbbbbbcc")
    assert repeated == drawn(random.Random(1).sample(table, len(table)), per_family=6, repeat=7)
    assert repeated != drawn(table, seed=2, per_family=6, repeat=7)
    assert sorted(name[0] for name in drawn(table, count=31)) == ["a"] * 20 + ["b"] * 10 + ["c"]


def test_a_timed_set_is_frozen_until_it_is_rerun(lab):
    lab.formulas()
    sets = {"all": {"path": "formulas"}, "hard": {"from": "all", "drop_trivial": {"solvers": "probe", "under": 1}}}
    lab.edition(tools={"probe": lab.script("probe", SLOW_ON_0)}, sets=sets).run()
    assert kept(lab, "hard") == ["family0/f0.qdimacs"]
    lab.script("probe", SLOW_ON_0.replace("true 0", "true 1"))
    assert kept(lab.run(), "hard") == ["family0/f0.qdimacs"]
    assert len(lab.records()) == 4
    printed = lab.command("rerun", "edition.yaml", "--set", "hard")
    assert "  - family0/f0.qdimacs\n  + family1/f1.qdimacs" in printed


def test_probes_that_disagree_keep_a_formula_and_tracks_reuse_their_runs(lab):
    lab.formulas()
    tools = {"honest": lab.script("honest", HONEST), "liar": lab.script("liar", "exit 10")}
    sets = {"all": {"path": "formulas", "drop_trivial": {"solvers": list(tools), "under": 10}}}
    lab.edition(sets=sets).contest(tools).run()
    assert kept(lab, "all") == ["family0/f2.qdimacs", "family1/f3.qdimacs"]
    assert len(lab.records()) == 8


def test_select_meets_its_quotas(lab):
    for number in range(12):
        lab.write(f"formulas/{'abc'[number % 3]}/{number}", formula(number, number % 2))
    select = {"count": 5, "solvers": ["s"], "per_family": "1..", "families": {"a": 3}}
    lab.edition(tools={"s": lab.script("s", HONEST)}, sets={"all": {"path": "formulas", "select": select}}).run()
    assert [name[0] for name in kept(lab, "all")] == list("aaabc")
    assert all(row["reason"] for row in lab.table("formulas", "all"))


def test_scrambled_formulas_keep_their_answers(lab):
    sets = {"all": {"generate": ["KBKF", "TRUEPARITY"], "sizes": "3..5"}, "mixed": {"from": "all", "scramble": True}}
    lab.edition(sets=sets, tracks={"main": {"set": "mixed", "solvers": ["depqbf"]}}).run()
    assert {(row["verdict"], row["evidence"]) for row in lab.table()} == {("confirmed", "generator")}
    before, after = ({row["input"] for row in lab.table("formulas", name)} for name in sets)
    assert len(after - before) == 6
