"""The hard constraints of a selection: its size and its quotas, and which of them conflict."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pulp

from qbf_gallery.errors import GalleryError, InputError

Quota = tuple[int | None, int | None]
"""The fewest and the most formulas."""


@dataclass(frozen=True)
class Rule:
    """One bound as the user wrote it, and what it means for each family or author that it covers."""

    text: str
    column: str
    bounds: dict[str, int]
    is_minimum: bool
    is_default: bool


def rules_for(owners: pd.Series, default: Quota, own: Mapping[str, Quota]) -> list[Rule]:
    """The rules for the families or the authors. A default gives way where a name's own bound contradicts it."""
    column = str(owners.name)
    key = {"family": "families", "author": "authors"}[column]
    sizes = {str(name): size for name, size in owners.value_counts().sort_index().items()}
    if column == "author":
        sizes.pop("", None)
        if not sizes and any(bound is not None for bound in default):
            raise InputError("per_author is set, but no candidate has an author")
    for where, (least, most) in [(f"per_{column}", default), *((f"{key}.{name}", own[name]) for name in own)]:
        if min(least or 0, most or 0) < 0:
            raise InputError(f"{where}: a quota cannot be negative")
        if least is not None and most is not None and least > most:
            raise InputError(f"{where}: min {least} is above max {most}")

    rules = []
    for name, (least, most) in sorted(own.items()):
        if name not in sizes:
            hint = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, sizes, n=1))
            raise InputError(f"{key}: no candidate has the {column} {name!r}{hint}")
        if least:
            if least > sizes[name]:
                raise InputError(f"{key}.{name} min {least} cannot be met by its {sizes[name]} candidates")
            rules.append(Rule(f"{key}.{name} min {least}", column, {name: least}, True, False))
        if most is not None:
            rules.append(Rule(f"{key}.{name} max {most}", column, {name: most}, False, False))

    least, most = default
    lower, upper = {}, {}
    for name, size in sizes.items():
        own_least, own_most = own.get(name, (None, None))
        if least and own_least is None:
            lower[name] = min(least, size, size if own_most is None else own_most)
        if most is not None and own_most is None:
            upper[name] = max(most, own_least or 0)
    if lower:
        rules.append(Rule(f"per_{column} min {least}", column, lower, True, True))
    if upper:
        rules.append(Rule(f"per_{column} max {most}", column, upper, False, True))
    return rules


class Programme:
    """How many formulas to take from each cell: a row with `family`, `author` and `size`."""

    def __init__(self, cells: pd.DataFrame, rules: Sequence[Rule], count: int | None) -> None:
        self.problem = pulp.LpProblem("select")
        self.taken = [
            self.problem.add_variable(f"cell{row}", 0, size, pulp.LpInteger) for row, size in enumerate(cells["size"])
        ]
        self.problem += pulp.lpSum(self.taken)
        if count is not None:
            self.problem += pulp.lpSum(self.taken) == count
        rows = {column: cells.groupby(column).indices for column in ("family", "author")}
        for rule in rules:
            for name, bound in rule.bounds.items():
                total = pulp.lpSum(self.taken[row] for row in rows[rule.column][name])
                self.problem += total >= bound if rule.is_minimum else total <= bound

    def solve(self, gap: float = 0, from_last: bool = False) -> list[int] | None:
        """The numbers, or None if the rules conflict. The search is limited by nodes, so speed cannot change them."""
        solver = pulp.COIN_CMD(
            path=pulp.PULP_CBC_CMD.pulp_cbc_path, msg=False, maxNodes=100, gapAbs=gap, warmStart=from_last
        )
        try:
            self.problem.solve(solver)
        except pulp.PulpSolverError as error:
            raise GalleryError(f"the solver CBC failed: {error}") from None
        if self.problem.sol_status not in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible):
            return None
        return [round(variable.value()) for variable in self.taken]


def conflict(cells: pd.DataFrame, rules: list[Rule], count: int) -> str:
    """Name rules that cannot hold together, although they could without any one of them."""
    cells = cells.groupby(["family", "author"])["size"].sum().reset_index()

    def possible(some: Sequence[Rule], total: int | None) -> bool:
        return Programme(cells, some, total).solve() is not None

    total = count if possible(rules, None) else None

    def needed(kept: list[Rule], open_: list[Rule]) -> list[Rule]:
        """Junker's QuickXplain: the part of `open_` that a conflict with `kept` needs."""
        if not possible(kept, total):
            return []
        if len(open_) == 1:
            return open_
        first, second = open_[: len(open_) // 2], open_[len(open_) // 2 :]
        second = needed(kept + first, second)
        return needed(kept + second, first) + second

    culprits = needed([], rules)
    if total is not None:
        programme = Programme(cells, culprits, None)
        if (extreme := sum(programme.solve() or ())) < count:
            programme.problem.setObjective(-pulp.lpSum(programme.taken))
            extreme = sum(programme.solve() or ())
        effect = f"{'at least' if extreme > count else 'at most'} {extreme}"
        return f"count {count} conflicts with {' and '.join(r.text for r in culprits)}, which would give {effect}"

    for place, rule in enumerate(culprits):  # narrow each default down to the names that matter
        while len(items := list(rule.bounds.items())) > 1:
            halves = [replace(rule, bounds=dict(half)) for half in (items[: len(items) // 2], items[len(items) // 2 :])]
            others = culprits[:place] + culprits[place + 1 :]
            if (half := next((half for half in halves if not possible([*others, half], None)), None)) is None:
                break
            rule = culprits[place] = half
    return f"these quotas conflict: {' and '.join(map(_with_names, culprits))}"


def _with_names(rule: Rule) -> str:
    return f"{rule.text} (for {', '.join(rule.bounds)})" if rule.is_default and len(rule.bounds) <= 5 else rule.text
