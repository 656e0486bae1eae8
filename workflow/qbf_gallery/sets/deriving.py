"""Each set's table, from its source or its parents. A step that depends on timings is frozen once it is complete."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from qbf_gallery.demand.missing import Demand
from qbf_gallery.demand.requests import RunRequests
from qbf_gallery.edition.resolved import Resolved
from qbf_gallery.errors import InputError
from qbf_gallery.files import fingerprint, read_json, write_json
from qbf_gallery.sets import operations, timed, topping_up
from qbf_gallery.sets.frozen import FrozenSet, Origin, Origins
from qbf_gallery.sets.members import included
from qbf_gallery.store.formulas import Derivation, Formula, Unscrambled
from qbf_gallery.store.records import Record
from qbf_gallery.store.store import Store
from qbf_gallery.tools.programs import Program, converter
from qbf_gallery.values import Limits


def listing_path(store: Store, resolved: Resolved, name: str) -> Path:
    return store.folder / "sources" / f"{name}.{resolved.sources[name]}.json"


def read_listing(path: Path) -> list[Formula]:
    return [Formula.from_json(row) for row in read_json(path)]


def is_read(store: Store, resolved: Resolved, name: str) -> bool:
    """Whether the store has a source's listing, and its formulas."""
    path = listing_path(store, resolved, name)
    if not path.exists():
        return False
    if resolved.parent:  # The edition comes from an archive, so there is nothing to read the set from again.
        return True
    return all(
        row["input"] in store.objects and row["sha256"] in store.objects for row in read_json(path) if row["included"]
    )


