import random
from collections import Counter

from qbf_gallery.edition.sets import Select
from qbf_gallery.sets.topping_up import Announced, topped_up
from qbf_gallery.store.formulas import Formula


def family(name, size):
    return [Formula(f"{name}/{number}", name, input=f"{name}{number}") for number in range(size)]


def first_that_fit(pool, step):
    """Stands in for the selection: each family's minimum, and then whatever fits."""
    taken = set()
    for bound in ("min", "max"):
        for formula in pool:
            have = sum(other.family == formula.family for other in pool if other.name in taken)
            if have < getattr(step.families[formula.family], bound) and len(taken) < step.count:
                taken.add(formula.name)
    assert len(taken) == step.count
    return [{"included": formula.name in taken, "reason": ""} for formula in pool]


def members(earlier, chosen, candidates, count, **quotas):
    announced = Announced("", len(chosen), "", {f.name: f.input for f in chosen}, [f.input for f in earlier])
    step = Select.model_validate({"count": count, "solvers": "probe", **quotas})
    changes = topped_up(announced, candidates, step, first_that_fit)
    return [formula for formula, change in zip(candidates, changes, strict=True) if change["included"]]


def test_a_late_family_joins_at_the_earlier_rate_or_up_to_a_higher_count():
    earlier, late = family("a", 10) + family("b", 10), family("c", 20)
    chosen = earlier[::5]

    def sizes(candidates, count, **quotas):
        return dict(Counter(f.family for f in members(earlier, chosen, candidates, count, **quotas)))

    assert sizes(earlier + late, 4) == {"a": 2, "b": 2, "c": 4}
    assert sizes(earlier + late, 4, per_family="2..3") == {"a": 2, "b": 2, "c": 3}
    assert sizes(earlier + late, 5) == {"a": 2, "b": 2, "c": 1}
    assert sizes(earlier, 6, per_family="..3") == {"a": 3, "b": 3}
    assert sizes(earlier[1:], 4, per_family="2") == {"a": 2, "b": 2}


def test_announced_formulas_always_stay_and_no_quota_is_passed():
    for seed in range(200):
        rng = random.Random(seed)
        most = rng.randint(1, 4)
        groups = [family(name, rng.randint(1, 6)) for name in "abcde"]
        earlier = [formula for group in groups[:3] for formula in group[:4]]
        chosen = [formula for group in groups[:3] for formula in group[: rng.randint(1, most)]]
        candidates = [formula for group in groups for formula in group if rng.random() < 0.9]
        found = members(earlier, chosen, candidates, len(chosen) + rng.choice([0, 0, 2]), per_family=f"..{most}")
        assert all(formula in found for formula in chosen if formula in candidates)
        assert max(Counter(formula.family for formula in found).values()) <= most
