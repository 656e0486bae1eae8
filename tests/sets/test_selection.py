import random
from collections import Counter
from itertools import combinations

import pandas as pd
import pytest

from qbf_gallery.errors import InputError
from qbf_gallery.sets.selection import select

ALL = ["difficulty", "answer", "family", "telling"]
NEVER = None
EASY, MEDIUM, HARD = (0.1, 0.2, 50), (5, 60, NEVER), (40, NEVER, NEVER)


def pool(*groups):
    """Each group is (how many, family, author, answer, the probes' times under a limit of 100)."""
    candidates, probes = [], []
    for group, (number, family, author, answer, times) in enumerate(groups):
        for i in range(number):
            name = f"{family}/{group}-{i}"
            candidates.append((name, family, author, "", group))
            probes += [(name, f"s{s}", t is not NEVER, answer if t else "", t or 100) for s, t in enumerate(times)]
    return (
        pd.DataFrame(candidates, columns=["formula", "family", "author", "answer", "group"]),
        pd.DataFrame(probes, columns=["formula", "solver", "solved", "answer", "wall_s"]),
    )


def choose(data, count, seed=1, **quotas):
    quotas = {"per_family": (None, None), "per_author": (None, None), "families": {}, "authors": {}} | quotas
    result = select(*data, count=count, time_limit=100, seed=seed, **quotas)
    assert list(result.columns) == ["formula", "included", "reason"]
    assert result["formula"].tolist() == data[0]["formula"].tolist()
    assert result["included"].sum() == count
    return data[0].merge(result)


def kept(table, column="group"):
    return Counter(table.loc[table["included"], column])


def test_by_default_each_kind_of_formula_keeps_its_share():
    kinds = [(200, "a", "sat", EASY), (40, "a", "unsat", HARD), (120, "b", "", (NEVER,) * 3), (40, "b", "sat", MEDIUM)]
    data = pool(*((number, family, "", answer, times) for number, family, answer, times in kinds))
    assert kept(choose(data, 40)) == {0: 20, 1: 4, 2: 12, 3: 4}


def test_by_default_a_tiny_family_has_the_same_chance_as_any_other():
    data = pool((1, "a", "", "sat", HARD), (2, "b", "", "sat", MEDIUM), (9, "c", "", "sat", EASY))
    taken = sum((kept(choose(data, 3, seed)) for seed in range(40)), Counter())
    assert 5 <= taken[0] <= 15 and 13 <= taken[1] <= 27  # A quarter of each is 10 and 20.


def test_balances_answers_and_difficulty_in_a_lopsided_pool():
    sizes = {("sat", EASY): 200, ("unsat", EASY): 15, ("sat", MEDIUM): 40, ("unsat", MEDIUM): 12, ("sat", HARD): 30}
    table = choose(pool(*((n, "f", "", answer, times) for (answer, times), n in sizes.items())), 48, balance=ALL)
    taken = kept(table)
    assert (taken[0] + taken[1], taken[2] + taken[3], taken[4]) == (16, 16, 16)
    assert taken[1] + taken[3] == 24


def test_scarce_true_formulas_are_all_taken_and_do_not_push_out_the_false():
    data = pool((2, "f", "", "sat", HARD), (100, "f", "", "unsat", HARD), (100, "f", "", "", (NEVER,) * 3))
    taken = kept(choose(data, 30, balance=ALL))
    assert taken[0] == 2
    assert taken[1] >= 20


@pytest.mark.parametrize(("probes", "alike"), [(3, 6), (7, 3)])
def test_prefers_formulas_that_tell_the_probes_apart_and_more_so_with_more_probes(probes, alike):
    data = pool((100, "f", "", "sat", (0.1,) * probes), (100, "f", "", "sat", (NEVER, *(0.1,) * (probes - 1))))
    assert kept(choose(data, 24, balance=["telling"])) == {0: alike, 1: 24 - alike}


def test_a_large_family_does_not_dominate():
    taken = kept(choose(pool((900, "large", "", "sat", EASY), (100, "small", "", "sat", EASY)), 40, balance=["family"]))
    assert abs(taken[0] - 30) <= 1


def test_depends_on_the_seed_and_not_on_the_order_of_rows():
    data = pool(*((20, f, f.upper(), a, t) for f in "abc" for a in ("sat", "unsat") for t in (EASY, HARD)))
    shuffled = tuple(frame.sample(frac=1, random_state=0) for frame in data)
    first, again, other = (
        choose(frames, 25, seed).sort_values("formula", ignore_index=True)
        for frames, seed in ((data, 1), (shuffled, 1), (data, 2))
    )
    pd.testing.assert_frame_equal(first, again)
    assert not first["included"].equals(other["included"])