class Sets:
    def __init__(self, resolved: Resolved, store: Store, demand: Demand, reruns: list[dict[str, Any]]) -> None:
        self._resolved, self._store, self._demand, self._reruns = resolved, store, demand, reruns
        self._tables: dict[str, list[Formula] | None] = {}
        self.listings: dict[str, list[Formula]] = {}
        """Sources that were read without storing them."""
        self.bounds: dict[str, int] = {}
        """The most formulas that each set can have."""
        self.origins = Origins(store)
        self.frozen_sets: dict[str, FrozenSet] = {}
        self.not_final: dict[str, list[Record]] = {}
        """For each set that cannot be frozen yet, the runs that are still to be measured again."""
        self._unwritten: list[FrozenSet] = []
        self._selections: dict[Path, topping_up.Announced] = {}

    @property
    def frozen(self) -> dict[str, Path]:
        return {name: own.path for name, own in self.frozen_sets.items()}

    def builds(self) -> set[str]:
        """The identities of the builds whose runs the frozen sets were derived from."""
        return {build["identity"] for own in self.frozen_sets.values() for build in own.origin.builds.values()}

    def freeze(self) -> None:
        for frozen in self._unwritten:
            self.origins.write(frozen.path, frozen.origin)
            write_json(frozen.path, frozen.changes)
        for path, selection in self._selections.items():
            selection.write(path)
        self._unwritten, self._selections = [], {}

    def table(self, name: str) -> list[Formula] | None:
        """Nothing until the source has been read, and all runs are there."""
        if name not in self._tables:
            self._tables[name] = table = self._derived(name)
            if table is not None:
                self.bounds[name] = len(included(table))
        return self._tables[name]

    def members(self, name: str) -> list[Formula] | None:
        table = self.table(name)
        if table is not None and not included(table) and not any(member.solved_by for member in table):
            example = f", such as {table[0].name}: {table[0].reason}" if table else ""
            raise InputError(f"the set '{name}' has no usable formula; all {len(table)} candidates are out{example}")
        return None if table is None else included(table)

    def known_tables(self) -> dict[str, list[Formula]]:
        return {name: table for name, table in self._tables.items() if table is not None}

    def _derived(self, name: str) -> list[Formula] | None:
        definition = self._resolved.edition.sets[name]
        seed = self._resolved.edition.seed if definition.seed is None else definition.seed
        table = self._candidates(name)
        steps: list[tuple[Any, Callable[[list[Formula], Any], list[Formula] | None]]] = [
            (definition.dedupe, lambda table, _: operations.deduplicated(table)),
            (definition.filter, operations.filtered),
            (definition.drop_trivial, lambda table, step: self._timed(name, table, step, timed.drop_trivial)),
            (definition.sample, lambda table, step: operations.sampled(table, step, seed)),
            (definition.select, lambda table, step: self._timed(name, table, step, timed.select, seed)),
            (definition.preprocess, lambda table, step: self._timed(name, table, step, timed.preprocess)),
            (definition.scramble, lambda table, _: self._scrambled(table, seed)),
        ]
        for step, apply in steps:
            if step and table is not None:
                self.bounds[name] = len(included(table))
                table = apply(table, step) if self.bounds[name] else table
            elif step and step in (definition.drop_trivial, definition.select, definition.preprocess):
                self._estimate(name, step)
            if step and table is None and getattr(step, "count", None):
                self.bounds[name] = min(self.bounds[name], step.count * getattr(step, "repeat", 1))
        return table

    def _candidates(self, name: str) -> list[Formula] | None:
        parents = self._resolved.edition.sets[name].parents
        if not parents:
            path = listing_path(self._store, self._resolved, name)
            self.bounds[name] = 0
            return read_listing(path) if path.exists() else self.listings.get(name)
        tables = {parent: self.members(parent) for parent in parents}
        self.bounds[name] = sum(self.bounds[parent] for parent in parents)
        ready = {parent: table for parent, table in tables.items() if table is not None}
        return operations.union(ready) if len(ready) == len(parents) else None

    def _estimate(self, name: str, step: Any) -> None:
        each = len(step.solvers) if hasattr(step, "solvers") else step.rounds * len(step.order)
        seconds = step.under if hasattr(step, "under") else step.within(self._resolved.edition.limits)[0]
        runs = self.bounds[name] * each
        self._demand.tallies[f"set {name}"].add(runs, runs * seconds, bound=True)

    def _timed(
        self, name: str, table: list[Formula], step: Any, derive: Callable[..., timed.Changes | None], *more: int
    ) -> list[Formula] | None:
        candidates = sorted(included(table), key=lambda member: member.name)
        reruns = [rerun for rerun in self._reruns if rerun.get("set") == name]
        facts = ("name", "input", "family", "author") if derive is timed.select else ("name", "input")
        key = fingerprint(
            derive.__name__,
            step.model_dump(exclude_defaults=True),
            more,
            [[getattr(member, fact) for fact in facts] for member in candidates],
            [rerun["generation"] for rerun in reruns],
        )
        path = self._store.folder / "frozen" / f"{key}.json"

        def derived(origin: Origin, demand: Demand) -> timed.Changes | None:
            def program(tool: str) -> Program:
                return origin.as_built(self._resolved.program(tool))

            requests = RunRequests(demand, demand.tallies[f"set {name}"], program, reruns, self._store.objects)
            trusted = step
            if origin.left_out:
                trusted = step.model_copy(update={"solvers": [s for s in step.solvers if s not in origin.left_out]})
            edition = self._resolved.edition.model_copy(update={"limits": Limits.model_construct(**origin.limits)})
            as_known = [replace(member, answer=origin.answers.get(member.name, "")) for member in candidates]

            def apply(formulas: list[Formula], own_step: Any) -> timed.Changes | None:
                return derive(formulas, own_step, replace(self._resolved, edition=edition), requests, *more)

            try:
                if origin.announced:
                    return topping_up.topped_up(origin.announced, as_known, trusted, apply)
                return apply(as_known, trusted)
            except InputError as error:
                raise InputError(f"sets.{name}: {error}") from None

        def derive_again() -> timed.Changes | None:
            return derived(origin, Demand(self._demand.runs))

        newest = None
        if derive is timed.select:
            generations = [rerun["generation"] for rerun in reruns]
            newest = self.origins.newest_selection(topping_up.selection_key(name, step, more, generations))
        is_new, stand_ins = not path.exists(), len(self._demand.runs.stand_ins)
        if is_new:
            origin = self.origins.of_new_set(path, self._resolved, name, candidates)
            origin.announced = topping_up.to_top_up(newest, path, step, candidates) if newest else None
            changes = derived(origin, self._demand)
        else:
            origin, changes = self.origins.read(path), read_json(path)
        if changes is None:
            return None
        self.frozen_sets[name] = FrozenSet(path, origin, candidates, changes, derive_again)
        # A set is not frozen while a run behind it is still to be measured again.
        if not_final := self._demand.runs.stand_ins[stand_ins:]:
            self.not_final[name] = not_final
        elif is_new:
            self._unwritten.append(self.frozen_sets[name])
        if newest and not not_final:
            self._selections[newest] = topping_up.Announced.of(path, step, candidates, changes)
        changed = {member.name: member.updated(change) for member, change in zip(candidates, changes, strict=True)}
        return [changed[member.name] if member.included else member for member in table]

    def _scrambled(self, table: list[Formula], seed: int) -> list[Formula] | None:
        records = {formula.name: self._demand.convert(formula, converter(seed=seed)) for formula in included(table)}
        scrambled = []
        for formula in table:
            if formula.included:
                record = records[formula.name]
                if record is None:
                    return None
                formula = _scrambled_copy(formula, record)
            scrambled.append(formula)
        return scrambled


def _scrambled_copy(formula: Formula, record: Record) -> Formula:
    made = record.made
    if not made:
        return formula.dropped(record.cause)
    copy = formula.updated({**made, "content": made["input"], "derived": "scrambled"})
    if formula.origin:
        return replace(copy, path=(*formula.path, Derivation("scrambling", copy.input, copy.format, record.log)))
    return replace(copy, unscrambled=Unscrambled(formula.input, record.log))