def test_reasons_give_the_facts_and_the_quota_that_binds():
    data = pool((10, "a", "Ann", "sat", EASY), (10, "b", "Bo", "unsat", MEDIUM))
    table = choose(data, 8, families={"a": (None, 2)})
    assert set(table["reason"]) == {
        "selected: easy, true, solved by 3 of 3 probes, tells them apart; took 2 of the 10 like it in its family",
        "not selected: easy, true, solved by 3 of 3 probes, tells them apart; took 2 of the 10 like it in its family; "
        "family a is at its maximum of 2",
        "selected: medium, false, solved by 2 of 3 probes, tells them apart; took 6 of the 10 like it in its family",
        "not selected: medium, false, solved by 2 of 3 probes, tells them apart; "
        "took 6 of the 10 like it in its family",
    }


def test_late_wrong_and_disputed_answers_are_not_believed():
    candidates, probes = pool((1, "late", "", "sat", (101, 101)), *((1, f, "", "sat", (1, 1)) for f in ("x", "y")))
    candidates.loc[1, "answer"] = "unsat"
    probes.loc[5, "answer"] = "unsat"
    late, wrong, disputed = choose((candidates, probes), 3)["reason"]
    assert "hard, answer unknown, solved by 0 of 2" in late
    assert "hard, false, solved by 0 of 2" in wrong
    assert "easy, answer unknown" in disputed


def test_works_without_probes_and_with_repeated_runs():
    candidates, probes = pool((6, "a", "", "sat", EASY), (6, "b", "", "sat", HARD))
    assert kept(choose((candidates, probes[:0]), 4, per_family=(2, None))) == {0: 2, 1: 2}
    pd.testing.assert_frame_equal(choose((candidates, pd.concat([probes] * 2)), 4), choose((candidates, probes), 4))


THREE = pool((20, "a", "Ann", "sat", EASY), (20, "b", "Ann", "unsat", MEDIUM), (2, "c", "Bo", "sat", HARD))


@pytest.mark.parametrize(
    ("count", "quotas", "expected"),
    [
        (12, {"per_family": (5, 5)}, {"a": 5, "b": 5, "c": 2}),
        (7, {"per_family": (5, 5), "families": {"a": (None, 0)}}, {"b": 5, "c": 2}),
        (16, {"per_family": (5, 5), "families": {"a": (9, None)}}, {"a": 9, "b": 5, "c": 2}),
    ],
)
def test_defaults_give_way_to_small_families_and_own_quotas(count, quotas, expected):
    assert kept(choose(THREE, count, **quotas), "family") == expected


@pytest.mark.parametrize(
    ("count", "quotas", "message"),
    [
        (43, {}, "count must be between 1 and the 42 candidates, not 43"),
        (
            20,
            {"per_family": (1, 5), "per_author": (1, 30)},
            "count 20 conflicts with per_family max 5, which would give at most 12",
        ),
        (5, {"per_family": (3, 9)}, "count 5 conflicts with per_family min 3, which would give at least 8"),
        (
            9,
            {"families": {"a": (4, 9), "b": (4, 9), "c": (1, 2)}, "authors": {"Ann": (None, 7)}},
            "these quotas conflict: families.a min 4 and families.b min 4 and authors.Ann max 7",
        ),
        (
            9,
            {"per_family": (2, None), "authors": {"Bo": (None, 1)}},
            "these quotas conflict: per_family min 2 (for c) and authors.Bo max 1",
        ),
        (9, {"families": {"c": (3, None)}}, "families.c min 3 cannot be met by its 2 candidates"),
        (9, {"per_author": (4, 3)}, "per_author: min 4 is above max 3"),
        (9, {"authors": {"Anne": (1, 2)}}, "authors: no candidate has the author 'Anne'; did you mean 'Ann'?"),
    ],
)
def test_names_exactly_the_quotas_that_conflict(count, quotas, message):
    with pytest.raises(InputError) as error:
        choose(THREE, count, **quotas)
    assert str(error.value) == message


def test_formulas_without_an_author_are_not_one_author():
    data = pool((10, "a", "", "sat", EASY), (10, "b", "Bo", "sat", EASY))
    assert kept(choose(data, 11, per_author=(None, 1))) == {0: 10, 1: 1}
    with pytest.raises(InputError, match="no candidate has an author"):
        choose(pool((10, "a", "", "sat", EASY)), 5, per_author=(None, 9))


@pytest.mark.parametrize("seed", range(40))
def test_quotas_are_met_exactly_when_brute_force_can_meet_them(seed):
    rng = random.Random(seed)
    rows = [
        (1, rng.choice("abc"), rng.choice("XYZ"), rng.choice(["sat", "unsat", ""]), rng.choice([EASY, MEDIUM, HARD]))
        for _ in range(10)
    ]
    count, quotas = rng.randint(3, 7), [(rng.randint(0, 2), rng.randint(2, 4)) for _ in range(2)]

    def fits(subset):
        return all(
            min(least, size) <= sum(rows[i][field] == name for i in subset) <= most
            for field, (least, most) in enumerate(quotas, 1)
            for name, size in Counter(row[field] for row in rows).items()
        )

    if any(map(fits, combinations(range(10), count))):
        assert fits(list(kept(choose(pool(*rows), count, per_family=quotas[0], per_author=quotas[1]))))
    else:
        with pytest.raises(InputError, match="conflict"):
            choose(pool(*rows), count, per_family=quotas[0], per_author=quotas[1])
